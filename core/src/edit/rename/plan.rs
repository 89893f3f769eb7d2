//! A rename's edits, gathered against the texts before it, and the view that they would leave.

use std::collections::BTreeMap;
use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::diagnostics::FileChange;
use pillion_analysis::references::Site;
use pillion_analysis::search::words_in;
use pillion_syntax::{Span, Tokens};
use pillion_workspace::servers::{FileOperation, FilePosition};
use pillion_workspace::text::{Splice, TextEdit, pieces};
use pillion_workspace::words::some_of;
use pillion_workspace::{Result, Text, WorkPath};

use crate::edit::draft::Draft;
use crate::edit::refactor::rebased;

/// By the start and end of what each replaces.
type Replacements = BTreeMap<(usize, usize), String>;

pub struct Plan<'a> {
    pub before: &'a Analysis,
    /// The file that declares it.
    pub path: &'a WorkPath,
    pub is_member: bool,
    pub old: &'a str,
    pub new: &'a str,
    /// Whether it renames an export whose name the server would have kept.
    pub passes_exports: bool,
    /// Whether it renames more than servers did.
    pub is_completed: bool,
    /// Each file's splices by their ranges, which do not overlap.
    edits: BTreeMap<WorkPath, (Text, Replacements)>,
    /// What the server does to whole files. It comes last.
    moves: Vec<FileOperation>,
}

/// The texts once the edits are made, before any file has moved.
pub struct Outcome {
    pub call: Analysis,
    edits: BTreeMap<WorkPath, (Text, TextEdit, Text)>,
}

