//! Which formatter a project has chosen for a file, and how to run it on a text.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_os::Environment;
use pillion_runner::environment_for;
use pillion_syntax::Language;
use pillion_workspace::words::clip;
use pillion_workspace::{Call, WorkPath, process};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Each reads a text on its input, so it touches no file and follows no `mod`.
const FORMATTERS: &[Row] = &[
    Row { name: "gofmt", arguments: &[], declared_by: &[] },
    Row { name: "rustfmt", arguments: &["--edition={edition}"], declared_by: &[] },
    Row {
        name: "prettier",
        arguments: &["--stdin-filepath={file}"],
        declared_by: &[(".prettierrc", ""), ("prettier.config.", ""), ("package.json", "\"prettier\":")],
    },
    Row { name: "biome", arguments: &["format", "--stdin-file-path={file}"], declared_by: &[("biome.json", "")] },
    Row {
        name: "black",
        arguments: &["--quiet", "--stdin-filename={file}", "-"],
        declared_by: &[("pyproject.toml", "[tool.black]"), (".pre-commit-config.yaml", "id: black")],
    },
    Row {
        name: "ruff",
        arguments: &["format", "--no-cache", "--force-exclude", "--stdin-filename={file}", "-"],
        declared_by: &[
            ("pyproject.toml", "[tool.ruff"),
            ("ruff.toml", ""),
            (".ruff.toml", ""),
            (".pre-commit-config.yaml", "id: ruff-format"),
        ],
    },
    Row {
        name: "scalafmt",
        arguments: &["--quiet", "--stdin", "--assume-filename", "{file}"],
        declared_by: &[(".scalafmt.conf", "")],
    },
    Row {
        name: "clang-format",
        arguments: &["--assume-filename={file}"],
        declared_by: &[(".clang-format", ""), ("_clang-format", "")],
    },
];

struct Row {
    name: &'static str,
    arguments: &'static [&'static str],
    /// The start of a file's name, and a text in that file. With none, the language's own tool always applies.
    declared_by: &'static [(&'static str, &'static str)],
}

pub struct Formatter<'a> {
    pub name: &'static str,
    call: &'a Call,
    arguments: Vec<String>,
    folder: PathBuf,
    environment: Environment,
}

impl<'a> Formatter<'a> {
    /// The one declared nearest to the file.
    pub fn of(call: &'a Call, path: &WorkPath) -> Option<Formatter<'a>> {
        let names = Language::of_path(path.as_str())?.formatters;
        let rows = names.iter().filter_map(|name| FORMATTERS.iter().find(|row| row.name == *name));
        let root = &call.workspace.root;
        let folders =
            std::iter::successors(path.parent(), WorkPath::parent).filter(|folder| root.join(folder).is_dir());
        let chosen =
            |folder: WorkPath| Some((rows.clone().find(|row| row.is_declared_in(&root.join(&folder)))?, folder));
        let (row, folder) = folders.into_iter().find_map(chosen)?;

        let file = root.join(path);
        let fill = |argument: &&str| match argument.contains("{edition}") {
            true => argument.replace("{edition}", &rust_edition(&file).unwrap_or_else(|| "2021".to_owned())),
            false => argument.replace("{file}", &file.to_string_lossy()),
        };
        let environment = environment_for(call, &path.parent()?);
        let mut environment = environment.unwrap_or_else(|_| call.caller.environment.clone());
        // A toolchain that the project names but the machine lacks is not downloaded for this.
        environment.set("RUSTUP_AUTO_INSTALL", "0");
        let arguments = row.arguments.iter().map(fill).collect();
        Some(Formatter { name: row.name, call, arguments, folder: root.join(&folder), environment })
    }

    /// An error says why not, in a few words.
    pub fn format(&self, text: &str) -> Result<String, String> {
        let name = self.name;
        let mut command =
            process::command(name, &self.environment, &self.folder).ok_or(format!("{name} is not installed"))?;
        command.args(&self.arguments);
        let output =
            process::run(command, text.as_bytes(), TIMEOUT, &self.call.cancellation).map_err(|error| error.message)?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{name} failed: {}", clip(complaint.trim().lines().next().unwrap_or_default(), 120)));
        }
        let formatted = String::from_utf8(output.stdout).map_err(|_| format!("{name} printed what is not UTF-8"))?;
        // Some print nothing for a file that their settings leave out.
        Ok(if formatted.trim().is_empty() { text.to_owned() } else { formatted })
    }
}

impl Row {
    fn is_declared_in(&self, folder: &Path) -> bool {
        let declares = |entry: fs::DirEntry| {
            self.declared_by.iter().any(|(start, text)| {
                let has_text = || fs::read_to_string(entry.path()).is_ok_and(|content| content.contains(text));
                entry.file_name().to_string_lossy().starts_with(start) && entry.path().is_file() && has_text()
            })
        };
        self.declared_by.is_empty() || fs::read_dir(folder).into_iter().flatten().flatten().any(declares)
    }
}

/// As Cargo finds it: in the package's manifest, or in the workspace's when the package inherits it.
fn rust_edition(file: &Path) -> Option<String> {
    let read = |folder: &Path| fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse::<toml::Table>().ok();
    let manifests: Vec<toml::Table> = file.ancestors().skip(1).filter_map(read).collect();
    let edition = match manifests.iter().find_map(|manifest| manifest.get("package"))?.get("edition") {
        None => return Some("2015".to_owned()),
        Some(own) if own.is_str() => own,
        Some(_) => manifests.iter().find_map(|manifest| manifest.get("workspace")?.get("package")?.get("edition"))?,
    };
    edition.as_str().map(str::to_owned)
}
