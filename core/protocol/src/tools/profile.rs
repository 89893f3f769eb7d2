//! Which tools an MCP host is shown. Every tool stays callable in every profile.

use std::str::FromStr;

use super::{Detail, Tool, UsageError};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// In place of a host's own tools.
    #[default]
    Core,
    /// Next to a host's own tools.
    Beside,
    All,
    Named(Vec<&'static str>),
}

const CORE: &[&str] = &[
    "grep",
    "read_range",
    "find",
    "references",
    "replace_text",
    "apply",
    "check",
    "run_tests",
    "run_command",
    "shell",
    "changes",
    "revert",
    "more",
];
const BESIDE: &[&str] = &["find", "references", "apply", "diagnostics", "run_tests", "revert", "more"];

impl Profile {
    pub fn lists(&self, tool: &Tool) -> bool {
        match self {
            Profile::Core => CORE.contains(&tool.name),
            Profile::Beside => BESIDE.contains(&tool.name),
            Profile::All => true,
            Profile::Named(names) => names.contains(&tool.name),
        }
    }

    pub fn detail(&self) -> Detail {
        if matches!(self, Profile::Core | Profile::Beside) { Detail::Brief } else { Detail::Full }
    }
}

impl FromStr for Profile {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Profile, UsageError> {
        match text {
            "core" => Ok(Profile::Core),
            "beside" => Ok(Profile::Beside),
            "all" => Ok(Profile::All),
            names => {
                let names = names.split(',').map(|name| Ok(super::named(name.trim())?.name));
                names.collect::<Result<_, _>>().map(Profile::Named)
            }
        }
    }
}
