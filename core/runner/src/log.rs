//! A command's output within a bound: its start and its end, as plain text.

use std::collections::VecDeque;

use pillion_workspace::pattern;

const HEAD_BYTES: usize = 2 << 20;
const TAIL_BYTES: usize = 6 << 20;

#[derive(Clone, Default)]
pub struct Log {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Log {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn is_cut(&self) -> bool {
        self.dropped > 0
    }

    pub fn text(&self) -> String {
        let gap = if self.is_cut() { format!("\n[… {} bytes left out …]\n", self.dropped) } else { String::new() };
        let (older, newer) = self.tail.as_slices();
        plain(&[&self.head, gap.as_bytes(), older, newer].concat())
    }

    /// The last line that says something, without the cost of the whole text.
    pub fn last_line(&self) -> String {
        let mut end: Vec<u8> = self.head.iter().chain(&self.tail).rev().take(1024).copied().collect();
        end.reverse();
        plain(&end).lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or_default().to_owned()
    }
}

/// What a terminal would show: no colours or controls, and of a line that was drawn over, the last drawing.
pub fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let controls =
        pattern!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b\x0c\x0e-\x1f]");
    let text = controls.replace_all(&text, "");
    if !text.contains('\r') {
        return text.into_owned();
    }
    let lines = text.split('\n').map(|line| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
    lines.collect::<Vec<_>>().join("\n")
}
