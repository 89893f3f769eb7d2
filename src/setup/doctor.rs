//! `pillion doctor`: checks the set-up, and gives each fault its remedy. It prints no source code and no settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_lsp_proxy::Inventory;
use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::VERSION;
use pillion_protocol::root::{self, RootError};
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Action, Reply};
use pillion_workspace::process;
use pillion_workspace::words::count;
use serde_json::{Value, json};

use super::draft;
use super::hooks::Hooks;
use super::hosts::{self, Facts, Host, Place, Scope};
use super::languages::{self, Need};
use super::launcher::{self, Launcher};
use super::report::{Report, Status, reason};
use super::settings::Settings;
use crate::context::Context;

const VERSION_PATIENCE: Duration = Duration::from_secs(20);

/// What each language's servers run on or call.
const RUNTIMES: &[(&str, &[&str])] = &[
    ("go", &["go"]),
    ("cargo", &["rust"]),
    ("node", &["javascript", "typescript", "tsx"]),
    ("java", &["java", "kotlin", "scala"]),
    ("ruby", &["ruby"]),
];

pub async fn run(root: Result<PathBuf, RootError>, environment: Environment) -> Reply {
    let mut report = Report::new(root.as_deref().unwrap_or(Path::new("")), &environment);
    match root {
        Ok(root) => check(&Context { root, environment, prints_json: false }, &mut report).await,
        Err(error) => fail(&mut report, "root", &error.to_string(), "run this in a project"),
    }
    let verdict = match (report.count(Status::Failed), report.count(Status::Warning)) {
        (0, 0) => "no faults".to_owned(),
        (0, warnings) => format!("no faults, {}", count(warnings, "warning")),
        (faults, warnings) => format!("{}, {}", count(faults, "fault"), count(warnings, "warning")),
    };
    let platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    report.into_reply(
        &format!("{verdict} (Pillion {VERSION}, {platform})"),
        "",
        json!({ "version": VERSION, "platform": platform }),
    )
}

async fn check(context: &Context, report: &mut Report) {
    let Context { root, environment, .. } = context;
    match root::worktree_around(root) {
        Some(_) => _ = report.add("root", Status::Ok, root.display()),
        None => report
            .add(
                "root",
                Status::Warning,
                format!("{} is in no git repository, so there are no affected tests or history", root.display()),
            )
            .remedy("git init"),
    }
    check_command(context, report);
    let checks = check_daemon(context, report).await;
    let needs = match Inventory::load(root, environment) {
        Ok(inventory) => languages::needs(root, &inventory),
        Err(problem) => {
            let problem = problem.message.trim_start_matches("mend ");
            report.add("server", Status::Failed, problem).remedy("mend that file; until then no server starts");
            Vec::new()
        }
    };
    languages::report(context, &needs, report).await;
    if environment.get("PILLION_SERVERS") == Some("0") {
        report.add("server", Status::Warning, "PILLION_SERVERS=0 keeps servers from starting").remedy("unset it");
    }
    check_hosts(context, report);
    check_hooks(context, report);
    check_toolchains(context, &needs, &checks, report);
}

fn check_command(context: &Context, report: &mut Report) {
    let Context { root, environment, .. } = context;
    let Ok(launcher) = Launcher::choose(None, root, environment) else { return };
    if let Some(remedy) = launcher.remedy() {
        return report.add("command", Status::Warning, "`pillion` is not on PATH").remedy(remedy);
    }
    // Only the one on PATH is run: the project's packages are the project's code.
    let Some(found) = launcher::installed("pillion", root, environment) else {
        report.add("command", Status::Ok, "among the project's packages");
        return;
    };
    let output = process::command(&found, environment, root).and_then(|mut command| {
        command.arg("--version");
        process::run(command, &[], VERSION_PATIENCE, &Default::default()).ok()
    });
    let printed = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let remedy = "install this release in its place";
    match printed.trim().strip_prefix("pillion ") {
        Some(VERSION) => _ = report.add("command", Status::Ok, "").at(&found),
        Some(other) => report
            .add("command", Status::Warning, format!("hosts start this one, which is {other}"))
            .at(&found)
            .remedy(remedy),
        None => report
            .add("command", Status::Failed, "it does not answer --version as Pillion does")
            .at(&found)
            .remedy(remedy),
    }
}

