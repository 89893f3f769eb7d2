//! Makes reading tasks for any repository from its own functions. Their facts come from the source text.

use std::collections::BTreeSet;

use pillion_syntax::{Declaration, Family, Language, UseKind};
use serde_json::json;

use super::file::{Task, name_functions_in_git};
use crate::Result;
use crate::sample::Sample;
use crate::scratch::Scratch;

const TASKS_OF_A_KIND: usize = 5;

/// Past these, either side would need pages.
const MAX_BODY_LINES: u32 = 120;
const MAX_CALLS: usize = 40;
const MAX_DECLARATIONS: usize = 150;
const MAX_FILES_WITH_NAME: usize = 40;

/// How many lines a person prints of a function whose length they do not know, and again until it ends.
const WINDOW: u32 = 30;

/// Replies cut long lines, so a fact is a line's start.
const FACT_BYTES: usize = 60;

const KEYWORDS: [&str; 13] = [
    "func",
    "def",
    "fn",
    "function",
    "fun",
    "const",
    "class",
    "struct",
    "enum",
    "interface",
    "trait",
    "type",
    "object",
];

/// A function whose name nothing else declares, so that the name alone is a fair question.
struct Subject<'a> {
    sample: &'a Sample,
    calls: Vec<Call>,
}

struct Call {
    path: String,
    source: String,
    caller: Option<String>,
}

/// Those of one kind stand together.
pub fn tasks(scratch: &Scratch) -> Result<Vec<Task>> {
    name_functions_in_git(scratch)?;
    let subjects: Vec<Subject> = scratch.samples()?.iter().filter_map(|sample| Subject::of(scratch, sample)).collect();
    let kinds: [fn(&Subject) -> Option<Task>; 3] = [locate_and_read, list_callers, understand_file];
    let spread = |kind: fn(&Subject) -> Option<Task>| {
        let tasks: Vec<Task> = subjects.iter().filter_map(kind).collect();
        let step = (tasks.len() / TASKS_OF_A_KIND).max(1);
        tasks.into_iter().step_by(step).take(TASKS_OF_A_KIND)
    };
    Ok(kinds.into_iter().flat_map(spread).collect())
}

fn locate_and_read(Subject { sample, .. }: &Subject) -> Option<Task> {
    let Sample { name, path, text, end_line, .. } = sample;
    let first = text[..sample.name_bytes.start].matches('\n').count() as u32 + 1;
    let body: Vec<&str> = text.lines().take(*end_line as usize).skip(first as usize - 1).collect();
    let (search, shown) = match keyword_before(text, sample.name_bytes.start) {
        Some(keyword) => (format!(r"rg -n --heading -A{WINDOW} '{keyword} .*\b{name}\b'"), WINDOW + 1),
        None => (format!("rg -nw --heading {name}"), 0),
    };
    let file = quoted(path.as_str());
    let windows = (first + shown..=*end_line).step_by(WINDOW as usize);
    let reads = windows.map(|from| format!("sed -n {from},{}p {file}", from + WINDOW - 1));
    (end_line - first < MAX_BODY_LINES).then(|| Task {
        name: "locate and read".to_owned(),
        ask: format!("Where is {name} defined, and what does it do?"),
        facts: body.into_iter().map(fact).chain([path.to_string()]).collect(),
        shell: [search].into_iter().chain(reads).collect(),
        pillion: vec![format!("find {}", json!({ "query": name }))],
        ..Task::default()
    })
}

fn list_callers(Subject { sample, calls }: &Subject) -> Option<Task> {
    let name = &sample.name;
    // git knows no function headers of JavaScript's family, so there the lines alone are asked for.
    let wants_callers = sample.language.family != Family::JavaScript;
    let facts = calls.iter().flat_map(|call| {
        [call.path.clone(), fact(&call.source)].into_iter().chain(call.caller.clone().filter(|_| wants_callers))
    });
    (1..=MAX_CALLS).contains(&calls.len()).then(|| Task {
        name: "list callers".to_owned(),
        ask: format!("Where is {name} called?"),
        facts: facts.collect(),
        shell: vec![format!("git grep -nw{} --heading {name}", if wants_callers { "p" } else { "" })],
        pillion: vec![format!("references {}", json!({ "symbol": name, "kind": "callers" }))],
        ..Task::default()
    })
}

