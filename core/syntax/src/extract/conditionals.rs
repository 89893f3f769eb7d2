//! The preprocessor's `#if` lines, which a grammar may not see and a declaration must not cut across.

use super::Parsed;
use crate::language::{Family, Language};
use crate::{Span, lines};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    If,
    Else,
    End,
}

pub(super) struct Conditionals(Vec<(Span, Directive)>);

impl Conditionals {
    pub fn new(parsed: &Parsed<'_>, language: &Language) -> Self {
        if !matches!(language.family, Family::C | Family::CSharp | Family::Swift) {
            return Conditionals(Vec::new());
        }
        let found = lines::with_offsets(parsed.source).filter_map(|(start, line)| {
            let word = line.trim_start().strip_prefix('#')?.trim_start();
            let kinds = [("if", Directive::If), ("el", Directive::Else), ("endif", Directive::End)];
            let (_, directive) = kinds.into_iter().find(|(prefix, _)| word.starts_with(prefix))?;
            let span = Span::from(start + line.len() - line.trim_start().len()..start + line.trim_end().len());
            parsed.is_code(span.start).then_some((span, directive))
        });
        Conditionals(found.collect())
    }

    pub fn within(&self, span: Span) -> impl Iterator<Item = Span> + '_ {
        self.0[self.indices(span)].iter().map(|(line, _)| *line)
    }

    pub fn is_balanced(&self, span: Span) -> bool {
        self.unmatched(span) == (false, false)
    }

    /// The span with the `#if` just above it or the `#endif` just below it, where it holds the other of the pair.
    pub fn balanced(&self, parsed: &Parsed<'_>, mut span: Span) -> Span {
        let is_blank = |start, end| parsed.slice(Span { start, end }).trim().is_empty();
        loop {
            let ((lacks_if, lacks_end), held) = (self.unmatched(span), self.indices(span));
            match (self.0[..held.start].last(), self.0.get(held.end)) {
                (Some((above, _)), _) if lacks_if && above.end <= span.start && is_blank(above.end, span.start) => {
                    span.start = above.start
                }
                (_, Some((below, _))) if lacks_end && is_blank(span.end, below.start) => span.end = below.end,
                _ => return span,
            }
        }
    }

    /// Whether the span lacks an `#if`, and whether it lacks an `#endif`.
    fn unmatched(&self, span: Span) -> (bool, bool) {
        let (mut lacks_if, mut open) = (false, 0);
        for (_, directive) in &self.0[self.indices(span)] {
            if *directive != Directive::If && open == 0 {
                (lacks_if, open) = (true, 1);
            }
            open += i32::from(*directive == Directive::If) - i32::from(*directive == Directive::End);
        }
        (lacks_if, open > 0)
    }

    fn indices(&self, span: Span) -> std::ops::Range<usize> {
        let before = |offset| self.0.partition_point(|(line, _)| line.start < offset);
        before(span.start)..before(span.end)
    }
}
