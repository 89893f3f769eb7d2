//! The agent's use of language servers.

use std::path::Path;
use std::sync::Arc;

use pillion_core::Workspace;
use pillion_protocol::Environment;

use crate::hooks::Hooks;
use crate::launch::Launch;
use crate::pool::Pool;

struct NoQuirks;

impl Hooks for NoQuirks {}

pub(crate) fn install(_workspace: &Arc<Workspace>, _pool: Arc<Pool>) {}

pub(crate) fn hooks_for(_launch: &Launch) -> Arc<dyn Hooks> {
    Arc::new(NoQuirks)
}

pub(crate) fn command_for_language(name: &str, _: &Path, _: &Environment) -> Result<Vec<String>, String> {
    Err(format!("no server is known for {name}"))
}
