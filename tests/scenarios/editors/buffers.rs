//! An edit to a buffer counts only once the editor shows it, and a dry run shows nowhere.

use serde_json::{Value, json};

use super::GO;
use crate::harness::Project;
use crate::harness::editor::{Editor, Manner};

const APPLY_EDIT: &str = "workspace/applyEdit";

fn typed_in(project: &Project, adjust: impl FnOnce(&mut Value)) -> Editor {
    let editor = Editor::with(project, &[], adjust);
    editor.open("cart.go");
    editor.append("cart.go", "// typed\n");
    editor
}

fn rename_total() -> Value {
    json!({ "path": "cart.go", "oldText": "Total", "newText": "Sum" })
}

#[test]
fn an_editor_that_does_not_show_the_edit_fails_it() {
    let project = Project::new(GO);
    let on_disk = project.read("cart.go");
    let editor = typed_in(&project, |_| {});
    for (manner, cause) in [
        (Manner::Answer(json!({ "applied": true })), "did not show the edit"),
        (Manner::Answer(json!({ "applied": false, "failureReason": "read-only" })), "declined the edit: read-only"),
        (Manner::Fail, "declined the edit"),
    ] {
        editor.treat(APPLY_EDIT, manner);
        let refusal = project.err("replace_text", rename_total());
        assert!(refusal.contains(cause), "{refusal}");
    }
    editor.treat(APPLY_EDIT, Manner::Silent);
    let refusal = std::thread::scope(|scope| {
        let call = scope.spawn(|| project.err("replace_text", rename_total()));
        editor.until("the fourth edit", |seen| (seen.params_of(APPLY_EDIT).count() == 4).then_some(()));
        for (tool, arguments) in [("find", json!({ "query": "Total" })), ("checkpoint", json!({})), ("log", json!({}))]
        {
            project.ok(tool, arguments);
        }
        assert!(!call.is_finished(), "a reader waited for the writer");
        drop(editor);
        call.join().unwrap()
    });
    assert!(refusal.contains("left before it showed the edit"), "{refusal}");
    assert_eq!(project.read("cart.go"), on_disk);
}

#[test]
fn an_editor_that_takes_no_edits_is_not_sent_one() {
    let project = Project::new(GO);
    let editor = typed_in(&project, |params| params["capabilities"] = json!({}));
    assert!(project.err("replace_text", rename_total()).contains("does not take edits"));
    assert!(editor.heard(APPLY_EDIT).is_empty());
}

#[test]
fn no_editor_sees_the_errors_of_a_dry_run() {
    require!("gopls");
    let project = Project::new(GO);
    let editor = Editor::start(&project, &["gopls"]);
    editor.open("price.go");
    editor.open("cart.go");
    editor.until_diagnostics("cart.go", |shown| shown.is_empty());
    let edit = json!({ "path": "price.go", "oldText": "count int", "newText": "count, rate int", "dryRun": true });
    let reply = project.ok("replace_text", edit);
    assert!(reply.contains("cart.go:4") && reply.contains("report/report.go:5"), "{reply}");
    // This error comes by way of everything that the dry run could have left behind.
    editor.replace("price.go", "Price", "Cost");
    editor.until_diagnostics("report/report.go", |shown| shown == ["undefined: shop.Price"]);
    assert!(!json!(editor.messages()).to_string().contains("not enough arguments"));
}
