//! Finds the Python environments that a project's code runs in, for reading its packages and for its language server.
//!
//! Managers' own records are read in place of running them, since a repository's files can make one run any program.

mod managers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_os as os;
use pillion_os::Environment;

use crate::manifest::{entries_of, text_of};
use crate::{Error, Result, Task, process};

const ANSWER_TIME: Duration = Duration::from_secs(10);

/// Python 2 and 3 both run it.
const PRINT_PLACES: &str = "import site, sys; \
    print('\\n'.join([sys.executable, site.getusersitepackages()] + site.getsitepackages()))";

/// A virtualenv, a conda environment, or an installation of Python.
#[derive(Clone, Debug, PartialEq)]
pub struct PythonEnvironment {
    /// What Python calls `sys.prefix`.
    prefix: PathBuf,
    /// An installation that any project may use.
    is_shared: bool,
}

impl PythonEnvironment {
    /// Those that code in `folder` may run in, the likeliest first. `configured` is the project's `env.python`.
    pub fn candidates(root: &Path, folder: &Path, configured: Option<&Path>, variables: &Environment) -> Vec<Self> {
        let folders = project_folders(root, folder);
        let poetry = folders.iter().find_map(|folder| managers::poetry(folder, variables));
        let (chosen, made) = poetry.into_iter().partition::<Vec<_>, _>(|it| it.is_chosen);
        // Many shells start with conda's base environment active, which says nothing of the project.
        let conda = variables.get("CONDA_PREFIX").map(PathBuf::from);
        let (base, conda) =
            if variables.get("CONDA_DEFAULT_ENV") == Some("base") { (conda, None) } else { (None, conda) };
        let prefixes = (configured.and_then(above_programs).into_iter())
            .chain(virtualenvs(root, folder, variables))
            .chain(chosen.into_iter().map(|it| it.prefix))
            .chain(variables.get("VIRTUAL_ENV").map(PathBuf::from))
            .chain(conda)
            .chain(made.into_iter().map(|it| it.prefix))
            .chain(managers::pipenv(&folders, variables));
        let own = prefixes.map(|prefix| PythonEnvironment { prefix, is_shared: false });
        let shared = managers::pinned(folder, variables).or(base);
        let all = own.chain(shared.map(|prefix| PythonEnvironment { prefix, is_shared: true }));
        all.filter(|it| !sites_of(&it.prefix).is_empty()).collect()
    }

    pub fn interpreter(&self) -> Option<PathBuf> {
        // On Windows only a virtualenv has it in a folder of its own.
        let folders = std::env::join_paths([os::virtualenv_programs(&self.prefix), self.prefix.clone()]).ok()?;
        ["python", "python3"].into_iter().find_map(|name| which::which_in(name, Some(&folders), &self.prefix).ok())
    }

    /// Whether running its interpreter would run something that lies under `folder`.
    pub fn is_within(&self, folder: &Path) -> bool {
        dunce::canonicalize(&self.prefix).is_ok_and(|real| real.starts_with(folder)) || self.prefix.starts_with(folder)
    }

    /// The folders that packages are installed in, in the order in which `import` looks.
    fn sites(&self) -> Vec<PathBuf> {
        let settings = text_of(&self.prefix.join("pyvenv.cfg"));
        let setting = |name: &str| {
            let mut pairs = settings.as_str().lines().filter_map(|line| line.split_once('='));
            pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
        };
        let home = setting("home").filter(|_| setting("include-system-site-packages") == Some("true"));
        let bases = home.into_iter().flat_map(|home| Path::new(home).ancestors().take(2));
        let inherited = bases.flat_map(|base| [base.join("local"), base.to_owned()]);
        [self.prefix.clone()].into_iter().chain(inherited).flat_map(|prefix| sites_of(&prefix)).collect()
    }

    /// Its sites, each followed by the folders that its `.pth` files add, as those of editable packages do.
    pub fn import_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for site in self.sites() {
            folders.push(site.clone());
            for (_, file) in entries_of(&site).iter().filter(|(name, _)| name.ends_with(".pth")) {
                let text = text_of(file);
                let lines = text.as_str().lines().map(str::trim_end).filter(|line| !line.is_empty());
                folders.extend(lines.map(|line| site.join(line)).filter(|folder| folder.is_dir()));
            }
        }
        folders
    }
}

