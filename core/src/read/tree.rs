//! `workspace_tree`: folders and files, opened level by level until the entries run out.

use std::collections::{BTreeMap, VecDeque};

use pillion_protocol::tools::read::WorkspaceTree;
use pillion_workspace::Result;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::count;
use serde::Serialize;

use super::{given, source};
use crate::Call;
use crate::reply::{Answer, Page};

const DEFAULT_ENTRIES: usize = 200;

/// Names share a line, which costs fewer tokens than a line each.
const NAMES_ON_A_LINE: usize = 25;

#[derive(Serialize)]
pub struct Tree {
    path: String,
    files: usize,
    provenance: Provenance,
    rows: Page<Row>,
}

/// Some of a folder's entries.
#[derive(Serialize)]
struct Row {
    folder: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Serialize)]
struct Entry {
    name: String,
    /// For a folder that is not opened, how many files are under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<usize>,
}

#[derive(Default)]
struct Folder<'a> {
    files: Vec<&'a str>,
    folders: BTreeMap<&'a str, Folder<'a>>,
    total: usize,
    is_open: bool,
}

pub fn workspace_tree(call: &Call, request: WorkspaceTree) -> Result<Tree> {
    let (corpus, top) = source::folder(call, given(&request.path).unwrap_or_default())?;
    let mut root = Folder::default();
    for path in corpus.paths() {
        root.add(path.strip_folder(&top).filter(|rest| !rest.is_empty()).unwrap_or(path.file_name()));
    }
    let max_entries = request.max_entries.unwrap_or(DEFAULT_ENTRIES);
    let is_whole = root.open_within(max_entries);
    let (path, mut rows) = (corpus.label(&top), Vec::new());
    let is_file = corpus.paths().any(|path| *path == top);
    root.rows(
        if is_file { corpus.label(&top.parent().unwrap_or_default()) } else { path.clone() },
        max_entries,
        &mut rows,
    );
    let most_rows =
        if root.width() > max_entries { max_entries / NAMES_ON_A_LINE.min(max_entries) } else { usize::MAX };
    let rows = call.page_of_at_most(most_rows, &request.paging, rows, |_, row| {
        let name = |entry: &Entry| match entry.files {
            Some(files) => format!("{}/({files})", entry.name),
            None if entry.name.contains(char::is_whitespace) => format!("{:?}", entry.name),
            None => entry.name.clone(),
        };
        format!("{}/: {}", row.folder, row.entries.iter().map(name).collect::<Vec<_>>().join(" "))
    })?;
    let provenance = Provenance::new(Certainty::Exact, "disk").limited(!is_whole || rows.is_cut(), Completeness::Cut);
    Ok(Tree { path, files: root.total, provenance, rows })
}

impl<'a> Folder<'a> {
    fn add(&mut self, mut path: &'a str) {
        let mut folder = self;
        while let Some((name, rest)) = path.split_once('/') {
            folder.total += 1;
            (folder, path) = (folder.folders.entry(name).or_default(), rest);
        }
        folder.total += 1;
        folder.files.push(path);
    }

    fn width(&self) -> usize {
        self.files.len() + self.folders.len()
    }

    /// Opens the shallowest folders that fit. True if all did.
    fn open_within(&mut self, max_entries: usize) -> bool {
        let (mut entries, mut is_whole) = (self.width(), true);
        let mut waiting: VecDeque<&mut Folder> = self.folders.values_mut().collect();
        while let Some(folder) = waiting.pop_front() {
            // Its entries take the place of its own.
            folder.is_open = entries + folder.width() - 1 <= max_entries;
            is_whole &= folder.is_open;
            if folder.is_open {
                entries += folder.width() - 1;
                waiting.extend(folder.folders.values_mut());
            }
        }
        is_whole
    }

    fn rows(&self, path: String, max_entries: usize, rows: &mut Vec<Row>) {
        let closed = self.folders.iter().filter(|(_, folder)| !folder.is_open);
        let closed = closed.map(|(name, folder)| Entry { name: (*name).to_owned(), files: Some(folder.total) });
        let files = self.files.iter().map(|name| Entry { name: (*name).to_owned(), files: None });
        let entries: Vec<Entry> = closed.chain(files).collect();
        let chunks = entries.chunks(NAMES_ON_A_LINE.min(max_entries));
        rows.extend(chunks.map(|entries| Row { folder: path.clone(), entries: entries.to_vec() }));
        for (name, folder) in self.folders.iter().filter(|(_, folder)| folder.is_open) {
            let path = format!("{path}/{name}");
            folder.rows(path.strip_prefix("./").unwrap_or(&path).replace("/./", "/"), max_entries, rows);
        }
    }
}

impl Answer for Tree {
    fn text(&self) -> String {
        let has_closed = self.rows.items.iter().flat_map(|row| &row.entries).any(|entry| entry.files.is_some());
        let legend = if has_closed { "; name/(n) is a folder of n files" } else { "" };
        format!("{} in {}{legend} {}\n{}", count(self.files, "file"), self.path, self.provenance, self.rows.text("row"))
    }
}
