//! Metals, ruby-lsp and solargraph, scripted from their documented behaviour: the tests cannot install the real ones.

use serde_json::json;

use super::{assert_has, assert_lacks, configure, first_line, project, replace, standing_in};
use crate::harness::scripted::Scripted;
use crate::harness::{PATIENCE, Project};

/// It asks before it imports, indexes afterwards, and publishes when it compiles what is saved.
const METALS: &str = "
    server.capabilities.executeCommandProvider = { commands: ['compile-cascade'] };
    server.publish = () => {};
    const saved = new Map();
    server.handlers['textDocument/didSave'] = ({ textDocument: { uri } }) => saved.set(uri, server.diagnose(uri));
    server.handlers['workspace/executeCommand'] = () =>
      saved.forEach((diagnostics, uri) => server.notify('textDocument/publishDiagnostics', { uri, diagnostics }));
    server.handlers.initialized = async () => {
      const message = 'New sbt workspace detected, would you like to import the build?';
      const actions = ['Import build', 'Not now', `Don't show again`].map((title) => ({ title }));
      const { result } = await server.request('window/showMessageRequest', { type: 3, message, actions });
      server.log({ chose: result?.title });
      for (const title of result?.title === 'Import build' ? ['sbt bloopInstall', 'Indexing'] : []) {
        await server.request('window/workDoneProgress/create', { token: title });
        server.notify('$/progress', { token: title, value: { kind: 'begin', title } });
        server.notify('$/progress', { token: title, value: { kind: 'end' } });
      }
    };
";

/// It indexes, answers pulls, and renames constants but not methods.
const RUBY_LSP: &str = "
    server.capabilities.diagnosticProvider = { interFileDependencies: false, workspaceDiagnostics: false };
    server.publish = () => {};
    const { 'textDocument/diagnostic': pull, 'textDocument/rename': rename } = server.handlers;
    server.handlers['textDocument/diagnostic'] = (params) => (params.textDocument.uri.includes('vendor') ? null : pull(params));
    server.handlers['textDocument/rename'] = (params) => (/^[A-Z]/.test(params.newName) ? rename(params) : null);
    server.handlers.initialized = async () => {
      const token = 'indexing-progress';
      await server.request('window/workDoneProgress/create', { token });
      server.notify('$/progress', { token, value: { kind: 'begin', title: 'Ruby LSP: indexing files' } });
      server.notify('$/progress', { token, value: { kind: 'end' } });
    };
";

fn choices(server: &Scripted) -> Vec<String> {
    server.log().iter().filter_map(|entry| Some(entry["chose"].as_str()?.to_owned())).collect()
}

#[test]
fn metals_imports_the_build_only_with_consent() {
    let mut project = project("//- build.sbt\n//- A.scala\nobject A { val size = 1 }", "");
    let metals = Scripted::new(&project, METALS);
    configure(&project, PATIENCE.as_secs(), &standing_in("metals", &metals));
    let refused = project.ok("diagnostics", json!({ "path": "A.scala" }));
    assert_has(first_line(&refused), "not checked");
    assert_has(&refused, "set PILLION_METALS_IMPORT=1");
    metals.until("the answer to the prompt", |entry| entry["chose"] == "Not now");

    project.set_env("PILLION_METALS_IMPORT", "1");
    let mut edit = replace("A.scala", "= 1", "= ERROR");
    edit["dryRun"] = true.into();
    assert_has(&project.ok("replace_text", edit.clone()), "not checked: metals needs a save");
    edit["dryRun"] = false.into();
    let broken = project.ok("replace_text", edit);
    assert_has(first_line(&broken), "1 new error");
    assert_has(&broken, "checked: metals");
    assert_eq!(choices(&metals), ["Not now", "Import build"]);
}

fn ruby_project() -> (Project, Scripted) {
    let project = project("//- a.rb\nclass Shape\n  def area; end\nend\nShape.new.area\n//- vendor/b.rb\nputs 1", "");
    let (ruby_lsp, solargraph) = (Scripted::new(&project, RUBY_LSP), Scripted::new(&project, ""));
    let configuration = standing_in("ruby-lsp", &ruby_lsp) + &standing_in("solargraph", &solargraph);
    configure(&project, PATIENCE.as_secs(), &configuration);
    (project, solargraph)
}

#[test]
fn solargraph_renames_what_ruby_lsp_declines() {
    let (project, solargraph) = ruby_project();
    project.ok("rename", json!({ "symbol": "Shape", "newName": "Figure" }));
    assert!(solargraph.pids().is_empty());
    project.ok("rename", json!({ "symbol": "area", "newName": "size" }));
    assert_eq!(solargraph.received("textDocument/rename").len(), 1);
    assert_eq!(project.read("a.rb"), "class Figure\n  def size; end\nend\nFigure.new.size\n");
}

#[test]
fn a_null_report_from_ruby_lsp_is_not_a_clean_one() {
    let (project, _) = ruby_project();
    assert_has(&project.ok("diagnostics", json!({ "path": "a.rb" })), "no errors or warnings [exact · ruby-lsp");
    let skipped = project.ok("diagnostics", json!({ "path": "vendor/b.rb" }));
    assert_has(&skipped, "not checked: ruby-lsp gave no report on vendor/b.rb");
    assert_lacks(first_line(&skipped), "no errors");
}
