//! What is at one path, exactly enough to put it back.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pillion_os as os;

use crate::Text;
use crate::disk::{MAX_FILE_BYTES, Unreadable};
use crate::text::Encoding;

/// A mode of None leaves the choice to the system, as for a new file.
#[derive(Clone, Debug)]
pub enum FileContent {
    /// The encoding can always hold the text.
    Text {
        text: Text,
        encoding: Encoding,
        mode: Option<u32>,
    },
    /// Also a text that would not be written back as it was read.
    Binary {
        bytes: Arc<[u8]>,
        mode: Option<u32>,
    },
    Link(PathBuf),
}

impl FileContent {
    /// None where nothing is. A link is not followed.
    pub fn read(file: &Path) -> Result<Option<FileContent>, Unreadable> {
        let metadata = match fs::symlink_metadata(file).map_err(Unreadable::from) {
            Err(Unreadable::Missing) => return Ok(None),
            metadata => metadata?,
        };
        match metadata.file_type() {
            kind if kind.is_symlink() => Ok(Some(FileContent::Link(fs::read_link(file)?))),
            kind if kind.is_dir() => Err(Unreadable::Folder),
            kind if !kind.is_file() => Err(Unreadable::Special),
            _ if metadata.len() > MAX_FILE_BYTES => Err(Unreadable::TooLarge(metadata.len())),
            _ => Ok(Some(FileContent::of_bytes(fs::read(file)?, Some(os::file_mode(&metadata))))),
        }
    }

    pub fn of_bytes(bytes: Vec<u8>, mode: Option<u32>) -> FileContent {
        let writes_back = |(text, encoding): &(Text, Encoding)| {
            *encoding == Encoding::UTF_8 || encoding.encode(text).is_ok_and(|again| again == bytes)
        };
        match Encoding::decode(bytes.clone()).filter(writes_back) {
            Some((text, encoding)) => FileContent::Text { text, encoding, mode },
            None => FileContent::Binary { bytes: bytes.into(), mode },
        }
    }

    pub fn of_text(text: Text) -> FileContent {
        FileContent::Text { text, encoding: Encoding::UTF_8, mode: None }
    }

    /// The same file with another text, or the first character that its encoding cannot hold.
    pub fn with_text(&self, text: Text) -> Result<FileContent, char> {
        let encoding = self.encoding();
        if encoding.is_guessed() {
            encoding.encode(&text)?;
        }
        Ok(FileContent::Text { text, encoding, mode: self.mode() })
    }

    pub fn with_mode(mut self, new_mode: Option<u32>) -> FileContent {
        if let FileContent::Text { mode, .. } | FileContent::Binary { mode, .. } = &mut self {
            *mode = new_mode;
        }
        self
    }

    pub fn text(&self) -> Option<&Text> {
        if let FileContent::Text { text, .. } = self { Some(text) } else { None }
    }

    /// The text as a read shows it, though it may not be fit to write.
    pub fn decoded(&self) -> Option<(Text, Encoding)> {
        match self {
            FileContent::Text { text, encoding, .. } => Some((text.clone(), *encoding)),
            FileContent::Binary { bytes, .. } => Encoding::decode(bytes.to_vec()),
            FileContent::Link(_) => None,
        }
    }

    pub fn encoding(&self) -> Encoding {
        if let FileContent::Text { encoding, .. } = self { *encoding } else { Encoding::UTF_8 }
    }

    pub fn mode(&self) -> Option<u32> {
        if let FileContent::Text { mode, .. } | FileContent::Binary { mode, .. } = self { *mode } else { None }
    }

    pub fn is_link(&self) -> bool {
        matches!(self, FileContent::Link(_))
    }

    /// A file's bytes, or a link's target.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            FileContent::Text { text, encoding, .. } if *encoding == Encoding::UTF_8 => text.as_bytes().into(),
            FileContent::Text { text, encoding, .. } => encoding.encode(text).expect("checked when it was made").into(),
            FileContent::Binary { bytes, .. } => Cow::Borrowed(bytes),
            FileContent::Link(target) => target.as_os_str().as_encoded_bytes().into(),
        }
    }
}

/// Modes do not count.
impl PartialEq for FileContent {
    fn eq(&self, other: &FileContent) -> bool {
        self.is_link() == other.is_link() && self.bytes() == other.bytes()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_byte_moves(
            mark in prop::sample::select(vec![&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"]),
            rest in prop::collection::vec(1u8.., 0..40),
        ) {
            let bytes = [mark, &rest].concat();
            prop_assert_eq!(FileContent::of_bytes(bytes.clone(), None).bytes().into_owned(), bytes);
        }
    }
}
