//! Estimates what a text costs a model, without a tokenizer's tables.

/// Splits the way byte-pair tokenizers split code: into words, runs of punctuation and runs of white space.
pub fn estimate_tokens(text: &str) -> usize {
    let bytes = text.as_bytes();
    let same_run = |a: &u8, b: &u8| class(*a) == class(*b) && !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let cost = |run: &[u8]| match class(run[0]) {
        Class::Letter => run.len().div_ceil(8),
        Class::Digit | Class::Punctuation | Class::NonAscii => run.len().div_ceil(3),
        // A single space joins the word after it.
        Class::Space => usize::from(run != b" "),
    };
    bytes.chunk_by(same_run).map(cost).sum()
}

#[derive(PartialEq)]
enum Class {
    Letter,
    Digit,
    Space,
    Punctuation,
    NonAscii,
}

fn class(byte: u8) -> Class {
    match byte {
        b'a'..=b'z' | b'A'..=b'Z' => Class::Letter,
        b'0'..=b'9' => Class::Digit,
        b' ' | b'\t' | b'\n' | b'\r' => Class::Space,
        0x80.. => Class::NonAscii,
        _ => Class::Punctuation,
    }
}
