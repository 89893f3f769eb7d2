//! The plug-ins through which a TypeScript server reads Vue's and Svelte's components.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pillion_syntax::Language;
use pillion_workspace::WorkPath;
use serde::Deserialize;
use serde_json::{Value, json};

use super::query::Query;
use super::table::{Plugin, PluginList, Server, Table};
use crate::launch::Launch;

/// One item of a server's list of plug-ins.
#[derive(Clone, Deserialize)]
pub struct Entry {
    name: String,
    #[serde(default)]
    languages: Vec<String>,
}

impl Entry {
    /// A server refuses the files of a language that the entry does not name.
    pub fn is(&self, plugin: &Plugin) -> bool {
        self.name == plugin.name && (plugin.stands_in.is_none() || self.languages.contains(&plugin.language))
    }
}

impl Plugin {
    pub fn reads(&self, path: &WorkPath) -> bool {
        Language::of_path(path.as_str()).is_some_and(|language| language.name == self.language)
    }

    /// The folder whose `node_modules` hold it, around its server's program or package.
    pub fn location(&self, program: &Path) -> Option<PathBuf> {
        let around = |start: &Path, package: &str| {
            let start = dunce::canonicalize(start).ok()?;
            start.ancestors().find(|folder| folder.join("node_modules").join(package).is_dir()).map(Path::to_owned)
        };
        // pnpm's programs are scripts, and only the package is a link to where its dependencies are.
        let package = around(program, &self.package).map(|folder| folder.join("node_modules").join(&self.package));
        package.and_then(|package| around(&package, &self.name)).or_else(|| around(program, &self.name))
    }
}

pub fn known() -> impl Iterator<Item = &'static Plugin> {
    static TABLE: LazyLock<Arc<Table>> = LazyLock::new(Table::built_in);
    TABLE.servers().filter_map(|server| server.plugin.as_ref())
}

/// Has a server load the installed plug-in of each language that the workspace has files of, or that `path` is in.
pub fn add(query: &Query<'_>, server: &Server, path: &WorkPath, launch: &mut Launch) {
    let Some(list) = &server.plugin_list else { return };
    let discovery = query.discovery();
    for (owner, plugin) in query.table.servers().filter_map(|owner| Some((owner, owner.plugin.as_ref()?))) {
        let files = query.task.workspace.files.paths_where(|path| plugin.reads(path));
        let mut folders: Vec<_> =
            [path].into_iter().filter(|path| plugin.reads(path)).chain(&files).map(WorkPath::parent).collect();
        folders.dedup();
        let location =
            folders.into_iter().flatten().find_map(|folder| discovery.plugin_location(owner, &query.file(&folder)));
        let (root, keys) = match list {
            PluginList::InitializationOption(keys) => (&mut launch.initialization_options, keys),
            PluginList::Setting(keys) => (&mut launch.settings, keys),
        };
        let Some(location) = location else { continue };
        let slot = super::discovery::set_default(root, keys, json!([]));
        let Some(entries) = slot.and_then(Value::as_array_mut) else { continue };
        if entries.iter().all(|entry| entry["name"] != plugin.name) {
            let languages = Vec::from_iter(plugin.stands_in.as_ref().map(|_| &plugin.language));
            entries.push(json!({
                "name": plugin.name, "location": location.to_string_lossy(), "languages": languages,
                "configNamespace": "typescript", "enableForWorkspaceTypeScriptVersions": true,
            }));
        }
        launch.plugins.push(plugin.name.clone());
    }
}

/// The plug-ins that a message to a server lists, in its options or in settings of any section.
pub fn listed_in(server: &Server, message: &str) -> Option<Vec<Entry>> {
    fn find<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
        let inner = value.as_object().into_iter().flat_map(|fields| fields.values());
        let mut inner = inner.chain(value.as_array().into_iter().flatten());
        value.get(key).or_else(|| inner.find_map(|inner| find(inner, key)))
    }
    let (PluginList::InitializationOption(keys) | PluginList::Setting(keys)) = server.plugin_list.as_ref()?;
    let key = keys.last().filter(|key| message.contains(&format!("\"{key}\"")))?;
    let message: Value = serde_json::from_str(message).ok()?;
    let list = match server.plugin_list.as_ref()? {
        PluginList::InitializationOption(_) => message["params"]["initializationOptions"].get(key),
        PluginList::Setting(_) => find(&message["result"], key).or(find(&message["params"]["settings"], key)),
    };
    Some(list?.as_array()?.iter().filter_map(|entry| Entry::deserialize(entry).ok()).collect())
}

/// A file that `wants` takes, and of which the call sees another text than the disk has.
pub fn unsaved(query: &Query<'_>, wants: impl Fn(&WorkPath) -> bool) -> Option<WorkPath> {
    let typed = query.task.workspace.buffers.paths().into_iter();
    query.task.view.overlay().keys().cloned().chain(typed).find(|path| wants(path) && !query.is_saved(path))
}
