//! Follows the text of one editor's open documents from its notifications, at a cost that follows each change.

use std::collections::BTreeMap;

use pillion_workspace::text::Position;
use pillion_workspace::{Error, Result};
use ropey::Rope;
use serde::Deserialize;

use crate::json;
use crate::message::Message;

/// By URI.
pub type OpenDocuments = BTreeMap<String, OpenDocument>;

#[derive(Clone, Debug, PartialEq)]
pub struct OpenDocument {
    pub language_id: String,
    pub version: i32,
    pub text: Rope,
}

/// What a notification did to a document.
pub enum Step {
    /// `baseline` comes from an editor that knows it, or a shim that restores the document after the daemon was lost.
    Opened {
        document: OpenDocument,
        baseline: Option<Rope>,
    },
    Changed(OpenDocument),
    Saved,
    Closed,
}

pub const DID_OPEN: &str = "textDocument/didOpen";
pub const DID_CHANGE: &str = "textDocument/didChange";
pub const DID_SAVE: &str = "textDocument/didSave";
pub const DID_CLOSE: &str = "textDocument/didClose";

/// Applies a notification, and gives the URI of its document. `Ok(None)` for a message about no document's text.
pub fn follow(documents: &mut OpenDocuments, message: &Message) -> Result<Option<(String, Step)>> {
    let method = message.method();
    if ![DID_OPEN, DID_CHANGE, DID_SAVE, DID_CLOSE].contains(&method) {
        return Ok(None);
    }
    let params: Params = json::parse(message.params())
        .ok_or_else(|| Error::usage(format!("the parameters of {method} do not fit LSP")))?;
    let Item { uri, language_id, version, text } = params.text_document;
    let step = match (method, documents.get_mut(&uri)) {
        (DID_OPEN, _) => {
            let text = text.ok_or_else(|| Error::usage(format!("{method} of {uri} has no text")))?.into();
            let document =
                OpenDocument { language_id: language_id.unwrap_or_default(), version: version.unwrap_or(0), text };
            documents.insert(uri.clone(), document.clone());
            Step::Opened { document, baseline: params.pillion_baseline.map(Rope::from) }
        }
        (DID_CHANGE, Some(document)) => {
            params.content_changes.into_iter().for_each(|change| change.apply(&mut document.text));
            document.version = version.unwrap_or(document.version);
            Step::Changed(document.clone())
        }
        (DID_CHANGE, None) => {
            return Err(Error::usage(format!("{method} came for {uri}, which is not open. Reopen the file.")));
        }
        (_, None) => return Ok(None),
        (DID_SAVE, _) => Step::Saved,
        _ => {
            documents.remove(&uri);
            Step::Closed
        }
    };
    Ok(Some((uri, step)))
}

/// Makes `text` hold `new`, keeping the start and end that they have in common. Earlier versions of a document are
/// remembered, and this way they share their memory.
pub fn replace_all(text: &mut Rope, new: &str) {
    let equal = |(old, new): &(u8, u8)| old == new;
    let start = new.floor_char_boundary(text.bytes().zip(new.bytes()).take_while(equal).count());
    let from_the_end = text.bytes_at(text.len_bytes()).reversed().zip(new[start..].bytes().rev());
    let kept = from_the_end.take(text.len_bytes() - start).take_while(equal).count();
    let end = new.ceil_char_boundary(new.len() - kept);
    let replaced = text.byte_to_char(start)..text.byte_to_char(text.len_bytes() - (new.len() - end));
    text.remove(replaced.clone());
    text.insert(replaced.start, &new[start..end]);
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: Item,
    #[serde(default)]
    content_changes: Vec<ContentChange>,
    pillion_baseline: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    uri: String,
    language_id: Option<String>,
    version: Option<i32>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct ContentChange {
    range: Option<Range>,
    text: String,
}

#[derive(Deserialize)]
pub(crate) struct Range {
    pub start: Position,
    pub end: Position,
}

impl ContentChange {
    fn apply(self, text: &mut Rope) {
        let Some(range) = self.range else { return replace_all(text, &self.text) };
        let (start, end) = (char_at(text, range.start), char_at(text, range.end));
        text.remove(start.min(end)..start.max(end));
        text.insert(start.min(end), &self.text);
    }
}

/// As LSP says, a position past the end of its line or of the text means that end.
fn char_at(text: &Rope, position: Position) -> usize {
    let Some(line) = text.get_line(position.line as usize) else { return text.len_chars() };
    let ending = line.chars_at(line.len_chars()).reversed().take_while(|last| matches!(last, '\n' | '\r')).count();
    let content = line.slice(..line.len_chars() - ending);
    let column = content.utf16_cu_to_char((position.character as usize).min(content.len_utf16_cu()));
    text.line_to_char(position.line as usize) + column
}

#[cfg(test)]
mod tests {
    use pillion_workspace::Text;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn replacing_all_gives_the_new_text(old in "[a😀😁éĩ\r\n]{0,6}", new in "[a😀😁éĩ\r\n]{0,6}") {
            let mut text = Rope::from(old);
            replace_all(&mut text, &new);
            prop_assert_eq!(text, new);
        }

        #[test]
        fn positions_mean_the_same_as_in_core(text in "[a😀é\u{2028}\r\n]{0,12}", line in 0..6u32, character in 0..8u32) {
            let (rope, position) = (Rope::from(&*text), Position { line, character });
            prop_assert_eq!(rope.char_to_byte(char_at(&rope, position)), Text::from(text).offset_of(position));
        }
    }
}
