//! Many file systems find a name in another case, or in another form of Unicode, than the one that they list.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::FileStamp;

/// The name under which the folder lists `path`, if that is not its own.
pub fn other_spelling(path: &Path) -> Option<OsString> {
    let (folder, name) = (path.parent()?, path.file_name()?);
    if !cfg!(target_os = "linux") && !path.is_symlink() {
        return fs::canonicalize(path).ok()?.file_name().filter(|listed| *listed != name).map(OsString::from);
    }
    // Linux gives a name back as it was asked for, and a listing is dear, so one is made only where case folds.
    let twin = [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|twin| twin != name);
    if twin.map_or(name.is_ascii(), |twin| folder.join(twin).symlink_metadata().is_err()) {
        return None;
    }
    let stamp = |path: &Path| path.symlink_metadata().ok().map(|metadata| FileStamp::of(&metadata));
    let own = stamp(path)?;
    let names = Vec::from_iter(fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()));
    let is_listed = names.iter().any(|listed| listed == name);
    names.into_iter().find(|listed| !is_listed && stamp(&folder.join(listed)) == Some(own))
}
