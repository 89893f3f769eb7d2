//! `pillion install`: lists language servers, and runs their own installers once the user agrees.

use std::path::Path;

use clap::Args;
use console::style;
use pillion_lsp_proxy::{Inventory, KnownServer};
use pillion_os as os;
use pillion_protocol::suggest;
use pillion_protocol::wire::Reply;
use pillion_syntax::Language;
use pillion_workspace::process;
use pillion_workspace::words::count;
use serde_json::json;

use super::languages;
use super::prompt::{Choice, Prompt};
use super::report::{Report, Status};
use crate::context::Context;

#[derive(Args)]
pub struct Install {
    /// List the known servers, and where each is or how to get it
    #[arg(long, group = "what")]
    list: bool,
    /// Install these, named by server or by language
    #[arg(long, group = "what", value_delimiter = ',', value_name = "NAME")]
    servers: Vec<String>,
    /// Install a server for every language that has none, used here or not
    #[arg(long, group = "what")]
    all: bool,
    /// Download grammars for these languages, or with none named for those that the workspace has files of
    #[arg(long, group = "what", num_args = 0.., value_delimiter = ',', value_name = "NAME")]
    pub grammars: Option<Vec<String>>,
    /// Show the commands, and run none
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask. With nothing named, install what the workspace lacks
    #[arg(short, long)]
    yes: bool,
}

/// Without `is_project`, the root is only a folder to stand in.
pub fn run(context: &Context, options: Install, is_project: bool) -> Result<Reply, Reply> {
    let Context { root, environment, .. } = context;
    let inventory = Inventory::load(root, environment).map_err(|problem| Reply::failure(format!("{problem}.")))?;
    let (prompt, mut known) = (Prompt::new(options.yes, context.prints_json), inventory.all());
    let needs = if is_project { languages::needs(root, &inventory) } else { Vec::new() };
    // A server in a subfolder's packages is found only from there.
    for need in &needs {
        known
            .iter_mut()
            .filter(|server| server.name == need.server.name)
            .for_each(|server| *server = need.server.clone());
    }
    let is_needed = |server: &KnownServer| needs.iter().any(|need| need.server.name == server.name);
    let mut report = Report::new(root, environment);
    let mut chosen: Vec<KnownServer> = if options.all {
        Language::all().iter().filter_map(|language| inventory.for_language(language.name, root)).collect()
    } else if !options.servers.is_empty() {
        options.servers.iter().map(|name| named(name, &known, &inventory, root)).collect::<Result<_, _>>()?
    } else if options.list || prompt == Prompt::Unattended && !options.dry_run {
        return Ok(list(&known, &is_needed, &report));
    } else {
        known.retain(|server| server.program.is_none());
        known.sort_by_key(|server| !is_needed(server));
        let choice = |server: &KnownServer| Choice {
            name: server.name.clone(),
            detail: server.languages.join(", "),
            is_suggested: is_needed(server) && !server.is_withheld,
        };
        let picked = prompt.choose(
            "Which language servers? This project lacks those with *.",
            &Vec::from_iter(known.iter().map(choice)),
        );
        picked.into_iter().map(|index| known[index].clone()).collect()
    };
    chosen.sort_by(|one, other| one.name.cmp(&other.name));
    chosen.dedup_by(|one, other| one.name == other.name);
    for server in &chosen {
        install(context, server, options.dry_run, prompt, &mut report);
    }
    let verdict = match (report.count(Status::Added), report.count(Status::Failed)) {
        _ if options.dry_run => format!("would install {}", count(report.count(Status::Planned), "server")),
        (added, 0) => format!("installed {}", count(added, "server")),
        (added, failed) => format!("installed {}, and {failed} not", count(added, "server")),
    };
    Ok(report.into_reply(&verdict, "", json!({ "dryRun": options.dry_run })))
}

