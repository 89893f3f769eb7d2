//! A server's edit that creates, moves and deletes files is carried out as LSP says.

use serde_json::json;

use super::{assert_has, configure, project, serving};
use crate::harness::scripted::Scripted;
use crate::harness::{PATIENCE, Project, Reply};

const FILES: &str = "//- a.py\ndef area(): pass\n//- b.py\nb = 1\n//- c.py\nc = 1";

/// Renames with a server whose edit is these `documentChanges`.
fn perform(project: &Project, changes: &str) -> Reply {
    let script = format!(
        "server.handlers['textDocument/rename'] = ({{ textDocument }}) => {{
           const [at, start] = [(name) => textDocument.uri.replace(/a.py$/, name), {{ line: 0, character: 0 }}];
           const prepend = (name, newText) =>
             ({{ textDocument: {{ uri: at(name), version: null }}, edits: [{{ range: {{ start, end: start }}, newText }}] }});
           const create = (name, options) => ({{ kind: 'create', uri: at(name), options }});
           const move = (from, to, options) => ({{ kind: 'rename', oldUri: at(from), newUri: at(to), options }});
           const remove = (name, options) => ({{ kind: 'delete', uri: at(name), options }});
           const name = {{ start: {{ line: 0, character: 4 }}, end: {{ line: 0, character: 8 }} }};
           const rename = {{ ...prepend('a.py'), edits: [{{ range: name, newText: 'size' }}] }};
           return {{ documentChanges: [{changes}] }};
         }};"
    );
    configure(project, PATIENCE.as_secs(), &serving("python", &Scripted::new(project, &script)));
    project.call("rename", json!({ "symbol": "area", "newName": "size" }))
}

#[test]
fn operations_follow_their_options_and_each_other() {
    let cases = [
        (
            "create('b.py', { overwrite: true, ignoreIfExists: true }), prepend('b.py', 'x = 1\\n')",
            "x = 1\n",
            "c = 1\n",
        ),
        ("move('c.py', 'b.py', { overwrite: true }), create('c.py'), prepend('b.py', 'x')", "xc = 1\n", ""),
        (
            "move('c.py', 'b.py', { ignoreIfExists: true }), create('c.py', { ignoreIfExists: true }),
             remove('d.py', { ignoreIfNotExists: true }), prepend('c.py', 'x')",
            "b = 1\n",
            "xc = 1\n",
        ),
    ];
    for (changes, b, c) in cases {
        let project = project(FILES, "");
        let reply = perform(&project, &format!("rename, {changes}")).ok();
        assert_eq!([project.read("b.py"), project.read("c.py")], [b, c], "{changes}\n{reply}");
    }
}

#[test]
fn a_rename_of_something_else_is_asked_again_and_then_refused() {
    let astray = "prepend('b.py', 'x'), move('b.py', 'size.py')";
    let refused = project(FILES, "");
    assert_has(&perform(&refused, astray).text, "would rename something other than `area`");
    assert_eq!([refused.read("a.py"), refused.read("b.py")], ["def area(): pass\n", "b = 1\n"]);

    let mended = project(FILES, "");
    perform(&mended, &format!("...((globalThis.asked = !globalThis.asked) ? [{astray}] : [rename])")).ok();
    assert_eq!([mended.read("a.py"), mended.read("b.py")], ["def size(): pass\n", "b = 1\n"]);
}

#[test]
fn creating_a_file_that_has_text_is_refused() {
    let project = project(FILES, "");
    assert_has(&perform(&project, "prepend('c.py', 'x'), create('b.py')").text, "creates b.py, which exists");
    assert_eq!([project.read("b.py"), project.read("c.py")], ["b = 1\n", "c = 1\n"]);
}

#[cfg(unix)]
#[test]
fn deleting_a_link_keeps_the_file_that_it_leads_to() {
    let project = project(FILES, "");
    std::os::unix::fs::symlink("b.py", project.path("link.py")).unwrap();
    perform(&project, "remove('link.py')").ok();
    assert!(!project.path("link.py").is_symlink());
    assert_eq!(project.read("b.py"), "b = 1\n");
}
