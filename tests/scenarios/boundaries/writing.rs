//! No write lands outside the workspace or inside `.git`, whoever names the path.

#![cfg(unix)]

use std::fs;

use serde_json::json;

use crate::edits::{assert_has, replace, tree};
use crate::harness::Project;
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;

const SECRET: &str = "def f(): secret\n";

/// A repository with a file beside it, and links to that and to `.git`.
fn with_a_neighbour() -> Project {
    let project = Project::new("//- f.py\ndef f(x):\n    return x");
    fs::create_dir(project.home.join("outside")).unwrap();
    fs::write(project.home.join("outside/secret.py"), SECRET).unwrap();
    for (target, link) in [("../home/outside", "folder"), ("../home/outside/secret.py", "file.py"), (".git", "git")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.commit("start");
    project
}

#[track_caller]
fn assert_neighbour_untouched(project: &Project) {
    let outside = fs::read_dir(project.home.join("outside")).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(outside.map(|file| fs::read_to_string(file).unwrap()).collect::<Vec<_>>(), [SECRET]);
}

#[test]
fn no_edit_follows_a_path_or_link_outside_or_into_git() {
    let project = with_a_neighbour();
    let (before, absolute) = (tree(&project), project.home.join("outside/secret.py"));
    let paths =
        ["../home/outside/secret.py", absolute.to_str().unwrap(), "folder/secret.py", ".git/config", "git/HEAD"];
    for path in paths {
        let new = format!("{path}.new");
        for (tool, arguments) in [
            ("replace_text", replace(path, "e", "E")),
            ("insert", json!({ "path": path, "text": "x" })),
            ("replace_file", json!({ "path": path, "content": "x" })),
            ("create_file", json!({ "path": new, "content": "x" })),
            ("delete_file", json!({ "path": path })),
            ("move_file", json!({ "path": path, "newPath": "taken.py" })),
            ("move_file", json!({ "path": "f.py", "newPath": new })),
            ("replace_symbol", json!({ "symbol": format!("{path}::f"), "newCode": "def f(): pass" })),
            ("apply", json!({ "edits": [replace("f.py", "return", "yield"), replace(path, "e", "E")] })),
            ("revert", json!({ "checkpointId": "r1", "scope": "all", "paths": [path] })),
        ] {
            let error = project.err(tool, arguments);
            assert!(error.contains("outside the workspace") || error.contains("inside .git"), "{tool} {path}: {error}");
        }
    }
    assert_has(&project.err("insert", json!({ "path": "file.py", "text": "x" })), &["outside the workspace"]);
    assert_eq!(tree(&project), before);
    assert_neighbour_untouched(&project);
}

#[test]
fn a_revert_does_not_follow_a_folder_that_has_become_a_link() {
    let project = with_a_neighbour();
    project.write("inner/secret.py", "mine\n");
    let before = project.call("checkpoint", json!({})).data["id"].take();
    project.ok("replace_file", json!({ "path": "inner/secret.py", "content": SECRET }));
    fs::remove_dir_all(project.path("inner")).unwrap();
    std::os::unix::fs::symlink("../home/outside", project.path("inner")).unwrap();
    for scope in ["mine", "all"] {
        let reply = project.call("revert", json!({ "checkpointId": before, "scope": scope, "force": true }));
        assert_has(&reply.text, &["inner/secret.py"]);
        assert_neighbour_untouched(&project);
    }
}

#[test]
fn a_servers_edit_that_reaches_outside_is_refused_whole() {
    require!("node");
    let project = with_a_neighbour();
    let script = "server.handlers['textDocument/rename'] = ({ textDocument: { uri }, newName }) => {
        const range = { start: { line: 0, character: 4 }, end: { line: 0, character: 5 } };
        const edit = (uri) => ({ textDocument: { uri, version: null }, edits: [{ range, newText: newName }] });
        const at = (path) => uri.replace('f.py', path);
        return { documentChanges: [edit(uri), {
            edits: edit(at('../home/outside/secret.py')),
            linked: edit(at('folder/secret.py')),
            git: edit(at('.git/config')),
            creates: { kind: 'create', uri: at('folder/new.py') },
            hooks: { kind: 'create', uri: at('.git/hooks/pre-commit') },
            moves: { kind: 'rename', oldUri: uri, newUri: at('../home/outside/f.py') },
            takes: { kind: 'rename', oldUri: at('folder/secret.py'), newUri: at('taken.py') },
            deletes: { kind: 'delete', uri: at('../home/outside'), options: { recursive: true } },
        }[newName]] };
    };";
    let server = Scripted::new(&project, script);
    let editor = Editor::start(&project, &server.command());
    editor.open("f.py");
    let before = tree(&project);
    for attempt in ["edits", "linked", "git", "creates", "hooks", "moves", "takes", "deletes"] {
        let error = project.err("rename", json!({ "symbol": "f.py::f", "newName": attempt }));
        assert!(error.contains("outside the workspace") || error.contains(".git"), "{attempt}: {error}");
        assert_eq!(tree(&project), before, "{attempt}");
        assert_neighbour_untouched(&project);
    }
}

