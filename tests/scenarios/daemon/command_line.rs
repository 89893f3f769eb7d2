//! Roots, exit codes, JSON, and the short commands.

use serde_json::{Value, json};

use super::ONE_FILE;
use crate::harness::Project;
use crate::harness::bridge::Bridge;
use crate::harness::project::Run;

#[test]
fn exit_codes_tell_failure_from_wrong_usage() {
    let project = Project::new(ONE_FILE);
    let code = |arguments: &[&str]| project.run(arguments).code;
    assert_eq!(code(&["call", "find", r#"{"query":"main"}"#]), 0);
    assert_eq!(code(&["call", "find", r#"{"query":"absent"}"#]), 1);
    for wrong in [
        &["call", "nope"][..],
        &["call", "find", "{"],
        &["call", "find", r#"{"nope":1}"#],
        &["call", "find"],
        &["nope"],
    ] {
        assert_eq!(code(wrong), 2, "{wrong:?}");
    }
    let failed = project.run(&["find", "absent"]);
    assert!(failed.stdout.is_empty() && failed.stderr.starts_with("error: no declaration `absent`"), "{failed:?}");
}

#[test]
fn short_commands_are_the_tools_as_text_and_as_json() {
    let mut project = Project::new(ONE_FILE);
    project.commit("start");
    let pairs = [
        (&["find", "main"][..], json!({ "query": "main" })),
        (&["grep", "-iE", "M.in", "main.go"], json!({ "query": "M.in", "regex": true, "ignoreCase": true })),
        (&["outline", "main.go"], json!({ "path": "main.go" })),
        (&["references", "main"], json!({ "symbol": "main" })),
        (&["diagnostics", "main.go"], json!({ "path": "main.go" })),
        (&["changes", "HEAD"], json!({ "since": "HEAD" })),
        (&["diff", "HEAD"], json!({ "since": "HEAD" })),
    ];
    for (command, arguments) in pairs {
        let reply = project.call(command[0], arguments);
        assert!(!reply.is_error && reply.data.is_object(), "{reply:?}");
        assert_eq!(project.run(command).stdout, reply.text + "\n");
    }
    assert!(project.run(&["checkpoint", "before", "lunch"]).stdout.contains("c1"));
    assert!(project.run(&["revert"]).stdout.contains("before lunch"));
    assert_eq!(project.run(&["revert", "c1", "--dry-run"]).code, 0);

    project.set_env("PILLION_JSON", "1");
    let reply: Value = serde_json::from_str(&project.run(&["outline", "main.go"]).stdout).unwrap();
    assert_eq!(reply["data"]["declarations"]["items"][0]["name"], "main");
}

#[test]
fn the_root_is_the_flag_then_the_variable_then_the_worktree() {
    let project = Project::new("//- sub/a.py\ndef a(): pass\n//- other/b.py\ndef b(): pass");
    project.commit("start");
    let root_of = |variable: Option<&str>, arguments: &[&str]| {
        let mut command = project.pillion();
        command.current_dir(project.path("sub")).envs(variable.map(|name| (name, project.path("other"))));
        serde_json::from_str::<Value>(&Run::of(command.args(arguments).args(["status", "--json"]), "").stdout).unwrap()
            ["root"]
            .take()
    };
    assert_eq!(root_of(None, &[]), json!(project.root));
    for variable in ["PILLION_ROOT", "ARNO_WORKSPACE_ROOT", "ORVEN_ROOT"] {
        assert_eq!(root_of(Some(variable), &[]), json!(project.path("other")));
    }
    assert_eq!(root_of(Some("PILLION_ROOT"), &["-C", "."]), json!(project.path("sub")));

    let outline = Run::of(project.pillion().current_dir(project.path("sub")).args(["outline", "a.py"]), "");
    assert!(outline.stdout.starts_with("sub/a.py: 1 declaration"), "{outline:?}");
}

#[test]
fn a_wrong_root_is_refused_with_the_next_step() {
    let project = Project::new(ONE_FILE);
    let in_home = Run::of(project.pillion().current_dir(&project.home).args(["find", "main"]), "");
    let runs = [
        (in_home, "too wide to be a workspace"),
        (project.run(&["-C", "absent", "find", "main"]), "cannot be opened"),
        (project.run(&["mcp", "--root", "main.go"]), "is not a folder"),
    ];
    for (run, cause) in runs {
        assert!(run.code == 2 && run.stderr.contains(cause) && run.stderr.contains("--root"), "{run:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let project = Project::new(ONE_FILE);
    let full = std::fs::File::create("/dev/full").unwrap();
    let ran = project.pillion().arg("status").stdout(full).output().unwrap();
    assert!(!ran.status.success() && String::from_utf8_lossy(&ran.stderr).contains("could not be written"), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_root_whose_name_is_not_utf8_is_reported_on() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new("");
    let root = project.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&root).unwrap();
    for command in ["status", "doctor", "status"] {
        let ran = Run::of(project.pillion().current_dir(&root).args([command, "--json"]), "");
        assert!(ran.stdout.contains("caf\u{fffd}"), "{ran:?}");
    }
}

#[test]
fn resident_counts_a_process_with_its_descendants() {
    let project = Project::new(ONE_FILE);
    let child = Bridge::connect(&project);
    let [own, pid, gone] = [std::process::id(), child.pid(), u32::MAX].map(|pid| pid.to_string());
    let ran = project.run(&["resident", "--json", &own, &pid, &gone, "--without", &own]);
    let bytes: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert!(bytes[&own].as_u64() > Some(0) && bytes[&pid].as_u64() > Some(0) && bytes[&gone].is_null(), "{bytes}");
}

#[test]
fn a_symbols_file_counts_from_the_current_folder() {
    require!("git");
    let project = Project::new("//- u.py\ndef old(): return 'root'\n//- sub/u.py\ndef old(): return 'sub'\nKEPT = 1");
    project.commit("start");
    let run = |words: [&str; 2]| Run::of(project.pillion().current_dir(project.path("sub")).args(words), "").stdout;
    assert!(run(["find", "u.py::old"]).contains("'sub'"));
    run(["delete", "u.py::old"]);
    assert_eq!([project.read("u.py"), project.read("sub/u.py")], ["def old(): return 'root'\n", "KEPT = 1\n"]);
}
