//! Paged memory: a table of signatures, bodies on demand within a working set, and swap for what is too long to hold.

pub mod frames;
pub mod free;
pub mod inspect;
pub mod page_in;
pub mod prefetch;
pub mod scratch;
pub mod status;
pub mod table;

pub use free::reset;
use parking_lot::Mutex;
use serde::Serialize;
pub use status::{Status, status};

use crate::reply::page::SAME_LINE;

/// A longer line is given in pieces, so that a budget can cut it and a handle can reach the rest.
const MAX_PIECE_BYTES: usize = 4000;

/// One for a worktree, so that `pillion status` and `pillion reset` see what its agents hold.
#[derive(Default)]
pub(crate) struct Memory(Mutex<State>);

#[derive(Default)]
struct State {
    frames: frames::Frames,
    scorecard: prefetch::Scorecard,
    savings: status::Savings,
}

/// Part of a line, or all of one that is not long.
#[derive(Serialize)]
struct Piece {
    text: String,
    /// Whether it is the rest of the piece before it.
    #[serde(skip)]
    continues: bool,
}

impl Piece {
    fn whole(text: String) -> Piece {
        Piece { text, continues: false }
    }

    /// On one page the pieces of a line are one line, so that it can be copied into an edit.
    fn render(&self, is_first_on_page: bool) -> String {
        if self.continues && !is_first_on_page { format!("{SAME_LINE}{}", self.text) } else { self.text.clone() }
    }
}

fn pieces(line: &str) -> impl Iterator<Item = Piece> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest?;
        let (piece, after) = text.split_at(text.floor_char_boundary(MAX_PIECE_BYTES));
        rest = Some(after).filter(|after| !after.is_empty());
        Some(Piece { text: piece.to_owned(), continues: text.len() < line.len() })
    })
}
