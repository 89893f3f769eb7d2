//! package.json: its scripts under npm, pnpm, yarn or bun, and the test runner behind them.

use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::manifest::PackageJson;
use pillion_workspace::{WorkPath, pattern};
use serde_json::Value;

use super::{
    Filter, Instrument, Site, Step, Toolchain, distinct, escaped, fits_glob, group_by, names_of, script_for,
    usual_names,
};
use crate::output::NODE_TITLE_OPTION;
use crate::step::Reporter;

const LOCK_FILES: &[(&str, &str)] = &[
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

struct Runner {
    /// The package, and the program in a script.
    name: &'static str,
    /// The word that makes a general program run tests.
    marker: Option<&'static str>,
    command: &'static str,
    /// Stands before the paths, where they would otherwise be patterns.
    paths_option: Option<&'static str>,
    /// Options that take a value. Another runner reads the same word as a switch.
    own_options: &'static [&'static str],
    reporter: Option<Reporter>,
    title_option: &'static str,
    /// Whether a title is a regular expression; else it is a glob, one to an option.
    takes_expression: bool,
}

const PLAIN: Runner = Runner {
    name: "",
    marker: None,
    command: "",
    paths_option: None,
    own_options: &[],
    reporter: None,
    title_option: "--testNamePattern",
    takes_expression: true,
};

const NODE: Runner = Runner {
    name: "node",
    marker: Some("--test"),
    command: "node --test",
    own_options: &["-r"],
    reporter: Some(Reporter::Node),
    title_option: NODE_TITLE_OPTION,
    ..PLAIN
};

const RUNNERS: &[Runner] = &[
    Runner {
        name: "vitest",
        command: "vitest run",
        own_options: &["-c", "-r"],
        reporter: Some(Reporter::Vitest),
        ..PLAIN
    },
    Runner {
        name: "jest",
        command: "jest",
        paths_option: Some("--runTestsByPath"),
        own_options: &["-c"],
        reporter: Some(Reporter::Jest),
        ..PLAIN
    },
    Runner {
        name: "ava",
        command: "ava",
        own_options: &["-c", "-T"],
        title_option: "--match",
        takes_expression: false,
        ..PLAIN
    },
    Runner {
        name: "mocha",
        command: "mocha",
        own_options: &["-r", "-t", "-u", "--ui", "-R", "-s", "-O"],
        reporter: Some(Reporter::Mocha),
        title_option: "--grep",
        ..PLAIN
    },
    NODE,
    Runner { name: "tsx", command: "tsx --test", ..NODE },
    Runner { name: "bun", marker: Some("test"), command: "bun test", reporter: None, ..NODE },
];

/// The options of a script that a filtered run leaves out: they watch, report, or choose tests.
const DROPPED: &str = r"(?i)^(?:--(?:watch.*|.*coverage.*|(?:test-)?reporters?(?:-.*)?|json|outputFile.*|tap|onlyChanged|changed.*|shard|run|test|ui|open|inspect.*)|-R|-O|-w)$";
/// The long options that take no value.
const SWITCHES: &str = r"(?x)^--(?:no-.*|experimental-(?:[^l]|l[^o]).*|watch(?:All)?|coverage(?:\.enabled)?|collectCoverage|json|tap|run|test|onlyChanged
    |globals|exit|runInBand|serial|forceExit|expose-gc|dom|ci|verbose|silent|colors?|recursive|bail|parallel|check-leaks|full-trace
    |passWithNoTests|detectOpenHandles|logHeapUsage|noStackTrace|fail-fast|sort|async-only|forbid-only|forbid-pending|inline-diffs
    |allow-uncaught|enable-source-maps|trace-.*|throw-deprecation|test-force-exit|test-only|isolate|typecheck|update|ui|open|inspect.*)$";
const LINTERS: [&str; 6] = ["xo", "eslint", "standard", "biome", "oxlint", "ts-standard"];

/// A runner as the project starts it.
struct Invocation {
    runner: &'static Runner,
    step: Step,
    /// The files, folders or patterns that the script gives it.
    paths: Vec<String>,
}

