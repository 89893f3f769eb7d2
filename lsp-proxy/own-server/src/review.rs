//! Shows an editor the hunks that await review: as marks, lenses, actions and hovers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pillion_core::Services;
use pillion_core::review::{Hunk, describe};
use pillion_journal::review::{Track, Writer};
use pillion_lsp_proxy::link::EditorConnection;
use pillion_lsp_proxy::open_documents::OpenDocument;
use pillion_lsp_proxy::{Proxy, message, unique_number, uri};
use pillion_workspace::words::count;
use pillion_workspace::{Result, WorkPath};
use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types as lsp;

/// Each takes a list of names, as `review` does.
pub const KEEP: &str = "pillion.keep";
pub const UNDO: &str = "pillion.undoHunks";

/// For an editor that draws the review itself: one file's [`Shown`].
const REVIEW: &str = "pillion/review";

/// An editor moves its marks with the text, so they are corrected only when typing pauses.
const PAUSE: Duration = Duration::from_millis(150);
/// A commit moves no revision, so it is looked for while something is pending.
const COMMIT_CHECK: Duration = Duration::from_secs(2);
/// Of those that the editor has not opened.
const MAX_OTHER_FILES: usize = 500;

/// A file's hunks, placed in the editor's own text of it.
#[derive(Clone, Default, Serialize)]
pub struct Shown {
    /// What it was made from.
    #[serde(skip)]
    source: (Arc<Track>, Option<OpenDocument>),
    path: WorkPath,
    /// None for a file that is not open.
    version: Option<i32>,
    /// Whether the hunks make the file, and whether they delete it.
    created: bool,
    deleted: bool,
    hunks: Vec<Hunk>,
}

type Files = BTreeMap<WorkPath, Arc<Shown>>;

/// As of the last sync, since one for each keystroke would fill the log. Those of `known` that still hold are reused.
pub fn shown(services: &Services, link: &EditorConnection, only: Option<&WorkPath>, known: &Files) -> Result<Files> {
    let past = services.journal.history.past(&services.own_task())?;
    let mut tracks = services.journal.review.pending(&past)?;
    tracks.retain(|path, _| only.is_none_or(|only| only == path));
    let checkpoints = if tracks.is_empty() { Vec::new() } else { past.checkpoints()? };
    let (mut files, mut others) = (Files::new(), 0..MAX_OTHER_FILES);
    for (path, track) in tracks {
        let document = link.document_at(&path).map(|(_, document)| document).filter(|_| track.text().is_some());
        if document.is_none() && others.next().is_none() {
            continue;
        }
        let holds = |file: &&Arc<Shown>| Arc::ptr_eq(&file.source.0, &track) && file.source.1 == document;
        let file = known.get(&path).filter(holds).cloned().unwrap_or_else(|| {
            let mut placed = Track::clone(&track);
            document.as_ref().inspect(|it| placed.advance(Some(&it.text.to_string()), Writer::Person));
            Arc::new(Shown {
                path: path.clone(),
                version: document.as_ref().map(|document| document.version),
                created: !placed.existed(),
                deleted: placed.text().is_none(),
                hunks: describe(&path, &placed, &checkpoints),
                source: (track, document),
            })
        });
        files.insert(path, file);
    }
    Ok(files)
}

/// Runs until the editor has left.
pub async fn keep_marked(services: Arc<Services>, proxy: Arc<Proxy>, link: Arc<EditorConnection>) {
    let (mut told, mut changes, mut head) = (Files::new(), proxy.revisions(), None);
    let mut draws_itself = false;
    link.stirred.notify_one();
    loop {
        tokio::select! {
            _ = changes.changed() => {}
            () = link.stirred.notified() => {}
            () = link.outbox.closed() => return,
            () = tokio::time::sleep(COMMIT_CHECK), if !told.is_empty() => if services.journal.history.head() == head {
                continue;
            }
        }
        while tokio::time::timeout(PAUSE, link.stirred.notified()).await.is_ok() {}
        changes.mark_unchanged();
        if std::mem::replace(&mut draws_itself, link.wishes.lock().overview) != draws_itself {
            told.clear();
        }
        let (services, link, known) = (services.clone(), link.clone(), told.clone());
        let look = move || (services.journal.history.head(), tell(&services, &link, &known, draws_itself));
        let Ok((seen_head, now)) = tokio::task::spawn_blocking(look).await else { return };
        let Ok(now) = now.inspect_err(|error| tracing::warn!("the review is not shown: {error}")) else { continue };
        (told, head) = (now, seen_head);
    }
}

