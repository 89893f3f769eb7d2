//! The function behind each tool.

use std::sync::LazyLock;

use pillion_protocol::tools::{self, ToolRequest};
use pillion_protocol::wire::Reply;
use pillion_workspace::Result;

use crate::Call;
use crate::reply::Answer;

pub struct Handler {
    name: &'static str,
    pub run: Box<Run>,
}

type Run = dyn Fn(&Call) -> Result<Reply> + Send + Sync;

static HANDLERS: LazyLock<Vec<Handler>> = LazyLock::new(|| {
    use crate::{activity, affected, commands, diagnostics, edit, focus, history, memory, read, references, review};
    vec![
        Handler::new(read::grep::grep),
        Handler::new(read::range::read_range),
        Handler::new(read::find::find),
        Handler::new(read::outline::outline),
        Handler::new(read::context::context),
        Handler::new(read::capabilities::capabilities),
        Handler::new(read::retrieve::retrieve),
        Handler::new(read::tree::workspace_tree),
        Handler::new(references::references),
        Handler::new(read::unused::unused),
        Handler::new(diagnostics::diagnostics),
        Handler::new(focus::looking_at),
        Handler::new(focus::reveal),
        Handler::new(memory::table::get_page_table),
        Handler::new(memory::page_in::page_in),
        Handler::new(memory::free::free_frame),
        Handler::new(memory::scratch::write_scratch),
        Handler::new(memory::inspect::inspect_swap),
        Handler::new(edit::tools::replace_text),
        Handler::new(edit::tools::insert),
        Handler::new(edit::tools::create_file),
        Handler::new(edit::tools::replace_file),
        Handler::new(edit::tools::delete_file),
        Handler::new(edit::tools::move_file),
        Handler::new(edit::tools::replace_symbol),
        Handler::new(edit::tools::delete_symbol),
        Handler::new(edit::tools::rename),
        Handler::new(edit::tools::move_symbol),
        Handler::new(edit::tools::change_signature),
        Handler::new(edit::tools::rewrite),
        Handler::new(edit::tools::code_action),
        Handler::new(edit::tools::apply),
        Handler::new(history::changes::changes),
        Handler::new(history::changes::diff),
        Handler::new(history::log::log),
        Handler::new(history::show::show),
        Handler::new(history::checkpoint::checkpoint),
        Handler::new(history::revert::revert),
        Handler::new(history::revert::turns::undo),
        Handler::new(history::revert::turns::redo),
        Handler::new(review::review),
        Handler::new(commands::check::check),
        Handler::new(commands::run_tests::run_tests),
        Handler::new(commands::record::record),
        Handler::new(commands::catalog::run_command),
        Handler::new(commands::shell::shell),
        Handler::new(commands::declare::declare_command),
        Handler::new(commands::status::job_status),
        Handler::new(commands::status::job_output),
        Handler::new(affected::get_affected_tests),
        Handler::new(activity::symbol_log::history),
        Handler::new(activity::events::events),
        Handler::new(activity::telemetry::telemetry),
    ]
});

/// None for a tool that a connection answers itself.
pub fn handler(name: &str) -> Option<&'static Handler> {
    HANDLERS.iter().find(|handler| handler.name == name)
}

impl Handler {
    fn new<Request: ToolRequest + 'static, A: Answer + 'static>(tool: fn(&Call, Request) -> Result<A>) -> Handler {
        let run = move |call: &Call| Ok(tool(call, tools::parse(Request::NAME, call.arguments.clone())?)?.to_reply());
        Handler { name: Request::NAME, run: Box::new(run) }
    }
}
