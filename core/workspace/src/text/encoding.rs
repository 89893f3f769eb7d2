//! Turns a file's bytes into text, and text back into bytes of the same encoding.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::Text;

/// Like git, look only at the start for the NUL that marks a binary file.
const BINARY_PROBE_BYTES: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_mark: bool,
}

impl Encoding {
    pub const UTF_8: Encoding = Encoding { charset: UTF_8, has_mark: false };
    /// It gives every byte a character of its own.
    pub const BYTEWISE: Encoding = Encoding { charset: encoding_rs::WINDOWS_1252, has_mark: false };

    /// None for a binary file. Bytes that the encoding does not explain read as U+FFFD.
    pub fn decode(bytes: Vec<u8>) -> Option<(Text, Encoding)> {
        if Encoding::is_binary(&bytes) {
            return None;
        }
        if let Some((charset, length)) = encoding_rs::Encoding::for_bom(&bytes) {
            let encoding = Encoding { charset, has_mark: true };
            return Some((encoding.read(&bytes[length..]), encoding));
        }
        Some(String::from_utf8(bytes).map_or_else(
            |error| {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(error.as_bytes(), true);
                let encoding = Encoding { charset: detector.guess(None, Utf8Detection::Deny), has_mark: false };
                (encoding.read(error.as_bytes()), encoding)
            },
            |text| (text.into(), Encoding::UTF_8),
        ))
    }

    /// `bytes` have no mark.
    pub fn read(self, bytes: &[u8]) -> Text {
        self.charset.decode_without_bom_handling(bytes).0.into_owned().into()
    }

    /// The text, if these bytes need no decoding.
    pub fn as_plain_utf8(bytes: &[u8]) -> Option<&str> {
        str::from_utf8(bytes).ok().filter(|text| !text.starts_with('\u{FEFF}'))
    }

    /// Whether a file that starts with these bytes is binary.
    pub fn is_binary(start: &[u8]) -> bool {
        start[..start.len().min(BINARY_PROBE_BYTES)].contains(&0) && encoding_rs::Encoding::for_bom(start).is_none()
    }

    /// The bytes of `text`, or the first character that this encoding cannot hold.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let mark = if self.has_mark { "\u{FEFF}" } else { "" };
        let units = || mark.encode_utf16().chain(text.encode_utf16());
        // Some encoders put a look-alike for a character without saying so, as Shift_JIS puts `\` for `¥`.
        let legacy = |text: &str| Some(self.charset.encode(text).0.into_owned()).filter(|it| *self.read(it) == *text);
        match self.charset {
            charset if charset == UTF_8 => Ok([mark, text].concat().into()),
            charset if charset == UTF_16LE => Ok(units().flat_map(u16::to_le_bytes).collect()),
            charset if charset == UTF_16BE => Ok(units().flat_map(u16::to_be_bytes).collect()),
            _ => legacy(text)
                .ok_or_else(|| text.chars().find(|it| legacy(&it.to_string()).is_none()).unwrap_or_default()),
        }
    }

    pub fn is_guessed(self) -> bool {
        !self.has_mark && self.charset != UTF_8
    }

    /// Why the text may not be what the file's author meant.
    pub fn doubt(self) -> Option<String> {
        self.is_guessed().then(|| format!("not UTF-8, guessed to be {}", self.name()))
    }

    pub fn name(self) -> &'static str {
        self.charset.name()
    }
}

impl Default for Encoding {
    fn default() -> Encoding {
        Encoding::UTF_8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_legacy_file_names_the_character_that_it_cannot_hold() {
        let (text, encoding) = Encoding::decode(b"# le caf\xE9 est pr\xEAt\n".to_vec()).unwrap();
        assert_eq!(text.as_str(), "# le café est prêt\n");
        assert_eq!(encoding.encode("é→"), Err('→'));
        assert_eq!(Encoding { charset: encoding_rs::SHIFT_JIS, has_mark: false }.encode("円¥"), Err('¥'));
    }
}
