//! One text of a file, reduced to hashes of its declarations, statements and imports.

use std::hash::BuildHasher;

use pillion_syntax::{Declaration, Family, FileFacts, Import, Kind, Span, Tokens};
use pillion_workspace::{Text, WorkPath};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::Serialize;

use super::Side;
use super::dependents::Node;
use crate::graph::Symbol;
use crate::index::FileId;

/// Words that group or introduce declarations and imports, and do nothing themselves.
const FRAME_WORDS: [&str; 9] = ["const", "var", "let", "type", "export", "import", "declare", "pass", "package"];

/// A file that is not built counts as missing.
#[derive(Default)]
pub(super) struct Version<'a> {
    pub file: Option<FileId>,
    /// A hash of the code of each declaration, without that of the declarations inside it.
    pub declarations: Vec<(&'a Declaration, u64)>,
    /// The same for the code outside all declarations and imports.
    pub statements: Vec<u64>,
    pub imports: Vec<(ImportKey<'a>, &'a Import)>,
    /// What runs as the file loads, in order.
    steps: Vec<Step<'a>>,
}

struct Step<'a> {
    hash: u64,
    /// How many blocks it lies in.
    depth: usize,
    /// For an import, the name that it binds.
    binds: Option<&'a str>,
}

/// An import, wherever it stands.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct ImportKey<'a> {
    module: &'a str,
    name: Option<&'a str>,
    alias: Option<&'a str>,
    wildcard: bool,
    reexport: bool,
    /// The qualified name of the declaration around it.
    within: Option<&'a str>,
}

