//! `looking_at` and `reveal`.

use super::*;
use crate::harness::editor::Editor;
use crate::harness::neovim::Neovim;

fn select(editor: &Editor, path: &str, lines: [u32; 2]) {
    let [start, end] = lines.map(|line| json!({ "line": line, "character": 0 }));
    let range = json!({ "start": start, "end": end });
    editor.notify(
        "pillion/focus",
        json!({ "textDocument": { "uri": editor.uri(path) }, "range": range, "tabs": [path, "b.py"] }),
    );
    editor.sync();
}

#[test]
fn a_selection_goes_with_the_next_prompt_once_and_an_ignored_files_text_never() {
    let project = shop();
    project.add("//- .gitignore\n.env\n//- .env\nKEY=hunter2");
    assert_has(&Agent::connect(&project).err("looking_at", json!({})), &["no editor"]);
    let (editor, chat) = (Editor::own(&project), Chat(&project, "chat"));
    let prompt = |prompt: &str| chat.fire("UserPromptSubmit", json!({ "prompt": prompt }));
    editor.open("shop.py");
    select(&editor, "shop.py", [3, 5]);
    let view = project.ok("looking_at", json!({}));
    assert_has(&view, &["has selected shop.py:4-5\ndef medium():\n    return 1\nopen: shop.py, b.py"]);
    assert_has(&prompt("fix this"), &["the person has shop.py:4-5 selected", "`def medium(): return 1`"]);
    assert_eq!(prompt("and more"), "");

    editor.open(".env");
    select(&editor, ".env", [0, 1]);
    for told in [prompt("fix that"), project.call("looking_at", json!({})).data.to_string()] {
        assert!(told.contains(".env") && !told.contains("hunter2"), "{told}");
    }
}

#[test]
fn neovim_shows_a_place_and_is_overheard() {
    require!("nvim");
    let project = shop();
    project.add("//- other.py\nx = 1");
    let mut neovim = Neovim::start(&project, &[]);
    neovim.open("other.py");
    assert_has(&project.ok("reveal", json!({ "path": "shop.py", "line": 7 })), &["shows shop.py:7"]);
    assert_eq!(neovim.lua("return { vim.fn.expand('%:t'), vim.fn.line('.') }"), json!(["shop.py", 7]));
    neovim.open("shop.py");
    neovim.request_at("textDocument/hover", "medium", json!({}));
    assert_has(&project.ok("looking_at", json!({})), &["is at shop.py:4, as of", "def medium():", "open: "]);
}
