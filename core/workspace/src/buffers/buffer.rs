//! One editor's copy of a file, and its baseline. LSP has no dirty flag and no reload event, so both are inferred.

use std::mem::replace;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pillion_os::FileStamp;
use ropey::Rope;

use crate::Text;
use crate::disk::read_text;
use crate::files::is_settled;
use crate::text::{self, Conflict};

/// A typist cannot make more changes than this before the buffer is settled.
const MAX_UNSETTLED: usize = 256;

#[derive(Clone, Debug)]
pub struct Buffer {
    text: Rope,
    /// When it came to hold that text.
    since: SystemTime,
    /// The disk text that the buffer last equalled. Empty for a file that did not exist.
    baseline: Rope,
    /// The earlier texts that have not been compared with the disk, each with when it came.
    unsettled: Vec<(Rope, SystemTime)>,
    /// Saves reading the file again.
    disk: Option<DiskText>,
}

/// A file's text, empty if it has none.
#[derive(Clone, Debug)]
pub struct DiskText {
    text: Rope,
    stamp: Option<FileStamp>,
    read: SystemTime,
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
        Buffer::restore(text, DiskText::of(file, None).text)
    }

    /// A buffer whose baseline outlived a daemon.
    pub fn restore(text: Rope, baseline: Rope) -> Buffer {
        Buffer { text, since: SystemTime::now(), baseline, unsettled: Vec::new(), disk: None }
    }

    /// Takes the editor's new text, and touches no file. The baseline is right again after [`Buffer::settle`].
    pub fn change(&mut self, text: Rope) {
        self.unsettled.truncate(MAX_UNSETTLED);
        self.unsettled.push((replace(&mut self.text, text), replace(&mut self.since, SystemTime::now())));
    }

    pub fn is_settled(&self) -> bool {
        self.unsettled.is_empty()
    }

    /// It costs one `stat` while the file stays as it is.
    pub fn read_disk(&self, file: &Path) -> DiskText {
        DiskText::of(file, self.disk.as_ref())
    }

    /// Moves the baseline if the buffer has held the disk's text. True if it did so first: the editor saved it.
    pub fn settle(&mut self, disk: &DiskText) -> bool {
        let is_same = disk.text.is_instance(&self.baseline) || same_text(&self.baseline, &disk.text);
        let held = self.unsettled.iter().map(|(text, since)| (text, *since)).chain([(&self.text, self.since)]);
        let since = { held }.find(|(text, _)| !is_same && same_text(text, &disk.text)).map(|(_, since)| since);
        if since.is_some() || is_same {
            self.baseline = disk.text.clone();
        }
        // A text that came after the file was read may be that of a later write.
        if self.since <= disk.read {
            self.unsettled.clear();
        }
        self.disk = Some(disk.clone()).filter(|disk| disk.stamp.as_ref().is_some_and(is_settled));
        let written = disk.stamp.map(|stamp| UNIX_EPOCH + Duration::from_nanos(stamp.changed_nanos.max(0) as u64));
        since.zip(written).is_some_and(|(since, written)| since < written)
    }

    /// Notes that the buffer has taken in this disk text, unless a save has overtaken that.
    pub fn rebase(&mut self, disk: &DiskText, baseline: Rope) {
        if same_text(&disk.text, &baseline) {
            self.baseline = baseline;
        }
    }

    pub fn save(&mut self) {
        self.baseline = self.text.clone();
        self.unsettled.clear();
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
            let base = ours.ending_alike(&self.baseline.to_string());
            BufferState::Diverged(text::merge(&base, &ours, &ours.ending_alike(disk.unwrap_or_default())))
        }
    }
}

impl DiskText {
    fn of(file: &Path, earlier: Option<&DiskText>) -> DiskText {
        let (read, stamp) = (SystemTime::now(), std::fs::metadata(file).ok().as_ref().map(FileStamp::of));
        let text = match earlier.filter(|earlier| earlier.stamp == stamp) {
            Some(earlier) => earlier.text.clone(),
            None => read_text(file).map(|(text, _)| Rope::from(text.as_str())).unwrap_or_default(),
        };
        DiskText { text, stamp, read }
    }

    pub fn text(&self) -> &Rope {
        &self.text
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
        buffer.change("new\n".into());
        buffer.change("new, typed\n".into());
        assert!(!buffer.settle(&buffer.read_disk(&file)), "a reload is no save");
        assert_eq!(buffer.state(Some("new\n")), BufferState::Unsaved);
    }
}