/// Starts the daemon, as a host would. Gives the commands that `check` runs.
async fn check_daemon(context: &Context, report: &mut Report) -> Value {
    let status = context.request(Action::Status { verbose: false }).await;
    if status.is_error() {
        fail(report, "daemon", reason(&status), "pillion restart");
        return Value::Null;
    }
    let Value::Object(data) = &status.data else { return Value::Null };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let log = report.show(Path::new(&text(&data["log"])));
    report.add("daemon", Status::Ok, format!("pid {}, Pillion {}, log in {log}", data["pid"], text(&data["version"])));
    for server in data["servers"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|server| server["pid"].is_null() && server["state"] != "running")
    {
        let name = text(&server["name"]);
        report
            .add("server", Status::Warning, format!("{name} is {}", text(&server["state"])))
            .remedy(format!("pillion restart {name}"));
    }
    let mut capabilities = context.call("capabilities", Value::Null).await;
    match context.places() {
        _ if capabilities.is_error() => fail(report, "project", reason(&capabilities), "mend that file"),
        Ok(places) if places.setup_record().exists() => {
            report.add("project", Status::Ok, "set up by `pillion init`");
        }
        _ => report.add("project", Status::Warning, "not set up on this machine").remedy("pillion init"),
    }
    match capabilities.data["recordedTests"].as_u64() {
        Some(0) => _ = report.add("coverage", Status::Ok, "none; `pillion record` lets changes run far fewer tests"),
        Some(tests) => {
            _ = report.add(
                "coverage",
                Status::Ok,
                format!("recorded for {}", pillion_workspace::words::count(tests as usize, "test")),
            )
        }
        None => {}
    }
    capabilities.data["commands"]["checks"].take()
}

fn check_hosts(context: &Context, report: &mut Report) {
    let Context { root, environment, .. } = context;
    let mut without = Vec::new();
    for host in Host::all() {
        let (name, steps_before) = (host.facts().name, report.steps.len());
        // In the order in which the host prefers them.
        let scopes = if host == Host::Claude { [Scope::User, Scope::Project] } else { [Scope::Project, Scope::User] };
        for (scope, Place { file, key }) in
            scopes.into_iter().filter_map(|scope| Some((scope, host.place(scope, root, environment)?)))
        {
            match Settings::read(&file) {
                Err(problem) => report.add(name, Status::Failed, problem).at(&file).remedy("mend it"),
                Ok(settings) => {
                    if let Some(entry) = settings.get(&key) {
                        check_entry(context, host, scope, &file, entry, report);
                        if let Some((problem, remedy)) = host.obstacle(scope, &settings, root, environment) {
                            report.add(name, Status::Warning, problem).at(&file).remedy(remedy);
                        }
                        break;
                    }
                }
            }
        }
        if report.steps.len() == steps_before {
            without.push(host);
        }
    }
    // Someone who has connected one of several installed hosts has made a choice.
    let has_none = without.len() == Host::all().count();
    without.retain(|host| if has_none { host.is_detected(root, environment) } else { host.is_used_in(root) });
    for Facts { name, title, .. } in without.iter().map(|host| host.facts()) {
        report
            .add(name, Status::Warning, format!("{title} is in use, and has no entry"))
            .remedy(format!("pillion init --client {name}"));
    }
    if has_none && without.is_empty() {
        report
            .add("hosts", Status::Warning, "no host that Pillion knows has an entry")
            .remedy("pillion init --client NAME");
    }
}

fn check_hooks(context: &Context, report: &mut Report) {
    let Context { root, environment, .. } = context;
    for (host, scope) in Host::all().flat_map(|host| [(host, Scope::Project), (host, Scope::User)]) {
        let Some(hooks) = Hooks::of(host, scope, root, environment) else { continue };
        let again =
            format!("pillion init --client {}{}", host.facts().name, if scope == Scope::User { " --user" } else { "" });
        // The host's entry may be in the same file, and is reported with it.
        let is_reported =
            report.steps.iter().any(|it| it.status == Status::Failed && it.path.as_ref() == Some(&hooks.file));
        match Settings::read(&hooks.file).map(|settings| hooks.commands_in(&settings)) {
            Err(_) if is_reported => continue,
            Err(problem) => report.add("hooks", Status::Failed, problem).at(&hooks.file).remedy("mend it"),
            Ok(commands) if commands.is_empty() => {}
            Ok(commands) if commands.iter().all(|command| hooks.can_start(command, environment)) => {
                report.add("hooks", Status::Ok, "").at(&hooks.file);
            }
            Ok(_) => report.add("hooks", Status::Failed, "their program is not found").at(&hooks.file).remedy(again),
        }
    }
}

