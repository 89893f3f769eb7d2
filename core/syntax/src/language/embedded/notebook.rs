//! The code cells of a Jupyter notebook, without what IPython adds to the language.

use std::sync::LazyLock;

use regex::Regex;

use super::json::{self, Invalid, Json};
use super::markup::{after, until};
use super::{Embedded, Excerpt};
use crate::language::{Family, Language};
use crate::{Span, lines};

/// After any other `%%name`, a cell is not code of its kernel.
const CODE_CELL_MAGICS: [&str; 8] = ["time", "timeit", "capture", "prun", "debug", "memit", "python", "python3"];

/// A magic that runs the rest of its line, with its options.
static CODE_MAGIC: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^%(?:time|timeit|prun|memit)(?: +-[nrpls] *\w+| +-\w+)* +"));
/// `!ls`, `%cd`, `?name`, `name?`, and the magics that are usually written without their `%`.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[!%?]|[^#'\x22]*\?\s*$|(?:pip|conda|cd|ls|cat|mkdir|run|load_ext|matplotlib) +[\w~/.-][^=]*(?:==|$))")
});
/// `files = !ls`
static CAPTURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w.,() ]+= *)[!%]"));

/// The language of a notebook's code, if a grammar reads it.
pub(crate) fn kernel(source: &str) -> Option<&'static Language> {
    let name = Json::parse(source).ok().map(|notebook| kernel_name(&notebook, source));
    language_named(name.unwrap_or("python"))
}

pub(super) fn read(source: &str, out: &mut Embedded) {
    out.language = Language::named("python");
    let notebook = match Json::parse(source) {
        Ok(notebook) => notebook,
        Err(_) if source.trim().is_empty() => return,
        Err(Invalid(at)) => return out.add_error(at..at, "not valid JSON".to_owned()),
    };
    let name = kernel_name(&notebook, source);
    out.language = language_named(name);
    let Some(language) = out.language else { return out.cut = Some(format!("no grammar reads its {name}")) };
    let Some(cells) = notebook.get(&["cells"]) else { return out.cut = Some("not in nbformat 4".to_owned()) };
    for cell in cells.items().iter().filter(|cell| cell.text(source, &["cell_type"]) == Some("code")) {
        let mut text = Excerpt::default();
        for line in cell.get(&["source"]).map_or(&[][..], Json::items) {
            if let Json::String(line) = line {
                json::unescape(source, line.clone(), &mut text);
            }
        }
        let start = out.code.text().len();
        match language.family {
            Family::Python => add_python(&text, &mut out.code),
            _ => add_other(&text, &mut out.code),
        }
        if out.code.text().len() > start {
            let whole = text.origin(Span::from(0..text.text().len()));
            out.scripts.push((whole, (start..out.code.text().len()).into()));
            out.code.write("\n\n");
        }
    }
}

fn kernel_name<'a>(notebook: &Json<'a>, source: &'a str) -> &'a str {
    let places = [["metadata", "kernelspec", "language"], ["metadata", "language_info", "name"]];
    places.iter().find_map(|path| notebook.text(source, path).filter(|name| !name.is_empty())).unwrap_or("python")
}

fn language_named(kernel: &str) -> Option<&'static Language> {
    let name = kernel.trim_end_matches(|it: char| it.is_ascii_digit() || it == ' ' || it == '.');
    Language::named(name).filter(|language| language.grammar().is_some())
}

/// Other kernels start their commands with `%` or `:`.
fn add_other(cell: &Excerpt, code: &mut Excerpt) {
    for (start, _) in lines::with_offsets(cell.text()).filter(|(_, line)| !line.starts_with(['%', ':'])) {
        code.append(cell, start..after(cell.text(), start, "\n"));
    }
}

fn add_python(cell: &Excerpt, code: &mut Excerpt) {
    let text = cell.text();
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let magic = first.trim_start().strip_prefix("%%").and_then(|rest| rest.split_whitespace().next());
    if magic.is_some_and(|magic| !CODE_CELL_MAGICS.contains(&magic)) {
        return;
    }
    // IPython takes the first line's indentation from every line.
    let margin = &first[..first.len() - first.trim_start().len()];
    let (mut statement, mut at) = (Statement::default(), 0);
    while at < text.len() {
        let start = at + if text[at..].starts_with(margin) { margin.len() } else { 0 };
        at = after(text, start, "\n");
        let mut begin = until(text, start, |it| it != ' ' && it != '\t');
        let line = text[begin..at].trim_end();
        code.append(cell, start..begin);
        if statement.is_finished() {
            if let Some(magic) = CODE_MAGIC.find(line) {
                begin += magic.end();
            } else if let Some(kept) = command_start(line) {
                while text[..at].trim_end_matches(['\n', '\r']).ends_with('\\') && at < text.len() {
                    at = after(text, at, "\n");
                }
                let end = text[..at].trim_end().len();
                let place = cell.origin(Span::from(begin..end)).end as usize;
                code.append(cell, begin..begin + kept);
                code.stand_in("...", place..place);
                code.append(cell, end..at);
                continue;
            }
        }
        statement.read(&text[begin..at]);
        code.append(cell, begin..at);
    }
}

/// Where a line turns from Python into a command for IPython.
fn command_start(line: &str) -> Option<usize> {
    CAPTURE.captures(line).map(|found| found[1].len()).or(COMMAND.is_match(line).then_some(0))
}

/// What is open at the end of a line of Python.
#[derive(Default)]
struct Statement {
    brackets: u32,
    quote: Option<&'static str>,
    is_continued: bool,
}

impl Statement {
    fn is_finished(&self) -> bool {
        self.brackets == 0 && self.quote.is_none() && !self.is_continued
    }

    fn read(&mut self, line: &str) {
        let (bytes, mut at) = (line.trim_end().as_bytes(), 0);
        self.is_continued = false;
        while let Some(&byte) = bytes.get(at) {
            let starts = |quote: &&str| bytes[at..].starts_with(quote.as_bytes());
            let quote = self.quote.map_or_else(
                || ["\"\"\"", "'''", "\"", "'"].into_iter().find(starts),
                |open| Some(open).filter(starts),
            );
            match (byte, self.quote) {
                (b'\\', _) => (at, self.is_continued) = (at + 1, at + 1 == bytes.len()),
                (_, open) if quote.is_some() => self.quote = open.xor(quote),
                (b'#', None) => break,
                (b'(' | b'[' | b'{', None) => self.brackets += 1,
                (b')' | b']' | b'}', None) => self.brackets = self.brackets.saturating_sub(1),
                _ => {}
            }
            at += quote.map_or(1, str::len);
        }
        self.quote = self.quote.filter(|quote| quote.len() == 3 || self.is_continued);
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern is valid")
}
