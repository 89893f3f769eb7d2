//! Which formatter a project has chosen for a file, and how to run it on a text.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_analysis::Analysis;
use pillion_os::Environment;
use pillion_runner::environment_for;
use pillion_syntax::Language;
use pillion_workspace::manifest::{CargoManifest, entries_of, text_of};
use pillion_workspace::words::clip;
use pillion_workspace::{Error, Result, WorkPath, process};

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Formatter<'a> {
    pub name: &'static str,
    call: &'a Analysis,
    arguments: Vec<String>,
    folder: PathBuf,
    environment: Environment,
}

impl<'a> Formatter<'a> {
    /// The one declared nearest to the file.
    pub fn of(call: &'a Analysis, path: &WorkPath) -> Option<Formatter<'a>> {
        let names = &Language::of_path(path.as_str())?.formatters;
        let rows = names.iter().filter_map(|name| Some((*name, pillion_syntax::Formatter::named(name)?)));
        let root = &call.workspace.root;
        let folders = path.and_above().skip(1).filter(|folder| root.join(folder).is_dir());
        let chosen =
            |folder: WorkPath| Some((rows.clone().find(|(_, row)| is_declared_in(row, &root.join(&folder)))?, folder));
        let ((name, row), folder) = folders.into_iter().find_map(chosen)?;

        let file = root.join(path);
        let fill = |argument: &&str| match argument.contains("{edition}") {
            true => {
                argument.replace("{edition}", &CargoManifest::edition_of(&file).unwrap_or_else(|| "2021".to_owned()))
            }
            false => argument.replace("{file}", &file.to_string_lossy()),
        };
        let environment = environment_for(call, &path.parent()?);
        let mut environment = environment.unwrap_or_else(|_| call.caller.environment.clone());
        // A toolchain that the project names but the machine lacks is not downloaded for this.
        environment.set("RUSTUP_AUTO_INSTALL", "0");
        let arguments = row.arguments.iter().map(fill).collect();
        Some(Formatter { name, call, arguments, folder: root.join(&folder), environment })
    }

    pub fn is_installed(&self) -> bool {
        process::command(self.name, &self.environment, &self.folder).is_some()
    }

    /// An error says why not, in a few words.
    pub fn format(&self, text: &str) -> Result<String> {
        let name = self.name;
        let mut command = process::command(name, &self.environment, &self.folder)
            .ok_or_else(|| Error::unavailable(format!("{name} is not installed")))?;
        command.args(&self.arguments);
        let output = process::run(command, text.as_bytes(), TIMEOUT, &self.call.cancellation)?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Error::unavailable(format!(
                "{name} failed: {}",
                clip(complaint.trim().lines().next().unwrap_or_default(), 120)
            )));
        }
        let formatted = String::from_utf8(output.stdout)
            .map_err(|_| Error::unavailable(format!("{name} printed what is not UTF-8")))?;
        // Some print nothing for a file that their settings leave out.
        Ok(if formatted.trim().is_empty() { text.to_owned() } else { formatted })
    }
}

fn is_declared_in(formatter: &pillion_syntax::Formatter, folder: &Path) -> bool {
    let declares = |(name, file): &(String, PathBuf)| {
        let mut signs = formatter.declared_by.iter();
        signs.any(|sign| name.starts_with(sign.file) && file.is_file() && text_of(file).contains(sign.text))
    };
    formatter.declared_by.is_empty() || entries_of(folder).iter().any(declares)
}
