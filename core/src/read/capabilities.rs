//! `capabilities`: what Pillion can do in this workspace, and what is missing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pillion_analysis::index;
use pillion_analysis::search::Corpus;
use pillion_protocol::tools::read::Capabilities as Request;
use pillion_syntax::{Language, pack};
use pillion_workspace::words::count;
use pillion_workspace::{Result, Revision, WorkPath};
use serde::Serialize;

use crate::Call;
use crate::commands::{self, Catalog};
use crate::reply::Answer;

#[derive(Serialize)]
pub struct Capabilities {
    root: PathBuf,
    revision: Revision,
    files: usize,
    /// What a missing repository or commit limits.
    git: &'static str,
    /// The most files first.
    languages: Vec<Support>,
    index: index::Status,
    commands: Catalog,
    /// How many tests have their coverage recorded.
    #[serde(rename = "recordedTests")]
    recorded_tests: usize,
    unsaved: Vec<WorkPath>,
    notes: Option<String>,
}

#[derive(Serialize)]
struct Support {
    name: &'static str,
    files: usize,
    servers: Vec<Server>,
    /// Why there is no server, and how to get one.
    missing: Option<String>,
}

#[derive(Serialize)]
struct Server {
    name: String,
    running: bool,
}

pub fn capabilities(call: &Call, _: Request) -> Result<Capabilities> {
    let corpus = Corpus::workspace(call)?;
    let mut by_language: BTreeMap<&'static str, Vec<&WorkPath>> = BTreeMap::new();
    for path in corpus.paths() {
        let loaded = || pack::language_for(path.as_str()).filter(|_| pack::reads(path.as_str()));
        if let Some(name) = Language::of_path(path.as_str()).map(|language| language.name).or_else(loaded) {
            by_language.entry(name).or_default().push(path);
        }
    }
    let mut languages: Vec<Support> =
        by_language.into_iter().map(|(name, files)| support(call, name, &files)).collect();
    languages.sort_by_key(|language| std::cmp::Reverse(language.files));
    let git = match call.git().map(|git| git.head()) {
        Some(Ok(Some(_))) => "yes",
        Some(_) => "no commit yet, so no `history`",
        None => "none, so no `history`, git refs or affected tests; checkpoints work",
    };
    Ok(Capabilities {
        root: call.workspace.root.as_path().to_owned(),
        revision: call.revision,
        files: corpus.paths().len(),
        git,
        languages,
        index: index::status(&call.host),
        commands: commands::catalog(call)?,
        recorded_tests: pillion_analysis::coverage::record(call)?.map_or(0, |record| record.test_count()),
        unsaved: call.workspace.unsaved().into_iter().map(|document| document.path).collect(),
        notes: call.workspace.project()?.notes.clone(),
    })
}

fn support(call: &Call, name: &'static str, files: &[&WorkPath]) -> Support {
    let available = call.servers().and_then(|servers| servers.available(call, files[0]));
    let expects_server = Language::named(name).is_some_and(|language| !language.servers.is_empty());
    let missing = available.as_ref().err().filter(|_| expects_server).map(ToString::to_string);
    let servers = available.into_iter().flatten().map(|found| Server { name: found.server, running: found.is_running });
    Support { name, files: files.len(), servers: servers.collect(), missing }
}

impl Answer for Capabilities {
    fn text(&self) -> String {
        let mut lines = vec![format!("{} in {} {}", count(self.files, "file"), self.root.display(), self.revision)];
        for Support { name, files, servers, missing } in &self.languages {
            let state = |server: &Server| if server.running { "running" } else { "starts on first use" };
            let servers: Vec<String> =
                servers.iter().map(|server| format!("{} ({})", server.name, state(server))).collect();
            let answers = match missing {
                Some(reason) => format!("structural only: {reason}"),
                None if servers.is_empty() => "structural".to_owned(),
                None => format!("exact with {}", servers.join(", ")),
            };
            lines.push(format!("{name}, {}: {answers}", count(*files, "file")));
        }
        lines.extend([format!("git: {}", self.git), format!("index: {}", self.index)]);
        if !self.unsaved.is_empty() {
            lines
                .push(format!("unsaved: {}", self.unsaved.iter().map(WorkPath::as_str).collect::<Vec<_>>().join(", ")));
        }
        lines.extend(
            (self.recorded_tests > 0).then(|| format!("coverage: {} recorded", count(self.recorded_tests, "test"))),
        );
        lines.push(self.commands.text().trim_end().to_owned());
        lines.extend(self.notes.as_ref().map(|notes| format!("notes: {notes}")));
        lines.join("\n")
    }
}
