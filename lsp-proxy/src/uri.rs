//! File URIs in the one spelling that servers are given.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The URI of an absolute path.
pub fn from_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    match path.strip_prefix("//") {
        Some(host_and_path) => format!("file://{}", encode(host_and_path)),
        None => spell("", &format!("/{}", path.trim_start_matches('/'))),
    }
}

/// The path that a `file:` URI names, however it is spelled.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    let (host, path) = split(uri)?;
    let path = match drive(&path) {
        _ if !host.is_empty() => format!("//{host}{path}"),
        Some(letter) => format!("{}{}", letter.to_ascii_uppercase(), &path[2..]),
        None => path,
    };
    Some(PathBuf::from(path.replace('/', std::path::MAIN_SEPARATOR_STR)))
}

/// The spelling that [`from_path`] gives for the same path. Other schemes are left as they are.
pub fn normalize(uri: &str) -> String {
    split(uri).map_or_else(|| uri.to_owned(), |(host, path)| spell(host, &path))
}

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn split(uri: &str) -> Option<(&str, String)> {
    let rest = uri.strip_prefix("file:")?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let path = percent_decode_str(path).decode_utf8().ok().filter(|path| path.starts_with('/'))?;
    Some((if host == "localhost" { "" } else { host }, path.into_owned()))
}

fn spell(host: &str, path: &str) -> String {
    match drive(path) {
        Some(letter) => format!("file://{host}/{}:{}", letter.to_ascii_uppercase(), encode(&path[3..])),
        None => format!("file://{host}{}", encode(path)),
    }
}

fn encode(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED).to_string()
}

fn drive(path: &str) -> Option<char> {
    match path.as_bytes() {
        [b'/', letter, b':'] | [b'/', letter, b':', b'/', ..] if letter.is_ascii_alphabetic() => Some(*letter as char),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_agree() {
        for uri in
            ["file:///app/(auth)/a%20b.ts", "file:/app/%28auth%29/a b.ts", "file://localhost/app/(auth)/a%20b.ts"]
        {
            assert_eq!(normalize(uri), "file:///app/%28auth%29/a%20b.ts");
        }
        assert_eq!(normalize("file:///c%3A/a.rs"), normalize("file:///C:/a.rs"));
        assert_eq!(normalize("jdt://contents/a b"), "jdt://contents/a b");
    }

    #[test]
    fn a_path_survives_the_round_trip() {
        let path = std::env::temp_dir().join("100% é#?.go");
        assert_eq!(to_path(&from_path(&path)), Some(path));
    }
}