/// Sends what differs from `told`. Thousands of marks take too long to write for the thread that carries keystrokes.
fn tell(services: &Services, link: &EditorConnection, told: &Files, draws_itself: bool) -> Result<Files> {
    let now = shown(services, link, None, told)?;
    let gone = told.keys().filter(|path| !now.contains_key(*path));
    let gone = Vec::from_iter(gone.map(|path| Arc::new(Shown { path: path.clone(), ..Shown::default() })));
    let is_new = |file: &&Arc<Shown>| told.get(&file.path).is_none_or(|old| !Arc::ptr_eq(old, file));
    let news = Vec::from_iter(now.values().filter(is_new).chain(&gone));
    for file in &news {
        let uri = || uri::from_path(&services.workspace.root.join(&file.path));
        let uri = link.document_at(&file.path).map_or_else(uri, |(uri, _)| uri);
        link.send_own(&match draws_itself {
            true => message::notification(REVIEW, json!(***file)),
            false => message::notification("textDocument/publishDiagnostics", file.marks(uri)),
        });
    }
    if !news.is_empty() && !link.is_overlaid() && link.abilities.has("/workspace/codeLens/refreshSupport") {
        link.send(&message::request(format!("\"lenses-{}\"", unique_number()), "workspace/codeLens/refresh", "null"));
    }
    Ok(now)
}

impl Shown {
    fn marks(&self, uri: String) -> Value {
        let mark = |hunk: &Hunk| lsp::Diagnostic {
            range: range(hunk),
            severity: Some(lsp::DiagnosticSeverity::INFORMATION),
            source: Some("pillion".to_owned()),
            message: format!("To review: +{} -{} by {}", hunk.added, hunk.removed, hunk.source()),
            ..Default::default()
        };
        json!({ "uri": uri, "version": self.version, "diagnostics": Vec::from_iter(self.hunks.iter().map(mark)) })
    }

    pub fn lenses(&self) -> impl Iterator<Item = lsp::CodeLens> {
        self.hunks.iter().flat_map(|hunk| {
            let start = range(hunk).start;
            let lens = move |command| lsp::CodeLens {
                range: lsp::Range::new(start, start),
                command: Some(command),
                data: None,
            };
            [command("Keep", KEEP, &[hunk]), command("Undo", UNDO, &[hunk])].map(lens)
        })
    }

    /// Each names its hunks by id, so that none is acted on unseen. The turn's reach into other files is the exception.
    pub fn actions(&self, asked: lsp::Range) -> Vec<lsp::Command> {
        let (here, all) = (Vec::from_iter(self.at(asked)), Vec::from_iter(&self.hunks));
        let Some(first) = here.first() else { return Vec::new() };
        let these = if here.len() == 1 { "this hunk".to_owned() } else { format!("these {} hunks", here.len()) };
        let mut actions =
            vec![command(&format!("Keep {these}"), KEEP, &here), command(&format!("Undo {these}"), UNDO, &here)];
        if all.len() > here.len() {
            let whole = format!("all {} in this file", count(all.len(), "hunk"));
            actions
                .extend([command(&format!("Keep {whole}"), KEEP, &all), command(&format!("Undo {whole}"), UNDO, &all)]);
        }
        for (turn, (verb, name)) in
            first.turn.iter().flat_map(|turn| [("Keep", KEEP), ("Undo", UNDO)].map(|it| (turn, it)))
        {
            let title = format!("{verb} the turn \"{}\"", turn.prompt);
            actions.push(lsp::Command::new(title, name.to_owned(), Some(vec![json!([turn.id])])));
        }
        actions
    }

    pub fn hover(&self, position: lsp::Position) -> Option<lsp::Hover> {
        let hunk = self.at(lsp::Range::new(position, position)).next()?;
        let signed = |sign: char, text: &str| String::from_iter(text.lines().map(|line| format!("{sign}{line}\n")));
        let body = format!("{}\n{}{}", hunk.source(), signed('-', &hunk.old), signed('+', &hunk.new));
        let fence = "`".repeat(body.split(|it| it != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
        let markup =
            lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: format!("{fence}diff\n{body}{fence}") };
        Some(lsp::Hover { contents: lsp::HoverContents::Markup(markup), range: None })
    }

    fn at(&self, lsp::Range { start, end }: lsp::Range) -> impl Iterator<Item = &Hunk> {
        let last = end.line - u32::from(end.character == 0 && end.line > start.line);
        self.hunks.iter().filter(move |hunk| range(hunk).start.line <= last && start.line <= range(hunk).end.line)
    }
}

fn command(title: &str, name: &str, hunks: &[&Hunk]) -> lsp::Command {
    let ids = Vec::from_iter(hunks.iter().map(|hunk| &hunk.id));
    lsp::Command::new(title.to_owned(), name.to_owned(), Some(vec![json!(ids)]))
}

/// Lines that were removed at the file's end are shown on its last line.
fn range(hunk: &Hunk) -> lsp::Range {
    let is_past_end = hunk.added == 0 && hunk.below.is_empty() && hunk.line > 1;
    let first = (hunk.line - 1 - usize::from(is_past_end)) as u32;
    let width = hunk.new.lines().last().map_or(0, |line| line.encode_utf16().count());
    lsp::Range::new(
        lsp::Position::new(first, 0),
        lsp::Position::new(first + hunk.added.max(1) as u32 - 1, width as u32),
    )
}
