//! An edit's reply: the revisions, the changed symbols, the edited lines as they now stand, and the diagnostics.

use pillion_analysis::diagnostics::Delta;
use pillion_journal::history::{FileChange, Status};
use pillion_runner::Report;
use pillion_workspace::content::FileContent;
use pillion_workspace::text::diff::{hunks, unified};
use pillion_workspace::words::{clip, count, first_of};
use pillion_workspace::{Result, Revision, Text, WorkPath};
use serde::Serialize;

use super::draft::{Deed, Draft, DraftFile};
use super::operation::{Operation, Request};
use super::preview::Preview;
use crate::Call;
use crate::history::symbols::{self, ChangedSymbol};
use crate::reply::Answer;

const FILES_SHOWN: usize = 30;
const LINES_SHOWN: usize = 60;
const MAX_PHRASE_BYTES: usize = 120;
const BYTES_SHOWN: usize = 4_000;
const DIFF_LINES_SHOWN: usize = 400;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Edited {
    pub dry_run: bool,
    pub previous_revision: Revision,
    pub revision: Revision,
    files: Vec<EditedFile>,
    pub diagnostics: Option<Delta>,
    pub check: Option<Report>,
    pub cautions: Vec<String>,
    pub notes: Vec<String>,
    /// Of a refactoring's dry run. The text shows its start in place of the edited lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// A caller that guards its edits with digests needs the new ones.
    #[serde(skip)]
    shows_digests: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EditedFile {
    path: WorkPath,
    status: Status,
    moved_from: Option<WorkPath>,
    /// The editor whose buffer took the edit, in place of the disk.
    unsaved_in: Option<String>,
    digest: Option<String>,
    added: usize,
    removed: usize,
    symbols: Vec<ChangedSymbol>,
    /// Each with its number before it.
    lines: Vec<String>,
    /// Those of them that the caller did not write so, which are all that the text shows.
    #[serde(skip)]
    news: Vec<String>,
}

impl Edited {
    /// Before anything is written.
    pub fn of(draft: &Draft, request: &Request) -> Edited {
        let mut preview = [Preview::default(), Preview::without(request.operations.iter().filter_map(Operation::text))];
        let files = draft.changed_files().enumerate().map(|(index, (path, file))| {
            let before = draft.before(path);
            let unsaved_in = file.seen.unsaved.as_ref().map(|view| view.holder.name.clone());
            let preview = (index < FILES_SHOWN).then_some(&mut preview);
            let described = EditedFile::new(path, before.as_ref(), file.node.as_ref(), preview);
            EditedFile { moved_from: file.moved_from.clone(), unsaved_in, ..described }
        });
        let revision = draft.call.workspace.revision();
        Edited {
            dry_run: request.dry_run,
            previous_revision: revision,
            revision,
            files: files.collect(),
            cautions: once_each(&draft.cautions),
            notes: once_each(&draft.notes),
            diff: (request.dry_run && request.operations.iter().any(Operation::is_refactoring)).then(|| diff(draft)),
            shows_digests: request.operations.iter().any(|operation| operation.expected_digest.is_some()),
            ..Edited::default()
        }
    }

    /// For a call that comes again because its first reply was lost.
    pub fn repeated(call: &Call, changes: &[FileChange]) -> Result<Edited> {
        let (past, revision, mut preview) = (call.past()?, changes[0].entry.revision, Default::default());
        let files = changes.iter().enumerate().map(|(index, change)| {
            let record = past.record(change)?;
            let preview = (index < FILES_SHOWN).then_some(&mut preview);
            let described = EditedFile::new(&record.path, record.before.as_ref(), record.after.as_ref(), preview);
            Ok(EditedFile { unsaved_in: record.editor, ..described })
        });
        Ok(Edited {
            previous_revision: Revision(revision.0 - 1),
            revision,
            files: files.collect::<Result<_>>()?,
            cautions: vec!["not checked".to_owned()],
            notes: vec![
                "not checked: the connection broke after the edit was written. `diagnostics` checks it".to_owned(),
            ],
            ..Edited::default()
        })
    }

    /// What was done, in a line for the log.
    pub fn summary(&self, deeds: &[Deed]) -> String {
        let mut phrases: Vec<String> = Vec::new();
        for deed in deeds {
            let phrase = match deed {
                Deed::Described(phrase) => phrase.clone(),
                Deed::EditedText(path) => match self.files.iter().take(FILES_SHOWN).find(|file| file.path == *path) {
                    Some(file) if !file.symbols.is_empty() => format!("edit {}", symbols::list(&file.symbols)),
                    _ => format!("edit {path}"),
                },
            };
            let phrase = clip(&phrase, MAX_PHRASE_BYTES).replace(['\r', '\n'], " ");
            phrases.extend((!phrases.contains(&phrase)).then_some(phrase));
        }
        first_of(3, phrases)
    }

    fn verdict(&self) -> String {
        let Edited { previous_revision, revision, .. } = self;
        let files = count(self.files.len(), "file");
        let done = match (self.files.is_empty(), self.dry_run) {
            (true, _) => format!("no change at {revision}: the text is so already"),
            (_, true) => format!("dry run at {revision}, nothing written: {files}"),
            (_, false) => format!("edited {previous_revision} → {revision}: {files}"),
        };
        // Beside a failed check, "no new errors" would read as a contradiction.
        let is_worth_saying = |delta: &&Delta| !self.is_failure() || !delta.introduced.is_empty();
        let parts = [done].into_iter().chain(self.diagnostics.as_ref().filter(is_worth_saying).map(Delta::verdict));
        let check = self.check.as_ref().and_then(|report| Some(report.text().lines().next()?.to_owned()));
        parts.chain(self.cautions.iter().cloned()).chain(check).collect::<Vec<_>>().join("; ")
    }
}

fn diff(draft: &Draft) -> String {
    let section = |(path, file): (&WorkPath, &DraftFile)| {
        let texts = [draft.before(path).as_ref().and_then(FileContent::text).cloned(), file.text().cloned()];
        let name = |side: &str, path: &WorkPath, text: &Option<Text>| {
            text.as_ref().map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"))
        };
        let (old, new) = (name("a", file.moved_from.as_ref().unwrap_or(path), &texts[0]), name("b", path, &texts[1]));
        let [before, after] = texts.map(Option::unwrap_or_default);
        format!("--- {old}\n+++ {new}\n{}", unified(&before, &after, 1).concat())
    };
    draft.changed_files().map(section).collect()
}

impl EditedFile {
    /// `preview` is None for a file that the reply only counts.
    fn new(
        path: &WorkPath,
        before: Option<&FileContent>,
        after: Option<&FileContent>,
        preview: Option<&mut [Preview; 2]>,
    ) -> EditedFile {
        let [old, new] = [before, after].map(|node| node.and_then(FileContent::text).cloned().unwrap_or_default());
        let (status, hunks) = (Status::of(before.is_some(), after.is_some()), hunks(&old, &new));
        let is_shown = preview.is_some();
        let preview = preview.filter(|_| status == Status::Modified);
        let [lines, news] =
            preview.map(|both| both.each_mut().map(|it| it.lines(&old, &new, &hunks))).unwrap_or_default();
        EditedFile {
            path: path.clone(),
            status,
            moved_from: None,
            unsaved_in: None,
            digest: after.and_then(FileContent::text).map(|text| text.digest().short()),
            added: hunks.iter().map(|hunk| hunk.new.len()).sum(),
            removed: hunks.iter().map(|hunk| hunk.old.len()).sum(),
            symbols: if is_shown { symbols::changed(path, &old, &new) } else { Vec::new() },
            lines,
            news,
        }
    }

    fn heading(&self, shows_digest: bool) -> String {
        let mut heading = match (&self.moved_from, self.status) {
            (Some(old_path), _) => format!("moved {old_path} → {}", self.path),
            (_, Status::Added) => format!("created {} ({})", self.path, count(self.added, "line")),
            (_, Status::Deleted) => format!("deleted {}", self.path),
            (_, Status::Modified) => self.path.to_string(),
        };
        heading.extend(self.digest.as_ref().filter(|_| shows_digest).map(|digest| format!(" #{digest}")));
        heading.extend(self.unsaved_in.as_ref().map(|editor| format!(" (unsaved, in {editor}'s buffer)")));
        if !self.symbols.is_empty() {
            heading += &format!(": {}", symbols::list(&self.symbols));
        }
        if self.status == Status::Modified && self.moved_from.is_none() {
            heading += &format!(" (+{} -{})", self.added, self.removed);
        }
        heading
    }
}

impl Answer for Edited {
    fn text(&self) -> String {
        let mut lines = vec![self.verdict()];
        let (mut shown, mut bytes, mut is_cut) = (0, 0, false);
        for file in self.files.iter().take(FILES_SHOWN) {
            lines.push(file.heading(self.shows_digests));
            for line in file.news.iter().filter(|_| self.diff.is_none()) {
                (shown, bytes) = (shown + 1, bytes + line.len());
                is_cut |= shown > LINES_SHOWN || bytes > BYTES_SHOWN;
                lines.extend((!is_cut).then(|| line.clone()));
            }
        }
        let rest = match self.files.len().saturating_sub(FILES_SHOWN) {
            0 => is_cut.then(|| "more lines".to_owned()),
            files => Some(count(files, "more file")),
        };
        let advice = if self.dry_run { String::new() } else { format!(": `diff` since {}", self.previous_revision) };
        lines.extend(rest.map(|rest| format!("… {rest}{advice}")));
        lines.extend(self.notes.iter().cloned());
        let diff = Vec::from_iter(self.diff.iter().flat_map(|diff| diff.lines()));
        lines.extend(diff.iter().take(DIFF_LINES_SHOWN).map(|line| (*line).to_owned()));
        let unshown = diff.len().checked_sub(DIFF_LINES_SHOWN).filter(|unshown| *unshown > 0);
        lines.extend(
            unshown.map(|unshown| format!("… {} of the diff, which the JSON reply has", count(unshown, "more line"))),
        );
        lines.extend(self.diagnostics.as_ref().map(Delta::text).filter(|text| !text.is_empty()));
        let check = self.check.as_ref().map(Report::text).unwrap_or_default();
        lines.extend(check.lines().skip(1).map(str::to_owned));
        lines.join("\n")
    }

    fn is_failure(&self) -> bool {
        self.check.as_ref().is_some_and(Report::is_failure)
    }
}

fn once_each(texts: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    texts.iter().filter(|text| seen.insert(*text)).cloned().collect()
}
