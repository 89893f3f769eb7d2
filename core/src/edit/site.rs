//! A declaration in the plain code that holds it: its file, or a component's script or a notebook's cell.

use std::sync::Arc;

use pillion_analysis::symbol::Symbol;
use pillion_syntax::{Declaration, Outline, Script, Seat, Span};
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::{Error, Result, Text};

pub struct Site<'a> {
    pub symbol: &'a Symbol,
    pub script: Script<'a>,
    pub text: Text,
    pub outline: Arc<Outline>,
    pub index: usize,
    pub seat: Seat,
}

impl<'a> Site<'a> {
    pub fn of(symbol: &'a Symbol) -> Result<Site<'a>> {
        let (file, name) = (&symbol.document.text, symbol.declaration().name_span);
        let script = Script::around(symbol.path().as_str(), file, name.start);
        let (text, outline, index) = if script.is_embedded() {
            let outline = pillion_syntax::outline(&script.path, script.text());
            let index = outline.declarations.iter().rposition(|declared| script.origin(declared.name_span) == name);
            let index = index.ok_or_else(|| {
                Error::refused(format!("{} does not lie within one script or cell. Use `replace_text`.", symbol.id()))
            })?;
            (Text::from(script.text()), Arc::new(outline), index)
        } else {
            (file.clone(), symbol.outline.clone(), symbol.index as usize)
        };
        let seat = Seat::of(&script.path, &text, &outline, index);
        Ok(Site { symbol, script, text, outline, index, seat })
    }

    pub fn path(&self) -> &str {
        &self.script.path
    }

    pub fn declaration(&self) -> &Declaration {
        &self.outline.declarations[self.index]
    }

    /// An edit of `text` as one of the file.
    pub fn in_file(&self, edit: &TextEdit) -> Result<TextEdit> {
        let splices = edit.splices().iter().map(|splice| {
            let origin = self.script.origin(Span::from(splice.range.clone()));
            Splice { range: origin.range(), text: self.script.escaped(origin.start, &splice.text) }
        });
        TextEdit::new(&self.symbol.document.text, splices.collect())
    }
}