fn named(name: &str, known: &[KnownServer], inventory: &Inventory, root: &Path) -> Result<KnownServer, Reply> {
    let name = name.trim();
    let server = known.iter().find(|server| server.name == name).cloned();
    server.or_else(|| inventory.for_language(name, root)).ok_or_else(|| {
        let nearest = suggest::nearest(name, known.iter().map(|server| server.name.as_str()), 1);
        let guess = nearest.first().map(|nearest| format!(" Did you mean `{nearest}`?")).unwrap_or_default();
        Reply::wrong_usage(format!(
            "`{name}` is no known server or language.{guess} `pillion install --list` lists them."
        ))
    })
}

fn list(known: &[KnownServer], is_needed: &dyn Fn(&KnownServer) -> bool, report: &Report) -> Reply {
    let width = |length: fn(&KnownServer) -> usize| known.iter().map(length).max().unwrap_or_default();
    let (names, languages) = (width(|server| server.name.len()), width(|server| server.languages.join(", ").len()));
    let installed = known.iter().filter(|server| server.program.is_some()).count();
    let mut lines = vec![format!(
        "{installed} of {} are installed; * marks those for this project",
        count(known.len(), "known server")
    )];
    let mut data = Vec::new();
    for server in known {
        let KnownServer { name, program, install, manual_install, .. } = server;
        let state = match program {
            Some(program) => format!("{} {}", style("installed").green(), report.show(program)),
            None if server.is_withheld => {
                format!("{} in the project; `pillion init` allows it", style("withheld ").yellow())
            }
            None => format!("{} {}", style("missing  ").dim(), install.as_deref().unwrap_or("by hand")),
        };
        let mark = if is_needed(server) { '*' } else { ' ' };
        lines.push(format!("{mark} {name:names$}  {:languages$}  {state}", server.languages.join(", ")));
        data.push(json!({
            "name": name, "languages": server.languages, "installed": program.is_some(), "path": program,
            "needed": is_needed(server), "command": install, "manual": manual_install,
        }));
    }
    lines.push("`pillion install --servers NAME` installs one, or shows the steps.".to_owned());
    Reply::success(lines.join("\n"), json!({ "servers": data }))
}

fn install(context: &Context, server: &KnownServer, is_dry: bool, prompt: Prompt, report: &mut Report) {
    let (Context { root, environment, .. }, name) = (context, server.name.as_str());
    if let Some(program) = &server.program {
        report.add(name, Status::Unchanged, "already installed").at(program);
        return;
    }
    let unfinished = if is_dry { Status::Skipped } else { Status::Failed };
    let Some(line) = &server.install else {
        let steps = server.manual_install.clone().unwrap_or_else(|| format!("put {} on PATH", server.command[0]));
        return report.add(name, unfinished, "it has no installer").remedy(steps);
    };
    let installer = line.split_whitespace().next().unwrap_or_default();
    if process::find(installer, environment, root).is_none() {
        return report
            .add(name, unfinished, format!("`{line}` needs {installer}, which is not on PATH"))
            .remedy(format!("install {installer} first"));
    }
    if is_dry {
        report.add(name, Status::Planned, line);
        return;
    }
    if !prompt.confirm(&format!("Run `{line}`?")) {
        let status = if prompt == Prompt::Unattended { Status::Failed } else { Status::Skipped };
        return report.add(name, status, format!("`{line}` was not run")).remedy("add --yes to run it");
    }
    eprintln!("$ {line}");
    // In the root, so that rustup and pyenv pick the project's toolchain. Stdout is kept for the report.
    let ended = os::shell(line).current_dir(root).stdout(std::io::stderr()).status();
    let found = Inventory::load(root, environment).ok().and_then(|inventory| inventory.named(name)?.program);
    match (ended, found) {
        (Ok(status), Some(program)) if status.success() => _ = report.add(name, Status::Added, line).at(&program),
        (Ok(status), None) if status.success() => report
            .add(name, Status::Failed, format!("`{line}` succeeded, but {} is not found", server.command[0]))
            .remedy(format!("add the folder where {installer} puts programs to PATH")),
        (Ok(status), _) => report
            .add(name, Status::Failed, format!("`{line}` ended with {status}"))
            .remedy("its output above says why"),
        (Err(error), _) => _ = report.add(name, Status::Failed, format!("`{line}` could not start: {error}")),
    }
}
