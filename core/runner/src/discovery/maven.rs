//! Maven and its wrapper.

use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{WorkPath, pattern};

use super::{Filter, Site, Step, Toolchain, class_and_method, distinct, group_by};

/// A filter matches nothing in the other modules of a build, which is no failure. The first is for Surefire 2.
const ALLOW_UNMATCHED: [&str; 2] = ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"];

pub struct Maven;

impl Toolchain for Maven {
    fn manifests(&self) -> &'static [&'static str] {
        &["pom.xml"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Jvm)
    }

    fn runs_from_the_top(&self) -> bool {
        true
    }

    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        let pom = site.read(site.manifest);
        let goal = match kind {
            CheckKind::Build => "compile",
            CheckKind::Typecheck => "test-compile",
            CheckKind::Tests => "test",
            CheckKind::Lint if pom.contains("spotless-maven-plugin") => "spotless:check",
            CheckKind::Lint if pom.contains("maven-checkstyle-plugin") => "checkstyle:check",
            CheckKind::Lint => return None,
            CheckKind::Codegen => "generate-sources",
        };
        Some(maven(site, goal, [part]))
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let (step, patterns) = match filter {
            Filter::Tests([]) => return Some(Vec::new()),
            Filter::Name(name) => (maven(site, "test", []), vec![pattern_for(name)?]),
            Filter::Tests(tests) => {
                let classes = group_by(tests.iter().map(class_and_method), |(class, _)| class.clone());
                let pattern = |(class, tests): (String, Vec<(String, Option<&str>)>)| {
                    let methods =
                        tests.iter().map(|(_, method)| method.filter(|method| pattern!(r"^\w+$").is_match(method)));
                    // JUnit 4 names the runs of a parameterized test `method[0]`.
                    match methods
                        .map(|method| method.map(|method| format!("{method}+{method}[*]")))
                        .collect::<Option<Vec<_>>>()
                    {
                        Some(methods) => format!("{class}#{}", distinct(methods).join("+")),
                        None => class,
                    }
                };
                (maven(site, "test", tests.iter().map(|test| &test.path)), classes.into_iter().map(pattern).collect())
            }
        };
        Some(vec![step.with([format!("-Dtest={}", patterns.join(","))]).with(ALLOW_UNMATCHED)])
    }
}

/// For the modules that hold `paths`, and those that they need.
fn maven<'a>(site: &Site, goal: &str, paths: impl IntoIterator<Item = &'a WorkPath>) -> Step {
    let step = site.step(site.wrapper_or("./mvnw", "mvn")).with([goal, "-B"]);
    let modules = distinct(paths.into_iter().map(|path| site.argument(&site.module_of(path))));
    if modules.iter().all(|module| module == ".") { step } else { step.with(["-pl", &modules.join(","), "-am"]) }
}

/// Surefire's spelling of `Class`, `method` or `Class.method`.
fn pattern_for(name: &str) -> Option<String> {
    let (class, last) = name.rsplit_once(['.', '#']).unwrap_or(("*", name));
    let is_class = last.starts_with(char::is_uppercase) && !name.contains('#');
    pattern!(r"^[\w.#$]+$").is_match(name).then(|| if is_class { name.to_owned() } else { format!("{class}#{last}") })
}
