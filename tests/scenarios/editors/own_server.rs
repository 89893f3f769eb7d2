//! Bare `pillion lsp`: symbols where no other server exists, and checkpoints as commands.

use serde_json::{Value, json};

use crate::harness::Project;
use crate::harness::editor::Editor;

const RUBY: &str = "
    //- cart.rb
    class Cart
      def total_price
      end
    end
    //- lib/price.py
    def price(): pass
    def unrelated(): pass
";

fn names(symbols: &Value) -> Vec<&str> {
    symbols.as_array().unwrap().iter().map(|symbol| symbol["name"].as_str().unwrap()).collect()
}

#[test]
fn document_symbols_follow_the_editors_own_buffer() {
    let project = Project::new(RUBY);
    let (nesting, flat) =
        (Editor::own(&project), Editor::with(&project, &[], |params| params["capabilities"] = json!({})));
    flat.open("cart.rb");
    nesting.open("cart.rb");
    nesting.replace("cart.rb", "class Cart\n", "class Cart\n  '😀'; def typed; end\n");
    let symbols = nesting.request("textDocument/documentSymbol", nesting.document("cart.rb"));
    assert_eq!((names(&symbols), names(&symbols[0]["children"])), (vec!["Cart"], vec!["typed", "total_price"]));
    assert_eq!(symbols[0]["children"][0]["selectionRange"]["start"], json!({ "line": 1, "character": 12 }));
    let symbols = flat.request("textDocument/documentSymbol", flat.document("cart.rb"));
    assert_eq!((names(&symbols), &symbols[1]["containerName"]), (vec!["Cart", "total_price"], &json!("Cart")));
}

#[test]
fn workspace_symbols_are_ranked_and_include_unsaved_text() {
    let project = Project::new(RUBY);
    let editor = Editor::own(&project);
    editor.open("lib/price.py");
    editor.append("lib/price.py", "def print_nice(): pass\ndef Prices(): pass\n");
    let symbols = editor.request("workspace/symbol", json!({ "query": "price" }));
    assert_eq!(names(&symbols), ["price", "Prices", "total_price", "print_nice"]);
    assert_eq!(symbols[2]["location"]["uri"], editor.uri("cart.rb"));
}

#[test]
fn a_checkpoint_is_made_and_gone_back_to_by_commands() {
    let project = Project::new(RUBY);
    let editor = Editor::own(&project);
    let run = |command: &str, argument: &str| {
        editor
            .response(editor.begin("workspace/executeCommand", json!({ "command": command, "arguments": [argument] })))
    };
    assert_eq!(
        editor.greeting["capabilities"]["executeCommandProvider"]["commands"],
        json!([
            "pillion.checkpoint",
            "pillion.revert",
            "pillion.undo",
            "pillion.redo",
            "pillion.keep",
            "pillion.undoHunks",
            "pillion.showTests"
        ])
    );
    assert!(run("pillion.checkpoint", "before")["error"].is_null());
    editor.until_heard("window/showMessage", |params| params["message"].as_str().unwrap().contains("c1"));
    let original = project.read("cart.rb");
    editor.open("cart.rb");
    editor.append("cart.rb", "# mine\n");
    crate::harness::agent::Agent::connect(&project)
        .ok("replace_text", json!({ "path": "cart.rb", "oldText": "Cart", "newText": "Bag" }));
    assert!(editor.text("cart.rb").contains("Bag"));
    let reverted = run("pillion.revert", "c1");
    assert_eq!(editor.text("cart.rb"), original + "# mine\n", "{reverted}");
    assert!(run("pillion.revert", "c99")["error"]["message"].as_str().unwrap().contains("c99"));
    assert!(run("pillion.other", "")["error"]["message"].as_str().unwrap().contains("pillion.revert"));
}

#[test]
fn it_survives_what_its_library_cannot_read() {
    let project = Project::new(RUBY);
    let editor = Editor::with(&project, &[], |params| params["capabilities"]["workspace"]["workspaceEdit"] = json!([]));
    let body = r#"{"id":"odd","method":"workspace/symbol","params":{"query":"\ud83d"}}"#;
    editor.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    assert_eq!(editor.response(editor.begin("no/such", json!({})))["error"]["code"], -32601);
    assert_eq!(names(&editor.request("workspace/symbol", json!({ "query": "unrelated" }))), ["unrelated"]);
    assert_eq!(editor.quit(), 0);
}
