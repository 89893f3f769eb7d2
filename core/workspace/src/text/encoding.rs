//! Decodes a file's bytes so that encoding the same text gives the same bytes back.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::Text;

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Like git, look only at the start for the NUL that marks a binary file.
const SNIFF_BYTES: usize = 8000;

/// A stray byte reads as this private-use character plus its value, so U+EFE9 for 0xE9.
const STRAY_BASE: u32 = 0xEF00;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithMark,
    /// UTF-8 but for a few bytes, as when a line was pasted in from a Latin-1 file.
    Utf8WithStrays {
        with_mark: bool,
    },
    Utf16 {
        big_endian: bool,
        with_mark: bool,
    },
    Legacy(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// None for a binary file.
    pub fn decode(mut bytes: Vec<u8>) -> Option<(Text, Encoding)> {
        if let Some(decoded) = decode_utf16(&bytes) {
            return Some(decoded);
        }
        if bytes[..bytes.len().min(SNIFF_BYTES)].contains(&0) {
            return None;
        }
        let mut encoding = Encoding::Utf8;
        if bytes.starts_with(UTF8_MARK) && str::from_utf8(&bytes).is_ok() {
            bytes.drain(..UTF8_MARK.len());
            encoding = Encoding::Utf8WithMark;
        }
        Some(match String::from_utf8(bytes) {
            Ok(text) => (text.into(), encoding),
            Err(error) => decode_with_strays(error.as_bytes()).unwrap_or_else(|| decode_legacy(error.as_bytes())),
        })
    }

    /// The text, if these bytes need no decoding.
    pub fn as_plain_utf8(bytes: &[u8]) -> Option<&str> {
        str::from_utf8(bytes).ok().filter(|_| !bytes.starts_with(UTF8_MARK) && utf16_layout(bytes).is_none())
    }

    /// Whether a file that starts with these bytes is binary.
    pub fn is_binary(start: &[u8]) -> bool {
        start[..start.len().min(SNIFF_BYTES)].contains(&0) && utf16_layout(start).is_none()
    }

    /// The bytes of `text`, or the first character that this encoding cannot hold.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        match self {
            Encoding::Utf8 => Ok(text.into()),
            Encoding::Utf8WithMark => Ok([UTF8_MARK, text.as_bytes()].concat()),
            Encoding::Utf8WithStrays { with_mark } => {
                let mut bytes = if with_mark { UTF8_MARK.to_vec() } else { Vec::new() };
                for character in text.chars() {
                    match u32::from(character).wrapping_sub(STRAY_BASE) {
                        stray @ 0x80..=0xFF => bytes.push(stray as u8),
                        _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                    }
                }
                Ok(bytes)
            }
            Encoding::Utf16 { big_endian, with_mark } => {
                let units = with_mark.then_some(0xFEFF).into_iter().chain(text.encode_utf16());
                Ok(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
            Encoding::Legacy(encoding) => encode_legacy(encoding, text).ok_or_else(|| {
                let is_unfit = |character: &char| encode_legacy(encoding, character.encode_utf8(&mut [0; 4])).is_none();
                text.chars().find(is_unfit).unwrap_or_default()
            }),
        }
    }

    /// Why the text may not be what the file's author meant. None where the bytes prove their encoding.
    pub fn doubt(self) -> Option<String> {
        match self {
            Encoding::Utf8WithStrays { .. } => Some("bytes that are not UTF-8 read as U+EF80-EFFF".to_owned()),
            Encoding::Legacy(encoding) => Some(format!("not UTF-8, guessed to be {}", encoding.name())),
            Encoding::Utf8 | Encoding::Utf8WithMark | Encoding::Utf16 { .. } => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 | Encoding::Utf8WithMark | Encoding::Utf8WithStrays { .. } => "UTF-8",
            Encoding::Utf16 { .. } => "UTF-16",
            Encoding::Legacy(encoding) => encoding.name(),
        }
    }
}

