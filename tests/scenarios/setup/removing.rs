//! `remove` leaves no trace of Pillion, and takes nothing of anyone else's.

use serde_json::json;

use super::*;
use crate::harness::{eventually, is_alive};

#[test]
fn nothing_is_left() {
    let project = machine(SHOP);
    let before = everything(&project);
    run(&project, &format!("init --client {HOSTS} --hooks --yes"), 0);
    run(&project, &format!("init --client {HOSTS} --tools core --yes"), 0);
    let daemon = project.daemon_pid();
    run(&project, "remove", 0);
    eventually("the daemon to end", || (!is_alive(daemon)).then_some(()));
    assert_eq!(everything(&project), before);
    assert_eq!(run(&project, "remove", 0), "nothing to remove from $ROOT\n");
    assert_eq!(everything(&project), before);
}

#[test]
fn what_others_added_since_stays() {
    let project = machine(
        "//- .claude/settings.json\n{ \"hooks\": { \"PreToolUse\": [{ \"hooks\": [{ \"command\": \"lint\" }] }] } }",
    );
    let (goose, hooks) = (in_home(&project, ".config/goose/config.yaml"), parsed(&project, ".claude/settings.json"));
    run(&project, "init --client claude,codex,goose,zed --hooks --yes", 0);
    let edit = |file: &str, old: &str, new: &str| project.write(file, project.read(file).replacen(old, new, 1));
    edit(".mcp.json", "\"pillion\": {", "\"other\": { \"url\": \"u\" }, // theirs\n    \"pillion\": {");
    edit(".codex/config.toml", "[mcp", "model = 'x'\n[mcp");
    edit(&goose, "extensions:", "GOOSE_MODE: auto\nextensions:");
    edit(".claude/settings.json", "{", "{ \"model\": \"x\",");
    edit(".zed/settings.json", "beside", "all");
    run(&project, "remove", 0);
    assert_eq!(
        project.read(".mcp.json"),
        "{\n  \"mcpServers\": {\n    \"other\": { \"url\": \"u\" } // theirs\n  }\n}\n"
    );
    assert_eq!([project.read(".codex/config.toml"), project.read(&goose)], ["model = 'x'\n", "GOOSE_MODE: auto\n"]);
    assert_eq!(parsed(&project, ".claude/settings.json"), json!({ "model": "x", "hooks": hooks["hooks"] }));
    assert!(!project.path(".zed").exists());
}

#[test]
fn checkpoints_notes_and_a_changed_draft_go_only_with_a_yes() {
    let project = machine(SHOP);
    let before = everything(&project);
    run(&project, "init", 0);
    run(&project, "checkpoint", 0);
    project.ok("write_scratch", json!({ "name": "plan", "content": "Round first." }));
    project.write(".pillion/project.json", r#"{ "notes": "Mine." }"#);
    let report = run(&project, "remove", 0);
    assert_has(&report, "it holds 1 checkpoint, 1 note");
    assert_has(&project.read(".pillion/project.json"), "Mine.");
    assert_has(&run(&project, "revert", 0), "c1 at");
    run(&project, "remove --yes", 0);
    assert_eq!(everything(&project), before);
}

#[test]
fn a_file_that_was_broken_meanwhile_waits_for_the_next_try() {
    let project = machine("");
    run(&project, "init --client claude", 0);
    let written = project.read(".mcp.json");
    project.write(".mcp.json", format!("{written}}}"));
    assert_has(&run(&project, "remove --yes", 1), ".mcp.json: line 11");
    project.write(".mcp.json", written);
    run(&project, "remove", 0);
    assert!(!project.path(".mcp.json").exists());
}

#[test]
fn an_entry_that_two_projects_share_goes_with_the_last() {
    let project = machine("");
    let (other, goose) = (in_home(&project, "other"), project.home.join(".config/goose/config.yaml"));
    fs::create_dir(&other).unwrap();
    let before = everything(&project);
    run(&project, "init --client goose --yes", 0);
    run(&project, &format!("init --client goose --yes -C {other}"), 0);
    assert_has(&run(&project, "remove", 0), "other uses it too");
    assert!(goose.exists());
    run(&project, &format!("remove -C {other}"), 0);
    assert_eq!(everything(&project), before);
}

#[test]
fn a_teammates_entries_go_only_with_all() {
    let (theirs, project) = (machine(""), machine(""));
    let before = everything(&project);
    run(&theirs, "init --client cursor --hooks", 0);
    for file in [".mcp.json", ".cursor/mcp.json", ".claude/settings.json"] {
        project.write(file, theirs.read(file));
    }
    assert_has(&run(&project, "remove --yes", 0), "but for 3 things");
    run(&project, "remove --all", 0);
    assert_eq!(everything(&project), before);
}

#[test]
fn a_file_that_was_changed_elsewhere_keeps_its_layout_and_every_comment() {
    let project = machine("");
    let goose = in_home(&project, ".config/goose/config.yaml");
    let cases = [
        [r#"{"servers":{"z":{}},"mark":"OLD"}"#, "a.b = 'OLD'\nc = 2\na.d = 3", "mark: OLD\nextensions:\n  z: {}"],
        [
            "{ \"mark\": \"OLD\" }\n",
            "mark = 'OLD'\n\n# model = 'x'\n",
            "mark: OLD\nextensions: {} # none\n# The end.\n",
        ],
        [
            "{\n  \"servers\": { \"z\": {} }, // OLD\n  \"inputs\": []\n}",
            "[mcp_servers.y]\na = 'OLD'\n[tui]\n[mcp_servers.z]\nb = 1 # one\n\n# Last.\n[x]\n",
            "# OLD\n",
        ],
        ["{} // OLD\n", "mcp_servers = { z = { a = 1 } } # OLD\n", "# OLD"],
    ];
    for texts in cases {
        let files = [".vscode/mcp.json", ".codex/config.toml", &goose];
        files.iter().zip(texts).for_each(|(file, text)| project.write(file, text));
        run(&project, "init --client vscode,codex,goose --yes --no-index", 0);
        files.iter().for_each(|file| project.write(file, project.read(file).replace("OLD", "NEW")));
        run(&project, "remove", 0);
        assert_eq!(files.map(|file| project.read(file)), texts.map(|text| text.replace("OLD", "NEW")));
    }
}

#[test]
fn comments_beside_the_entry_outlast_it() {
    let project = machine("");
    let goose = in_home(&project, ".config/goose/config.yaml");
    run(&project, "init --client codex,goose --yes --no-index", 0);
    project.write(".codex/config.toml", format!("# Mine.\n{}", project.read(".codex/config.toml")));
    project.write(&goose, project.read(&goose).replace("  pillion:", "  # old: {}\n  pillion:"));
    run(&project, "remove", 0);
    assert_eq!([project.read(".codex/config.toml"), project.read(&goose)], ["# Mine.\n", "  # old: {}\n"]);
}

#[test]
fn a_removal_that_fails_does_not_allow_the_projects_own_servers() {
    let project = machine("//- a.py\nx = 1\n//- .mcp.json\n{ \"mcpServers\": { \"pillion\": {}, \"z\": {} } }");
    script(&project.path(".venv/bin/pylsp"), "");
    os::set_file_mode(&project.path(".mcp.json"), 0o444).unwrap();
    run(&project, "checkpoint", 0);
    assert_has(&run(&project, "remove --all", 1), "it is read-only");
    assert_has(&project.ok("capabilities", json!({})), "`pillion init` allows that");
}
