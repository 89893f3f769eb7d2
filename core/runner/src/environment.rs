//! The variables that a project's commands get: the caller's, then the project's own.

use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_os::Environment;
use pillion_workspace::{Error, Result, Task, WorkPath, python};

/// With `env.vars` set, and PATH led by the folder of `env.python`, the virtualenv and `node_modules/.bin`.
pub fn environment_for(task: &Task, folder: &WorkPath) -> Result<Environment> {
    let (project, root) = (task.workspace.project()?, &task.workspace.root);
    let mut environment = task.caller.environment.clone();
    project.variables.iter().for_each(|(name, value)| environment.set(name, value));
    let mut leading: Vec<PathBuf> = Vec::new();
    if let Some(python) = &project.python {
        leading.extend(python.parent().map(|programs| root.join(&programs)));
    } else if let Some(virtualenv) = virtualenv(task, folder) {
        leading.push(os::virtualenv_programs(&virtualenv));
        environment.set("VIRTUAL_ENV", virtualenv.to_string_lossy());
    }
    let packages = folder.and_above().map(|folder| root.join(&folder).join("node_modules").join(".bin"));
    leading.extend(packages.filter(|programs| programs.is_dir()));
    if !leading.is_empty() {
        let inherited = environment.get("PATH").into_iter().flat_map(std::env::split_paths);
        // A folder whose name holds PATH's separator cannot be on it.
        if let Ok(path) = std::env::join_paths(leading.into_iter().chain(inherited)) {
            environment.set("PATH", path.to_string_lossy());
        }
    }
    Ok(environment)
}

/// Last, so that it hides nothing.
pub fn add_to_python_path(environment: &mut Environment, folder: &Path) -> Result<()> {
    let inherited = environment.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let path = std::env::join_paths(inherited.chain([folder.to_owned()]));
    environment.set("PYTHONPATH", path.map_err(|error| Error::unavailable(error.to_string()))?.to_string_lossy());
    Ok(())
}

/// The nearest one at or above `folder`.
pub fn virtualenv(task: &Task, folder: &WorkPath) -> Option<PathBuf> {
    let root = &task.workspace.root;
    let places = python::virtualenvs(root.as_path(), &root.join(folder), &task.caller.environment);
    places.into_iter().find(|place| place.join("pyvenv.cfg").is_file())
}
