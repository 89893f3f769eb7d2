//! Maven and its wrapper.

use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{Text, WorkPath, pattern};

use super::{Filter, Instrument, Site, Step, Toolchain, class_and_method, distinct, fits_glob, group_by};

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

    /// `-Dtest` overrides Surefire's patterns, by which a class such as `CartIT` is left to another phase.
    fn includes(&self, site: &Site, test: &SelectedTest) -> bool {
        let poms = test.path.and_above().filter_map(|folder| folder.join("pom.xml")).map(|pom| site.read_path(&pom));
        let poms: Vec<Text> = poms.collect();
        let listed = |tag: &str| {
            let mut found = poms.iter().filter_map(|pom| {
                let pom = roxmltree::Document::parse(pom).ok()?;
                let plugins = pom
                    .descendants()
                    .filter(|node| node.text() == Some("maven-surefire-plugin") && node.has_tag_name("artifactId"));
                let plugins = plugins
                    .filter(|node| !node.ancestors().any(|outer| outer.has_tag_name("profile")))
                    .filter_map(|node| node.parent());
                let patterns = plugins.flat_map(|plugin| plugin.descendants()).filter(|node| node.has_tag_name(tag));
                Some(Vec::from_iter(
                    patterns.filter_map(|node| node.text()).flat_map(|text| text.split(',')).map(str::to_owned),
                ))
            });
            found.find(|patterns| !patterns.is_empty())
        };
        let class = class_and_method(test).0.split('$').next().unwrap_or_default().replace('.', "/");
        let fits = |pattern: &String| {
            let pattern = pattern.trim().trim_end_matches(".java").trim_end_matches(".class").trim_end_matches(".*");
            fits_glob(&format!("**/{}", pattern.trim_start_matches("**/").replace('.', "/")), &class)
        };
        let included =
            listed("include").unwrap_or_else(|| ["Test*", "*Test", "*Tests", "*TestCase"].map(String::from).into());
        let is_opaque = |pattern: &String| pattern.contains(['%', '!', '#', '{']);
        included.iter().any(|pattern| is_opaque(pattern) || fits(pattern))
            && !listed("exclude").unwrap_or_default().iter().any(fits)
    }

    fn instrument(&self, _: &Site) -> Option<Instrument> {
        Some(Instrument::Maven)
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let (step, patterns) = match filter {
            Filter::Tests([]) => return Some(Vec::new()),
            Filter::Name(name, _) => (maven(site, "test", []), vec![pattern_for(name)?]),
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
