//! Gradle and its wrapper.

use pillion_analysis::affected::{SelectedTest, TestUnit};
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{WorkPath, pattern};

use super::{Filter, Instrument, Site, Step, Toolchain, class_and_method, distinct, group_by};

pub struct Gradle;

impl Toolchain for Gradle {
    fn manifests(&self) -> &'static [&'static str] {
        &["settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Jvm)
    }

    fn runs_from_the_top(&self) -> bool {
        true
    }

    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        let task = match kind {
            CheckKind::Build => "assemble",
            // Android's modules have no `testClasses`, and Gradle would pass over them in silence.
            CheckKind::Typecheck if site.files().any(|file| file.file_name() == "AndroidManifest.xml") => "assemble",
            CheckKind::Typecheck => "testClasses",
            CheckKind::Tests => "test --continue",
            CheckKind::Lint => "check -x test",
            CheckKind::Codegen => return None,
        };
        let module = Some(site.module_of(part)).filter(|module| *module != site.folder);
        let narrowed = module.iter().flat_map(|module| ["-p".to_owned(), site.argument(module)]);
        Some(gradle(site).with(task.split(' ')).with(narrowed))
    }

    fn instrument(&self, _: &Site) -> Option<Instrument> {
        Some(Instrument::Gradle)
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let tests = match filter {
            Filter::Name(name, _) => {
                // Each module that lacks the name fails, and the first would end the search.
                return Some(vec![gradle(site).with([
                    "test",
                    "--continue",
                    &format!("--tests=*{}", name.replace('#', ".")),
                ])]);
            }
            Filter::Tests([]) => return Some(Vec::new()),
            Filter::Tests(tests) => tests,
        };
        let unit = |test: &&SelectedTest| match &test.unit {
            Some(TestUnit::Gradle { module, source_set, .. }) => {
                (module.trim_end_matches(':').to_owned(), source_set.clone())
            }
            _ => (String::new(), "test".to_owned()),
        };
        let mut step = gradle(site).with(["--continue"]);
        for ((module, source_set), tests) in group_by(tests, unit) {
            let (task, takes_filter) = task_for(site, &site.module_of(&tests[0].path), &source_set);
            let filters = tests.iter().filter(|_| takes_filter).map(|test| match class_and_method(test) {
                (class, Some(method)) if !method.contains('.') => format!("--tests={class}.{method}"),
                (class, _) => format!("--tests={class}"),
            });
            step = step.with([format!("{module}:{task}")]).with(distinct(filters));
        }
        Some(vec![step])
    }
}

fn gradle(site: &Site) -> Step {
    site.step(site.wrapper_or("./gradlew", "gradle"))
}

/// The task that runs a source set's tests, and whether it takes `--tests`. One that only gathers others does not.
fn task_for(site: &Site, module: &WorkPath, source_set: &str) -> (String, bool) {
    let is_script = |file: &WorkPath| {
        pattern!(r"\.gradle(?:\.kts)?$|(?:^|/)(?:build-logic|buildSrc)/.*\.kt$").is_match(file.as_str())
    };
    let mut own_scripts = Gradle.manifests().iter().filter_map(|name| module.join(name));
    let android =
        pattern!(r"(?m)^\s*android\s*\{|android[.-]?(?:application|library|feature)(?:[^\n]*apply[ (]+false)?");
    let is_android = own_scripts
        .any(|file| android.find_iter(&site.read_path(&file)).any(|found| !found.as_str().ends_with("false")));
    let has_flavors = || site.files().filter(is_script).any(|file| site.read_path(&file).contains("productFlavors"));
    match source_set {
        "commonTest" => ("allTests".to_owned(), false),
        "test" | "testDebug" if is_android && !has_flavors() => ("testDebugUnitTest".to_owned(), true),
        _ if is_android && !source_set.ends_with("Test") || source_set == "androidUnitTest" => {
            ("test".to_owned(), false)
        }
        _ => (source_set.to_owned(), true),
    }
}