impl<'a> Plan<'a> {
    pub fn new(before: &'a Analysis, path: &'a WorkPath, [old, new]: [&'a str; 2], is_member: bool) -> Plan<'a> {
        let (edits, moves) = Default::default();
        Plan { before, path, is_member, old, new, passes_exports: false, is_completed: false, edits, moves }
    }

    /// Takes in a server's rename, less what the plan has already.
    pub fn add(&mut self, draft: &mut Draft, server: &str, operations: Vec<FileOperation>) -> Result<()> {
        for (index, operation) in operations.iter().enumerate() {
            let is_created =
                |path: &WorkPath| operations[..index].contains(&FileOperation::Create { path: path.clone() });
            let (path, base, edit) = match operation {
                FileOperation::Edit { path, base, edit } if !(base.is_empty() && is_created(path)) => {
                    (path, base, edit)
                }
                _ => {
                    self.moves.extend((!self.moves.contains(operation)).then(|| operation.clone()));
                    continue;
                }
            };
            let path = draft.current_path(&FileOperation::origin(&operations[..index], path));
            let edit = TextEdit::new(base, edit.splices().iter().flat_map(|it| by_words(base, it)).collect())?;
            let (splices, text) = (rebased(draft, server, &path, base, &edit)?, draft.text(&path)?);
            let site = |splice: &Splice| Site::new(path.clone(), text.clone(), splice.range.clone());
            let fresh: Vec<Splice> = splices.into_iter().filter(|splice| !self.covers(&site(splice))).collect();
            for mut splice in fresh {
                // Importers of the declaration itself get the new name, so those of a list of exports do too.
                if splice.text == format!("{} as {}", self.new, self.old)
                    && Exports::of(&path, &text).list(&site(&splice))
                {
                    (splice.text, self.passes_exports) = (self.new.to_owned(), true);
                }
                self.insert(&site(&splice), splice);
            }
        }
        Ok(())
    }

    /// Renames more places. Gives those where a new name alone cannot keep the meaning.
    pub fn rename(&mut self, mut sites: Vec<Site>) -> Vec<Site> {
        sites.retain(|site| !self.covers(site));
        Site::put_in_order(&mut sites);
        let mut left = Vec::new();
        for sites in sites.chunk_by(|one, next| one.path == next.path) {
            let Site { path, text, .. } = &sites[0];
            let (tokens, exports) = (Tokens::of(path.as_str(), text), Exports::of(path, text));
            for site in sites {
                let renamed = match exports.list(site) {
                    true => Some((site.range.clone().into(), self.new.to_owned())),
                    false => tokens.renamed(site.range.clone().into(), self.new, self.is_member),
                };
                match renamed {
                    Some((span, text)) => self.insert(site, Splice { range: span.range(), text }),
                    None => left.push(site.clone()),
                }
            }
            self.is_completed = true;
        }
        left
    }

    /// An edit beside a name counts, since a server may only insert, as in `{ old: new }`.
    pub fn covers(&self, site: &Site) -> bool {
        let last =
            self.edits.get(&site.path).and_then(|(_, all)| all.range(..=(site.range.end, usize::MAX)).next_back());
        last.is_some_and(|((_, end), _)| site.range.start <= *end)
    }

    pub fn moves_files(&self) -> bool {
        !self.moves.is_empty()
    }

    /// What it replaces.
    pub fn sites(&self) -> Vec<Site> {
        self.replacements().map(|(site, _)| site).collect()
    }

    /// Each place of the old name that gets the new one, and how far into its new text that starts.
    pub fn renamed(&self) -> Vec<(Site, usize)> {
        let with_new_name = |(site, text): (Site, &str)| Some((site, words_in(text, self.new).next()?.start));
        self.replacements().filter(|(site, _)| site.word() == self.old).filter_map(with_new_name).collect()
    }

    /// A note on the exports that keep the old name.
    pub fn kept_exports(&self) -> Option<String> {
        let kept = self.replacements().filter(|(site, text)| {
            *text == format!("{}: {}", self.old, self.new) && Exports::of(&site.path, &site.text).list(site)
        });
        let places = some_of(kept.map(|(site, _)| format!("{}:{}", site.path, site.text.line_of(site.range.start))));
        (!places.is_empty()).then(|| format!("still exported as {}: {places}", self.old))
    }

    pub fn outcome(&self) -> Result<Outcome> {
        let mut edits = BTreeMap::new();
        for (path, (before, splices)) in &self.edits {
            let splice =
                |((start, end), text): (&(usize, usize), &String)| Splice { range: *start..*end, text: text.clone() };
            let edit = TextEdit::new(before, splices.iter().map(splice).collect())?;
            let after = edit.apply(before);
            edits.insert(path.clone(), (before.clone(), edit, after));
        }
        let texts = edits.iter().map(|(path, (.., after))| (path.clone(), Some(after.clone())));
        Ok(Outcome { call: self.before.with_view(self.before.view.with(texts)), edits })
    }

    pub fn into_operations(self) -> Result<Vec<FileOperation>> {
        let edits = self.outcome()?.edits.into_iter();
        Ok(edits.map(|(path, (base, edit, _))| FileOperation::Edit { path, base, edit }).chain(self.moves).collect())
    }

    fn replacements(&self) -> impl Iterator<Item = (Site, &str)> {
        self.edits.iter().flat_map(|(path, (text, splices))| {
            splices
                .iter()
                .map(|((start, end), new)| (Site::new(path.clone(), text.clone(), *start..*end), new.as_str()))
        })
    }

    fn insert(&mut self, site: &Site, splice: Splice) {
        let (_, splices) = self.edits.entry(site.path.clone()).or_insert_with(|| (site.text.clone(), BTreeMap::new()));
        splices.entry((splice.range.start, splice.range.end)).or_default().push_str(&splice.text);
    }
}

impl Outcome {
    /// Where a byte of a text before the rename is after it.
    pub fn offset(&self, path: &WorkPath, offset: usize) -> usize {
        self.edits.get(path).map_or(offset, |(_, edit, _)| edit.map_offset(offset))
    }

    pub fn spot(&self, site: &Site) -> FilePosition {
        let text = self.edits.get(&site.path).map_or(&site.text, |(.., after)| after).clone();
        FilePosition { path: site.path.clone(), text, offset: self.offset(&site.path, site.range.start) }
    }

    pub fn changes(&self) -> Vec<FileChange> {
        let change = |(path, (before, _, after)): (&WorkPath, &(Text, TextEdit, Text))| {
            FileChange::of(path, Some(before.clone()), Some(after.clone()))
        };
        self.edits.iter().map(change).collect()
    }
}

/// jdtls and pylsp replace a whole passage to rename the names in it.
pub fn by_words(base: &str, splice: &Splice) -> Vec<Splice> {
    let old = &base[splice.range.clone()];
    if pieces(old).count() != pieces(&splice.text).count() {
        return vec![splice.clone()];
    }
    let mut range: Range<usize> = splice.range.start..splice.range.start;
    let changed = pieces(old).zip(pieces(&splice.text)).filter_map(|(old, new)| {
        range = range.end..range.end + old.len();
        (old != new).then(|| Splice { range: range.clone(), text: new.to_owned() })
    });
    changed.collect()
}

/// The items of a file's lists of exports.
struct Exports(Vec<Span>);

impl Exports {
    fn of(path: &WorkPath, text: &Text) -> Exports {
        let imports = pillion_syntax::analyze(path.as_str(), text).imports;
        Exports(imports.into_iter().filter(|import| import.reexport).map(|import| import.span).collect())
    }

    fn list(&self, site: &Site) -> bool {
        self.0.iter().any(|item| item.contains(site.range.clone().into()))
    }
}
