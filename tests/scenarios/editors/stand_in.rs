//! The binary under a server's name, as VS Code's extensions are pointed at it.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::GO;
use crate::harness::Project;
use crate::harness::editor::Editor;
use crate::harness::project::{PILLION, Run};

/// The folder is beside the binary, so that it can be linked to and not copied.
fn install(record: Value) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [stand_in, pillion] = ["gopls", "pillion"].map(|name| folder.path().join(format!("{name}{EXE_SUFFIX}")));
    [&stand_in, &pillion].iter().for_each(|copy| fs::hard_link(PILLION, copy).unwrap());
    fs::write(folder.path().join("gopls.stand-in.json"), record.to_string()).unwrap();
    (folder, stand_in)
}

fn run(project: &Project, stand_in: &Path, arguments: &[&str]) -> Run {
    Run::of(project.program(stand_in).args(arguments), "")
}

#[test]
fn it_passes_probes_through_shares_the_server_and_serves_without_pillion() {
    require!("gopls", "go");
    let project = Project::new(GO);
    let (folder, stand_in) = install(json!({ "version": 1, "server": "gopls" }));
    let real = run(&project, Path::new("gopls"), &["version", "-json"]).stdout;
    assert_eq!(run(&project, &stand_in, &["version", "-json"]).stdout, real);
    assert_eq!(project.status()["running"], false);

    let attach = || {
        let mut command = project.program(&stand_in);
        command.arg("-mode=stdio");
        let mut editor = Editor::spawn_command(&project, command, |_| {});
        editor.finish_initialize();
        editor
    };
    let shared = attach();
    let reply = project.ok("references", json!({ "symbol": "Price" }));
    assert!(reply.starts_with("2 uses of Price") && reply.contains("exact · gopls"), "{reply}");

    fs::remove_file(folder.path().join(format!("pillion{EXE_SUFFIX}"))).unwrap();
    let direct = attach();
    assert_eq!(direct.greeting["serverInfo"]["name"], "gopls");
    let servers = project.status()["servers"].take();
    assert_eq!((servers.as_array().unwrap().len(), &servers[0]["editors"]), (1, &json!(1)));
    assert_eq!([shared.quit(), direct.quit()], [0, 0]);
}

#[test]
fn it_follows_an_extension_through_updates_and_names_what_is_wrong() {
    let mut project =
        Project::new("//- ext/go-0.9.0/server\n//- ext/go-0.10.1-linux-x64/server\n//- ext/go-0.11.0/other");
    project.set_env("PATH", "");
    let bundled = json!({ "extensions": project.path("ext"), "prefix": "go-", "file": "server" });
    let (folder, stand_in) =
        install(json!({ "version": 1, "server": "metals", "program": "/gone", "bundled": bundled }));
    let locate = || run(&project, &stand_in, &["--pillion-locate"]);
    assert_eq!(Path::new(locate().stdout.trim()), project.path("ext/go-0.10.1-linux-x64/server"));

    fs::remove_dir_all(project.path("ext")).unwrap();
    assert!(locate().stderr.contains("metals is not installed"), "{:?}", locate());
    fs::write(folder.path().join("gopls.stand-in.json"), r#"{ "version": 2, "server": "gopls" }"#).unwrap();
    assert!(locate().code == 1 && locate().stderr.contains("has format 2"), "{:?}", locate());
}
