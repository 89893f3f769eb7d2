//! Keeping and undoing an agent's hunks, and what the agent learns of the person.

mod authors;
mod editors;
mod focus;
mod git;

use serde_json::{Value, json};

use crate::edits::assert_has;
use crate::harness::Project;
use crate::harness::agent::Agent;
use crate::harness::project::Run;
use crate::hooks::Chat;

const SHOP: &str = "
    //- shop.py
    def small():
        return 1

    def medium():
        return 1

    def large():
        return 1
";

fn shop() -> Project {
    let project = Project::new(SHOP);
    project.commit("start");
    project
}

/// A turn in which the agent's shell changes each of the three functions.
fn raise_prices(project: &Project) -> Chat<'_> {
    let chat = Chat(project, "chat");
    chat.prompt("Raise the prices");
    chat.replace("shop.py", "return 1", "return 2");
    chat
}

#[track_caller]
fn hunks(project: &Project) -> Vec<Value> {
    let run = project.run(&["review", "--json"]);
    serde_json::from_str::<Value>(&run.stdout).unwrap()["hunks"].as_array().unwrap_or_else(|| panic!("{run:?}")).clone()
}

fn places(project: &Project) -> Vec<String> {
    hunks(project).iter().map(|hunk| format!("{}:{}", hunk["path"].as_str().unwrap(), hunk["line"])).collect()
}

fn id(hunk: &Value) -> &str {
    hunk["id"].as_str().unwrap()
}

fn ids(hunks: &[Value]) -> Vec<String> {
    hunks.iter().map(|hunk| id(hunk).to_owned()).collect()
}

fn prices(text: &str) -> String {
    String::from_iter(text.lines().filter_map(|line| line.trim().strip_prefix("return ")))
}

#[test]
fn a_hunk_is_kept_or_undone_and_the_agent_hears_why_after_a_restart() {
    let project = shop();
    let chat = raise_prices(&project);
    let [small, medium, large] = <[Value; 3]>::try_from(hunks(&project)).unwrap();
    let facts =
        json!([medium["line"], medium["symbol"], medium["author"]["kind"], medium["turn"]["prompt"], medium["old"]]);
    assert_eq!(facts, json!([5, "medium", "agent", "Raise the prices", "    return 1\n"]));

    assert_has(&project.run(&["review", "keep", id(&small)]).stdout, &["kept 1 hunk; 2 hunks to review"]);
    assert_has(&project.run(&["review", "undo", id(&medium), "--reason", "It is on sale"]).stdout, &["undid 1 hunk"]);
    project.run(&["stop"]);
    assert_eq!((prices(&project.read("shop.py")), ids(&hunks(&project))), ("212".to_owned(), ids(&[large])));
    assert_has(&chat.shell("ls", || ()), &["the person undid your change at shop.py:5 (medium)", "It is on sale"]);
    assert_eq!(chat.shell("pwd", || ()), "");

    project.ok("redo", json!({}));
    assert_eq!(
        (prices(&project.read("shop.py")), places(&project)),
        ("222".to_owned(), ["shop.py:5", "shop.py:8"].map(String::from).into())
    );
    assert_eq!(hunks(&project)[0]["author"], medium["author"]);
    project.run(&["review", "undo", medium["turn"]["id"].as_str().unwrap()]);
    assert_eq!(prices(&project.read("shop.py")), "211");
}

#[test]
fn an_action_on_a_hunk_that_has_changed_is_refused_whole() {
    let project = shop();
    let chat = raise_prices(&project);
    let before = hunks(&project);
    chat.replace("shop.py", "small():\n    return 2", "small():\n    return 3");
    for action in ["keep", "undo"] {
        let run = project.run(&["review", action, id(&before[1]), id(&before[0])]);
        assert!(run.code == 1 && run.stderr.contains("has changed"), "{run:?}");
    }
    assert_eq!((prices(&project.read("shop.py")), ids(&hunks(&project)[1..])), ("322".to_owned(), ids(&before[1..])));
    assert_has(&Agent::connect(&project).err("review", json!({ "keep": ["all"] })), &["only the person"]);
}

