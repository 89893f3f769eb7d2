//! Another user reaches nothing, and the log and the counts hold no source text.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::edits::replace;
use crate::harness::Project;
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;

fn state_of(project: &Project) -> PathBuf {
    project.status()["state"].as_str().unwrap().into()
}

/// Only root can act as another user. Anyone else checks the modes that keep others out.
#[cfg(unix)]
#[test]
fn another_user_reaches_neither_socket_nor_state() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;

    use pillion_os as os;

    use crate::harness::project::Run;

    require!("node");
    let project = Project::new("//- a.txt\ntext");
    project.ok("checkpoint", json!({}));
    project.run(&["index"]);
    let state = state_of(&project);
    let (socket, shared) = (state.join("socket"), state.ancestors().nth(2).unwrap().join("shared"));
    let mode = |path: &PathBuf| os::file_mode(&fs::metadata(path).unwrap());
    assert_eq!([&state, &shared, &socket].map(mode), [0o700, 0o700, 0o600]);
    if fs::metadata(&state).unwrap().uid() != 0 {
        return;
    }

    // The temporary folder is private too, which would prove nothing.
    let open_up = |paths: &[&std::path::Path]| paths.iter().for_each(|path| os::set_file_mode(path, 0o777).unwrap());
    let outer = project.home.parent().unwrap();
    open_up(&state.ancestors().skip(1).take_while(|folder| folder.starts_with(outer)).collect::<Vec<_>>());
    let node = outer.join("node");
    crate::harness::copy_program(which::which("node").unwrap(), &node);
    let as_nobody = |script: &str, path: &PathBuf| {
        let run = Run::of(project.program(&node).uid(65534).gid(65534).args(["-e", script]).arg(path), "");
        run.stdout + &run.stderr
    };
    let read = "console.log(fs.readFileSync(process.argv[1], 'latin1'))";
    let connect =
        "net.connect(process.argv[1]).on('close', () => console.log('closed')).on('error', (e) => console.log(e.code))
        .on('data', () => { console.log('answered'); process.exit() }).write('not a greeting')";
    assert_eq!(as_nobody(read, &project.path("a.txt")), "text\n\n");
    for file in [state.join("history.db"), state.join("daemon.log"), shared.join("facts.db")] {
        assert!(file.exists() && as_nobody(read, &file).contains("EACCES"));
    }
    assert_eq!(as_nobody(connect, &socket), "EACCES\nclosed\n");
    // The daemon also asks who is calling.
    open_up(&[&state, &socket]);
    assert!(!as_nobody(connect, &socket).contains("answered"));
}

#[test]
fn the_log_and_the_counts_hold_no_source_text_even_when_a_server_prints_it() {
    require!("node");
    let mut project = Project::new("//- a.py\ndef classified():\n    return 'classified'");
    project.set_env("PILLION_LOG", "debug");
    let script = "server.handlers['textDocument/references'] = () => {
        process.stdout.write('def classified():\\nContent-Length: 10\\r\\n\\r\\nclassifiedContent-Length: classified\\r\\n');
        process.stderr.write('panic at: def classified():\\n', () => process.exit(3));
        return new Promise(() => {});
    };";
    let server = Scripted::new(&project, script);
    let editor = Editor::start(&project, &server.command());
    editor.open_with("a.py", "def classified():\n    return 'classified, unsaved'\n");
    let crash = editor.response(editor.begin("textDocument/references", editor.at("a.py", "classified")));
    assert!(crash["error"]["message"].as_str().unwrap().contains("panic at"), "{crash}");
    for (tool, arguments) in [
        ("grep", json!({ "query": "classified" })),
        ("find", json!({ "query": "classified_too" })),
        ("replace_text", replace("a.py", "return 'classified", "yield 'classified")),
        ("grep", json!({ "classified": "classified" })),
    ] {
        project.call(tool, arguments);
    }
    let state = state_of(&project);
    assert!(project.ok("telemetry", json!({})).starts_with("4 calls"));
    assert!(fs::read_to_string(state.join("daemon.log")).unwrap().contains("exit status"));
    for file in ["daemon.log", "telemetry.db", "telemetry.db-wal"] {
        let content = String::from_utf8_lossy(&fs::read(state.join(file)).unwrap()).into_owned();
        assert!(!content.contains("classified"), "{file}:\n{content}");
    }
}

#[test]
fn what_is_typed_in_an_ignored_file_is_not_stored_even_before_its_first_save() {
    let project = Project::new("//- .gitignore\n.env");
    let editor = Editor::own(&project);
    for path in ["config/.env", "config/new.txt"] {
        editor.open_with(path, "");
        editor.append(path, "KEY=typed\n");
    }
    editor.sync();
    project.ok("checkpoint", json!({}));
    let stored = |path| project.call("show", json!({ "revision": "c1", "path": path })).text.contains("KEY=typed");
    assert_eq!(["config/.env", "config/new.txt"].map(stored), [false, true]);
}
