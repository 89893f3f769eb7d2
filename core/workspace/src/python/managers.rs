//! Where uv, Poetry, Pipenv, pyenv, asdf and mise keep the environment of a project.

use std::path::{Path, PathBuf};

use base64::Engine;
use pillion_os::Environment;
use sha2::{Digest, Sha256};

use crate::manifest::{entries_of, text_of, toml_of};

/// The folder whose `.venv` a member of a uv workspace shares.
pub(super) fn uv_workspace(member: &Path) -> Option<&Path> {
    let manifest = |folder: &Path| folder.join("pyproject.toml");
    let is_workspace = |folder: &&Path| at(&toml_of(&manifest(folder)), &["tool", "uv", "workspace"]).is_some();
    member.ancestors().find(is_workspace).filter(|_| manifest(member).is_file())
}

pub(super) struct PoetryEnvironment {
    pub prefix: PathBuf,
    /// By `poetry env use`, which outranks an active virtualenv.
    pub is_chosen: bool,
}

/// Under the home folder, on Linux, macOS and Windows.
const POETRY_CACHES: [&str; 3] = [".cache/pypoetry", "Library/Caches/pypoetry", "AppData/Local/pypoetry/Cache"];
const POETRY_SETTINGS: [&str; 3] =
    [".config/pypoetry", "Library/Application Support/pypoetry", "AppData/Roaming/pypoetry"];

pub(super) fn poetry(project: &Path, variables: &Environment) -> Option<PoetryEnvironment> {
    let manifest = Some(project.join("pyproject.toml")).filter(|file| file.is_file())?;
    let name = poetry_name(&toml_of(&manifest), project);
    poetry_stores(project, variables).into_iter().find_map(|store| {
        let choices = toml_of(&store.join("envs.toml"));
        let minor = at(&choices, &[&name, "minor"]).and_then(toml::Value::as_str);
        let chosen = minor.map(|minor| store.join(format!("{name}-py{minor}"))).filter(|prefix| prefix.is_dir());
        let is_chosen = chosen.is_some();
        let latest = || {
            let made = entries_of(&store).into_iter().filter(|(entry, _)| entry.starts_with(&format!("{name}-py")));
            made.map(|(_, prefix)| prefix).max_by_key(|prefix| prefix.metadata().and_then(|it| it.modified()).ok())
        };
        Some(PoetryEnvironment { prefix: chosen.or_else(latest)?, is_chosen })
    })
}

/// The start of the names of a project's environments: its own name, and a digest of its path.
fn poetry_name(manifest: &toml::Table, project: &Path) -> String {
    let written = at(manifest, &["project", "name"]).or_else(|| at(manifest, &["tool", "poetry", "name"]));
    let written = written.and_then(toml::Value::as_str).unwrap_or("non-package-mode").to_lowercase();
    let words: Vec<&str> = written.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").replace([' ', '$', '`', '!', '*', '@', '"'], "_").chars().take(42).collect();
    let digest = Sha256::digest(pillion_os::folded_path(&project.to_string_lossy()).as_bytes());
    format!("{name}-{}", base64::engine::general_purpose::URL_SAFE.encode(&digest[..6]))
}

/// The folders that Poetry may keep environments in, by its settings `virtualenvs.path` and `cache-dir`.
fn poetry_stores(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let home = variables.home().unwrap_or_default();
    let under = |variable| variables.get(variable).map(|folder| Path::new(folder).join("pypoetry"));
    let folders: Vec<PathBuf> = match variables.get("POETRY_CONFIG_DIR") {
        Some(folder) => vec![folder.into()],
        None => under("XDG_CONFIG_HOME").into_iter().chain(POETRY_SETTINGS.map(|it| home.join(it))).collect(),
    };
    let files = [project.join("poetry.toml")].into_iter().chain(folders.iter().map(|it| it.join("config.toml")));
    let tables: Vec<toml::Table> = files.map(|file| toml_of(&file)).collect();
    let setting = |variable, keys: &[&str]| {
        variables.get(variable).or_else(|| tables.iter().find_map(|table| at(table, keys)?.as_str()))
    };
    let expand = |path: &str| path.strip_prefix("~/").map_or_else(|| project.join(path), |rest| home.join(rest));
    let caches: Vec<PathBuf> = match setting("POETRY_CACHE_DIR", &["cache-dir"]) {
        Some(folder) => vec![expand(folder)],
        None => under("XDG_CACHE_HOME").into_iter().chain(POETRY_CACHES.map(|it| home.join(it))).collect(),
    };
    let store = setting("POETRY_VIRTUALENVS_PATH", &["virtualenvs", "path"]).unwrap_or("{cache-dir}/virtualenvs");
    caches.iter().map(|cache| expand(&store.replace("{cache-dir}", &cache.to_string_lossy()))).collect()
}

