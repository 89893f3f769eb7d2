//! Quotes the comments that an operation which should only move code has dropped.

use std::collections::BTreeMap;

use pillion_analysis::Analysis;
use pillion_syntax::Tokens;
use pillion_workspace::words::{clip, count, some_of};

use super::draft::Draft;

pub fn note_lost(before: &Analysis, draft: &mut Draft) {
    let mut surplus = BTreeMap::<String, i32>::new();
    for (path, file) in draft.files.iter().filter(|(_, file)| file.is_changed()) {
        let earlier = before.view.try_read(path).ok().map(|document| document.text);
        for (text, sign) in
            [(earlier.as_ref(), 1), (file.text(), -1)].into_iter().filter(|_| earlier.as_ref() != file.text())
        {
            let Some(text) = text else { continue };
            let tokens = Tokens::of(path.as_str(), text);
            let comments = tokens.within((0..text.len()).into()).into_iter().filter(|node| node.is_comment);
            for line in comments.flat_map(|node| text[node.span.range()].lines()) {
                *surplus.entry(line.trim().to_owned()).or_default() += sign;
            }
        }
    }
    let lost = Vec::from_iter(surplus.iter().filter(|(_, surplus)| **surplus > 0).map(|(line, _)| clip(line, 120)));
    if !lost.is_empty() {
        draft.cautions.push(format!("dropped {}", count(lost.len(), "comment line")));
        draft.notes.push(format!("dropped: {}", some_of(lost)));
    }
}
