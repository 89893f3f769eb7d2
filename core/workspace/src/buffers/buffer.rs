//! One editor's copy of a file, and its baseline. LSP has no dirty flag and no reload event, so both are inferred.

use std::path::Path;

use pillion_os::FileStamp;
use ropey::Rope;

use crate::Text;
use crate::document::read_text;
use crate::text::{self, Conflict};

#[derive(Clone, Debug)]
pub struct Buffer {
    text: Rope,
    /// The disk text that the buffer last equalled. Empty for a file that did not exist.
    baseline: Rope,
    /// Saves rereading the file at each keystroke.
    disk: Option<(FileStamp, Rope)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BufferState {
    /// Equal to the disk.
    Clean,
    /// Not typed in, and not yet reloaded since the disk moved on.
    Behind,
    /// Typed in, while the disk stayed.
    Unsaved,
    /// Typed in, while the disk moved on. Holds the merge, with the buffer as "ours".
    Diverged(Result<Text, Vec<Conflict>>),
}

impl Buffer {
    /// Text that differs from the disk when it is opened is unsaved.
    pub fn open(file: &Path, text: Rope) -> Buffer {
        let mut buffer = Buffer { text, baseline: Rope::new(), disk: None };
        buffer.baseline = buffer.disk_text(file);
        buffer
    }

    /// A buffer whose baseline outlived a daemon.
    pub fn restore(text: Rope, baseline: Rope) -> Buffer {
        Buffer { text, baseline, disk: None }
    }

    /// Takes the editor's new text. It costs one `stat`, and a comparison only when the lengths agree.
    pub fn change(&mut self, file: &Path, text: Rope) {
        let disk = self.disk_text(file);
        // The old text counts too: an editor may save without saying so.
        if same_text(&text, &disk) || (!disk.is_instance(&self.baseline) && same_text(&self.text, &disk)) {
            self.baseline = disk;
        }
        self.text = text;
    }

    /// Notes that the buffer has taken in this disk text, unless a save has overtaken that.
    pub fn rebase(&mut self, file: &Path, baseline: Rope) {
        if same_text(&self.disk_text(file), &baseline) {
            self.baseline = baseline;
        }
    }

    pub fn save(&mut self) {
        self.baseline = self.text.clone();
    }

    pub fn text(&self) -> &Rope {
        &self.text
    }

    pub fn baseline(&self) -> &Rope {
        &self.baseline
    }

    pub fn is_typed_in(&self) -> bool {
        !same_text(&self.text, &self.baseline)
    }

    /// `disk` is the file's text now; None if there is none.
    pub fn state(&self, disk: Option<&str>) -> BufferState {
        let disk_text = Rope::from(disk.unwrap_or_default());
        if same_text(&self.text, &disk_text) {
            BufferState::Clean
        } else if !self.is_typed_in() {
            BufferState::Behind
        } else if same_text(&self.baseline, &disk_text) {
            BufferState::Unsaved
        } else {
            let ours = Text::from(self.text.to_string());
            let as_the_editor_would = |text: &str| {
                let text = text::with_line_ending(text, ours.line_ending()).into_owned();
                let lacks_ending = ours.ends_with('\n') && !text.is_empty() && !text.ends_with('\n');
                if lacks_ending { text + ours.line_ending() } else { text }
            };
            let base = as_the_editor_would(&self.baseline.to_string());
            BufferState::Diverged(text::merge(&base, &ours, &as_the_editor_would(disk.unwrap_or_default())))
        }
    }

    fn disk_text(&mut self, file: &Path) -> Rope {
        let Ok(stamp) = std::fs::metadata(file).map(|metadata| FileStamp::of(&metadata)) else { return Rope::new() };
        match &self.disk {
            Some((known, text)) if *known == stamp => text.clone(),
            _ => {
                let text = read_text(file).map(|(text, _)| Rope::from(text.as_str())).unwrap_or_default();
                self.disk = crate::files::is_settled(&stamp).then(|| (stamp, text.clone()));
                text
            }
        }
    }
}

/// Equal but for what editors change on loading: a byte order mark, line endings and the final newline.
pub fn same_text(a: &Rope, b: &Rope) -> bool {
    fn content(rope: &Rope) -> ropey::RopeSlice<'_> {
        let start = usize::from(rope.get_char(0) == Some('\u{FEFF}'));
        let mut end = rope.len_chars();
        for ending in ['\n', '\r'] {
            end -= usize::from(end > start && rope.char(end - 1) == ending);
        }
        rope.slice(start..end)
    }
    let (a, b) = (content(a), content(b));
    let (lines, surplus) = (a.len_lines(), a.len_bytes().abs_diff(b.len_bytes()));
    if lines != b.len_lines() || surplus >= lines {
        return false;
    }
    if surplus == 0 {
        return a == b;
    }
    // Only line endings can still explain the difference. Runs of lines that have the same length are compared whole,
    // and only after the lines that do not, so a keystroke is told apart by a binary search.
    let (mut runs, mut equally_long) = (Vec::new(), Vec::new());
    runs.push(0..lines);
    while let Some(run) = runs.pop() {
        let [a, b] = [a, b].map(|text| text.slice(text.line_to_char(run.start)..text.line_to_char(run.end)));
        let plain = |text: ropey::RopeSlice<'_>| text.to_string().replace("\r\n", "\n");
        if a.len_bytes() == b.len_bytes() {
            equally_long.push((a, b));
        } else if run.len() > 64 {
            runs.extend([run.start..run.start.midpoint(run.end), run.start.midpoint(run.end)..run.end]);
        } else if plain(a) != plain(b) {
            return false;
        }
    }
    equally_long.iter().all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(baseline: &str, text: &str, disk: Option<&str>) -> BufferState {
        Buffer::restore(text.into(), baseline.into()).state(disk)
    }

    #[test]
    fn each_row_of_the_table() {
        assert_eq!(state("a\n", "b\n", Some("b\n")), BufferState::Clean);
        assert_eq!(state("a\n", "a\n", Some("b\n")), BufferState::Behind);
        assert_eq!(state("a\n", "a\n", None), BufferState::Behind);
        assert_eq!(state("a\n", "b\n", Some("a\n")), BufferState::Unsaved);
        assert_eq!(state("", "b\n", None), BufferState::Unsaved);
        assert_eq!(state("a\n\nb\n", "A\n\nb\n", Some("a\n\nB\n")), BufferState::Diverged(Ok("A\n\nB\n".into())));
        assert!(matches!(state("a\n", "b\n", Some("c\n")), BufferState::Diverged(Err(_))));
        assert!(matches!(state("a\n", "b\n", None), BufferState::Diverged(Err(_))));
    }

    #[test]
    fn what_an_editor_changes_on_loading_is_not_typing() {
        assert_eq!(state("", "\u{FEFF}a\nb\nc\n", Some("a\r\nb\nc")), BufferState::Clean);
        assert_eq!(state("", "\n", None), BufferState::Clean);
    }

    #[test]
    fn a_reload_moves_the_baseline() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        std::fs::write(&file, "old\n").unwrap();
        let mut buffer = Buffer::open(&file, "old\n".into());
        std::fs::write(&file, "new\n").unwrap();
        buffer.change(&file, "new\n".into());
        buffer.change(&file, "new, typed\n".into());
        assert_eq!(buffer.state(Some("new\n")), BufferState::Unsaved);
    }
}
