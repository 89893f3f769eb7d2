//! Grammars from tree-sitter-language-pack, loaded at run time for languages that have none compiled in.
//!
//! This is the one part of the crate that touches files or the network, and only with the `language-pack` feature.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::Language;

/// Whether this build can load and install grammars.
pub const IS_SUPPORTED: bool = cfg!(feature = "language-pack");

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Lets this process use the grammars that [`install`] puts in `folder`, now or later. It never downloads one.
pub fn use_folder(folder: &Path) {
    let _ = FOLDER.set(folder.to_owned());
}

/// The pack's name for the language of a path that no compiled-in grammar reads, whether or not it is installed.
pub fn language_for(path: &str) -> Option<&'static str> {
    backend::detect(path).filter(|_| Language::of_path(path).is_none())
}

/// Downloads the grammars with these names into `folder`. Those that are there already are left alone.
pub fn install(folder: &Path, names: &[&str]) -> std::io::Result<()> {
    backend::install(folder, names)
}

/// Whether `folder` holds the grammar with this name.
pub fn is_installed(folder: &Path, name: &str) -> bool {
    backend::is_installed(folder, name)
}

/// Whether a run-time grammar reads this path now. Stored facts of such a path depend on that.
pub fn reads(path: &str) -> bool {
    load(path).is_some()
}

pub(crate) fn load(path: &str) -> Option<&'static Language> {
    backend::load(FOLDER.get()?, language_for(path)?)
}

#[cfg(feature = "language-pack")]
mod backend {
    use std::collections::BTreeMap;
    use std::path::{Path, PathBuf};
    use std::sync::{Mutex, PoisonError};

    pub use tree_sitter_language_pack::detect_language_from_path as detect;
    use tree_sitter_language_pack::{DownloadManager, LanguageRegistry};

    use crate::Language;

    /// The release of the pack in Cargo.toml, whose grammars match its table of languages.
    const VERSION: &str = "1.23.1";

    pub fn install(folder: &Path, names: &[&str]) -> std::io::Result<()> {
        let failed = |cause| format!("the grammars were not installed: {cause}. Check the names and the network.");
        downloads(folder).ensure_languages(names).map_err(failed).map_err(std::io::Error::other)
    }

    pub fn is_installed(folder: &Path, name: &str) -> bool {
        downloads(folder).lib_path(name).is_file()
    }

    pub fn load(folder: &Path, name: &'static str) -> Option<&'static Language> {
        static LOADED: Mutex<BTreeMap<&str, Option<&Language>>> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        // A missing grammar is not remembered, so one that is installed later needs no restart.
        if !loaded.contains_key(name) && !is_installed(folder, name) {
            return None;
        }
        *loaded.entry(name).or_insert_with(|| {
            let grammar = LanguageRegistry::with_libs_dir(libraries(folder)).get_language(name).ok()?;
            Some(Box::leak(Box::new(Language::generic(name, grammar)?)))
        })
    }

    fn downloads(folder: &Path) -> DownloadManager {
        DownloadManager::with_cache_dir(VERSION, libraries(folder))
    }

    fn libraries(folder: &Path) -> PathBuf {
        folder.join(VERSION).join("libs")
    }
}

#[cfg(not(feature = "language-pack"))]
mod backend {
    use std::path::Path;

    use crate::Language;

    pub fn detect(_: &str) -> Option<&'static str> {
        None
    }

    pub fn install(_: &Path, _: &[&str]) -> std::io::Result<()> {
        Err(std::io::Error::other(
            "this build cannot load more grammars. Build it with `TSLP_OFFLINE=1` and `--features grammars`.",
        ))
    }

    pub fn is_installed(_: &Path, _: &str) -> bool {
        false
    }

    pub fn load(_: &Path, _: &str) -> Option<&'static Language> {
        None
    }
}
