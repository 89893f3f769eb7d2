//! What all replies share: one value gives both text and JSON, and the first line says how far to trust it.

pub mod page;
mod tokens;

pub use page::Page;
use pillion_protocol::wire::{Outcome, Reply};
use serde::Serialize;
pub use tokens::estimate_tokens;

/// A tool's typed reply. Its JSON is what it serializes to, with fields in camel case.
pub trait Answer: Serialize {
    /// Verdict first, never empty.
    fn text(&self) -> String;

    /// Whether the verdict is a failure, such as a failing test.
    fn is_failure(&self) -> bool {
        false
    }

    fn to_reply(&self) -> Reply {
        let outcome = if self.is_failure() { Outcome::Failure } else { Outcome::Success };
        let data = serde_json::to_value(self).expect("a reply has only strings for keys");
        Reply { text: self.text().trim_end_matches('\n').to_owned(), data, outcome }
    }
}