impl<'a> Version<'a> {
    pub fn of(side: &'a Side, path: &WorkPath) -> Version<'a> {
        let built = side.built_file(path);
        Version::read(side, tokenized(path, &built))
    }

    /// The two texts are parsed at once.
    pub fn of_both(sides: [&'a Side; 2], path: &WorkPath) -> [Version<'a>; 2] {
        let [one, other] = sides.map(|side| side.built_file(path));
        let (one, other) = rayon::join(|| tokenized(path, &one), || tokenized(path, &other));
        [Version::read(sides[0], one), Version::read(sides[1], other)]
    }

    fn read(side: &'a Side, source: Option<Source>) -> Version<'a> {
        let Some(Source { file, text, tokens }) = source else { return Version::default() };
        let facts = side.graph.facts(file);
        let all = &facts.outline.declarations;
        let mut children: FxHashMap<Option<u32>, Vec<&Declaration>> = FxHashMap::default();
        all.iter().for_each(|declaration| children.entry(declaration.parent).or_default().push(declaration));
        let children_of = |parent: Option<u32>| children.get(&parent).map_or(&[][..], Vec::as_slice);
        let code = Code { facts, text, tokens: &tokens, is_indented: side.graph.family(file) == Some(Family::Python) };

        let mut declarations: Vec<(&Declaration, u64)> = Vec::new();
        for (index, declaration) in (0..).zip(all) {
            let inside = children_of(Some(index));
            let holes: Vec<Span> = inside.iter().map(|child| child.span).collect();
            let mut hash = match declaration.body.filter(|_| declaration.kind == Kind::Module) {
                Some(body) => {
                    let inner = Span { start: body.start + 1, end: body.end };
                    code.statements(inner, &holes)
                        .into_iter()
                        .map(|(_, hash)| hash)
                        .fold(tokens.fingerprint(declaration.span, &[body]), mix)
                }
                None if declaration.parent.is_none() => code.fingerprint(declaration.span, &holes),
                None => tokens.fingerprint(declaration.span, &holes),
            };
            // The order of fields and variants decides their layout, values and comparison.
            let ordered = inside.iter().filter(|child| matches!(child.kind, Kind::Field | Kind::Variant));
            hash = ordered.flat_map(|child| child.name.bytes()).map(u64::from).fold(hash, mix);
            let counts_on = declaration.kind == Kind::Constant && !declaration.signature.contains('=');
            if let Some((_, previous)) = declarations.last().filter(|_| counts_on) {
                hash = mix(hash, *previous);
            }
            declarations.push((declaration, hash));
        }
        let holes: Vec<Span> = children_of(None).iter().map(|child| child.span).collect();
        let imports = facts.imports.iter().map(|import| {
            let key = ImportKey {
                module: &import.module,
                name: import.name.as_deref(),
                alias: import.alias.as_deref(),
                wildcard: import.wildcard,
                reexport: import.reexport,
                within: import.within.map(|index| all[index as usize].qualified.as_str()),
            };
            (key, import)
        });
        let whole = Span::from(0..text.len());
        // A component's markup and styles count as much as its code.
        let statements = match side.is_component(file) {
            true => vec![(whole, tokens.fingerprint(whole, &[]))],
            false => code.statements(whole, &holes),
        };
        let (imports, mut steps) = (Vec::from_iter(imports), Vec::new());
        if side.conventions(file).runs_on_load && !side.is_go(file) && !side.is_component(file) {
            let values =
                children_of(None).iter().filter(|it| matches!(it.kind, Kind::Variable | Kind::Constant | Kind::Class));
            steps.extend(values.map(|it| (it.span, FxBuildHasher.hash_one(&it.qualified), None)));
            steps.extend(statements.iter().map(|(span, hash)| (*span, *hash, None)));
            for (key, import) in imports.iter().filter(|(_, import)| import.within.is_none()) {
                let binds = side.graph.binding(file, import).or(import.reexport.then_some(""));
                steps.push((import.span, FxBuildHasher.hash_one(key), binds));
            }
            steps.sort_by_key(|(span, ..)| span.start);
        }
        let steps =
            steps.into_iter().map(|(span, hash, binds)| Step { hash, depth: code.depth(span), binds }).collect();
        let statements = statements.into_iter().map(|(_, hash)| hash).collect();
        Version { file: Some(file), declarations, statements, imports, steps }
    }

    /// Imports in a row count in order only where they bind one name.
    pub fn steps_shared_with(&self, other: &Version) -> Vec<(u64, usize)> {
        let theirs = FxHashSet::from_iter(other.steps.iter().map(|step| step.hash));
        let mut shared = Vec::from_iter(self.steps.iter().filter(|step| theirs.contains(&step.hash)));
        for imports in shared.chunk_by_mut(|one, next| one.binds.is_some() && next.binds.is_some()) {
            imports.sort_by_key(|step| (step.binds, step.hash * u64::from(step.binds == Some(""))));
        }
        let mut shared = Vec::from_iter(shared.into_iter().map(|step| (step.hash, step.depth)));
        shared.dedup();
        shared
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        let count = self.declarations.len() as u32;
        self.file.into_iter().flat_map(move |file| (0..count).map(move |index| Symbol { file, index }))
    }

    pub fn everything(&self) -> impl Iterator<Item = Node> + use<> {
        self.symbols().map(Node::Symbol).chain(self.file.map(Node::Loaded))
    }
}

struct Source<'a> {
    file: FileId,
    text: &'a str,
    tokens: Tokens<'a>,
}

impl Side<'_> {
    fn built_file(&self, path: &WorkPath) -> Option<(FileId, Text)> {
        let file = self.graph.snapshot().id_of(path.as_str()).filter(|file| self.is_built(*file))?;
        Some((file, self.text(file)))
    }
}

fn tokenized<'a>(path: &WorkPath, built: &'a Option<(FileId, Text)>) -> Option<Source<'a>> {
    built.as_ref().map(|(file, text)| Source { file: *file, text, tokens: Tokens::of(path.as_str(), text) })
}

struct Code<'a> {
    facts: &'a FileFacts,
    text: &'a str,
    tokens: &'a Tokens<'a>,
    /// Whether indentation makes its blocks.
    is_indented: bool,
}

