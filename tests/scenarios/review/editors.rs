//! The review through Pillion's own language server.

use super::*;
use crate::harness::editor::Editor;
use crate::harness::eventually;
use crate::harness::neovim::Neovim;

#[test]
fn in_neovim_the_person_keeps_one_undoes_one_and_edits_the_third_while_typing() {
    require!("nvim");
    let project = shop();
    let mut neovim = Neovim::start(&project, &[]);
    neovim.open("shop.py");
    neovim.replace("def small", "# typed\ndef small");
    eventually("the typing", || (project.status()["unsaved"] == json!(["shop.py"])).then_some(()));
    let chat = raise_prices(&project);
    neovim.until_diagnostics("shop.py", |marks| marks.len() == 3 && marks[0].starts_with("To review: +1 -1 by agent"));
    assert_eq!(prices(&neovim.text()), "222");
    assert!(!project.ok("diagnostics", json!({})).contains("To review"));

    let mut act = |line: u32, title: &str| {
        neovim.call(
            "local line, title = ...
            vim.api.nvim_win_set_cursor(0, { line, 4 })
            vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })",
            json!([line, title]),
        );
    };
    act(3, "Keep this hunk");
    eventually("the keep", || (hunks(&project).len() == 2).then_some(()));
    act(6, "Undo this hunk");
    neovim.until_diagnostics("shop.py", |marks| marks.len() == 1);
    neovim.replace("large():\n    return 2", "large():\n    return 9");
    neovim.until_diagnostics("shop.py", |marks| marks.is_empty());
    neovim.lua("vim.cmd('write!')");

    let wanted = "# typed\ndef small():\n    return 2\n\ndef medium():\n    return 1\n\ndef large():\n    return 9\n";
    assert_eq!(project.read("shop.py"), wanted);
    project.run(&["stop"]);
    assert_eq!(places(&project), [""; 0]);
    let notice = chat.shell("ls", || ());
    assert!(
        notice.starts_with("Pillion: the person undid your change at shop.py:6 (medium)") && !notice.contains('\n'),
        "{notice}"
    );
}

#[test]
fn lenses_and_hovers_follow_typing_and_a_keep_shows_in_every_editor() {
    let project = shop();
    raise_prices(&project);
    let [typing, other] = [(); 2].map(|()| Editor::own(&project));
    other.until_diagnostics("shop.py", |marks| marks.len() == 3);
    typing.open("shop.py");
    typing.replace("shop.py", "def small", "# typed\ndef small");
    let hover = typing.request("textDocument/hover", typing.at("shop.py", "return 2"));
    assert_has(
        hover["contents"]["value"].as_str().unwrap(),
        &["sed", "Raise the prices", "-    return 1\n+    return 2"],
    );
    let lenses = typing.request("textDocument/codeLens", typing.document("shop.py"));
    assert_eq!(json!([lenses[2]["range"]["start"]["line"], lenses[2]["command"]["title"]]), json!([5, "Keep"]));

    typing.request("workspace/executeCommand", lenses[2]["command"].clone());
    other.until_diagnostics("shop.py", |marks| marks.len() == 2);
    let again = typing.response(typing.begin("workspace/executeCommand", lenses[3]["command"].clone()));
    assert_has(again["error"]["message"].as_str().unwrap(), &["already reviewed"]);
    project.commit("all of it");
    other.until_diagnostics("shop.py", |marks| marks.is_empty());
}

#[test]
fn a_write_that_collides_with_typing_is_pending_once_the_person_reloads() {
    let project = shop();
    let editor = Editor::own(&project);
    editor.open("shop.py");
    editor.replace("shop.py", "small():\n    return 1", "small():\n    return 7");
    editor.sync();
    raise_prices(&project);
    editor.reload("shop.py");
    editor.sync();
    assert_eq!(places(&project), ["shop.py:2", "shop.py:5", "shop.py:8"]);
}
