//! A changed file as a diff: short for reading, or exact for `git apply`.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pillion_journal::history::Status;
use pillion_journal::history::comparison::ChangedFile;
use pillion_workspace::WorkPath;
use pillion_workspace::content::FileContent;
use pillion_workspace::git::{Git, blob_id};
use pillion_workspace::text::diff::unified;

const CONTEXT_LINES: usize = 3;
/// A longer hunk may be cut between pages.
const LINES_OF_A_PIECE: usize = 40;

/// In parts that each end with a newline.
pub fn readable(file: &ChangedFile) -> Vec<String> {
    let side = |name: &str, absent: Status| match file.status == absent {
        true => "/dev/null".to_owned(),
        false => format!("{name}/{}", file.path),
    };
    let unsaved = if file.is_unsaved { "\t(unsaved)" } else { "" };
    let header = format!("--- {}\n+++ {}{unsaved}\n", side("a", Status::Added), side("b", Status::Deleted));
    let mut pieces = Vec::new();
    match file.texts() {
        Err(reason) => pieces.push(format!("({reason})\n")),
        Ok([old, new]) => {
            for hunk in unified(&old, &new, CONTEXT_LINES) {
                let lines: Vec<&str> = hunk.split_inclusive('\n').collect();
                pieces.extend(lines.chunks(LINES_OF_A_PIECE).map(<[&str]>::concat));
            }
        }
    }
    match pieces.first_mut() {
        Some(first) => first.insert_str(0, &header),
        None => pieces.push(header),
    }
    pieces
}

/// `git apply` passes over the line that stands for a file which could not be compared.
pub fn exact(git: Option<&Git>, file: &ChangedFile) -> String {
    let section = |old, new| section(git, file, old, new);
    match &file.nodes {
        Err(reason) => format!("{}: {reason}\n", quoted("", &file.path)),
        Ok([Some(old), Some(new)]) if old.is_link() != new.is_link() => {
            section(Some(old), None) + &section(None, Some(new))
        }
        Ok([old, new]) => section(old.as_ref(), new.as_ref()),
    }
}

fn section(git: Option<&Git>, file: &ChangedFile, old: Option<&FileContent>, new: Option<&FileContent>) -> String {
    let [a, b] = ["a/", "b/"].map(|prefix| quoted(prefix, &file.path));
    // Unsaved text has no mode of its own.
    let mode = |node: &FileContent| match node
        .mode()
        .or(old.and_then(FileContent::mode))
        .or(new.and_then(FileContent::mode))
    {
        _ if node.is_link() => "120000",
        Some(mode) if mode & 0o100 != 0 => "100755",
        _ => "100644",
    };
    let modes = match (old.map(mode), new.map(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let [before, after] = [old, new].map(|node| node.map(FileContent::bytes).unwrap_or_default());
    let body = match [&before, &after].map(|bytes| str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))) {
        _ if before == after => String::new(),
        [Some(before), Some(after)] => {
            let end = if file.is_unsaved {
                "\t(unsaved)"
            } else if a.contains(' ') {
                "\t"
            } else {
                ""
            };
            let (from, to) = (old.map_or("/dev/null", |_| &a), new.map_or("/dev/null", |_| &b));
            format!("--- {from}\n+++ {to}{end}\n{}", unified(before, after, CONTEXT_LINES).concat())
        }
        _ => {
            let [from, to] = [(old, &before), (new, &after)].map(|(node, bytes)| {
                let id = blob_id(git, bytes).map(|id| id.to_string()).unwrap_or_default();
                if node.is_some() { id } else { "0".repeat(id.len()) }
            });
            format!("index {from}..{to}\nGIT binary patch\n{}{}", literal(&after), literal(&before))
        }
    };
    let is_empty = modes.is_empty() && body.is_empty();
    if is_empty { String::new() } else { format!("diff --git {a} {b}\n{modes}{body}") }
}

/// git's form of a whole binary file: zlib, then base 85 in lines that start with their length.
fn literal(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    let compressed = encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory can be written to");
    let mut text = format!("literal {}\n", bytes.len());
    for line in compressed.chunks(52) {
        text.push(DIGITS[9 + line.len()].into());
        for group in line.chunks(4) {
            let number = u32::from_be_bytes(std::array::from_fn(|index| group.get(index).copied().unwrap_or(0)));
            text.extend((0..5).rev().map(|place| char::from(DIGITS[(number / 85u32.pow(place) % 85) as usize])));
        }
        text.push('\n');
    }
    text + "\n"
}

fn quoted(prefix: &str, path: &WorkPath) -> String {
    let is_special = |character: char| character.is_ascii_control() || matches!(character, '"' | '\\');
    let escape =
        |character| if is_special(character) { format!("\\{:03o}", character as u8) } else { character.into() };
    match path.as_str().contains(is_special) {
        true => format!("\"{prefix}{}\"", path.as_str().chars().map(escape).collect::<String>()),
        false => format!("{prefix}{path}"),
    }
}
