//! The record as an editor shows it.

use serde_json::{Value, json};

use super::*;
use crate::harness::editor::Editor;

#[test]
fn a_lens_gives_each_functions_tests_and_a_hint_marks_a_change_that_has_none() {
    require!("pytest");
    let project = Project::new(SHOP);
    let editor = Editor::own(&project);
    editor.open("shop.py");
    let ask = |method: &str| editor.request(method, editor.document("shop.py"));
    assert_eq!(ask("textDocument/codeLens"), json!([]));

    record(&project);
    editor.replace("shop.py", "LIMIT = 10\n", "LIMIT = 10\n\n");
    let lenses = ask("textDocument/codeLens");
    let brief =
        |lens: &Value| format!("{} {}", lens["range"]["start"]["line"], lens["command"]["title"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(lenses.as_array().unwrap().iter().map(brief)),
        ["2 1 test", "4 1 test", "6 no tests", "8 2 tests"]
    );
    assert_eq!(
        editor.request("workspace/executeCommand", lenses[0]["command"].clone()),
        json!(["test_shop.py::test_small"])
    );
    editor.until_heard("window/showMessage", |it| it["message"] == "small is executed by test_shop.py::test_small");
    assert_eq!(ask("textDocument/diagnostic")["items"], json!([]));

    editor.replace("shop.py", "return 1", "return 4");
    editor.replace("shop.py", "return 3", "return 5");
    let hints = ask("textDocument/diagnostic")["items"].as_array().unwrap().clone();
    let brief = |hint: &Value| json!([hint["severity"], hint["range"]["start"]["line"], hint["message"]]);
    assert_eq!(
        Vec::from_iter(hints.iter().map(brief)),
        [json!([4, 6, "`spare` has changed, and no recorded test executes it"])]
    );
}
