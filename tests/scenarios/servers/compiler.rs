//! Only the whole outcome of a finished `cargo check` counts as checked.

use serde_json::json;

use super::{assert_has, assert_lacks, configure, first_line, project, replace, standing_in};
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;
use crate::harness::{PATIENCE, Project, eventually};

/// A whole run marks both files. `server.first` takes the place of the first run that is asked for.
const RUST_ANALYZER: &str = "
    server.capabilities.diagnosticProvider = {};
    server.publish = () => {};
    server.handlers['textDocument/diagnostic'] = () => ({ kind: 'full', items: [] });
    const progress = (kind) => server.notify('$/progress', { token: 'rust-analyzer/flycheck/0', value: { kind } });
    const status = (quiescent) => server.notify('experimental/serverStatus', { health: 'ok', quiescent });
    const [start, root] = [{ line: 0, character: 0 }, (await import('node:url')).pathToFileURL(process.cwd())];
    const mark = (file, ...messages) => server.notify('textDocument/publishDiagnostics', {
      uri: `${root}/${file}`, diagnostics: messages.map((message) => ({ range: { start, end: start }, message })),
    });
    const run = (work) => (progress('begin'), work(), progress('end'));
    const whole = () => run(() => ['a.rs', 'b.rs'].forEach((file) => mark(file, 'broken')));
    server.handlers.initialized = () => (status(true), run(() => {}));
    server.handlers['textDocument/didSave'] = () => run(() => {});
    server.handlers['rust-analyzer/runFlycheck'] = (params) => {
      const work = server.first ?? whole;
      server.first = undefined;
      work(params);
    };
";

fn scripted(script: &str, wait_seconds: u64) -> (Project, Scripted) {
    let project = project("//- a.rs\nfn a() {}\n//- b.rs\nfn b() {}", "");
    let server = Scripted::new(&project, &format!("{RUST_ANALYZER}{script}"));
    configure(&project, wait_seconds, &standing_in("rust-analyzer", &server));
    (project, server)
}

const WHOLE: &str = "2 errors [exact · cargo check, rust-analyzer · complete]";

#[test]
fn a_run_that_a_reload_cuts_short_or_whose_reports_overtake_each_other_is_repeated() {
    let reloaded = "run(() => (mark('a.rs', 'broken'), status(false))), status(true), run(() => {})";
    let overtaken = "run(() => (mark('a.rs', 'broken'), mark('b.rs', 'broken'), mark('b.rs')))";
    for first in [reloaded, overtaken] {
        let (project, server) = scripted(&format!("server.first = () => ({first});"), PATIENCE.as_secs());
        for _ in 0..2 {
            assert_eq!(first_line(&project.ok("diagnostics", json!({}))), WHOLE);
            assert_eq!(server.received("rust-analyzer/runFlycheck").len(), 2);
        }
    }
}

#[test]
fn a_run_that_an_editor_cancels_is_repeated() {
    let (project, server) = scripted(
        "server.first = () => (progress('begin'), mark('a.rs', 'broken'), server.log('halfway'));
         server.handlers['rust-analyzer/cancelFlycheck'] = () => progress('end');",
        PATIENCE.as_secs(),
    );
    let editor = Editor::start(&project, &server.command());
    let mut agent = Agent::connect(&project);
    agent.begin("diagnostics", json!({}));
    server.until("the run to get halfway", |entry| entry == "halfway");
    editor.notify("rust-analyzer/cancelFlycheck", json!({}));
    assert_eq!(first_line(&agent.finish().ok()), WHOLE);
}

#[test]
fn a_server_that_is_set_to_check_one_package_is_not_called_complete() {
    let script = "server.handlers['rust-analyzer/runFlycheck'] = ({ textDocument }) => textDocument && whole();";
    let (project, _server) = scripted(script, 8);
    let reply = eventually("the run of one package", || {
        Some(project.ok("diagnostics", json!({}))).filter(|reply| reply.starts_with("2 errors"))
    });
    assert_has(first_line(&reply), "may be incomplete");
    assert_has(&reply, "cargo check is set to check one package");
}

#[test]
fn an_edit_that_starts_in_a_binary_is_checked_in_every_package() {
    require!("rust-analyzer");
    let project = project(
        r#"
        //- Cargo.toml
        [package]
        name = "shapes"
        version = "0.1.0"
        edition = "2021"
        [workspace]
        members = ["user"]
        //- src/bin/tool.rs
        fn main() {
            shapes::area()
        }
        //- src/lib.rs
        pub fn area() {}
        //- user/Cargo.toml
        [package]
        name = "user"
        version = "0.1.0"
        edition = "2021"
        [dependencies]
        shapes.path = ".."
        //- user/src/lib.rs
        pub fn run() {
            shapes::area()
        }
        "#,
        "",
    );
    let edits = ["src/bin/tool.rs", "src/lib.rs"].map(|path| {
        let mut edit = replace(path, "area", "size");
        edit["op"] = "replace_text".into();
        edit
    });
    let reply = project.ok("apply", json!({ "edits": edits }));
    assert_has(first_line(&reply), "1 new error");
    assert_has(&reply, " user/src/lib.rs:2 ");
    assert_lacks(&reply, "not checked");
}

#[test]
fn a_function_that_the_build_leaves_out_is_renamed_by_scope() {
    require!("cargo", "rust-analyzer");
    let project = project(
        r#"
        //- Cargo.toml
        [package]
        name = "shapes"
        version = "0.1.0"
        edition = "2021"
        //- src/lib.rs
        #[cfg(target_os = "none")]
        mod bare {
            fn area() {}
            pub fn run() { area() }
        }
        "#,
        "",
    );
    assert_has(first_line(&project.ok("rename", json!({ "symbol": "area", "newName": "size" }))), "matched by scope");
    assert!(!project.read("src/lib.rs").contains("area"));
}
