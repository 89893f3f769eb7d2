//! How an entry names Pillion, so that it still works tomorrow, and a committed one on another machine too.

use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_os::Environment;
use pillion_workspace::process;

use super::hosts::{Host, Scope, WORKSPACE_FOLDER};

const NAME: &str = "pillion";
const IN_PACKAGES: &str = "node_modules/.bin/pillion";

/// npx finds the project's packages from any of its folders. These flags keep it from fetching a package of that name.
const THROUGH_NPX: [&str; 5] = ["npx", "--no", "--offline", "--", NAME];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// A name that PATH resolves.
    OnPath(String),
    /// One of the project's own npm packages.
    Packaged(PathBuf),
    /// A path on this machine, which no committed file may hold.
    At(PathBuf),
    /// Not installed anywhere. This holds the running program, unless that is about to vanish.
    Uninstalled(Option<PathBuf>),
}

impl Launcher {
    pub fn choose(named: Option<&Path>, root: &Path, environment: &Environment) -> Result<Launcher, String> {
        if let Some(named) = named {
            return Launcher::named(named, root, environment);
        }
        let own = os::own_program().ok().filter(|own| !is_temporary(own));
        let packaged = process::find(root.join(IN_PACKAGES), environment, root);
        let runs_packaged = own.as_ref().is_some_and(|own| own.starts_with(root.join("node_modules")));
        Ok(match (packaged, installed(NAME, root, environment)) {
            (Some(program), on_path) if runs_packaged || on_path.is_none() => Launcher::Packaged(program),
            (_, Some(_)) => Launcher::OnPath(NAME.to_owned()),
            _ => Launcher::Uninstalled(own),
        })
    }

    fn named(named: &Path, root: &Path, environment: &Environment) -> Result<Launcher, String> {
        let shown = named.display();
        if named.components().count() == 1 && named.is_relative() {
            let found = installed(&shown.to_string(), root, environment).map(|_| Launcher::OnPath(shown.to_string()));
            return found.ok_or_else(|| format!("--command: {shown} is not on PATH. Give the program's full path."));
        }
        match std::path::absolute(named).ok().and_then(|path| process::find(path, environment, root)) {
            None => Err(format!("--command: {shown} is not a program. Give the path of Pillion's binary.")),
            Some(path) if is_temporary(&path) || dunce::canonicalize(&path).is_ok_and(|real| is_temporary(&real)) => {
                Err(format!(
                    "--command: {shown} is in a package runner's cache, which gets cleared. Install Pillion first."
                ))
            }
            Some(path) => Ok(Launcher::At(path)),
        }
    }

    /// The words that start Pillion from a host's entry.
    pub fn words(&self, host: Host, scope: Scope) -> Vec<String> {
        match (self, scope) {
            (Launcher::Packaged(_), Scope::Project) if host.has_variables() => {
                vec![format!("{WORKSPACE_FOLDER}/{IN_PACKAGES}")]
            }
            (Launcher::Packaged(_), Scope::Project) => THROUGH_NPX.map(String::from).into(),
            _ => vec![self.program(scope)],
        }
    }

    /// The same for a hook, which is a line for a shell. `folder` is the project's, as a word of it.
    pub fn hook_word(&self, scope: Scope, folder: &str) -> String {
        match (self, scope) {
            (Launcher::Packaged(_), Scope::Project) => format!("{folder}/{IN_PACKAGES}"),
            _ => shell_word(&self.program(scope)),
        }
    }

    pub fn program(&self, scope: Scope) -> String {
        match (self, scope) {
            (Launcher::OnPath(name), _) => name.clone(),
            (Launcher::Packaged(path) | Launcher::At(path) | Launcher::Uninstalled(Some(path)), Scope::User) => {
                path.to_string_lossy().into_owned()
            }
            _ => NAME.to_owned(),
        }
    }

    /// What makes entries work that name a `pillion` which is not installed.
    pub fn remedy(&self) -> Option<String> {
        let Launcher::Uninstalled(own) = self else { return None };
        let Some(own) = own else {
            return Some(
                "This copy is in a package runner's cache: install that package with `npm install -g`.".to_owned(),
            );
        };
        let checkout = own.ancestors().find(|folder| folder.ends_with("target")).and_then(Path::parent);
        let install = match checkout.filter(|checkout| checkout.join("Cargo.toml").is_file()) {
            Some(checkout) => {
                format!("Run `cargo install --locked --path {}`", shell_word(&checkout.to_string_lossy()))
            }
            None => format!("Add {} to PATH", own.parent().unwrap_or(own).display()),
        };
        let own = shell_word(&own.to_string_lossy());
        Some(format!("{install}, or put this copy in your own settings with `init --command {own}`."))
    }
}

/// A program on the PATH that a host will have, which lacks what npm adds for the length of one command.
pub fn installed(name: &str, root: &Path, environment: &Environment) -> Option<PathBuf> {
    let is_lasting =
        |folder: &PathBuf| folder.is_absolute() && !is_temporary(folder) && !folder.ends_with("node_modules/.bin");
    let folders = std::env::split_paths(environment.get("PATH")?).filter(is_lasting);
    let mut lasting = Environment::default();
    lasting.set("PATH", std::env::join_paths(folders).ok()?.to_str()?);
    process::find(name, &lasting, root)
}

/// The program that an entry's command line starts, if it is there.
pub fn resolve(words: &[String], root: &Path, environment: &Environment) -> Option<PathBuf> {
    let program = words.first()?.replace(WORKSPACE_FOLDER, &root.to_string_lossy());
    if words.iter().map(String::as_str).take(THROUGH_NPX.len()).eq(THROUGH_NPX) {
        installed(&program, root, environment).and(process::find(root.join(IN_PACKAGES), environment, root))
    } else if Path::new(&program).components().count() > 1 {
        process::find(root.join(program), environment, root)
    } else {
        installed(&program, root, environment)
    }
}

/// Whether it is in the cache of npx, `pnpm dlx`, `yarn dlx` or bunx.
pub fn is_temporary(path: &Path) -> bool {
    let is_cache = |name: &str| matches!(name, "_npx" | "dlx") || name.starts_with("dlx-") || name.starts_with("bunx-");
    path.iter().filter_map(|name| name.to_str()).any(is_cache)
}

pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.to_owned(), String::from)
}
