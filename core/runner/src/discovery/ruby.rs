//! Bundler, with RSpec or Minitest.

use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::{Family, is_test_path};
use pillion_workspace::WorkPath;

use super::{Filter, Site, Step, Toolchain, group_by, names_of};

pub struct Bundler;

impl Toolchain for Bundler {
    fn manifests(&self) -> &'static [&'static str] {
        &["Gemfile"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Ruby)
    }

    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        let narrowed = (*part != site.folder).then(|| site.argument(part));
        match kind {
            CheckKind::Tests if uses_rspec(site) => Some(site.step("bundle exec rspec").with(narrowed)),
            CheckKind::Tests if site.has("bin/rails") => Some(site.step("bundle exec rails test").with(narrowed)),
            CheckKind::Tests if site.has("Rakefile") && site.has("test") => Some(site.step("bundle exec rake test")),
            CheckKind::Lint if site.has(".rubocop.yml") => Some(site.step("bundle exec rubocop").with(narrowed)),
            CheckKind::Typecheck if site.has("sorbet/config") => Some(site.step("bundle exec srb tc")),
            _ => None,
        }
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let rspec = site.step("bundle exec rspec");
        let tests = match filter {
            Filter::Name(name, _) if name.starts_with("test_") => {
                let files = site.files().filter(|file| file.as_str().ends_with(".rb") && is_test_path(file.as_str()));
                let declaring = files.filter(|file| site.read_path(file).contains(&format!("def {name}")));
                let steps: Vec<Step> =
                    declaring.map(|file| minitest(site, &file).with([format!("--name={name}")])).collect();
                return (!steps.is_empty()).then_some(steps);
            }
            Filter::Name(name, _) => return uses_rspec(site).then(|| vec![rspec.with([format!("--example={name}")])]),
            Filter::Tests(tests) => tests,
        };
        let files = group_by(tests, |test| &test.path);
        let (specs, others): (Vec<_>, Vec<_>) =
            files.iter().partition(|(file, _)| uses_rspec(site) && file.as_str().ends_with("_spec.rb"));
        // Tests are chosen by file, unless just one is asked for.
        let only = names_of(&tests.iter().collect::<Vec<_>>()).filter(|names| names.len() == 1).map(|names| names[0]);
        let rspec = rspec
            .with(specs.iter().map(|(file, _)| site.argument(file)))
            .with(only.map(|name| format!("--example={name}")));
        let others = others.iter().map(|(file, _)| minitest(site, file));
        Some((!specs.is_empty()).then_some(rspec).into_iter().chain(others).collect())
    }
}

fn minitest(site: &Site, file: &WorkPath) -> Step {
    site.step("bundle exec ruby -Ilib -Itest").with([site.argument(file)])
}

fn uses_rspec(site: &Site) -> bool {
    site.has(".rspec")
        || (site.has("spec") && ["Gemfile", "Gemfile.lock"].iter().any(|file| site.read(file).contains("rspec")))
}
