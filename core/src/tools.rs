//! Runs a tool by name: arguments in, text and JSON out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use pillion_protocol::tools;
use pillion_protocol::wire::{Outcome, Progress, Reply};
use pillion_workspace::call::Cancellation;
use pillion_workspace::{Call, Caller, Error, ErrorKind, Result, View, Workspace};
use serde_json::Value;

use crate::reply::page;

/// A call before it has begun.
pub struct Invocation {
    pub caller: Arc<Caller>,
    pub id: String,
    pub cancellation: Cancellation,
    pub on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

/// Blocks until the tool is done.
pub fn call(workspace: &Arc<Workspace>, invocation: Invocation, tool: &str, arguments: Value) -> Reply {
    let (caller, id, started) = (invocation.caller.clone(), invocation.id.clone(), Instant::now());
    let mut reply = run(workspace, invocation, |call| {
        let name = tools::named(tool)?.name;
        let handler = crate::registry::handler(name);
        let handler =
            handler.ok_or_else(|| Error::usage(format!("`{name}` belongs to a connection, not the daemon.")))?;
        call.tool = name;
        call.arguments = page::with_earlier_arguments(workspace, name, arguments)?;
        (handler.run)(call)
    });
    crate::activity::record_call(workspace, &caller, tool, started.elapsed(), &reply);
    let notices =
        [caller.take_notices(), pillion_analysis::diagnostics::news(workspace, &caller.identity, &id)].concat();
    if let Some(data) = reply.data.as_object_mut().filter(|_| !notices.is_empty()) {
        notices.iter().for_each(|notice| reply.text += &format!("\nnotice: {notice}"));
        data.insert("notices".to_owned(), notices.into());
    }
    reply
}

/// Does `work` on a workspace that is up to date. An error or a panic becomes a reply.
pub fn run(workspace: &Arc<Workspace>, invocation: Invocation, work: impl FnOnce(&mut Call) -> Result<Reply>) -> Reply {
    let Invocation { caller, id, cancellation, on_progress } = invocation;
    let attempt = catch_unwind(AssertUnwindSafe(|| {
        workspace.check_root()?;
        let (revision, workspace) = (workspace.sync(), workspace.clone());
        let (view, arguments, on_progress) = (View::of(&workspace), Value::Null, on_progress.into());
        work(&mut Call { workspace, view, caller, id, revision, cancellation, tool: "", arguments, on_progress })
    }));
    let panicked =
        |_| Err(Error::internal("Pillion hit a bug in this call. `pillion status` names the log to report."));
    attempt.unwrap_or_else(panicked).unwrap_or_else(|error| {
        let outcome = if error.kind == ErrorKind::Usage { Outcome::WrongUsage } else { Outcome::Failure };
        Reply::error(outcome, error.kind.as_str(), error.message)
    })
}

#[cfg(test)]
mod tests {
    use pillion_protocol::places::Places;
    use pillion_protocol::wire::{Identity, Role};

    use super::*;

    #[test]
    fn every_listed_tool_has_a_handler() {
        let has_handler = |name: &&str| crate::registry::handler(name).is_some();
        let without: Vec<&str> = tools::all().iter().map(|tool| tool.name).filter(|name| !has_handler(name)).collect();
        assert_eq!(without, ["workspace", "more"], "only the connection's own tools");
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_owned();
        let workspace =
            Workspace::open(Places { root: path.clone(), shared_state: path.clone(), state: path }).unwrap();
        let caller = workspace.connect(Identity::new("test", Role::Agent), Default::default());
        let invocation = Invocation {
            caller,
            id: String::new(),
            cancellation: Cancellation::default(),
            on_progress: Box::new(drop),
        };
        let reply = run(&workspace, invocation, |_| panic!("on purpose"));
        assert_eq!((reply.outcome, &reply.data["error"]["kind"]), (Outcome::Failure, &"internal".into()));
    }
}
