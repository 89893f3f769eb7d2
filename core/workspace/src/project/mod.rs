//! `.pillion/project.json`: what a project says about itself.

mod json;
mod memory;
mod patterns;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use json::{JsonFile, json_options};
pub use memory::MemorySettings;
use parking_lot::Mutex;
pub use patterns::Patterns;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Result, Root, Text, WorkPath};

const PROJECT_FILES: &[&str] = &[".pillion/project.json", ".arno/project.json"];
const ORVEN_FILES: &[&str] = &[".orven/config.json"];

#[derive(Debug, Default)]
pub struct Project {
    /// The file that it was read from.
    pub source: Option<&'static str>,
    pub areas: Vec<Area>,
    /// The interpreter, whose folder leads PATH. The file itself is usually a link out of the workspace.
    pub python: Option<WorkPath>,
    pub variables: BTreeMap<String, String>,
    pub notes: Option<String>,
    pub memory: MemorySettings,
    hidden: Patterns,
}

/// A folder with commands of its own. A command that is left out or empty falls back to discovery.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Area {
    #[serde(skip)]
    pub path: WorkPath,
    #[serde(rename = "path")]
    written_path: String,
    pub language: String,
    pub build: String,
    pub typecheck: String,
    pub test: String,
    pub test_name: String,
    pub test_file: String,
    pub lint: String,
    pub codegen: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectFile {
    #[serde(rename = "$schema")]
    _schema: IgnoredAny,
    areas: Vec<Area>,
    env: EnvironmentSection,
    generated: Vec<String>,
    notes: String,
    memory: Option<MemorySettings>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EnvironmentSection {
    python: String,
    vars: BTreeMap<String, String>,
}

/// The files are reread for each call, and parsed again only when they differ.
#[derive(Default)]
pub struct ProjectCache(Mutex<Option<(Sources, Arc<Project>)>>);

type Sources = [Option<(&'static str, Text)>; 2];

impl Project {
    pub fn load(root: &Root) -> Result<Arc<Project>> {
        ProjectCache::default().get(root)
    }

    /// Whether `generated` or `ignoredDirectories` keeps a file out of searches and trees.
    pub fn hides(&self, file: &WorkPath) -> bool {
        self.hidden.matches(file)
    }

    /// The deepest area that holds a file.
    pub fn area_of(&self, file: &WorkPath) -> Option<&Area> {
        self.areas.iter().filter(|area| file.is_within(&area.path)).max_by_key(|area| area.path.as_str().len())
    }

    fn read(root: &Root, file: Option<&JsonFile>, orven: Option<&JsonFile>) -> Result<Project> {
        let mut written: ProjectFile = file.map(JsonFile::parse).transpose()?.unwrap_or_default();
        let mut project = Project { source: file.map(|file| file.path), ..Project::default() };
        let memory = match (written.memory, orven) {
            (None, Some(orven)) => Some((orven.parse()?, orven)),
            (memory, _) => memory.zip(file),
        };
        let mut patterns: Vec<(&str, &JsonFile)> = Vec::new();
        if let Some((settings, file)) = memory {
            project.memory = settings;
            if let Some((name, problem)) = project.memory.fault() {
                return Err(file.error_at(name, &problem));
            }
            patterns.extend(project.memory.ignored_directories.iter().map(|pattern| (pattern.as_str(), file)));
        }
        if let Some(file) = file {
            let outside = |path: &str| file.error_at(path, &format!("the path {path} is outside the workspace"));
            let portable = |path: &str| path.replace('\\', "/");
            for area in &mut written.areas {
                area.path = root.resolve(portable(&area.written_path)).map_err(|_| outside(&area.written_path))?;
            }
            let python = &written.env.python;
            if !python.is_empty() {
                project.python = Some(root.resolve_entry(portable(python)).map_err(|_| outside(python))?);
            }
            let climbs = |pattern: &&String| Path::new(pattern).components().any(|name| name.as_os_str() == "..");
            if let Some(pattern) = written.generated.iter().find(climbs) {
                return Err(outside(pattern));
            }
            patterns.extend(written.generated.iter().map(|pattern| (pattern.as_str(), file)));
        }
        for (pattern, file) in &patterns {
            Patterns::new([*pattern]).map_err(|(_, problem)| file.error_at(pattern, &problem))?;
        }
        project.hidden = Patterns::new(patterns.iter().map(|(pattern, _)| *pattern)).unwrap_or_default();
        let notes = Some(written.notes).filter(|notes| !notes.trim().is_empty());
        Ok(Project { areas: written.areas, variables: written.env.vars, notes, ..project })
    }
}

impl ProjectCache {
    pub fn get(&self, root: &Root) -> Result<Arc<Project>> {
        let files = [JsonFile::find(root, PROJECT_FILES)?, JsonFile::find(root, ORVEN_FILES)?];
        let sources = files.each_ref().map(|file| file.as_ref().map(|file| (file.path, file.text.clone())));
        let mut cached = self.0.lock();
        if let Some((_, project)) = cached.as_ref().filter(|(known, _)| *known == sources) {
            return Ok(project.clone());
        }
        let project = Arc::new(Project::read(root, files[0].as_ref(), files[1].as_ref())?);
        *cached = Some((sources, project.clone()));
        Ok(project)
    }
}
