//! Indents new code for its place, in its file's unit at every depth.

use std::collections::BTreeMap;

use pillion_syntax::Span;

use super::layout::{NewCode, indentation};
use super::site::Site;

/// Only where one piece of code mixes tabs and spaces does a tab's width matter.
const TAB_WIDTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Tab,
    Spaces(usize),
}

#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Code,
    /// Inside a comment or a docstring. It moves, but its depth says nothing of the unit.
    Prose,
    /// Blank, or part of a string's value.
    Fixed,
}

/// The code for a place whose first line already has `margin`, whether it was written for that place or for another.
pub fn fit(site: &Site, code: &NewCode, margin: &str) -> String {
    let is_prose = |start: usize| start > 0 && !code.is_code(start - 1) && !code.is_code(start);
    let lines = lines(&code.text, &code.strings(site), is_prose);
    let own_margin = own_margin(&lines, margin);
    let bare = |(index, line): (usize, &Line<'_>)| match (index, line.role) {
        (0, _) => Some(line.text.trim_start().to_owned()),
        (_, Role::Fixed) => None,
        _ => line.text.strip_prefix(own_margin).map(str::to_owned),
    };
    let bare: Vec<Option<String>> = lines.iter().enumerate().map(bare).collect();
    let moved: Vec<Line> =
        lines.iter().zip(&bare).filter_map(|(line, bare)| Some(Line { text: bare.as_ref()?, ..*line })).collect();
    let mut converted = in_unit_of(site, &moved).into_iter();
    let fitted = lines.iter().zip(&bare).enumerate().map(|(index, (line, bare))| {
        match bare.as_ref().and_then(|_| converted.next()) {
            Some(text) if index == 0 => text,
            Some(text) if !is_directive(line.text) => format!("{margin}{text}"),
            _ => line.text.to_owned(),
        }
    });
    fitted.collect::<Vec<_>>().join("\n")
}

/// Whether the line that starts here starts inside the span.
fn holds(span: &Span, start: usize) -> bool {
    (span.start as usize) < start && start < span.end as usize
}

fn lines<'a>(text: &'a str, strings: &[Span], is_prose: impl Fn(usize) -> bool) -> Vec<Line<'a>> {
    let (mut offset, mut strings) = (0, strings.iter().peekable());
    let lines = text.split('\n').map(|text| {
        let start = offset;
        offset += text.len() + 1;
        while strings.next_if(|string| string.end as usize <= start).is_some() {}
        let role = match strings.peek().is_some_and(|string| holds(string, start)) {
            _ if text.trim().is_empty() => Role::Fixed,
            true => Role::Fixed,
            false if is_prose(start) => Role::Prose,
            false => Role::Code,
        };
        Line { text, role }
    });
    lines.collect()
}

/// A preprocessor's line in the first column, where it stays.
fn is_directive(line: &str) -> bool {
    ["#if", "#el", "#endif", "#define ", "#undef ", "#pragma ", "=begin", "=end"]
        .iter()
        .any(|mark| line.starts_with(mark))
}

/// The indentation that the code was written for. Code that was cut from its place lacks it on the first line alone.
fn own_margin<'a>(lines: &[Line<'a>], margin: &'a str) -> &'a str {
    let first = lines[0];
    let is_placed = |line: &&Line| line.role != Role::Fixed && !is_directive(line.text);
    if is_directive(first.text) {
        return lines
            .iter()
            .filter(is_placed)
            .map(|line| indentation(line.text))
            .min_by_key(|it| it.len())
            .unwrap_or_default();
    }
    let rest: Vec<&Line> = lines[1..].iter().filter(is_placed).collect();
    let Some(least) = rest.iter().map(|line| indentation(line.text)).min_by_key(|it| width(it)) else { return "" };
    if !indentation(first.text).is_empty() || least.is_empty() {
        return indentation(first.text);
    }
    let last = rest[rest.len() - 1].text;
    let is_closed_there = indentation(last) == least && (last.trim().starts_with('}') || last.trim() == "end");
    if is_closed_there && (first.text.trim_end().ends_with('{') || last.trim() == "end") {
        return least;
    }
    let body = width(indentation(rest[0].text)).saturating_sub(width(margin));
    let inner = steps(rest.iter().copied().copied());
    let is_body_inside =
        !first.text.trim_end().ends_with(':') || body > 0 && inner.keys().all(|step| step.width() <= body);
    if is_body_inside && least.starts_with(margin) { margin } else { "" }
}

fn width(indentation: &str) -> usize {
    indentation.chars().map(|it| if it == '\t' { TAB_WIDTH } else { 1 }).sum()
}

impl Unit {
    fn width(self) -> usize {
        match self {
            Unit::Tab => TAB_WIDTH,
            Unit::Spaces(count) => count,
        }
    }
}