/// Pipenv and virtualenvwrapper write the project's path into the environment.
pub(super) fn pipenv(projects: &[&Path], variables: &Environment) -> Option<PathBuf> {
    let home = variables.home().unwrap_or_default();
    let data = variables.get("XDG_DATA_HOME").map_or_else(|| home.join(".local/share"), PathBuf::from);
    let usual = [data.join("virtualenvs"), home.join(".virtualenvs")];
    let stores = variables.get("WORKON_HOME").map(PathBuf::from).into_iter().chain(usual);
    let mut prefixes = stores.flat_map(|store| entries_of(&store)).map(|(_, prefix)| prefix);
    prefixes.find(|prefix| projects.contains(&Path::new(text_of(&prefix.join(".project")).as_str().trim())))
}

/// A program that puts shims on PATH, which pick a version by the files of the folder that they run in.
struct VersionManager {
    /// Beside its `shims`.
    installations: &'static str,
    /// These outrank the files.
    variables: &'static [&'static str],
    files: &'static [&'static str],
}

const VERSION_MANAGERS: [VersionManager; 2] = [
    VersionManager { installations: "versions", variables: &["PYENV_VERSION"], files: &[".python-version"] },
    VersionManager {
        installations: "installs/python",
        variables: &["ASDF_PYTHON_VERSION", "MISE_PYTHON_VERSION"],
        files: &["mise.local.toml", "mise.toml", ".mise.toml", ".tool-versions", ".python-version"],
    },
];

/// The installation that the shim on PATH would run in `folder`, where the shell or a file names one.
pub(super) fn pinned(folder: &Path, variables: &Environment) -> Option<PathBuf> {
    let find = |name| which::which_in(name, variables.get("PATH"), folder).ok();
    let shim = find("python3").or_else(|| find("python"))?;
    let home = shim.parent().filter(|programs| programs.ends_with("shims"))?.parent()?;
    let manager = VERSION_MANAGERS.iter().find(|manager| home.join(manager.installations).is_dir())?;
    let in_shell = manager.variables.iter().find_map(|name| variables.get(name)?.split([':', ' ']).next());
    let mut files = folder.ancestors().flat_map(|folder| manager.files.iter().map(|name| folder.join(name)));
    let wanted = in_shell.map(str::to_owned).or_else(|| files.find_map(|file| version_in(&file)))?;
    // The name is only compared, so one that is a path leads nowhere. `3.12` stands for the latest 3.12.x.
    let rank = |name: &str| match name.strip_prefix(wanted.as_str())? {
        "" => Some(vec![u32::MAX]),
        rest => rest.strip_prefix('.')?.split('.').map(|number| number.parse().ok()).collect(),
    };
    let installed = entries_of(&home.join(manager.installations)).into_iter();
    installed.filter_map(|(name, prefix)| Some((rank(&name)?, prefix))).max().map(|(_, prefix)| prefix)
}

fn version_in(file: &Path) -> Option<String> {
    if file.extension().is_some_and(|extension| extension == "toml") {
        let table = toml_of(file);
        let entry = at(&table, &["tools", "python"])?;
        let first = entry.get(0).unwrap_or(entry);
        return first.get("version").unwrap_or(first).as_str().map(str::to_owned);
    }
    let text = text_of(file);
    let lines = text.as_str().lines().filter(|line| !line.starts_with('#'));
    let names_tools = file.ends_with(".tool-versions");
    let mut versions = lines
        .map(str::split_whitespace)
        .filter_map(|mut words| if names_tools && words.next() != Some("python") { None } else { words.next() });
    versions.next().map(str::to_owned)
}

fn at<'a>(table: &'a toml::Table, keys: &[&str]) -> Option<&'a toml::Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get(key))
}