/// A file, and the titles to run in it; None for all.
type Titled<'a> = (&'a WorkPath, Option<Vec<&'a str>>);

pub struct Node;

impl Toolchain for Node {
    fn manifests(&self) -> &'static [&'static str] {
        &["package.json"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::JavaScript)
    }

    fn command(&self, site: &Site, kind: CheckKind, _: &WorkPath) -> Option<Step> {
        script_for(self.scripts(site), kind).or_else(|| script_of_malformed(site, kind)).or_else(|| match kind {
            CheckKind::Typecheck if site.has("tsconfig.json") => {
                // A tsconfig.json that only refers to others checks nothing without --build.
                let refers = site.read("tsconfig.json").contains("\"references\"");
                Some(installed(site, if refers { "tsc --build --noEmit" } else { "tsc --noEmit" }))
            }
            CheckKind::Tests => self.stand_in(site),
            CheckKind::Lint => linter_in_scripts(site),
            _ => None,
        })
    }

    fn stand_in(&self, site: &Site) -> Option<Step> {
        invocation(site).map(|found| found.step.with(found.paths))
    }

    fn scripts(&self, site: &Site) -> Vec<(String, Step)> {
        let (package, manager) = (package(site, &site.folder), manager(site));
        let scripts = package["scripts"].as_object().into_iter().flatten();
        let is_real = |script: &Value| script.as_str().is_some_and(|script| !script.contains("no test specified"));
        let step = |name: &str| match (manager, name) {
            // `bun test` is bun's own runner, not the script.
            ("npm" | "pnpm" | "yarn", "test") => site.step(manager).with(["test"]),
            _ => site.step(manager).with(["run", name]),
        };
        scripts
            .filter(|(name, script)| is_real(script) && !name.starts_with('-'))
            .map(|(name, _)| (name.clone(), step(name)))
            .collect()
    }

    fn includes(&self, site: &Site, test: &SelectedTest) -> bool {
        let (Some(Invocation { runner, paths, .. }), file) = (invocation(site), site.argument(&test.path)) else {
            return true;
        };
        let fits = |path: &String| {
            let is_expression =
                runner.reporter == Some(Reporter::Jest) && regex::Regex::new(path).is_ok_and(|it| it.is_match(&file));
            let is_opaque = path.contains(['$', '(', '`', '!']);
            is_opaque
                || is_expression
                || file.contains(path.trim_start_matches("./"))
                || fits_glob(path, &file)
                || path == "."
        };
        paths.is_empty() || runner.reporter == Some(Reporter::Mocha) || paths.iter().any(fits)
    }

    fn instrument(&self, site: &Site) -> Option<Instrument> {
        match invocation(site)?.runner.name {
            "bun" => None,
            "tsx" => Some(Instrument::V8(NODE.name)),
            name => Some(Instrument::V8(name)),
        }
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let Invocation { runner, step, paths: own_paths } = invocation(site)?;
        // Mocha adds the files that it is given to those of its configuration, so its reporter does the choosing.
        let is_mocha = runner.reporter == Some(Reporter::Mocha);
        let in_files = |step: Step, files: Vec<String>| match is_mocha {
            true => Step { selection: files, ..step.with(&own_paths) },
            false if files.is_empty() => step.with(&own_paths),
            false => step.with(runner.paths_option).with(files),
        };
        let tests = match filter {
            Filter::Name(name, within) => {
                let file = site.part(within).filter(|_| site.analysis.workspace.root.join(within).is_file());
                return Some(vec![in_files(step.with(runner.titles(&[name])), Vec::from_iter(file))]);
            }
            Filter::Tests(tests) => tests,
        };
        // A title filter applies to every file of a run, so whole files need a run of their own.
        let files = group_by(tests, |test| &test.path);
        let files = files.iter().map(|(file, tests)| (*file, names_of(tests).filter(|names| runner.can_spell(names))));
        // From Node 22, `--test` reads a path such as `[id].test.js` as a glob, and passes when that matches nothing.
        // Without `--test`, every version runs one file.
        let as_glob = |file: &WorkPath| {
            (runner.marker == NODE.marker && pattern!(r"[*?\[{]|[+@!]\(").is_match(&site.argument(file)))
                .then(|| file.clone())
        };
        let run = |((_, glob), files): ((bool, Option<WorkPath>), Vec<Titled>)| {
            let step = if glob.is_some() { step.clone().without("--test") } else { step.clone() };
            let titles: Vec<&str> = files.iter().flat_map(|(_, titles)| titles).flatten().copied().collect();
            let paths = files.iter().map(|(file, _)| site.argument(file));
            in_files(step.with(runner.titles(&titles)), paths.collect())
        };
        Some(group_by(files, |(file, titles)| (titles.is_some(), as_glob(file))).into_iter().map(run).collect())
    }
}