fn check_entry(context: &Context, host: Host, scope: Scope, file: &Path, entry: &Value, report: &mut Report) {
    let (Context { root, environment, .. }, name) = (context, host.facts().name);
    let words = hosts::words_of(entry);
    let again = format!("pillion init --client {name}{}", if scope == Scope::User { " --user" } else { "" });
    let profile = hosts::flag_of(&words, "--tools").unwrap_or("core");
    let (status, message, remedy) = match (words.first(), launcher::resolve(&words, root, environment)) {
        _ if entry["enabled"] == false || entry["disabled"] == true => {
            (Status::Warning, "the entry is turned off".to_owned(), Some("turn it on there".to_owned()))
        }
        (None, _) if hosts::has_url(entry) => (Status::Ok, "over HTTP, which was not tried".to_owned(), None),
        (None, _) => (Status::Failed, "the entry has no command".to_owned(), Some(again)),
        (Some(program), None) if program == "pillion" => (
            Status::Failed,
            "`pillion` is not on PATH".to_owned(),
            Launcher::choose(None, root, environment).ok().and_then(|launcher| launcher.remedy()).or(Some(again)),
        ),
        (Some(program), None) if program == "npx" || program.contains("node_modules/.bin") => (
            Status::Failed,
            "the project's packages lack Pillion".to_owned(),
            Some(format!("install them, or run `{again}`")),
        ),
        (Some(program), None) => (Status::Failed, format!("{program} is not found"), Some(again)),
        (_, Some(program)) if launcher::is_temporary(&program) => {
            (Status::Failed, "its program is in a package runner's cache, which gets cleared".to_owned(), Some(again))
        }
        _ if profile.parse::<Profile>().is_err() => (
            Status::Failed,
            format!("`--tools {profile}` names no profile or tool"),
            Some(format!("{again} --tools beside")),
        ),
        _ if scope == Scope::Project && words.iter().any(|word| Path::new(word).is_absolute()) => {
            let remedy = "name `pillion` there and no root, or delete the entry and add --user to `pillion init`";
            (
                Status::Warning,
                "a file that gets committed holds a path of this machine".to_owned(),
                Some(remedy.to_owned()),
            )
        }
        _ => (Status::Ok, format!("tools {profile}"), None),
    };
    report.add(name, status, message).at(file).remedy = remedy;
}

fn check_toolchains(context: &Context, needs: &[Need], checks: &Value, report: &mut Report) {
    let Context { root, environment, .. } = context;
    // Each program, with the folder that it runs in and what needs it.
    let mut wanted: BTreeMap<String, (PathBuf, String)> = BTreeMap::new();
    wanted.insert("git".to_owned(), (root.clone(), "`history`".to_owned()));
    for (runtime, languages) in RUNTIMES {
        if let Some(need) =
            needs.iter().find(|need| languages.contains(&need.language) && need.server.program.is_some())
        {
            wanted.insert(runtime.to_string(), (root.clone(), need.server.name.clone()));
        }
    }
    for (kind, folder, line) in draft::commands(checks) {
        let first = shlex::split(line).into_iter().flatten().find(|word| !word.contains('='));
        // What the shell itself provides cannot be looked up.
        let is_program = |word: &String| {
            !word.contains(['$', '(', '{'])
                && !["cd", ".", ":", "source", "export", "set", "if", "for", "exec", "exit"].contains(&word.as_str())
        };
        wanted.extend(first.filter(is_program).map(|word| (word, (root.join(folder), format!("`check` {kind}")))));
    }
    let python = pillion_workspace::Root::new(root).ok().and_then(|root| {
        Some(root.join(&pillion_workspace::project::Project::load(&root).ok()?.python.as_ref()?.parent()?))
    });
    for (name, (folder, user)) in wanted {
        let around = folder.ancestors().take_while(|folder| folder.starts_with(root));
        let virtualenvs = pillion_workspace::python::virtualenvs(root, &folder, environment);
        let virtualenvs = virtualenvs.iter().map(|virtualenv| os::virtualenv_programs(virtualenv));
        let own = virtualenvs.chain(around.map(|folder| folder.join("node_modules/.bin")));
        let found = python
            .clone()
            .into_iter()
            .chain(own)
            .find_map(|programs| process::find(programs.join(&name), environment, &folder));
        match found.or_else(|| process::find(&name, environment, &folder)) {
            Some(program) => {
                let message = format!("{name} at {}", report.show(&program));
                report.add("toolchain", Status::Ok, message);
            }
            None => report
                .add("toolchain", Status::Warning, format!("{name} is not on PATH, and {user} needs it"))
                .remedy(format!("install {name}, or add its folder to PATH")),
        }
    }
}

/// Pillion's errors give the cause, then in a second sentence the next step.
fn fail(report: &mut Report, subject: &str, error: &str, otherwise: &str) {
    let (cause, remedy) = error.split_once(". ").unwrap_or((error, otherwise));
    report.add(subject, Status::Failed, cause).remedy(remedy);
}
