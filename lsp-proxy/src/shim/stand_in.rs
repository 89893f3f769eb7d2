//! A copy of this binary under a server's name, for an editor extension whose setting takes a program but no arguments.
//!
//! A record beside it, `NAME.stand-in.json`, says how to find the real server, and `pillion` beside both shares that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use pillion_os::Environment;
use pillion_workspace::{Error, Result};
use serde::Deserialize;

use super::{QUERIES, editor};

const FORMAT: u32 = 1;

/// Prints the real server's path.
const LOCATE: &str = "--pillion-locate";

/// The subcommands that speak LSP. Any other, such as `gopls vulncheck`, is the real program's alone.
const SERVING: [&str; 2] = ["serve", "lsp-server"];

#[derive(Deserialize)]
struct Record {
    version: u32,
    /// Its name in the table of servers.
    server: String,
    /// The program that the editor ran before.
    program: Option<PathBuf>,
    bundled: Option<Bundled>,
}

/// A server inside an editor extension, whose folder is named anew at each update.
#[derive(Deserialize)]
struct Bundled {
    extensions: PathBuf,
    prefix: String,
    file: PathBuf,
}

/// None when this program is not a stand-in.
pub fn run() -> Option<ExitCode> {
    let own = std::env::current_exe().ok().filter(|own| own.file_stem().is_some_and(|stem| stem != "pillion"))?;
    let file = own.with_extension("stand-in.json");
    let record = std::fs::read(&file).ok()?;
    let outcome = locate(&file, &record).and_then(|server| stand_in(&own, &server));
    Some(outcome.inspect_err(|reason| editor::log(&reason.message)).unwrap_or(ExitCode::FAILURE))
}

fn stand_in(own: &Path, server: &Path) -> Result<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    if words == [LOCATE] {
        println!("{}", server.display());
        return Ok(ExitCode::SUCCESS);
    }
    let serves = words.first().is_none_or(|first| first.starts_with('-') || SERVING.contains(&&**first))
        && !words.iter().any(|word| QUERIES.contains(&&**word));
    let pillion = own.with_file_name(format!("pillion{}", std::env::consts::EXE_SUFFIX));
    let shared = serves.then(|| Command::new(pillion).args(["lsp", "--"]).arg(server).args(&arguments).status());
    // The editor keeps its server even when Pillion is gone.
    let status = shared.and_then(Result::ok).map_or_else(|| Command::new(server).args(&arguments).status(), Ok);
    let status =
        status.map_err(|cause| Error::unavailable(format!("{} could not be run: {cause}", server.display())))?;
    Ok(ExitCode::from(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)))
}

fn locate(file: &Path, record: &[u8]) -> Result<PathBuf> {
    let unreadable = |why: String| {
        Error::configuration(format!("{} {why}. Route the server through Pillion again.", file.display()))
    };
    let record: Record = serde_json::from_slice(record).map_err(|cause| unreadable(format!("is damaged: {cause}")))?;
    if record.version != FORMAT {
        return Err(unreadable(format!("has format {}, not {FORMAT}", record.version)));
    }
    let chosen = record.program.and_then(|program| which::which(program).ok());
    let known = chosen.or_else(|| record.bundled?.newest());
    known.map_or_else(|| crate::client::installed_program(&record.server, &Environment::current()), Ok)
}

impl Bundled {
    fn newest(self) -> Option<PathBuf> {
        let installed = std::fs::read_dir(&self.extensions).ok()?.flatten().filter_map(|folder| {
            let name = folder.file_name().into_string().ok()?;
            let parts = name.strip_prefix(&self.prefix)?.split(['.', '-']);
            let version: Vec<u64> = parts.map_while(|part| part.parse().ok()).collect();
            Some((version, folder.path().join(&self.file))).filter(|(_, program)| program.is_file())
        });
        installed.max().map(|(_, program)| program)
    }
}
