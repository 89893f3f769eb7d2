//! What the model is told, and that it is told once.

use super::*;
use crate::harness::editor::Editor;
use crate::harness::eventually;

const SHOP: &str = "
    //- go.mod
    module shop

    go 1.22
    //- price.go
    package shop

    func Price(n int) int { return n }
    //- cart.go
    package shop

    func Total() int { return Price(2) }
    //- old.go
    package shop

    func Old() int { return Price(missing) }
    //- cart_test.go
    package shop

    import \"testing\"

    func TestTotal(t *testing.T) { Total() }

    func TestOther(t *testing.T) {}
";

/// A late answer comes with a later event.
fn until_told(chat: &Chat, mut told: String, part: &str) -> String {
    eventually(part, || {
        told += &chat.shell("ls", || ());
        told.contains(part).then(|| told.clone())
    })
}

#[test]
fn a_shell_edit_is_told_what_it_broke_and_how_to_test_it() {
    require!("gopls", "go");
    let project = Project::with_servers(SHOP);
    let chat = Chat(&project, "s");
    chat.prompt("Add tax");
    let told = until_told(&chat, chat.replace("price.go", "return n", "return n + 1"), "go test");
    assert!(
        told.contains("reach Price: go test") && told.contains("TestTotal") && !told.contains("TestOther"),
        "{told}"
    );
    assert!(!told.contains("error"), "{told}");

    let told = until_told(&chat, chat.replace("price.go", "n int", "n, tax int"), "cart.go:3");
    assert!(told.contains("new error") && !told.contains("undefined") && !told.contains("go test"), "{told}");
    assert_eq!(chat.replace("price.go", "+ 1", "+ tax") + &chat.fire("Stop", json!({})), "");
    until_told(&chat, chat.replace("cart.go", "(2)", "(2, 1)"), "fixed: cart.go:3");
    until_told(&chat, chat.replace("cart.go", "(2, 1)", "(2)"), "not enough arguments");
}

#[test]
fn errors_that_were_not_heard_are_told_once_when_the_turn_ends() {
    let project = Project::new("//- a.py\ndef one():\n    return 1");
    project.ok("checkpoint", json!({}));
    let fire = |name: &str| {
        let event = json!({ "event": name, "session_id": "s", "tool_name": "developer__shell", "tool_input": { "command": "sed" } });
        Run::of(project.pillion().args(["hook", "goose"]), &event.to_string()).stdout
    };
    fire("PreToolUse");
    project.write("a.py", "def one(:\n    return 1\n");
    assert_eq!(fire("PostToolUse"), "");
    let told: Value = eventually("the error", || serde_json::from_str(&fire("Stop")).ok());
    assert_eq!(told["decision"], "block");
    assert_has(told["reason"].as_str().unwrap(), "a.py:1");
    assert_eq!(fire("Stop"), "");
}

#[test]
fn unsaved_typing_is_told_at_a_read_and_at_a_collision() {
    let project = Project::new("//- a.txt\none\n\ntwo\n//- b.txt\none");
    let (chat, editor) = (Chat(&project, "s"), Editor::own(&project));
    for path in ["a.txt", "b.txt"] {
        editor.open(path);
        editor.replace(path, "one", "typed");
    }
    editor.sync();
    let read = json!({ "tool_name": "Read", "tool_input": { "file_path": project.path("a.txt") } });
    assert_has(&chat.fire("PostToolUse", read.clone()), "a.txt has unsaved typing in");
    assert_eq!(chat.fire("PostToolUse", read), "");
    assert_has(&chat.shell("cat ./b.txt", || ()), "b.txt has unsaved typing in");
    assert_has(&chat.replace("a.txt", "two", "TWO"), "merged into that buffer");
    crate::harness::eventually("the merge", || editor.text("a.txt").contains("TWO").then_some(()));
    assert_has(&chat.replace("a.txt", "one", "ONE"), "(line 1): your change collides");
    assert_eq!(editor.text("a.txt"), "typed\n\nTWO\n");
}
