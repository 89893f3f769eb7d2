//! `.pillion/commands.json`: the commands that a project has named.

use std::collections::BTreeMap;
use std::fmt;

use pillion_protocol::tools::validate::CheckKind;
use pillion_workspace::project::JsonFile;
use pillion_workspace::{Result, Root, WorkPath};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::step::Step;

/// The first is the one that is written.
pub const COMMAND_FILES: &[&str] = &[".pillion/commands.json", ".arno/commands.json"];

#[derive(Default)]
pub struct Declared {
    pub commands: BTreeMap<String, Declaration>,
    source: &'static str,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub run: String,
    #[serde(default)]
    pub description: String,
    /// Makes it the command of that check.
    #[serde(default, deserialize_with = "kind")]
    pub kind: Option<CheckKind>,
}

impl Declared {
    pub fn load(root: &Root) -> Result<Declared> {
        JsonFile::find(root, COMMAND_FILES)?.map_or_else(|| Ok(Declared::default()), |file| Declared::read(&file))
    }

    pub fn read(file: &JsonFile) -> Result<Declared> {
        let declared = Declared { source: file.path, ..file.parse()? };
        match declared.commands.iter().find(|(_, command)| command.run.trim().is_empty()) {
            Some((name, _)) => Err(file.error_at(name, &format!("the command {name} has an empty `run`"))),
            None => Ok(declared),
        }
    }

    pub fn step(&self, command: &Declaration) -> Step {
        Step::shell(&WorkPath::default(), &command.run, self.source)
    }

    pub fn steps_of(&self, kind: CheckKind) -> Vec<Step> {
        self.commands.values().filter(|command| command.kind == Some(kind)).map(|command| self.step(command)).collect()
    }
}

/// By hand, so that `$schema` can stand among the names and an error keeps its line.
impl<'de> Deserialize<'de> for Declared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Declared, D::Error> {
        struct Names;
        impl<'de> Visitor<'de> for Names {
            type Value = Declared;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object that maps each name to {run, description, kind}")
            }

            fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> Result<Declared, Map::Error> {
                let mut declared = Declared::default();
                while let Some(name) = map.next_key::<String>()? {
                    if name == "$schema" {
                        map.next_value::<IgnoredAny>()?;
                    } else {
                        declared.commands.insert(name, map.next_value()?);
                    }
                }
                Ok(declared)
            }
        }
        deserializer.deserialize_map(Names)
    }
}

/// An area calls its field `test`, so that spelling is accepted here too.
fn kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<CheckKind>, D::Error> {
    match Option::<String>::deserialize(deserializer)?.as_deref() {
        None | Some("") => Ok(None),
        Some("test") => Ok(Some(CheckKind::Tests)),
        Some(word) => CheckKind::deserialize(serde::de::value::StrDeserializer::new(word)).map(Some),
    }
}
