//! Writes a bracketed list anew with other items, in the layout and with the comments that it has.

use pillion_syntax::List;
use pillion_workspace::Text;
use pillion_workspace::text::Splice;
use pillion_workspace::text::endings::ending_at;

use crate::edit::layout::indentation;

pub struct Entry {
    /// The old item whose comments go with it.
    pub origin: Option<usize>,
    pub text: String,
}

/// It spans only what differs.
pub fn relaid(text: &Text, list: &List, entries: &[Entry]) -> Splice {
    let inside = list.span.start as usize + 1..list.span.end as usize - 1;
    let starts = [inside.start].into_iter().chain(list.items.iter().map(|item| item.end as usize));
    let ends = list.items.iter().map(|item| item.start as usize).chain([inside.end]);
    let gaps = Vec::from_iter(starts.zip(ends).map(|(start, end)| &text[start..end]));
    let is_tall = !list.items.is_empty() && gaps[..list.items.len()].iter().all(|gap| gap.contains('\n'));
    let new = match entries.is_empty() {
        true if !list.items.is_empty() => String::new(),
        _ if is_tall => tall(text, list, &gaps, entries),
        _ => flat(&gaps, entries),
    };
    let old = &text[inside.clone()];
    let common = |one: &mut dyn Iterator<Item = (char, char)>| -> usize {
        one.take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
    };
    let start = common(&mut old.chars().zip(new.chars()));
    let end = common(&mut old[start..].chars().rev().zip(new[start..].chars().rev()));
    Splice { range: inside.start + start..inside.end - end, text: new[start..new.len() - end].to_owned() }
}

/// One item a line, each with the comments above it and after it.
fn tall(text: &Text, list: &List, gaps: &[&str], entries: &[Entry]) -> String {
    let split = |index: usize| gaps[index].split_at(gaps[index].find(['\r', '\n']).unwrap_or(gaps[index].len()));
    let first = list.items[0].start as usize;
    let new_line =
        format!("{}{}", ending_at(text, list.span.start as usize), indentation(text.line(text.line_of(first))));
    let (mut written, closing) = (split(0).0.to_owned(), split(list.items.len()).1);
    for (index, Entry { origin, text }) in entries.iter().enumerate() {
        let (above, after) = origin.map_or((new_line.as_str(), ""), |origin| (split(origin).1, split(origin + 1).0));
        let is_last = index + 1 == entries.len();
        let (comma, after) = (
            if is_last && list.trailing_comma.is_none() { "" } else { "," },
            after.trim_start().strip_prefix(',').unwrap_or(after),
        );
        written += &format!("{above}{text}{comma}{after}");
        // A line comment would take the bracket in.
        written.extend((is_last && closing.is_empty() && !after.trim().is_empty()).then_some(new_line.as_str()));
    }
    written + closing
}

/// The line breaks stay at their places, and a comment just before an item goes with that.
fn flat(gaps: &[&str], entries: &[Entry]) -> String {
    let items = gaps.len() - 1;
    let split = |index: usize| {
        let comment = gaps[index].find("/*").filter(|at| gaps[index][*at..].find([',', '\n']).is_none());
        gaps[index].split_at(comment.unwrap_or(gaps[index].len()))
    };
    let mut written = String::new();
    for (index, Entry { origin, text }) in entries.iter().enumerate() {
        written += if index < items {
            split(index).0
        } else if index > 0 {
            ", "
        } else {
            ""
        };
        written += origin.map_or("", |origin| split(origin).1);
        written += text;
    }
    written + gaps[items]
}
