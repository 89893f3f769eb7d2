//! Changes a value in another program's settings file, and leaves the rest as its owner wrote it.

mod json;
mod toml;
mod yaml;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_workspace::Text;
use pillion_workspace::disk::{Unreadable, read_text};
use pillion_workspace::text::{Encoding, TextEdit, endings};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

pub struct Settings {
    pub path: PathBuf,
    /// None where there is no file yet.
    pub text: Option<Text>,
    pub value: Object,
    encoding: Encoding,
}

/// A format's complaint never quotes the file, which may hold secrets.
struct SyntaxError {
    line: usize,
    problem: String,
}

struct Format {
    parse: fn(&str) -> Result<Value, SyntaxError>,
    /// Makes a text that means the first object mean the second. Each of the text's lines ends with LF.
    patch: fn(&str, &Object, &Object) -> Option<String>,
}

impl Settings {
    /// An error reads on from the file's name.
    pub fn read(path: &Path) -> Result<Settings, String> {
        let (text, encoding) = match read_text(path) {
            Ok((text, encoding)) => (Some(text), encoding),
            Err(Unreadable::Missing) => (None, Encoding::UTF_8),
            Err(Unreadable::Folder) => return Err("it is a folder".to_owned()),
            Err(reason) => return Err(reason.into_error("it").message.trim_end_matches('.').to_owned()),
        };
        let value = match (Format::of(path).parse)(text.as_deref().unwrap_or_default()) {
            Ok(Value::Object(object)) => object,
            Ok(Value::Null) => Object::new(),
            Ok(_) => return Err("line 1: it is not an object of settings".to_owned()),
            Err(SyntaxError { line, problem }) => return Err(format!("line {line}: {problem}")),
        };
        Ok(Settings { path: path.to_owned(), text, value, encoding })
    }

    pub fn get(&self, key: &[String]) -> Option<&Value> {
        let (first, rest) = key.split_first()?;
        rest.iter().try_fold(self.value.get(first)?, |value, name| value.get(name))
    }

    /// The file's text with the fewest changes that make it mean `wanted`.
    pub fn text_for(&self, wanted: &Object) -> Result<Text, String> {
        let (format, old) = (Format::of(&self.path), self.text.clone().unwrap_or_default());
        let lacking = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        let patched = (format.patch)(&(old.replace("\r\n", "\n") + lacking), &self.value, wanted);
        let with_endings = patched.and_then(|new| {
            let new = new.strip_suffix(lacking).unwrap_or(&new);
            Some(TextEdit::new(&old, endings::replacement(&old, 0..old.len(), new)).ok()?.apply(&old))
        });
        let means_wanted = |text: &Text| match (format.parse)(text) {
            Ok(Value::Null) => wanted.is_empty(),
            parsed => parsed.is_ok_and(|value| value.as_object() == Some(wanted)),
        };
        with_endings.filter(means_wanted).ok_or_else(|| "its layout cannot be changed safely".to_owned())
    }

    /// Whole or not at all, through a link, and in the encoding that it was read in.
    pub fn write(&self, text: &str) -> Result<(), String> {
        let unfit = |character| format!("{} cannot hold `{character}`", self.encoding.name());
        let bytes = self.encoding.encode(text).map_err(unfit)?;
        // The file's own program may have saved it while a question waited for its answer.
        if read_text(&self.path).ok().map(|(text, _)| text) != self.text {
            return Err("it changed meanwhile".to_owned());
        }
        replace(&self.path, &bytes).map_err(|error| format!("it cannot be written: {error}"))
    }
}

/// The object at `key`, which is made if need be.
pub fn object_at<'a>(root: &'a mut Object, key: &[String]) -> Result<&'a mut Object, String> {
    key.iter().try_fold(root, |object, name| {
        let value = object.entry(name).or_insert(Value::Null);
        if value.is_null() {
            *value = Object::new().into();
        }
        value.as_object_mut().ok_or_else(|| format!("`{name}` in it is not an object"))
    })
}

/// Drops the empty containers along `key`, but for its first `kept` names.
pub fn prune(object: &mut Object, key: &[String], kept: usize) {
    let Some((name, rest)) = key.split_first() else { return };
    let is_empty = match object.get_mut(name) {
        Some(Value::Object(inner)) => {
            prune(inner, rest, kept.saturating_sub(1));
            inner.is_empty()
        }
        Some(Value::Array(items)) => items.is_empty(),
        _ => false,
    };
    if is_empty && kept == 0 {
        object.shift_remove(name);
    }
}

/// Where a write to `path` lands, with every link followed, whether or not the file exists.
pub fn destination(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let links =
        std::iter::successors(Some(path.to_owned()), |path| Some(path.parent()?.join(fs::read_link(path).ok()?)));
    let path = links.take(MAX_LINKS).last().unwrap_or_default();
    let resolved = path.ancestors().find_map(|outer| {
        let (real, rest) = (dunce::canonicalize(outer).ok()?, path.strip_prefix(outer).ok()?);
        Some(if rest.as_os_str().is_empty() { real } else { real.join(rest) })
    });
    resolved.unwrap_or(path)
}

pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = destination(path);
    let folder = path.parent().unwrap_or(&path);
    let Ok(old) = fs::metadata(&path) else {
        fs::create_dir_all(folder)?;
        return fs::File::create_new(&path)?.write_all(bytes);
    };
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    if !os::keeps_identity(&path, &old, &new.as_file().metadata()?) {
        return fs::write(&path, bytes);
    }
    new.write_all(bytes)?;
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|failed| failed.error)
}

impl Format {
    fn of(path: &Path) -> Format {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Format { parse: toml::parse, patch: toml::patch },
            Some("yaml") => Format { parse: yaml::parse, patch: yaml::patch },
            // A plugin is written whole.
            Some("js") => Format { parse: |_| Ok(Value::Null), patch: |_, _, _| None },
            _ => Format { parse: json::parse, patch: json::patch },
        }
    }
}

/// Each name whose value differs, with its old and its new one.
fn differences<'a>(
    old: &'a Object,
    new: &'a Object,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
    names.map(|name| (name.as_str(), old.get(name), new.get(name))).filter(|(_, old, new)| old != new)
}
