//! Neovim and an agent on one gopls.

use serde_json::json;

use super::GO;
use crate::harness::agent::Agent;
use crate::harness::neovim::Neovim;
use crate::harness::{Project, eventually, is_alive, kill};

fn server_pids(project: &Project) -> Vec<u64> {
    project.status()["servers"].as_array().unwrap().iter().filter_map(|server| server["pid"].as_u64()).collect()
}

/// Asks for the uses of `Price`, then changes its signature.
fn agents_turn(project: &Project) -> (String, String) {
    let mut agent = Agent::with(project, &[], |name| ["HOME", "PATH", "PILLION_SERVERS", "GOCACHE"].contains(&name));
    let edit = json!({ "path": "price.go", "oldText": "count int", "newText": "count, rate int" });
    (agent.ok("references", json!({ "symbol": "Price" })), agent.ok("replace_text", edit))
}

fn first_line(reply: &str) -> &str {
    reply.lines().next().unwrap()
}

#[test]
fn an_agent_rides_on_neovims_server_then_on_its_own_then_on_none() {
    require!("nvim", "gopls", "node");
    let project = Project::with_servers(GO);
    let mut neovim = Neovim::start(&project, &["--", "gopls"]);
    neovim.open("price.go");
    neovim.open("cart.go");
    let uses =
        neovim.request_at("textDocument/references", "Price", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(uses.as_array().unwrap().len(), 2);
    neovim.replace("\treturn", "\t_ = Price(missing)\n\treturn");
    neovim.until_diagnostics("cart.go", |shown| shown == ["undefined: missing"]);
    neovim.replace("missing", "40");
    neovim.until_diagnostics("cart.go", |shown| shown.is_empty());
    let warm = server_pids(&project);

    let (references, edit) = agents_turn(&project);
    assert!(first_line(&references).contains("exact") && first_line(&references).contains("gopls"), "{references}");
    assert!(references.contains("Price(40)") && references.contains("unsaved"), "{references}");
    for expected in ["cart.go:4", "cart.go:5", "report/report.go:5", "checked: gopls"] {
        assert!(edit.contains(expected), "no {expected} in:\n{edit}");
    }
    for (path, count) in [("cart.go", 2), ("report/report.go", 1)] {
        neovim.until_diagnostics(path, |shown| shown.len() == count && shown[0].contains("not enough arguments"));
    }
    assert_eq!((warm.len(), server_pids(&project)), (1, warm));
    assert!(!project.read("cart.go").contains("40"));

    let (references, edit) = agents_turn(&Project::with_servers(GO));
    assert!(first_line(&references).contains("gopls") && references.contains("shop.Price(1)"), "{references}");
    assert!(edit.contains("cart.go:4") && edit.contains("checked: gopls"), "{edit}");

    let (references, edit) = agents_turn(&Project::new(GO));
    assert!(!first_line(&references).contains("exact") && references.contains("shop.Price(1)"), "{references}");
    assert!(edit.contains("not checked"), "{edit}");
}

#[test]
fn neovim_pulls_the_errors_that_an_agents_edit_caused_before_it_reloads() {
    require!("nvim", "pyright-langserver");
    let project = Project::new("//- a.py\ndef price(count): pass\n//- b.py\nfrom a import price\nprice(1, 2)");
    let mut neovim = Neovim::start(&project, &["--", "pyright-langserver", "--stdio"]);
    neovim.open("a.py");
    neovim.open("b.py");
    neovim.until_diagnostics("b.py", |shown| shown == ["Expected 1 positional argument"]);
    let edit = project.ok("replace_text", json!({ "path": "a.py", "oldText": "count", "newText": "count, tax, rate" }));
    assert!(edit.contains("b.py:2"), "{edit}");
    neovim.until_diagnostics("b.py", |shown| shown == ["Argument missing for parameter \"rate\""]);
}

#[test]
fn neovim_joins_the_agents_server_and_one_of_its_own_retires_that() {
    require!("nvim", "gopls");
    let project = Project::with_servers(GO);
    project.ok("references", json!({ "symbol": "Price" }));
    let agents = server_pids(&project);
    let mut same = Neovim::start(&project, &["--language", "go"]);
    same.open("cart.go");
    assert!(same.request_at("textDocument/hover", "Price", json!({})).to_string().contains("func Price"));
    assert_eq!((agents.len(), &server_pids(&project)), (1, &agents));
    drop(same);
    eventually("Neovim to leave", || (project.status()["servers"][0]["editors"] == 0).then_some(()));

    let mut other = Neovim::start(&project, &["--", "gopls", "-rpc.trace"]);
    other.open("cart.go");
    eventually("the agent's server to retire", || (!is_alive(agents[0] as u32)).then_some(()));
    assert!(first_line(&project.ok("references", json!({ "symbol": "Price" }))).contains("gopls"));
    assert_eq!(server_pids(&project).len(), 1);
}

#[test]
fn an_edit_reaches_an_unsaved_buffer_once_over_two_connections_and_after_the_daemon_is_killed() {
    require!("nvim", "gopls");
    let project = Project::new(GO);
    let mut neovim = Neovim::start(&project, &["--", "gopls"]);
    neovim.add_server("pillion", &[]);
    neovim.open("cart.go");
    neovim.replace("Price(2)", "Price(2) /* 😀 */ + 1");
    let add = |term: &str| json!({ "path": "cart.go", "oldText": "+ 1", "newText": format!("+ 1 + {term}") });
    project.ok("replace_text", add("2"));

    kill(project.daemon_pid());
    neovim.replace("Total", "Sum");
    project.ok("replace_text", add("missing"));
    assert_eq!(neovim.text(), "package shop\n\nfunc Sum() int {\n\treturn Price(2) /* 😀 */ + 1 + missing + 2\n}\n");
    project.ok("review", json!({ "keep": ["all"] }));
    neovim.until_diagnostics("cart.go", |shown| shown == ["undefined: missing"]);
    assert_eq!(neovim.lua("return #vim.lsp.get_clients()"), 2);
    assert!(project.read("cart.go").contains("Price(2)\n"));
}
