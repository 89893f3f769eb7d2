//! A client's side of its tool calls: routes each to its worktree's daemon, and retries when that daemon dies.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use pillion_os::Environment;
use serde_json::{Value, json};

use crate::connection::{Connection, OnProgress};
use crate::places::Places;
use crate::root::{self, Worktree};
use crate::tools::session::{More, Workspace};
use crate::tools::{self, Effect, Profile, Tool, ToolRequest};
use crate::wire::{Action, Hello, Identity, Purpose, Reply, Request};
use crate::{client, lock};

const DEFAULT_MAX_WORKSPACES: usize = 3;
const ATTEMPTS: usize = 3;

pub struct Session {
    root: PathBuf,
    hello: Hello,
    profile: Profile,
    /// The worktree that the `workspace` tool made the default.
    chosen: Mutex<Option<PathBuf>>,
    /// The least recently used comes first.
    connections: tokio::sync::Mutex<Vec<(PathBuf, Arc<Connection>)>>,
    requests_made: AtomicU64,
}

impl Session {
    pub fn new(root: PathBuf, client: Identity, environment: Environment, profile: Profile) -> Session {
        let hello = Hello::new(Purpose::Requests, client, environment);
        Session {
            root,
            hello,
            profile,
            chosen: Mutex::default(),
            connections: Default::default(),
            requests_made: 0.into(),
        }
    }

    /// Calls a tool. Dropping the future cancels the call.
    pub async fn call(&self, name: &str, arguments: Value, on_progress: OnProgress<'_>) -> Reply {
        self.route(name, arguments, on_progress).await.unwrap_or_else(|refusal| refusal)
    }

    /// Sends a request to the default worktree's daemon, and starts that if needed.
    pub async fn request(&self, action: Action, on_progress: OnProgress<'_>) -> Reply {
        self.request_in(&self.default_root(), action, on_progress).await
    }

    /// Starts the daemon ahead of the first call.
    pub async fn warm(&self) {
        let _ = self.connection(&self.default_root()).await;
    }

    async fn route(&self, name: &str, mut arguments: Value, on_progress: OnProgress<'_>) -> Result<Reply, Reply> {
        let mut tool = tools::named(name).map_err(Reply::wrong_usage)?;
        let mut root = take_root(&mut arguments)?;
        while tool.name == More::NAME {
            let more: More = tools::parse(tool.name, arguments).map_err(Reply::wrong_usage)?;
            let Some(name) = more.tool.filter(|name| !name.is_empty()) else { return Ok(self.unlisted_tools()) };
            tool = tools::named(&name).map_err(Reply::wrong_usage)?;
            arguments = more.arguments.unwrap_or_default().into();
            root = take_root(&mut arguments)?.or(root);
        }
        if tool.name == Workspace::NAME {
            return self.workspace(tools::parse(tool.name, arguments).map_err(Reply::wrong_usage)?);
        }
        let root = match root {
            Some(root) => self.worktree(&root)?,
            None => self.implicit_root(tool)?,
        };
        Ok(self.request_in(&root, Action::Call { tool: tool.name.to_owned(), arguments }, on_progress).await)
    }

    async fn request_in(&self, root: &Path, action: Action, on_progress: OnProgress<'_>) -> Reply {
        let id = format!("{}-{}", self.hello.client.id, self.requests_made.fetch_add(1, Ordering::Relaxed));
        let request = Request { id, action };
        for _ in 0..ATTEMPTS {
            let connection = match self.connection(root).await {
                Ok(connection) => connection,
                Err(reply) => return reply,
            };
            if let Ok(reply) = connection.request(&request, on_progress).await {
                return reply;
            }
        }
        Reply::failure("the daemon died each time that it took this call. `pillion status` names its log.")
    }

    async fn connection(&self, root: &Path) -> Result<Arc<Connection>, Reply> {
        let mut connections = self.connections.lock().await;
        connections.retain(|(_, connection)| connection.is_open());
        let connection = match connections.iter().position(|(path, _)| path == root) {
            Some(index) => connections.remove(index).1,
            None => {
                let places = Places::of(root, &self.hello.environment).map_err(Reply::failure)?;
                Arc::new(Connection::new(client::connect_or_start(&places, &self.hello).await.map_err(Reply::failure)?))
            }
        };
        connections.push((root.to_owned(), connection.clone()));
        let limit = self.hello.environment.get("PILLION_MAX_WORKSPACES").and_then(|limit| limit.parse().ok());
        let excess = connections.len().saturating_sub(limit.unwrap_or(DEFAULT_MAX_WORKSPACES).max(1));
        connections.drain(..excess);
        Ok(connection)
    }