#[test]
fn a_commit_keeps_the_hunks_that_it_has() {
    let project = shop();
    let chat = Chat(&project, "chat");
    chat.prompt("Raise one");
    chat.replace("shop.py", "small():\n    return 1", "small():\n    return 2");
    project.git(&["add", "."]);
    chat.replace("shop.py", "return 1", "return 3");
    project.git(&["commit", "-qm", "the first"]);
    assert_eq!(places(&project), ["shop.py:5", "shop.py:8"]);
    chat.shell("sed … && git commit", || {
        project.write("shop.py", project.read("shop.py").replace('3', "4"));
        project.commit("the rest");
    });
    assert_eq!(places(&project), [""; 0]);
}

#[test]
fn undoing_all_brings_back_every_byte_and_keeps_the_persons() {
    let project = shop();
    let saved: [(&str, &[u8]); 2] =
        [("marked.txt", b"\xef\xbb\xbfone\r\ntwo"), ("gone.txt", b"caf\xe9 au lait, cr\xe8me\r\n")];
    saved.iter().for_each(|(path, bytes)| project.write(path, bytes));
    let mut agent = Agent::connect(&project);
    agent.ok("replace_text", json!({ "path": "marked.txt", "oldText": "two", "newText": "2\n3" }));
    agent.ok("delete_file", json!({ "path": "gone.txt" }));
    agent.ok("create_file", json!({ "path": "new/made.txt", "content": "made\n" }));
    project.ok("replace_text", json!({ "path": "shop.py", "oldText": "large", "newText": "huge" }));
    project.write("shop.py", format!("# mine\n{}", project.read("shop.py")));
    assert_eq!(places(&project), ["gone.txt:1", "marked.txt:2", "new/made.txt:1", "shop.py:8"]);

    assert_has(&project.run(&["review", "undo", "all"]).stdout, &["undid 4 hunks", "nothing to review"]);
    saved.iter().for_each(|(path, bytes)| assert_eq!(std::fs::read(project.root.join(path)).unwrap(), *bytes));
    assert!(!project.root.join("new").exists());
    assert_has(&project.read("shop.py"), &["# mine\ndef small", "def large"]);
}

#[test]
fn an_undo_reports_the_errors_that_it_causes() {
    require!("gopls");
    let project = Project::with_servers("//- go.mod\nmodule m\n//- a.go\npackage m\n\nfunc A() {}\n\nvar _ = A");
    project.ok("rename", json!({ "symbol": "A", "newName": "B" }));
    assert_has(&project.run(&["review", "undo", id(&hunks(&project)[0])]).stdout, &["1 new error", "undefined: B"]);
}

#[test]
fn the_terminal_walks_the_hunks_with_changed_words_marked() {
    let project = shop();
    let chat = raise_prices(&project);
    chat.replace("shop.py", "large", "\x1b[2Jlarge");
    let run = Run::of(project.pillion().args(["review", "-p"]).env("CLICOLOR_FORCE", "1"), "?\ny\nr\nToo Dear\ns\nq\n");
    assert_has(&run.stdout, &["shop.py:2 small", "keep the rest of this file", "\x1b[32m\x1b[7m2\x1b[0m", "\\u{1b}"]);
    assert!(!run.stdout.contains("\x1b[2J"));
    assert_eq!(
        (prices(&project.read("shop.py")), places(&project)),
        ("212".to_owned(), ["shop.py:7", "shop.py:8"].map(String::from).into())
    );
    assert_has(&chat.shell("ls", || ()), &["Too Dear"]);
}

#[test]
fn an_undo_in_an_ignored_file_keeps_what_the_log_never_saw() {
    let project = Project::new("//- .gitignore\n.env\n//- .env\nA=1\nB=1");
    Agent::connect(&project).ok("replace_text", json!({ "path": ".env", "oldText": "B=1", "newText": "B=2" }));
    assert_eq!(places(&project), [".env:2"]);
    project.write(".env", "MINE=1\nA=1\nB=2\n");
    project.ok("review", json!({ "undo": ["all"] }));
    assert_eq!(project.read(".env"), "MINE=1\nA=1\nB=1\n");
}

#[test]
fn a_command_that_writes_a_file_over_and_over_leaves_its_last_hunks() {
    let (project, original) = (shop(), shop().read("shop.py"));
    let chat = Chat(&project, "chat");
    chat.prompt("Try prices");
    chat.shell("search", || {
        (0..2_000).rev().for_each(|price| project.write("shop.py", original.replace('1', &price.to_string())))
    });
    assert_eq!(places(&project), ["shop.py:2", "shop.py:5", "shop.py:8"]);
    project.ok("review", json!({ "undo": ["all"] }));
    assert_eq!(project.read("shop.py"), original);
}
