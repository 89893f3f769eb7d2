//! The `pillion` binary: the command line, and the daemon that it starts.

mod cli;
mod context;
mod daemon;
mod hook;
mod setup;

fn main() -> std::process::ExitCode {
    pillion_protocol::wire::set_build(env!("PILLION_BUILD").parse().unwrap_or_default());
    pillion_lsp_proxy::shim::stand_in::run().or_else(pillion_runner::instrument::wrapper::run).unwrap_or_else(cli::run)
}
