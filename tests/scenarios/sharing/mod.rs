//! Several editors on one server: each must fare as it would on a private one.

mod lifetimes;
mod random_editors;
mod recovery;
mod requests;
mod texts;
mod transport;

use serde_json::Value;

use crate::harness::Project;
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;

const PUBLISH: &str = "textDocument/publishDiagnostics";

const TOY: &str = "
    //- a.toy
    fn one
    fn two
    //- b.toy
    use one
";

const GO: &str = "
    //- go.mod
    module example.com/m

    go 1.21
    //- a.go
    package m

    func One() int { return 1 }

    func Two() int { return One() }
";

/// A project in the scripted server's language, and that server.
fn toy(script: &str) -> (Project, Scripted) {
    let project = Project::new(TOY);
    let server = Scripted::new(&project, script);
    (project, server)
}

fn editor_on(project: &Project, server: &Scripted) -> Editor {
    Editor::start(project, &server.command())
}

fn adjusted_editor_on(project: &Project, server: &Scripted, adjust: impl FnOnce(&mut Value)) -> Editor {
    Editor::with(project, &standing_in_for(server), adjust)
}

fn standing_in_for(server: &Scripted) -> Vec<&str> {
    [vec!["--"], server.command()].concat()
}

/// The text that the scripted server holds when it serves this editor.
#[track_caller]
fn served_text(editor: &Editor, path: &str) -> String {
    let hover = editor.request("textDocument/hover", editor.at(path, ""));
    hover["contents"].as_str().unwrap().to_owned()
}

fn server_pids(project: &Project) -> Vec<u32> {
    let status = project.status();
    status["servers"].as_array().unwrap().iter().filter_map(|server| Some(server["pid"].as_u64()? as u32)).collect()
}
