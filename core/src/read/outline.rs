//! `outline`: a file's declarations.

use std::collections::BTreeMap;

use pillion_analysis::symbol;
use pillion_protocol::tools::read::Outline;
use pillion_syntax::{Declaration, Kind, is_test_path};
use pillion_workspace::provenance::{Completeness, Provenance};
use pillion_workspace::words::{clip, count, line_span, marks};
use pillion_workspace::{Result, Revision};
use serde::Serialize;

use super::source::{self, Source};
use crate::Call;
use crate::reply::page::SAME_LINE;
use crate::reply::{Answer, Page};

/// A longer outline is read to find one's way, and types would be half of it.
const MAX_WITH_TYPES: usize = 12;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileOutline {
    path: String,
    revision: Revision,
    digest: String,
    unsaved: bool,
    total_lines: usize,
    provenance: Provenance,
    /// Why the outline may lack something.
    warnings: Vec<String>,
    declarations: Page<Entry>,
    #[serde(skip)]
    mark: Option<String>,
    #[serde(skip)]
    has_dropped_types: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    qualified: String,
    kind: &'static str,
    signature: String,
    /// Their names, with commas between.
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<String>,
    start_line: u32,
    end_line: u32,
    depth: usize,
    #[serde(skip)]
    label: String,
    #[serde(skip)]
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    OwnLine,
    /// A name, which shares a line with those like it.
    Bare,
    /// Only counted, on its module's line.
    Counted,
}

pub fn outline(call: &Call, request: Outline) -> Result<FileOutline> {
    let Source { label: path, document, caveat } = source::open(call, &request.path)?;
    let outline = symbol::outline_of(call, &document);
    let has_types = request.types.unwrap_or(outline.declarations.len() <= MAX_WITH_TYPES);
    let test_modules = if has_types || is_test_path(&path) { BTreeMap::new() } else { test_modules(&outline) };
    let entries = (0..).zip(&outline.declarations).map(|(index, declaration)| Entry {
        name: declaration.name.clone(),
        qualified: declaration.qualified.clone(),
        kind: declaration.kind.as_str(),
        signature: declaration.signature.clone(),
        parameters: declaration.parameters.clone(),
        start_line: declaration.start_line,
        end_line: declaration.end_line,
        depth: outline.lineage(index).count() - 1,
        label: match test_modules.get(&index) {
            Some(members) => format!("{}: {}", declaration.signature, count(*members, "declaration")),
            None => label(declaration, has_types),
        },
        form: match outline.lineage(index).skip(1).any(|outer| test_modules.contains_key(&outer)) {
            true => Form::Counted,
            false if !has_types && is_data(declaration) => Form::Bare,
            false => Form::OwnLine,
        },
    });
    let declarations = call.page(&request.paging, entries.collect(), render)?;
    let error_lines: Vec<String> =
        outline.errors.iter().map(|error| document.text.line_of(error.span.start as usize).to_string()).collect();
    let errors = (!error_lines.is_empty()).then(|| format!("parse errors at line {}", error_lines.join(", ")));
    Ok(FileOutline {
        path,
        revision: call.revision,
        digest: document.text.digest().short(),
        unsaved: document.is_unsaved(),
        total_lines: document.text.line_count(),
        provenance: symbol::provenance([outline.as_ref()])
            .doubted(caveat)
            .limited(declarations.is_cut(), Completeness::Cut),
        warnings: errors
            .into_iter()
            .chain(outline.cut.as_ref().map(|reason| format!("not parsed: {reason}")))
            .collect(),
        declarations,
        mark: document.mark(),
        has_dropped_types: !has_types && request.types.is_none(),
    })
}

/// The modules that directly hold tests, as Rust's source files have, each with the count of all that is in it.
fn test_modules(outline: &pillion_syntax::Outline) -> BTreeMap<u32, usize> {
    let parents = outline.declarations.iter().filter(|it| it.is_test).filter_map(|test| test.parent);
    let modules = parents.filter(|parent| outline.declarations[*parent as usize].kind == Kind::Module);
    let mut sizes: BTreeMap<u32, usize> = modules.map(|module| (module, 0)).collect();
    for outer in (0..outline.declarations.len() as u32).flat_map(|index| outline.lineage(index).skip(1)) {
        sizes.entry(outer).and_modify(|size| *size += 1);
    }
    sizes
}

fn label(declaration: &Declaration, has_types: bool) -> String {
    let Declaration { name, kind, signature, parent, .. } = declaration;
    if !has_types && kind.is_callable() {
        // Go and C++ declare a method outside its type.
        let owner = declaration.owner().filter(|_| parent.is_none()).map(|owner| format!("{owner}."));
        let brief = declaration.brief_signature().replacen("(self, ", "(", 1).replacen("(self)", "()", 1);
        return owner.unwrap_or_default() + &brief;
    }
    if signature.is_empty() || (!has_types && is_data(declaration)) { name.clone() } else { signature.clone() }
}

fn is_data(declaration: &Declaration) -> bool {
    matches!(declaration.kind, Kind::Field | Kind::Variant | Kind::Constant | Kind::Variable | Kind::Invocation)
}

fn render(previous: Option<&Entry>, entry: &Entry) -> String {
    let label = clip(&entry.label, 240);
    let last = match (previous, entry.form) {
        (Some(_), Form::Counted) => return SAME_LINE.to_string(),
        (Some(previous), Form::Bare) if previous.form == Form::Bare && previous.depth == entry.depth => {
            return format!("{SAME_LINE}, {label}");
        }
        (_, Form::Bare) => entry.start_line,
        _ => entry.end_line,
    };
    format!("{}{} {label}", " ".repeat(entry.depth.min(16)), line_span(entry.start_line, last))
}

impl Answer for FileOutline {
    fn text(&self) -> String {
        let FileOutline { path, revision, digest, provenance, declarations, .. } = self;
        let mut size = format!("{} in {}", count(declarations.total, "declaration"), count(self.total_lines, "line"));
        if self.has_dropped_types {
            size += ", without `types`";
        }
        let mark = marks(false, self.mark.as_deref());
        let warnings: String = self.warnings.iter().map(|warning| format!("{warning}\n")).collect();
        format!(
            "{path}: {size} #{digest}{mark} {revision} {provenance}\n{warnings}{}",
            declarations.text("declaration")
        )
    }
}
