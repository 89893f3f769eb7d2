//! sbt, whose tests can be chosen by class.

use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{WorkPath, pattern};

use super::{Filter, Site, Step, Toolchain, class_and_method, distinct};

pub struct Sbt;

impl Toolchain for Sbt {
    fn manifests(&self) -> &'static [&'static str] {
        &["build.sbt"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Jvm)
    }

    fn runs_from_the_top(&self) -> bool {
        true
    }

    fn command(&self, site: &Site, kind: CheckKind, _: &WorkPath) -> Option<Step> {
        let task = match kind {
            CheckKind::Build => "compile",
            CheckKind::Typecheck => "Test/compile",
            CheckKind::Tests => "test",
            CheckKind::Lint if site.read("project/plugins.sbt").contains("sbt-scalafmt") => "scalafmtCheckAll",
            CheckKind::Lint | CheckKind::Codegen => return None,
        };
        Some(site.step("sbt").with([task]))
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let classes = match filter {
            Filter::Name(name, _) => vec![name.to_owned()],
            Filter::Tests([]) => return Some(Vec::new()),
            Filter::Tests(tests) => distinct(tests.iter().map(|test| class_and_method(test).0)),
        };
        // sbt parses its argument as a command line of its own, in which `;` starts another command.
        let is_plain = classes.iter().all(|class| pattern!(r"^[\w.$]+$").is_match(class));
        is_plain.then(|| vec![site.step("sbt").with([format!("testOnly *{}", classes.join(" *"))])])
    }
}
