//! The name of a git object, under either of git's hash functions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    /// From 40 or 64 hex digits.
    pub fn parse(hex: &str) -> Option<ObjectId> {
        if !matches!(hex.len(), 40 | 64) || !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        let mut id = ObjectId { bytes: [0; 32], length: (hex.len() / 2) as u8 };
        for (index, byte) in id.bytes[..hex.len() / 2].iter_mut().enumerate() {
            *byte = u8::from_str_radix(&hex[index * 2..][..2], 16).ok()?;
        }
        Some(id)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    /// The seven digits that replies show.
    pub fn short(&self) -> String {
        self.to_string()[..7].to_owned()
    }

    /// Whether it is the id of a blob of these bytes.
    pub fn names_blob(self, bytes: &[u8]) -> bool {
        let id = gix::ObjectId::from(self);
        gix::objs::compute_hash(id.kind(), gix::objs::Kind::Blob, bytes).is_ok_and(|hash| hash == id)
    }
}

impl From<ObjectId> for gix::ObjectId {
    fn from(id: ObjectId) -> gix::ObjectId {
        gix::ObjectId::from_bytes_or_panic(&id.bytes[..id.length.into()])
    }
}

impl From<gix::ObjectId> for ObjectId {
    fn from(id: gix::ObjectId) -> ObjectId {
        let (mut bytes, length) = ([0; 32], id.as_slice().len());
        bytes[..length].copy_from_slice(id.as_slice());
        ObjectId { bytes, length: length as u8 }
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for ObjectId {
    type Error = Error;

    fn try_from(hex: String) -> Result<ObjectId> {
        ObjectId::parse(&hex).ok_or_else(|| Error::usage(format!("{hex} is not a git object id")))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes[..self.length.into()].iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.short())
    }
}
