//! The `pillion` binary: the command line, and the daemon that it starts.

mod bench;
mod cli;
mod daemon;

fn main() -> std::process::ExitCode {
    cli::run()
}
