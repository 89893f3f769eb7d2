//! A language server that a test scripts in JavaScript; tests/support/scripted-server.mjs says what `server` offers.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use super::{Project, eventually};

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/scripted-server.mjs");

pub struct Scripted {
    folder: PathBuf,
}

impl Scripted {
    /// `script` runs at each start, as the body of an async function of `server`. Nothing is started yet.
    pub fn new(project: &Project, script: &str) -> Scripted {
        let folder = tempfile::Builder::new().prefix("scripted").tempdir_in(&project.home).unwrap().keep();
        fs::write(folder.join("script.mjs"), format!("export default async (server) => {{\n{script}\n}};\n")).unwrap();
        ["log", "orders"].iter().for_each(|file| fs::write(folder.join(file), "").unwrap());
        Scripted { folder }
    }

    pub fn command(&self) -> Vec<&str> {
        vec!["node", SERVER, self.folder.to_str().unwrap()]
    }

    /// Has the running server run more code, soon.
    pub fn run(&self, script: &str) {
        let mut orders = fs::File::options().append(true).open(self.folder.join("orders")).unwrap();
        orders.write_all(format!("{}\n", Value::from(script)).as_bytes()).unwrap();
    }

    /// Every message that it has received and everything given to `server.log`, over all its starts.
    pub fn log(&self) -> Vec<Value> {
        let log = fs::read(self.folder.join("log")).unwrap();
        String::from_utf8_lossy(&log).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The params of each message of this method so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        self.log()
            .into_iter()
            .filter(|entry| entry["method"] == method)
            .map(|mut entry| entry["params"].take())
            .collect()
    }

    /// Awaits an entry of the log.
    #[track_caller]
    pub fn until(&self, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || self.log().into_iter().find(&wanted))
    }

    /// The process of each start.
    pub fn pids(&self) -> Vec<u32> {
        self.log().iter().filter_map(|entry| Some(entry["started"].as_u64()? as u32)).collect()
    }
}