/// The places where the project in `folder` may keep its own virtualenv, the likeliest first.
pub fn virtualenvs(root: &Path, folder: &Path, variables: &Environment) -> Vec<PathBuf> {
    let names = variables.get("UV_PROJECT_ENVIRONMENT").into_iter().chain([".venv", "venv"]);
    project_folders(root, folder).into_iter().flat_map(|folder| names.clone().map(|name| folder.join(name))).collect()
}

fn project_folders<'a>(root: &Path, folder: &'a Path) -> Vec<&'a Path> {
    let top = managers::uv_workspace(root).unwrap_or(root);
    folder.ancestors().take_while(|folder| folder.starts_with(top)).collect()
}

/// Where the packages of the projects in `folders` are: in their own environments, or else with their interpreter.
pub fn sites(task: &Task, folders: &[&Path]) -> Result<Vec<PathBuf>> {
    let (root, variables) = (&task.workspace.root, &task.caller.environment);
    let configured = task.workspace.project()?.python.as_ref().map(|python| root.join(python));
    let of = |folder| PythonEnvironment::candidates(root.as_path(), folder, configured.as_deref(), variables);
    let (shared, mut own): (Vec<_>, Vec<_>) = folders.iter().copied().flat_map(of).partition(|it| it.is_shared);
    own.sort_by_key(|it| !it.is_within(root.as_path()));
    let (user, environments) = match (own.is_empty(), shared.is_empty()) {
        (true, true) => return sites_on_path(task),
        (true, false) => (variables.home().map(|home| sites_of(&home.join(".local"))), shared),
        (false, _) => (None, own),
    };
    let mut seen = BTreeSet::new();
    let sites = environments.iter().flat_map(PythonEnvironment::sites).chain(user.into_iter().flatten());
    Ok(sites.filter(|site| seen.insert(site.clone())).collect())
}

/// The sites of the interpreter on the caller's PATH. Only running it shows what a shim or a wrapper leads to. It runs
/// outside the workspace, and loads no `.pth` file or `PYTHONPATH`, so nothing in the repository has a say.
fn sites_on_path(task: &Task) -> Result<Vec<PathBuf>> {
    let (variables, workspace) = (&task.caller.environment, &task.workspace);
    let find = |name| process::find_outside(name, variables, workspace.root.as_path());
    let python = find("python3").or_else(|| find("python"));
    let Some(mut command) = python.and_then(|python| process::command(python, variables, workspace.state_folder()))
    else {
        return Ok(Vec::new());
    };
    let name = command.get_program().display().to_string();
    command.args(["-E", "-S", "-c", PRINT_PLACES]).env("MISE_NOT_FOUND_AUTO_INSTALL", "false");
    let output = process::run(command, &[], ANSWER_TIME, &task.cancellation)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.lines().next().unwrap_or_default();
        return Err(Error::unavailable(format!("{name} failed ({said}). Activate the project's environment.")));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut lines = printed.lines().map(PathBuf::from);
    // Without `site`, an interpreter before 3.14 does not know that it is a virtualenv's.
    let prefix = lines.next().as_deref().and_then(above_programs);
    Ok(match prefix.filter(|prefix| prefix.join("pyvenv.cfg").is_file()) {
        Some(prefix) => PythonEnvironment { prefix, is_shared: false }.sites(),
        None => lines.filter(|site| site.is_dir()).collect(),
    })
}

fn above_programs(interpreter: &Path) -> Option<PathBuf> {
    Some(interpreter.parent()?.parent()?.to_owned())
}

/// `lib/python3.x/site-packages`, Debian's `dist-packages`, and Windows' `Lib/site-packages`.
fn sites_of(prefix: &Path) -> Vec<PathBuf> {
    let versions = entries_of(&prefix.join("lib")).into_iter().rev().filter(|(name, _)| name.starts_with("py"));
    let libraries = versions.map(|(_, path)| path).chain([prefix.join("Lib")]);
    let sites = libraries.flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)));
    sites.filter(|site| site.is_dir()).collect()
}
