//! A text made of pieces of a file and of filling between them, which knows where each piece came from.

use std::ops::Range;

use crate::Span;

#[derive(Default)]
pub(crate) struct Excerpt {
    text: String,
    /// In the order of the text.
    pieces: Vec<Piece>,
    /// In the order of the file.
    by_origin: Vec<Piece>,
}

/// Where its two spans differ in length it has no parts, as an escape has none.
#[derive(Clone, Copy)]
struct Piece {
    here: Span,
    origin: Span,
}

impl Excerpt {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Adds text that stands for nothing in the file.
    pub(super) fn write(&mut self, filling: &str) {
        self.text.push_str(filling);
    }

    pub(super) fn copy(&mut self, source: &str, range: Range<usize>) {
        self.stand_in(&source[range.clone()], range);
    }

    /// Adds text that the file writes in another way.
    pub(super) fn stand_in(&mut self, text: &str, origin: Range<usize>) {
        if !text.is_empty() {
            let here = Span::from(self.text.len()..self.text.len() + text.len());
            self.pieces.push(Piece { here, origin: origin.into() });
            self.text.push_str(text);
        }
    }

    pub(super) fn append(&mut self, other: &Excerpt, range: Range<usize>) {
        let (span, base) = (Span::from(range.clone()), self.text.len() as u32);
        let first = other.pieces.partition_point(|piece| piece.here.end <= span.start);
        for piece in other.pieces[first..].iter().take_while(|piece| piece.here.start < span.end) {
            let part = Span { start: piece.here.start.max(span.start), end: piece.here.end.min(span.end) };
            let here = Span { start: base + part.start - span.start, end: base + part.end - span.start };
            self.pieces.push(Piece { here, origin: carry(part, piece.here, piece.origin) });
        }
        self.text.push_str(&other.text[range]);
    }

    pub(super) fn finish(&mut self) {
        self.by_origin = self.pieces.iter().copied().filter(|piece| piece.origin.start < piece.origin.end).collect();
        self.by_origin.sort_by_key(|piece| piece.origin);
    }

    /// Where a span of this text lies in the file. Filling at its ends is left out.
    pub fn origin(&self, span: Span) -> Span {
        let first = self.pieces.get(self.pieces.partition_point(|piece| piece.here.end <= span.start));
        let last = self.pieces[..self.pieces.partition_point(|piece| piece.here.start < span.end)].last();
        let carried = |piece: &Piece| carry(span, piece.here, piece.origin);
        let start = first.map(|piece| carried(piece).start);
        let end = last.map(|piece| carried(piece).end).or(start).unwrap_or_default();
        Span { start: start.unwrap_or(end).min(end), end }
    }

    /// Where a span of the file lies in this text, if it starts in a piece.
    pub fn place(&self, span: Span) -> Option<Span> {
        let first = self.by_origin.get(self.by_origin.partition_point(|piece| piece.origin.end <= span.start))?;
        (first.origin.start <= span.start).then(|| self.cover(span))?
    }

    /// From the first to the last byte that came from a span of the file.
    pub fn cover(&self, span: Span) -> Option<Span> {
        let first = self.by_origin.partition_point(|piece| piece.origin.end <= span.start);
        let pieces = self.by_origin[first..].iter().take_while(|piece| piece.origin.start < span.end);
        let parts = pieces.map(|piece| carry(span, piece.origin, piece.here));
        parts.reduce(|all, part| Span { start: all.start.min(part.start), end: all.end.max(part.end) })
    }

    pub fn is_filling(&self, offset: u32) -> bool {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.here.end <= offset));
        piece.is_none_or(|piece| offset < piece.here.start)
    }
}

/// The part of `to` that matches the part of `from` within `span`.
fn carry(span: Span, from: Span, to: Span) -> Span {
    if from.range().len() != to.range().len() {
        return to;
    }
    let moved = |offset: u32| to.start + offset.clamp(from.start, from.end) - from.start;
    Span { start: moved(span.start), end: moved(span.end) }
}
