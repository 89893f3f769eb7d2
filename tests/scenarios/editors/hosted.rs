//! An editor that answers agents from its own providers, and shows the timeline. vscode-extension/test has the real one.

use serde_json::json;

use super::GO;
use crate::harness::agent::Agent;
use crate::harness::editor::{Editor, Manner};
use crate::harness::{Project, eventually};

fn hosting(project: &Project, proven: &[&str]) -> Editor {
    let editor = Editor::own(project);
    let capabilities = json!({ "textDocumentSync": 1, "hoverProvider": true, "diagnosticProvider": {} });
    editor.treat("initialize", Manner::Answer(json!({ "capabilities": capabilities })));
    editor.treat("textDocument/hover", Manner::Answer(json!({ "contents": "said by the editor" })));
    editor.treat("textDocument/diagnostic", Manner::Answer(json!({ "kind": "full", "items": [] })));
    let providers = json!({ "name": "host", "folders": [editor.uri("")], "extensions": ["go"], "proven": proven });
    let settings = json!({ "pillion": { "providers": providers, "overview": true } });
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    editor.sync();
    editor
}

fn is_answered_by_editor(project: &Project) -> bool {
    project.ok("context", json!({ "symbol": "Price" })).contains("said by the editor")
}

#[test]
fn it_answers_only_while_it_holds_every_unsaved_text() {
    let project = Project::new(GO);
    let (host, other) = (hosting(&project, &["go"]), Editor::own(&project));
    host.open("price.go");
    host.append("price.go", "// its own\n");
    assert!(is_answered_by_editor(&project));

    other.open("cart.go");
    other.append("cart.go", "// another editor's\n");
    assert!(!is_answered_by_editor(&project));
    other.save("cart.go");
    assert!(is_answered_by_editor(&project));

    project.write("price.go", format!("// from a shell\n{}", project.read("price.go")));
    assert!(!is_answered_by_editor(&project), "the agent sees a merge that the editor lacks");
    drop(host);
    eventually("its server to go with it", || (project.status()["servers"] == json!([])).then_some(()));
}

#[test]
fn it_vouches_only_for_what_it_can_prove() {
    let edit = |dry_run| json!({ "path": "price.go", "oldText": "3", "newText": "4", "dryRun": dry_run });
    for (proven, dry_run, verdict) in
        [(&["go"][..], false, "\nchecked: host"), (&["go"], true, "not checked"), (&[], false, "not checked")]
    {
        let project = Project::new(GO);
        let _host = hosting(&project, proven);
        let reply = project.ok("replace_text", edit(dry_run));
        assert!(reply.contains(verdict), "{reply}");
    }
}

#[test]
fn the_timeline_gives_both_texts_of_an_edit() {
    let project = Project::new("//- notes.txt\na\nb\nc");
    project.commit("start");
    let (editor, mut agent) = (hosting(&project, &[]), Agent::connect(&project));
    let replace = |old, new| json!({ "path": "notes.txt", "oldText": old, "newText": new });
    agent.ok("replace_text", replace("a", "A"));
    project.ok("replace_text", replace("b", "a person's"));
    agent.ok("replace_text", replace("A\n", "first\nsecond\n"));

    let timeline = editor.until_heard("pillion/timeline", |timeline| timeline["entries"][2].is_object());
    let last = &timeline["entries"][0]["id"];
    let text = |after| editor.request("pillion/text", json!({ "id": last, "path": "notes.txt", "after": after }));
    assert_eq!([text(false), text(true)], ["A\na person's\nc\n", "first\nsecond\na person's\nc\n"]);
}

#[test]
fn doctor_counts_an_editors_providers_as_a_running_server() {
    let mut project = Project::new(GO);
    let _host = hosting(&project, &["go"]);
    project.set_env("PATH", "");
    project.set_env("HOME", project.home.clone());
    let report = project.run(&["doctor"]).stdout;
    assert!(!report.contains("pillion restart") && !report.contains("structural"), "{report}");
}
