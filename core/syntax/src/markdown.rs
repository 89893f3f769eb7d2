//! Outlines Markdown by its headings. A heading's span is its whole section.

use crate::lines::{self, Lines, one_line};
use crate::{Declaration, Kind, Outline, Span, Tier};

pub(crate) fn outline(source: &str) -> Outline {
    let mut declarations: Vec<Declaration> = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    let end_before = |offset: usize| source[..offset].trim_end().len() as u32;
    for Heading { level, title, whole } in headings(source) {
        while let Some((index, _)) = open.pop_if(|&mut (_, outer)| outer >= level) {
            declarations[index].span.end = end_before(whole.start as usize);
        }
        let name = one_line([&source[title.range()]]);
        let parent = open.last().map(|&(index, _)| index);
        declarations.push(Declaration {
            qualified: parent.map_or(name.clone(), |index| format!("{}.{name}", declarations[index].qualified)),
            signature: format!("{} {name}", "#".repeat(level)),
            name,
            kind: Kind::Heading,
            parent: parent.map(|index| index as u32),
            name_span: title,
            span: Span { start: whole.start, end: end_before(source.len()) },
            body: Some(Span { start: whole.end, end: whole.end }),
            exported: true,
            ..Declaration::default()
        });
        open.push((declarations.len() - 1, level));
    }
    let lines = Lines::new(source);
    for declaration in &mut declarations {
        let span = declaration.span;
        declaration.full_span = span;
        declaration.body =
            declaration.body.filter(|body| body.start < span.end).map(|body| Span { end: span.end, ..body });
        (declaration.start_line, declaration.end_line) = lines.of(span);
    }
    Outline { declarations, tier: Tier::Headings, errors: Vec::new(), cut: None }
}

struct Heading {
    level: usize,
    title: Span,
    whole: Span,
}

fn headings(source: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    // What closes the code block or front matter that the current line is in.
    let mut fence: Option<&str> = None;
    // The line above, if it alone is a paragraph that an underline would make a heading.
    let mut paragraph: Option<Span> = None;
    let mut after_blank = true;
    for (number, (offset, line)) in lines::with_offsets(source).enumerate() {
        let text = line.trim();
        let start = offset + line.len() - line.trim_start().len();
        let span = Span::from(start..start + text.len());
        let run = |mark: char| &text[..text.len() - text.trim_start_matches(mark).len()];
        let is_only = |mark: char| !text.is_empty() && run(mark).len() == text.len();
        let (above, starts_block) = (paragraph.take(), std::mem::replace(&mut after_blank, true));
        if let Some(opening) = fence {
            fence = fence.filter(|_| !(text.starts_with(opening) && opening.chars().all(is_only)));
        } else if number == 0 && text == "---" {
            fence = Some(text);
        } else if let Some(opening) = [run('`'), run('~')].into_iter().find(|run| run.len() >= 3) {
            fence = Some(opening).filter(|_| !text[opening.len()..].contains('`'));
        } else if start - offset >= 4 || line.starts_with('\t') || text.is_empty() {
            continue;
        } else if let level @ 1..=6 = run('#').len()
            && text[level..].starts_with([' ', '\t'])
        {
            let rest = text[level..].trim_start();
            let title = Some(rest.trim_end_matches('#')).filter(|open| open.ends_with(' ')).unwrap_or(rest).trim_end();
            let title_start = span.end as usize - rest.len();
            headings.push(Heading { level, title: Span::from(title_start..title_start + title.len()), whole: span });
        } else if let Some(title) = above.filter(|_| is_only('=') || is_only('-')) {
            headings.push(Heading {
                level: if is_only('=') { 1 } else { 2 },
                title,
                whole: Span { end: span.end, ..title },
            });
        } else {
            paragraph = Some(span).filter(|_| starts_block && !text.starts_with(['-', '*', '>', '|', '<']));
            after_blank = false;
        }
    }
    headings
}