    fn default_root(&self) -> PathBuf {
        lock(&self.chosen).clone().unwrap_or_else(|| self.root.clone())
    }

    fn implicit_root(&self, tool: &Tool) -> Result<PathBuf, Reply> {
        let must_choose = tool.effect == Effect::Writes && self.hello.environment.is_on("PILLION_REQUIRE_WORKSPACE");
        if must_choose && lock(&self.chosen).is_none() && self.worktrees().len() > 1 {
            return Err(Reply::failure(format!(
                "this repository has several worktrees, and PILLION_REQUIRE_WORKSPACE is set. \
                 Name one with `workspace` or `root`:\n{}",
                self.worktree_lines()
            )));
        }
        Ok(self.default_root())
    }

    fn workspace(&self, request: Workspace) -> Result<Reply, Reply> {
        if let Some(path) = request.path.filter(|path| !path.is_empty()) {
            *lock(&self.chosen) = Some(self.worktree(&path)?);
        }
        let (root, worktrees) = (self.default_root(), self.worktrees());
        let detail = match worktrees.len() {
            0 => "It is not in a git repository, so it has no other worktrees.".to_owned(),
            _ => self.worktree_lines(),
        };
        let text = format!("workspace: {}\n{detail}", root.display());
        Ok(Reply::success(text, json!({ "root": root, "worktrees": worktrees })))
    }

    fn worktrees(&self) -> Vec<Worktree> {
        root::worktrees(&self.root)
    }

    /// The worktree that a path, a folder name or a branch names.
    fn worktree(&self, wanted: &str) -> Result<PathBuf, Reply> {
        let path = dunce::canonicalize(self.root.join(wanted)).ok();
        if path.as_ref() == Some(&self.root) {
            return Ok(self.root.clone());
        }
        let worktrees = self.worktrees();
        let by_path = worktrees.iter().find(|worktree| Some(&worktree.path) == path.as_ref());
        let is_named = |tree: &&Worktree| tree.path.ends_with(wanted) || tree.branch.as_deref() == Some(wanted);
        let named: Vec<&Worktree> = worktrees.iter().filter(is_named).collect();
        match (by_path, named.as_slice()) {
            (Some(worktree), _) | (None, &[worktree]) => Ok(worktree.path.clone()),
            _ if worktrees.is_empty() => {
                Err(Reply::failure(format!("`{wanted}` is not this workspace, {}. Leave it out.", self.root.display())))
            }
            _ => Err(Reply::failure(format!(
                "`{wanted}` does not name one worktree of this repository. They are:\n{}",
                self.worktree_lines()
            ))),
        }
    }

    fn worktree_lines(&self) -> String {
        let line =
            |tree: &Worktree| format!("{} ({})", tree.path.display(), tree.branch.as_deref().unwrap_or("detached"));
        self.worktrees().iter().map(line).collect::<Vec<_>>().join("\n")
    }

    fn unlisted_tools(&self) -> Reply {
        let unlisted: Vec<&Tool> = tools::all().iter().filter(|tool| !self.profile.lists(tool)).collect();
        let mut text = format!("{} unlisted tools; * marks a required argument", unlisted.len());
        for tool in &unlisted {
            let arguments = tool.arguments().into_iter().filter(|param| !param.rare);
            let names: Vec<String> =
                arguments.map(|p| format!("{}{}", p.name, if p.required { "*" } else { "" })).collect();
            text += &format!("\n{}({}): {}", tool.name, names.join(", "), tool.summary());
        }
        Reply::success(text, json!({ "tools": unlisted.iter().map(|tool| tool.name).collect::<Vec<_>>() }))
    }
}

fn take_root(arguments: &mut Value) -> Result<Option<String>, Reply> {
    match arguments.as_object_mut().and_then(|arguments| arguments.remove("root")) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(root)) => Ok(Some(root).filter(|root| !root.is_empty())),
        Some(blank) if blank == false || blank == 0 || blank == json!([]) => Ok(None),
        Some(other) => Err(Reply::wrong_usage(format!("`root` takes a worktree's path, not {other}."))),
    }
}
