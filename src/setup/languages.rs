//! The project's languages, each with the server that it has or lacks.

use std::collections::BTreeMap;
use std::path::Path;

use pillion_lsp_proxy::{Inventory, KnownServer};
use pillion_protocol::wire::ServerStatus;
use pillion_syntax::Language;
use pillion_workspace::project::Project;
use pillion_workspace::words::count;
use pillion_workspace::{Root, WorkPath};

use super::report::{Report, Status};
use crate::context::{Context, control};

pub struct Need {
    pub language: &'static str,
    pub files: usize,
    /// That of the first file.
    extension: String,
    /// The installed one, or else the preferred one.
    pub server: KnownServer,
}

/// For each language that has files here and can have a server, the most files first.
pub fn needs(root: &Path, inventory: &Inventory) -> Vec<Need> {
    let Ok(root) = Root::new(root) else { return Vec::new() };
    let project = Project::load(&root).unwrap_or_default();
    let mut by_language: BTreeMap<&'static str, Vec<WorkPath>> = BTreeMap::new();
    for file in pillion_workspace::files::list(&root).into_iter().filter(|file| !project.hides(file)) {
        if let Some(language) = Language::of_path(file.as_str()) {
            by_language.entry(language.name).or_default().push(file);
        }
    }
    let need = |(language, files): (&'static str, Vec<WorkPath>)| {
        let server = inventory.for_language(language, &root.join(&files[0].parent()?))?;
        let extension = files[0].file_name().rsplit('.').next()?.to_owned();
        Some(Need { language, files: files.len(), extension, server })
    };
    let mut needs: Vec<Need> = by_language.into_iter().filter_map(need).collect();
    needs.sort_by_key(|need| std::cmp::Reverse(need.files));
    needs
}

/// Adds a step for each language.
pub async fn report(context: &Context, needs: &[Need], report: &mut Report) {
    let status = control::status(context, false).await.map(|mut status| status.data["servers"].take());
    let running: Vec<ServerStatus> = status.ok().and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default();
    for Need { language, files, extension, server } in needs {
        let (subject, name) = (format!("{language}, {}", count(*files, "file")), &server.name);
        match &server.program {
            Some(program) => {
                let message = format!("{subject}: {name} at {}", report.show(program));
                report.add("server", Status::Ok, message);
            }
            None if let Some(host) = running.iter().find(|it| it.extensions.contains(extension)) => {
                report.add("server", Status::Ok, format!("{subject}: {} answers while its window is open", host.name));
            }
            None if server.is_withheld => {
                let message = format!("{subject}: {name} would run from the project's own packages");
                report.add("server", Status::Warning, message).remedy("`pillion init` allows that");
            }
            None => report
                .add(
                    "server",
                    Status::Warning,
                    format!("{subject}: {name} is not installed, so answers are structural"),
                )
                .remedy(format!("pillion install --servers {name}")),
        }
    }
}
