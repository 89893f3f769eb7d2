//! MDX: Markdown with imports, exports, elements and expressions.

use super::Embedded;
use super::astro::{Elements, front_matter};
use super::javascript::Lexer;
use super::markup::{Open, after, until};

pub(super) fn read(source: &str, out: &mut Embedded) {
    let start = front_matter(source).map_or(source.len() - source.trim_start_matches('\u{feff}').len(), |(_, end)| end);
    let (mut elements, mut open, mut at) = (Elements::new(source, out), Open::default(), start);
    // An import cannot break into a paragraph.
    let mut in_paragraph = false;
    while at < source.len() {
        let line = &source[at..after(source, at, "\n")];
        let is_module = ["import", "export"]
            .iter()
            .any(|word| line.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', '{', '*'])));
        if is_module && !in_paragraph {
            let end = module_end(source, at);
            elements.out.add_script(source, at..end, None);
            at = end;
        } else if let Some(end) = fence_end(source, at) {
            (at, in_paragraph) = (end, false);
        } else {
            in_paragraph = !line.trim().is_empty() && !line.starts_with(['#', '<', '{']);
            at = prose(source, at, &mut elements, &mut open);
        }
    }
}

/// Reads to the end of a line, or of the line on which something that starts in it ends.
fn prose<'a>(source: &'a str, mut at: usize, elements: &mut Elements<'a>, open: &mut Open<'a>) -> usize {
    loop {
        let start = until(source, at, |it| "\n\\`<{".contains(it));
        let rest = &source[start..];
        at = match rest.as_bytes() {
            [] => return start,
            [b'\n', ..] => return start + 1,
            [b'\\', next, ..] if next.is_ascii_punctuation() => start + 2,
            // `{#name}` gives a heading its id.
            [b'\\', ..] | [b'{', b'#', ..] => start + 1,
            [b'`', ..] => start + code_span_length(rest),
            _ => elements.statement(start, open),
        };
    }
}

/// At the first blank line outside brackets.
fn module_end(source: &str, start: usize) -> usize {
    let mut end = start;
    for token in Lexer::new(source, start..source.len()) {
        let mut gap = source[end..token.start].split('\n');
        let _ = (gap.next(), gap.next_back());
        if token.depth <= 0 && !matches!(token.text, ")" | "]" | "}") && gap.any(|line| line.trim().is_empty()) {
            break;
        }
        end = token.start + token.text.len();
    }
    end
}

/// Where the block of code or mathematics ends that this line opens.
fn fence_end(source: &str, start: usize) -> Option<usize> {
    fn content(line: &str) -> &str {
        line.trim_start_matches(|it: char| it.is_whitespace() || it.is_ascii_digit() || ">-*+.".contains(it)).trim_end()
    }
    let mut lines = source[start..].split_inclusive('\n');
    let first = lines.next()?;
    let text = content(first);
    let (mark, least) = [('`', 3), ('~', 3), ('$', 2)].into_iter().find(|(mark, _)| text.starts_with(*mark))?;
    let (fence, info) = text.split_at(until(text, 0, |it| it != mark));
    (fence.len() >= least && (mark == '~' || !info.contains(mark))).then_some(())?;
    let mut end = start + first.len();
    for line in lines {
        end += line.len();
        if content(line).starts_with(fence) && content(line).chars().all(|it| it == mark) {
            break;
        }
    }
    Some(end)
}

/// Backticks that nothing in their paragraph closes are text.
fn code_span_length(text: &str) -> usize {
    let run = |from: usize| until(text, from, |it| it != '`') - from;
    let (opening, mut at) = (run(0), run(0));
    loop {
        at = until(text, at, |it| it == '`' || it == '\n');
        match text.as_bytes().get(at) {
            Some(b'`') if run(at) == opening => return at + opening,
            Some(b'`') => at += run(at),
            Some(_) if !text[at + 1..after(text, at + 1, "\n")].trim().is_empty() => at += 1,
            _ => return opening,
        }
    }
}
