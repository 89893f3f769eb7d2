//! A Makefile's targets. It is only read: asking make to list them would run parts of it.

use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{WorkPath, pattern};

use super::{Site, Step, Toolchain, distinct, script_for, sites_at};

pub struct Make;

impl Toolchain for Make {
    fn manifests(&self) -> &'static [&'static str] {
        &["GNUmakefile", "Makefile", "makefile"]
    }

    fn family(&self) -> Option<Family> {
        None
    }

    fn command(&self, site: &Site, kind: CheckKind, _: &WorkPath) -> Option<Step> {
        let targets = self.scripts(site);
        // Beside another manifest, `all` and `check` often format, test and lint together.
        let is_alone = sites_at(site.analysis, &site.folder).len() == 1;
        let is_conventional =
            |name: &str| matches!((kind, name), (CheckKind::Build, "all") | (CheckKind::Tests, "check"));
        let conventional =
            targets.iter().find(|(name, _)| is_alone && is_conventional(name)).map(|(_, step)| step.clone());
        let step = script_for(targets, kind).or(conventional)?;
        Some(as_pytest(site, &step.words()[1]).filter(|_| kind == CheckKind::Tests).unwrap_or(step))
    }

    fn scripts(&self, site: &Site) -> Vec<(String, Step)> {
        let makefile = site.read(site.manifest);
        let rules =
            pattern!(r"(?m)^([A-Za-z0-9_][^:=#\n\t]*)::?(?:[^:=\n][^=\n]*)?(?:[#;].*)?$").captures_iter(&makefile);
        let names = rules.flat_map(|rule| rule.get(1).map_or("", |names| names.as_str()).split_whitespace());
        let names = names.filter(|name| pattern!(r"^[A-Za-z][A-Za-z0-9_-]*$").is_match(name)).map(str::to_owned);
        distinct(names).into_iter().map(|name| (name.clone(), site.step("make").with([name]))).collect()
    }
}

/// A target that only starts pytest is run without make, so that pytest can report each test.
fn as_pytest(site: &Site, target: &str) -> Option<Step> {
    let makefile = site.read(site.manifest);
    let rule = pattern!(r"(?m)^([\w-]+): *\r?\n\t@?(?:python3? -m )?pytest((?: [\w./=-]+)*)\r?$");
    let rule = rule.captures_iter(&makefile).find(|rule| &rule[1] == target)?;
    // Blank lines, comments and conditionals do not end a recipe.
    let ending = pattern!(r"\A(?:\s*\n#.*)*(?:\s*\z|\s*\n[\w.-][\w./ -]*[?+]?[:=])");
    let arguments = rule.get(2).filter(|found| ending.is_match(&makefile[found.end()..]))?.as_str();
    let python =
        sites_at(site.analysis, &site.folder).into_iter().find(|it| it.toolchain.family() == Some(Family::Python))?;
    let pytest = python.command(CheckKind::Tests, &site.folder).filter(|step| step.reporter.is_some())?;
    let sets_variables = pattern!(r"(?m)^(?:export|-?include)\b").is_match(&makefile);
    (!sets_variables).then(|| Step { source: site.step("").source, ..pytest.with(arguments.split_whitespace()) })
}
