//! A client's environment variables, which travel with it so that nothing depends on who started the daemon.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// This process's variables. Those that are not Unicode are left out.
    pub fn current() -> Environment {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// A variable's value; an empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(crate::variable_name(name).as_ref()).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether a switch such as `PILLION_JSON=1` is on.
    pub fn is_on(&self, name: &str) -> bool {
        matches!(self.get(name), Some("1" | "true"))
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(crate::variable_name(name).into_owned(), value.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.get(crate::HOME_VARIABLE).map(PathBuf::from).or_else(std::env::home_dir)
    }
}

impl<Name: AsRef<str>, Value: Into<String>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Environment {
        let mut environment = Environment::default();
        for (name, value) in variables {
            environment.set(name.as_ref(), value);
        }
        environment
    }
}
