//! The plain code around a place in a file, so that it can be edited as if it were the whole file.

use std::rc::Rc;

use crate::language::embedded::{Embedded, Host};
use crate::{Language, Span};

/// A component's script, a notebook's cell, or all of any other file.
pub struct Script<'a> {
    /// A path under which `text` is read on its own.
    pub path: String,
    source: &'a str,
    /// With this script's span in its code.
    embedded: Option<(Rc<Embedded>, Span)>,
}

impl<'a> Script<'a> {
    pub fn around(path: &str, source: &'a str, offset: u32) -> Self {
        let holds = |script: &(Span, Script)| script.0.range().contains(&(offset as usize));
        match Script::embedded_in(path, source) {
            None => Script { path: Language::path_for_code(path, source), source, embedded: None },
            Some(scripts) => match scripts.into_iter().find(holds) {
                Some((_, script)) => script,
                None => Script { path: path.to_owned(), source, embedded: None },
            },
        }
    }

    /// In source order.
    pub fn all(path: &str, source: &'a str) -> Vec<Self> {
        let Some(scripts) = Script::embedded_in(path, source) else { return vec![Script::around(path, source, 0)] };
        scripts.into_iter().filter(|(file, _)| file.start < file.end).map(|(_, script)| script).collect()
    }

    /// Each with its span in the file. None for a file of plain code.
    fn embedded_in(path: &str, source: &'a str) -> Option<Vec<(Span, Self)>> {
        let embedded = Rc::new(Embedded::read(Language::of_file(path, source)?.host()?, source));
        let path = Language::path_for_code(path, source);
        let script = |code| Script { path: path.clone(), source, embedded: Some((embedded.clone(), code)) };
        Some(embedded.scripts.iter().map(|(file, code)| (*file, script(*code))).collect())
    }

    pub fn is_embedded(&self) -> bool {
        self.embedded.is_some()
    }

    /// Whether the file holds it as JSON strings.
    pub fn is_quoted(&self) -> bool {
        self.embedded.as_ref().is_some_and(|(embedded, _)| embedded.host == Host::Notebook)
    }

    pub fn text(&self) -> &str {
        self.embedded.as_ref().map_or(self.source, |(embedded, code)| &embedded.code.text()[code.range()])
    }

    /// Where a span of `text` lies in the file.
    pub fn origin(&self, span: Span) -> Span {
        let Some((embedded, code)) = &self.embedded else { return span };
        let origin = |start, end| embedded.code.origin(Span { start: code.start + start, end: code.start + end });
        // With nothing before it, an empty span would be taken for the end of the script before this one.
        match span.end {
            0 => Span { end: origin(0, 1).start, ..origin(0, 1) },
            end => origin(span.start, end),
        }
    }

    /// New code as the file has to hold it at this offset of the file.
    pub fn escaped(&self, offset: u32, code: &str) -> String {
        self.embedded.as_ref().map_or_else(|| code.to_owned(), |(embedded, _)| embedded.escaped(offset, code))
    }
}