/// Byte order, and whether a mark gave it. Without one, the first characters must all be ASCII.
fn utf16_layout(bytes: &[u8]) -> Option<(bool, bool)> {
    let is_ascii_at = |index: usize| {
        let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        bytes.len() >= 8 && bytes.chunks_exact(2).take(16).all(|unit| is_text(unit[index]) && unit[1 - index] == 0)
    };
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] => None,
        [0xFF, 0xFE, ..] => Some((false, true)),
        [0xFE, 0xFF, ..] => Some((true, true)),
        _ => [false, true].into_iter().find(|big| is_ascii_at(usize::from(*big))).map(|big| (big, false)),
    }
}

fn decode_utf16(bytes: &[u8]) -> Option<(Text, Encoding)> {
    let (big_endian, with_mark) = utf16_layout(bytes)?;
    let (pairs, []) = bytes.as_chunks::<2>() else { return None };
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let units = pairs.iter().skip(usize::from(with_mark)).map(|pair| unit(*pair));
    let text: String = char::decode_utf16(units).collect::<Result<_, _>>().ok()?;
    Some((text.into(), Encoding::Utf16 { big_endian, with_mark }))
}

/// None unless the file has the mark of UTF-8, or more characters that only UTF-8 explains than bytes that it does not.
fn decode_with_strays(bytes: &[u8]) -> Option<(Text, Encoding)> {
    let with_mark = bytes.starts_with(UTF8_MARK);
    let (mut text, mut explained, mut strays) = (String::new(), 0, 0);
    for chunk in bytes.strip_prefix(UTF8_MARK).unwrap_or(bytes).utf8_chunks() {
        explained += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        strays += chunk.invalid().len();
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(STRAY_BASE + u32::from(*byte))));
    }
    let encoding = Encoding::Utf8WithStrays { with_mark };
    let writes_back = || encoding.encode(&text).is_ok_and(|again| again == bytes);
    ((with_mark || explained > strays) && writes_back()).then(|| (text.into(), encoding))
}

/// Some encoders put a look-alike for a character without saying so, as Shift_JIS puts `\` for `¥`.
fn encode_legacy(encoding: &'static encoding_rs::Encoding, text: &str) -> Option<Vec<u8>> {
    let (bytes, _, is_unfit) = encoding.encode(text);
    (!is_unfit && encoding.decode_without_bom_handling(&bytes).0 == text).then(|| bytes.into_owned())
}

fn decode_legacy(bytes: &[u8]) -> (Text, Encoding) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let sample = &bytes[encoding_rs::Encoding::ascii_valid_up_to(bytes).saturating_sub(64)..];
    detector.feed(&sample[..sample.len().min(64 << 10)], sample.len() <= 64 << 10);
    let decode = |encoding: &'static encoding_rs::Encoding| {
        (Text::from(encoding.decode_without_bom_handling(bytes).0.into_owned()), Encoding::Legacy(encoding))
    };
    let (text, guessed) = decode(detector.guess(None, Utf8Detection::Deny));
    // windows-1252 gives every byte a character of its own, so it always writes back what it read.
    if guessed.encode(&text).is_ok_and(|again| again == bytes) {
        (text, guessed)
    } else {
        decode(encoding_rs::WINDOWS_1252)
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
        fn whatever_decodes_encodes_to_the_same_bytes(
            mark in prop::sample::select(vec![&b""[..], UTF8_MARK, b"\xFF\xFE", b"\xFE\xFF"]),
            rest in prop::collection::vec(1u8.., 0..40),
        ) {
            let bytes = [mark, &rest].concat();
            let (text, encoding) = Encoding::decode(bytes.clone()).unwrap();
            prop_assert_eq!(encoding.encode(&text), Ok(bytes));
        }
    }

    #[test]
    fn a_legacy_file_names_the_character_that_it_cannot_hold() {
        let (text, encoding) = Encoding::decode(b"# le caf\xE9 est pr\xEAt\n".to_vec()).unwrap();
        assert_eq!(text.as_str(), "# le café est prêt\n");
        assert_eq!(encoding.encode("é→"), Err('→'));
        assert_eq!(Encoding::Legacy(encoding_rs::SHIFT_JIS).encode("円¥"), Err('¥'));
    }
}