impl Runner {
    fn step(&self, site: &Site) -> Step {
        Step { reporter: self.reporter, ..installed(site, self.command) }
    }

    fn can_spell(&self, titles: &[&str]) -> bool {
        // The outline has a title as the source spells it, escapes and all.
        let is_literal = |title: &&str| !title.contains('\\') && (self.takes_expression || !title.starts_with('!'));
        titles.iter().all(is_literal)
    }

    /// Runners match against the titles of the enclosing suites and the test's own, joined by spaces.
    fn titles(&self, titles: &[&str]) -> Vec<String> {
        let option = self.title_option;
        match (titles, self.takes_expression) {
            ([], _) => Vec::new(),
            (_, true) => vec![format!("{option}=(^| )({})$", distinct(titles.iter().copied().map(escaped)).join("|"))],
            (_, false) => distinct(titles.iter().map(|title| format!("{option}={title}"))),
        }
    }

    /// The runner's command with the variables and options that a script gives it; None if the script does not run it.
    fn in_script(&'static self, site: &Site, script: &str) -> Option<Invocation> {
        let invocation = |command: &Vec<String>| {
            let is_program = |word: &String| word.trim_end_matches(".js").rsplit('/').next() == Some(self.name);
            let (before, after) = command.split_at(command.iter().position(is_program)?);
            if self.marker.is_some_and(|marker| !after.iter().any(|word| word == marker)) {
                return None;
            }
            let (mut step, mut paths) = (self.step(site), Vec::new());
            let verb = after[1..].iter().find(|word| !word.starts_with('-'));
            if self.reporter == Some(Reporter::Vitest)
                && verb.is_some_and(|it| ["typecheck", "bench", "list"].contains(&&**it))
            {
                return None;
            }
            let assignments = before.iter().filter_map(|word| pattern!(r"^([A-Z_][A-Z0-9_]*)=([^$]*)$").captures(word));
            step.variables.extend(assignments.map(|found| (found[1].to_owned(), found[2].to_owned())));
            // As in `node --experimental-vm-modules node_modules/jest/bin/jest.js`.
            let for_node: Vec<&str> =
                before.iter().map(String::as_str).filter(|word| word.starts_with("--experimental-")).collect();
            step.variables.extend((!for_node.is_empty()).then(|| ("NODE_OPTIONS".to_owned(), for_node.join(" "))));
            let mut rest = after[1..].iter().peekable();
            while let Some(word) = rest.next() {
                let option = word.split('=').next().unwrap_or(word);
                let takes_value = option.starts_with("--") && !pattern!(SWITCHES).is_match(option)
                    || self.own_options.contains(&option);
                let value = rest.next_if(|next| takes_value && option == word && !next.starts_with('-'));
                if !word.starts_with('-') {
                    paths.extend(
                        (!["run", "watch"].contains(&word.as_str()) && Some(word.as_str()) != self.marker)
                            .then(|| word.clone()),
                    );
                } else if (!pattern!(DROPPED).is_match(option) || option == "--ui" && takes_value) && word != "--" {
                    step = step.with([word]).with(value);
                }
            }
            Some(Invocation { runner: self, step, paths })
        };
        // Together they run what any of them runs, and one with no paths runs all.
        commands_of(script).iter().filter_map(invocation).reduce(|first, next| {
            match (&first.paths[..], &next.paths[..]) {
                ([], _) => first,
                (_, []) => next,
                _ if first.step == next.step => Invocation { paths: [first.paths, next.paths].concat(), ..first },
                _ => first,
            }
        })
    }
}

