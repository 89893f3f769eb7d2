//! Every tool's one definition. Its argument type, MCP schema and reference page all come from it.

#[macro_use]
mod definition;
mod arguments;
mod profile;
mod schema;

pub mod activity;
pub mod affected;
pub mod common;
pub mod edit;
pub mod history;
pub mod memory;
pub mod read;
pub mod semantic;
pub mod session;
pub mod validate;

use std::sync::LazyLock;

pub use arguments::{UsageError, parse};
pub use definition::{Argument, Effect, Param, Shape, Tool, ToolRequest};
pub use profile::Profile;
pub use schema::Detail;

/// Every tool, in the order of the reference.
pub fn all() -> &'static [Tool] {
    static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        let reading = [read::tools(), semantic::tools()];
        let changing = [edit::tools(), validate::tools(), affected::tools(), history::tools(), activity::tools()];
        reading.into_iter().chain(changing).chain([memory::tools(), session::tools()]).flatten().collect()
    });
    &TOOLS
}

/// The tool with this name, which may stand behind another product's prefix.
pub fn named(name: &str) -> Result<&'static Tool, UsageError> {
    let bare = ["arno.", "arno_", "orven_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    all().iter().find(|tool| tool.name == bare).ok_or_else(|| {
        let nearest = crate::suggest::nearest(bare, all().iter().map(|tool| tool.name), 1);
        let advice = nearest.first().map(|name| format!("Did you mean `{name}`? ")).unwrap_or_default();
        UsageError(format!("there is no tool `{name}`. {advice}`more` lists the tools."))
    })
}