impl Code<'_> {
    /// For code outside all declarations, where the blocks around it count too.
    fn fingerprint(&self, span: Span, holes: &[Span]) -> u64 {
        (0..self.depth(span)).fold(self.tokens.fingerprint(span, holes), |hash, _| mix(hash, 1))
    }

    fn depth(&self, span: Span) -> usize {
        let text = self.text.get(span.range()).filter(|_| self.is_indented).unwrap_or_default();
        let Some(first) = text.find(|it: char| !it.is_whitespace()) else { return 0 };
        let start = span.start + first as u32;
        self.tokens.around(Span { start, end: start + 1 }).iter().filter(|node| node.kind == "block").count()
    }

    /// A hash of each statement in `span` but outside `holes`, without those that only import.
    fn statements(&self, span: Span, holes: &[Span]) -> Vec<(Span, u64)> {
        let empty = self.tokens.fingerprint(Span::default(), &[]);
        let mut pieces = Vec::new();
        let mut start = span.start;
        for hole in holes.iter().chain(&[Span { start: span.end, end: span.end }]) {
            pieces.extend(self.split(Span { start, end: hole.start.max(start) }));
            start = start.max(hole.end);
        }
        pieces.retain(|piece| !self.is_inert(*piece) && self.tokens.fingerprint(*piece, &[]) != empty);
        pieces.into_iter().map(|piece| (piece, self.fingerprint(piece, &[]))).collect()
    }

    /// At each end of a line that is outside brackets, comments and strings.
    fn split(&self, gap: Span) -> Vec<Span> {
        let (mut pieces, mut start, mut depth) = (Vec::new(), gap.start, 0u32);
        for (offset, byte) in (gap.start..).zip(self.text.as_bytes().get(gap.range()).unwrap_or_default()) {
            match byte {
                b'(' | b'[' | b'{' if self.tokens.is_code(offset) => depth += 1,
                b')' | b']' | b'}' if self.tokens.is_code(offset) => depth = depth.saturating_sub(1),
                b'\n' if depth == 0 && self.tokens.is_code(offset) => {
                    pieces.push(Span { start, end: offset });
                    start = offset + 1;
                }
                _ => {}
            }
        }
        pieces.push(Span { start, end: gap.end });
        pieces
    }

    fn is_inert(&self, piece: Span) -> bool {
        let text = self.text.get(piece.range()).unwrap_or_default();
        let imports: Vec<&Import> = self.facts.imports.iter().filter(|import| import.span.overlaps(piece)).collect();
        if !imports.is_empty() {
            let is_passed_on = |name: &str| imports.iter().any(|import| import.name.as_deref() == Some(name));
            let mut names = self.facts.uses_in(piece).iter().map(|used| &self.facts.names[used.name]);
            // As in `module.exports = { add, limit: 5 }` and `require("debug")("shop")`.
            let has_own_value = self.tokens.within(piece).iter().any(|node| match node.kind {
                "pair" | "number" | "true" | "false" | "null" => {
                    !imports.iter().any(|import| import.span.overlaps(node.span))
                }
                "arguments" => !imports
                    .iter()
                    .any(|import| !import.module.is_empty() && self.text[node.span.range()].contains(&import.module)),
                _ => false,
            });
            return !has_own_value
                && names.all(|name| matches!(name, "require" | "module" | "exports") || is_passed_on(name));
        }
        let starts = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = starts.map(|word| (word, piece.start + (word.as_ptr() as usize - text.as_ptr() as usize) as u32));
        let (code, other): (Vec<_>, Vec<_>) = words.partition(|(_, start)| self.tokens.is_code(*start));
        let is_frame =
            code.iter().all(|(word, _)| FRAME_WORDS.contains(word)) && (other.is_empty() || !code.is_empty());
        // What is left when a bracket closes a group may still hold a comment.
        let is_closing = code.is_empty()
            && text.trim_end().ends_with([')', '}'])
            && self.tokens.is_code(piece.start + text.trim_end().len() as u32 - 1);
        is_frame || is_closing || code.first().is_some_and(|(word, _)| *word == "package")
    }
}

fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(5) ^ more).wrapping_mul(0x517c_c1b7_2722_0a95)
}