/// The words of each command of a script.
fn commands_of(script: &str) -> Vec<Vec<String>> {
    let words = pattern!(r#"(?:"[^"]*"|'[^']*'|[^\s"'&|;])+|[&|;]+"#).find_iter(script);
    let words: Vec<String> = words.map(|word| word.as_str().replace(['"', '\''], "")).collect();
    words.split(|word| word.starts_with(['&', '|', ';'])).map(<[String]>::to_vec).collect()
}

/// As in `xo && ava`. One that would change files is left alone.
fn linter_in_scripts(site: &Site) -> Option<Step> {
    let package = package(site, &site.folder);
    let mut commands = ["test", "pretest", "posttest", "check"]
        .iter()
        .filter_map(|name| package["scripts"][name].as_str())
        .flat_map(commands_of);
    let only_checks = |words: &Vec<String>| !words.iter().any(|word| word.starts_with("--fix") || word == "--write");
    let words = commands
        .find(|words| words.first().is_some_and(|program| LINTERS.contains(&program.as_str())) && only_checks(words))?;
    Some(installed(site, &words[0]).with(&words[1..]))
}

/// Passing over a package.json that is not JSON would leave its package unchecked. Its manager says what is wrong.
fn script_of_malformed(site: &Site, kind: CheckKind) -> Option<Step> {
    let text = package(site, &site.folder).is_null().then(|| site.read(site.manifest))?;
    let name = usual_names(kind).iter().find(|name| text.contains(&format!("\"{name}\"")))?;
    Some(site.step(manager(site)).with(["run", name]))
}

/// The runner that a test script calls, else one that the package depends on or configures.
fn invocation(site: &Site) -> Option<Invocation> {
    let package = package(site, &site.folder);
    let mut scripts: Vec<(&String, &Value)> = package["scripts"].as_object().into_iter().flatten().collect();
    scripts.retain(|(name, _)| name.contains("test") || *name == "unit");
    scripts.sort_by_key(|(name, _)| (*name != "test", !name.contains("unit"), name.len()));
    let called = scripts
        .iter()
        .filter_map(|(_, script)| script.as_str())
        .find_map(|script| RUNNERS.iter().find_map(|runner| runner.in_script(site, script)));
    let is_used = |runner: &&Runner| {
        let is_listed = ["devDependencies", "dependencies"].iter().any(|list| !package[list][runner.name].is_null());
        let formats = ["js", "ts", "mjs", "mts", "cjs", "json"];
        is_listed || formats.iter().any(|format| site.has(&format!("{}.config.{format}", runner.name)))
    };
    let used = || RUNNERS.iter().filter(|runner| runner.marker.is_none()).find(is_used);
    called.or_else(|| used().map(|runner| Invocation { runner, step: runner.step(site), paths: Vec::new() }))
}

/// A program of a dependency. `node_modules/.bin` leads PATH, so no `npx` is needed, and nothing is downloaded.
fn installed(site: &Site, command: &str) -> Step {
    site.step(if site.inherits(".pnp.cjs") { "yarn" } else { "" }).with(command.split(' '))
}

fn manager(site: &Site) -> &'static str {
    let of_folder = |folder: WorkPath| {
        let package = package(site, &folder);
        let named = package["packageManager"].as_str().and_then(|manager| manager.split('@').next());
        let is_locked = |lock: &str| site.analysis.workspace.root.join(&folder).join(lock).is_file();
        let by_name = LOCK_FILES.iter().find(|(_, manager)| Some(*manager) == named);
        by_name.or_else(|| LOCK_FILES.iter().find(|(lock, _)| is_locked(lock))).map(|(_, manager)| *manager)
    };
    site.folder.and_above().find_map(of_folder).unwrap_or("npm")
}

fn package(site: &Site, folder: &WorkPath) -> Value {
    PackageJson::parse(&site.read_path(&folder.join("package.json").unwrap_or_default())).0
}
