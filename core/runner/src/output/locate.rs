//! Turns the paths that programs print into paths of the workspace.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use pillion_workspace::{WorkPath, Workspace};

use super::Place;

pub struct Locator<'a> {
    workspace: &'a Workspace,
    /// Where the command ran.
    folder: &'a WorkPath,
    by_name: OnceCell<HashMap<String, Vec<WorkPath>>>,
}

impl<'a> Locator<'a> {
    pub fn new(workspace: &'a Workspace, folder: &'a WorkPath) -> Locator<'a> {
        Locator { workspace, folder, by_name: OnceCell::new() }
    }

    /// The places that are in the project's own code, which leaves out the frames of libraries.
    pub fn own(&self, places: &[Place]) -> impl Iterator<Item = (WorkPath, u32)> {
        places.iter().filter_map(|place| Some((self.file(&place.path.replace('\\', "/"))?, place.line)))
    }

    pub fn file(&self, printed: &str) -> Option<WorkPath> {
        let root = &self.workspace.root;
        // Cargo, for one, prints paths from the top of its workspace wherever it runs.
        let folders = self.folder.and_above();
        let mut meanings = folders.filter_map(|folder| root.resolve(root.join(&folder).join(printed)).ok());
        let direct = meanings.find(|path| self.workspace.files.stamp(path).is_some());
        let is_foreign =
            Path::new(printed).has_root() || printed.starts_with("../") || printed.contains("node_modules/");
        if direct.is_some() || is_foreign {
            return direct;
        }
        let printed = printed.trim_start_matches("./");
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
        let namesakes = self.by_name().get(printed.rsplit('/').next()?)?;
        // A Go import path holds more than the file's path does, and a JVM package less.
        let within = |file: &&WorkPath| file.strip_folder(self.folder).is_some_and(|path| ends_with(printed, path));
        let mut longer = namesakes.iter().filter(|file| ends_with(file.as_str(), printed));
        let only_longer = longer.next().filter(|_| longer.next().is_none());
        namesakes.iter().filter(within).max_by_key(|file| file.as_str().len()).or(only_longer).cloned()
    }

    fn by_name(&self) -> &HashMap<String, Vec<WorkPath>> {
        self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<WorkPath>> = HashMap::new();
            for (file, _) in self.workspace.files.under(self.folder) {
                by_name.entry(file.file_name().to_owned()).or_default().push(file);
            }
            by_name
        })
    }
}