fn understand_file(Subject { sample: Sample { path, text, .. }, .. }: &Subject) -> Option<Task> {
    let outline = pillion_syntax::outline(path.as_str(), text);
    let parent = |it: &Declaration| it.parent.map(|parent| &outline.declarations[parent as usize]);
    let is_main = |it: &&Declaration| {
        let is_member = parent(it).is_none_or(|parent| parent.parent.is_none() && !parent.kind.is_callable());
        let is_in_tests = outline.declarations.iter().any(|other| other.is_test && other.parent == it.parent);
        (it.kind.is_callable() || it.kind.is_type()) && is_member && !is_in_tests
    };
    let main: Vec<&Declaration> = outline.declarations.iter().filter(is_main).collect();
    let keywords: Option<BTreeSet<&str>> =
        main.iter().map(|it| keyword_before(text, it.name_span.start as usize)).collect();
    let indent = |it: &&Declaration| {
        let start = line_before(text, it.name_span.start as usize);
        start.len() - start.trim_start().len()
    };
    let margin = format!(r"^\s{{0,{}}}", main.iter().map(indent).max()?);
    let pattern = match keywords {
        Some(keywords) => format!(r"{margin}(\w\S* )*({}) ", Vec::from_iter(keywords).join("|")),
        None => format!(r"{margin}[\w#].*[({{]"),
    };
    (outline.declarations.len() <= MAX_DECLARATIONS).then(|| Task {
        name: "understand a file".to_owned(),
        ask: format!("Which types and functions does {path} declare, and where?"),
        facts: main.iter().map(|it| it.name.clone()).collect(),
        shell: vec![format!("rg -n '{pattern}' {}", quoted(path.as_str()))],
        pillion: vec![format!("more {}", json!({ "tool": "outline", "arguments": { "path": path } }))],
        ..Task::default()
    })
}

impl<'a> Subject<'a> {
    fn of(scratch: &Scratch, sample: &'a Sample) -> Option<Subject<'a>> {
        // The name goes into shell commands as it is.
        let name = Some(&sample.name).filter(|name| name.chars().all(|it| it.is_alphanumeric() || it == '_'))?;
        let listing = scratch.run("git", &["grep", "-lzwF", name]).ok()?;
        let is_kin = |path: &&str| Language::of_path(path).is_some_and(|it| it.family == sample.language.family);
        let paths: Vec<&str> = listing.split('\0').filter(is_kin).collect();
        if paths.len() > MAX_FILES_WITH_NAME {
            return None;
        }
        let (mut declared, mut calls) = (0, Vec::new());
        for path in paths {
            let text = std::fs::read_to_string(scratch.root.join(path)).ok()?;
            let facts = pillion_syntax::analyze(path, &text);
            let declarations = &facts.outline.declarations;
            declared += declarations.iter().filter(|it| it.name == *name).count();
            let uses = facts.uses.iter().filter(|used| used.kind == UseKind::Call);
            calls.extend(uses.filter(|used| text[facts.span_of(used).range()] == **name).map(|used| {
                let start = used.start as usize - line_before(&text, used.start as usize).len();
                let within = used.within.map(|within| &declarations[within as usize]);
                Call {
                    path: path.to_owned(),
                    source: text[start..].lines().next().unwrap_or_default().to_owned(),
                    caller: within.filter(|it| it.kind.is_callable()).map(|it| it.name.clone()),
                }
            }));
        }
        (declared == 1).then_some(Subject { sample, calls })
    }
}

fn line_before(text: &str, offset: usize) -> &str {
    text[..offset].rsplit('\n').next().unwrap_or_default()
}

/// The word that someone who knows the language would search for, to find such a declaration.
fn keyword_before(text: &str, offset: usize) -> Option<&'static str> {
    let words: Vec<&str> = line_before(text, offset).split_whitespace().collect();
    KEYWORDS.into_iter().find(|keyword| words.contains(keyword))
}

fn fact(line: &str) -> String {
    let line = line.trim();
    line[..line.floor_char_boundary(FACT_BYTES)].to_owned()
}

fn quoted(path: &str) -> String {
    let is_plain = path.chars().all(|it| it.is_alphanumeric() || "_./-".contains(it)) && !path.starts_with('-');
    if is_plain { path.to_owned() } else { format!("'./{}'", path.replace('\'', r"'\''")) }
}