/// Whether the next line continues this one, and so is aligned and not nested.
fn is_continued(line: &str, next: &str) -> bool {
    let (line, next) = (line.trim_end(), next.trim_start());
    line.ends_with([',', '(', '[', '=', '+', '-', '*', '&', '\\', '.', '?'])
        || line.ends_with("||")
        || next.starts_with(['.', '+', '-', '*', '&', '|', '?', ':', '=', '/']) && !line.ends_with(['{', ':'])
        || next.starts_with("throws ")
}

/// How often each unit opens a block.
fn steps<'a>(lines: impl Iterator<Item = Line<'a>>) -> BTreeMap<Unit, usize> {
    let code: Vec<&str> =
        lines.filter(|line| line.role == Role::Code && !is_directive(line.text)).map(|line| line.text).collect();
    let mut counts = BTreeMap::new();
    for pair in code.windows(2).filter(|pair| !is_continued(pair[0], pair[1])) {
        let (outer, inner) = (indentation(pair[0]), indentation(pair[1]));
        let unit = match width(inner).saturating_sub(width(outer)) {
            0 => continue,
            _ if inner.ends_with('\t') => Unit::Tab,
            step => Unit::Spaces(step),
        };
        *counts.entry(unit).or_default() += 1;
    }
    counts
}

/// The lines, which have no margin, in the file's unit. They stay as they are if the old code had their unit.
fn in_unit_of(site: &Site, moved: &[Line]) -> Vec<String> {
    let unchanged = || moved.iter().map(|line| line.text.to_owned()).collect();
    if moved.iter().all(|line| indentation(line.text).is_empty()) {
        return unchanged();
    }
    let file = lines(&site.text, &pillion_syntax::strings(site.path(), &site.text), |_| false);
    let old = site.declaration();
    let of_old = steps(file[old.start_line as usize - 1..old.end_line as usize].iter().copied());
    let commonest =
        |steps: &BTreeMap<Unit, usize>| steps.iter().rev().max_by_key(|(_, count)| **count).map(|(unit, _)| *unit);
    let by_margin =
        || file.iter().any(|line| line.role == Role::Code && line.text.starts_with('\t')).then_some(Unit::Tab);
    let Some(unit) = commonest(&of_old).or_else(|| commonest(&steps(file.iter().copied()))).or_else(by_margin) else {
        return unchanged();
    };

    let of_new = steps(moved.iter().copied());
    let depths = || moved.iter().filter(|line| line.role == Role::Code).map(|line| indentation(line.text));
    let is_foreign = depths().any(|depth| depth.starts_with(if unit == Unit::Tab { ' ' } else { '\t' }));
    let is_known = |step: &Unit| of_old.contains_key(step) || *step == unit;
    // An old line that comes back as it was shows that the new code follows the old.
    let is_as_read = || {
        let margin = indentation(file[old.start_line as usize - 1].text);
        let old: Vec<&str> = file[old.start_line as usize - 1..old.end_line as usize]
            .iter()
            .filter_map(|line| line.text.trim_end().strip_prefix(margin))
            .collect();
        let mut nested = moved.iter().filter(|line| line.role == Role::Code && !indentation(line.text).is_empty());
        nested.any(|line| old.contains(&line.text.trim_end())) && of_new.keys().all(is_known)
    };
    if (!is_foreign && of_new.keys().all(is_known)) || is_as_read() {
        return unchanged();
    }
    let least = || depths().map(width).filter(|width| *width > 0).min();
    let from = of_new.keys().map(|step| step.width()).min().or_else(least).unwrap_or(TAB_WIDTH);
    convert(moved, from, unit)
}

/// `from` is the width of one level. A line that is aligned with the one above stays so, unless the unit is a tab.
fn convert(lines: &[Line], from: usize, unit: Unit) -> Vec<String> {
    // The last line that was not aligned, as its old and new indentation.
    let (mut anchor, mut previous) = ((0, String::new()), "");
    let converted = lines.iter().map(|line| {
        let (old, code) = (width(indentation(line.text)), line.text.trim_start_matches([' ', '\t']));
        let beyond = old.saturating_sub(anchor.0);
        let is_star = line.role == Role::Prose && code.starts_with('*') && beyond == 1;
        let is_aligned = beyond > 0 && (line.role == Role::Prose || previous.ends_with(',') && beyond != from);
        let new = match unit {
            _ if is_star => format!("{} ", anchor.1),
            Unit::Spaces(_) if is_aligned && !indentation(line.text).ends_with('\t') => {
                anchor.1.clone() + &" ".repeat(beyond)
            }
            _ => {
                let depth = match unit {
                    Unit::Tab => "\t".repeat(old.div_ceil(from)),
                    Unit::Spaces(count) => " ".repeat((old * count).div_ceil(from)),
                };
                anchor = (old, depth.clone());
                depth
            }
        };
        previous = line.text.trim_end();
        new + code
    });
    converted.collect()
}
