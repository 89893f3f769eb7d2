//! What is at one path, exactly enough to put it back.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pillion_os as os;

use crate::Text;
use crate::document::{MAX_FILE_BYTES, Unreadable};
use crate::text::Encoding;

/// A mode of None leaves the choice to the system, as for a new file.
#[derive(Clone, Debug)]
pub enum Node {
    /// The encoding can always hold the text.
    Text {
        text: Text,
        encoding: Encoding,
        mode: Option<u32>,
    },
    Binary {
        bytes: Arc<[u8]>,
        mode: Option<u32>,
    },
    Link(PathBuf),
}

impl Node {
    /// None where nothing is. A link is not followed.
    pub fn read(file: &Path) -> Result<Option<Node>, Unreadable> {
        let metadata = match fs::symlink_metadata(file).map_err(Unreadable::from) {
            Err(Unreadable::Missing) => return Ok(None),
            metadata => metadata?,
        };
        match metadata.file_type() {
            kind if kind.is_symlink() => Ok(Some(Node::Link(fs::read_link(file)?))),
            kind if kind.is_dir() => Err(Unreadable::Folder),
            kind if !kind.is_file() => Err(Unreadable::Special),
            _ if metadata.len() > MAX_FILE_BYTES => Err(Unreadable::TooLarge(metadata.len())),
            _ => Ok(Some(Node::of_bytes(fs::read(file)?, Some(os::file_mode(&metadata))))),
        }
    }

    pub fn of_bytes(bytes: Vec<u8>, mode: Option<u32>) -> Node {
        match Encoding::decode(bytes.clone()) {
            Some((text, encoding)) => Node::Text { text, encoding, mode },
            None => Node::Binary { bytes: bytes.into(), mode },
        }
    }

    pub fn of_text(text: Text) -> Node {
        Node::Text { text, encoding: Encoding::Utf8, mode: None }
    }

    /// The same file with another text, or the first character that its encoding cannot hold.
    pub fn with_text(&self, text: Text) -> Result<Node, char> {
        let encoding = self.encoding();
        if matches!(encoding, Encoding::Legacy(_)) {
            encoding.encode(&text)?;
        }
        Ok(Node::Text { text, encoding, mode: self.mode() })
    }

    pub fn with_mode(mut self, new_mode: Option<u32>) -> Node {
        if let Node::Text { mode, .. } | Node::Binary { mode, .. } = &mut self {
            *mode = new_mode;
        }
        self
    }

    pub fn text(&self) -> Option<&Text> {
        if let Node::Text { text, .. } = self { Some(text) } else { None }
    }

    pub fn encoding(&self) -> Encoding {
        if let Node::Text { encoding, .. } = self { *encoding } else { Encoding::Utf8 }
    }

    pub fn mode(&self) -> Option<u32> {
        if let Node::Text { mode, .. } | Node::Binary { mode, .. } = self { *mode } else { None }
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Node::Link(_))
    }

    /// A file's bytes, or a link's target.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Node::Text { text, encoding: Encoding::Utf8, .. } => text.as_bytes().into(),
            Node::Text { text, encoding, .. } => encoding.encode(text).expect("checked when it was made").into(),
            Node::Binary { bytes, .. } => Cow::Borrowed(bytes),
            Node::Link(target) => target.as_os_str().as_encoded_bytes().into(),
        }
    }
}

/// Modes do not count.
impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.is_link() == other.is_link() && self.bytes() == other.bytes()
    }
}
