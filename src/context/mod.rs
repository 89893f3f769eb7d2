//! The workspace that a command is for, and the way to its daemon.

pub mod control;
mod progress;

use std::path::PathBuf;

use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_protocol::session::Session;
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Action, Identity, Reply, Role};
use progress::ProgressLine;
use serde_json::Value;

pub struct Context {
    pub root: PathBuf,
    pub environment: Environment,
    pub prints_json: bool,
}

impl Context {
    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        let line = ProgressLine::new();
        self.session().call(tool, arguments, &|progress| line.show(progress)).await
    }

    pub async fn request(&self, action: Action) -> Reply {
        let line = ProgressLine::new();
        self.session().request(action, &|progress| line.show(progress)).await
    }

    fn session(&self) -> Session {
        // The command line lists no tools, so `more` names them all.
        Session::new(self.root.clone(), identity(), self.environment.clone(), Profile::Named(Vec::new()))
    }

    pub fn places(&self) -> Result<Places, Reply> {
        Places::of(&self.root, &self.environment).map_err(Reply::failure)
    }
}

fn identity() -> Identity {
    Identity::new("command line", Role::Person)
}