#[test]
fn a_git_argument_is_never_an_option_or_a_path_outside() {
    let project = with_a_neighbour();
    let (before, planted) = (tree(&project), project.home.join("outside/planted"));
    let output = format!("--output={}", planted.display());
    for word in [&output, "--no-index", "-O../home/outside/secret.py", "HEAD:../home/outside/secret.py", "HEAD --all"] {
        for (tool, arguments) in [
            ("changes", json!({ "since": word })),
            ("diff", json!({ "since": word })),
            ("get_affected_tests", json!({ "scope": "deep", "base_branch": word })),
            ("history", json!({ "symbol": format!("{word}::f"), "includePatch": true })),
        ] {
            assert!(!project.err(tool, arguments).contains("def f(): secret"));
        }
    }
    for target in ["folder/secret.py", "../home/outside", ".git"] {
        project.err("diff", json!({ "target": target }));
    }
    assert_eq!(tree(&project), before);
    assert_neighbour_untouched(&project);
}

#[test]
fn neither_root_nor_a_dependency_leads_anywhere_else() {
    let project = with_a_neighbour();
    project.add("//- package.json\n{\"dependencies\": {\"left\": \"1.0.0\"}}\n//- node_modules/left/index.js\nleft");
    project.write("node_modules/left/package.json", r#"{"name": "left", "version": "1.0.0"}"#);
    std::os::unix::fs::symlink("../../../home/outside", project.path("node_modules/left/out")).unwrap();
    // A repository can commit these links.
    std::os::unix::fs::symlink("../../home/outside", project.path("node_modules/planted")).unwrap();
    std::os::unix::fs::symlink("../.git", project.path("node_modules/inside")).unwrap();
    assert_has(&project.ok("read_range", json!({ "path": "dep:left/index.js" })), &["left"]);
    for path in [
        "dep:left/../../../home/outside/secret.py",
        "dep:left/out/secret.py",
        "dep:../../home/outside/secret.py",
        "dep:left/../../.git/config",
        "dep:planted/secret.py",
        "dep:inside/config",
    ] {
        project.err("read_range", json!({ "path": path }));
    }
    assert!(project.ok("grep", json!({ "query": "secret", "dependency": "left" })).starts_with("0 hits"));
    project.err("insert", json!({ "path": "dep:left/index.js", "text": "x" }));
    assert_eq!(project.read("node_modules/left/index.js"), "left\n");

    for root in ["../home/outside", "folder", "..", "/", ".git"] {
        assert_has(&project.err("read_range", json!({ "root": root, "path": "secret.py" })), &["worktree"]);
        assert_has(&project.err("workspace", json!({ "path": root })), &["worktree"]);
    }
}
