//! Finds the tests that a name, a file or a change stands for.

use std::collections::BTreeSet;

use pillion_analysis::affected::{self, Scope, SelectedTest};
use pillion_analysis::search::{Corpus, literal_pattern};
use pillion_runner::discovery::{family_of, group_by};
use pillion_runner::results::spaced;
use pillion_syntax::{Family, is_test_path};
use pillion_workspace::git::ObjectId;
use pillion_workspace::{Error, Result, Revision, Text, WorkPath, pattern};

use crate::Call;

const MAX_NAME_BYTES: usize = 2000;

/// Empty for a name that no source spells.
pub fn named(call: &Call, name: &str, within: &WorkPath) -> Result<Vec<SelectedTest>> {
    if name.len() > MAX_NAME_BYTES || name.contains('\0') {
        return Err(Error::usage(format!("a test's name is at most {MAX_NAME_BYTES} bytes long and holds no NUL.")));
    }
    let mut corpus = Corpus::workspace(call)?;
    corpus.retain(|file| file.is_within(within) && may_hold_tests(file));
    let last_word = literal_pattern(spaced(name).split_whitespace().last().unwrap_or(name))?;
    let candidates = corpus.search(call, &last_word, |document| Some(document.path))?.matches;
    Ok(best_named(&affected::tests_in(call, &candidates)?, name))
}

fn best_named(all: &[SelectedTest], name: &str) -> Vec<SelectedTest> {
    let wanted = format!(" {}", spaced(name));
    let full_name = |test: &SelectedTest| Some(spaced(&format!(" {} {}", test.scopes.join(" "), test.name.as_ref()?)));
    // A whole name outranks the end of a longer one, which outranks the name of a class or suite.
    let rules: [&dyn Fn(&SelectedTest) -> bool; 3] = [
        &|test| test.name.as_deref() == Some(name),
        &|test| full_name(test).is_some_and(|full| full.ends_with(&wanted)),
        &|test| {
            test.scopes
                .iter()
                .chain(&test.name)
                .any(|part| part == name || part.split(['.', ':', '$']).any(|word| word == name))
        },
    ];
    rules
        .iter()
        .map(|rule| all.iter().filter(|test| rule(test)).cloned().collect::<Vec<_>>())
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

/// Each test of a file or folder, by name where it has one.
pub fn under(call: &Call, path: &WorkPath) -> Result<Vec<SelectedTest>> {
    let files = call.workspace.files.all().into_iter().map(|(file, _)| file);
    affected::tests_in(call, &Vec::from_iter(files.filter(|file| file.is_within(path) && may_hold_tests(file))))
}

/// The changed tests, and the test files that are named after a changed source, or else lie in its folder.
/// Also the sources that have none.
pub fn beside(call: &Call, changed: &[(WorkPath, Option<Text>)]) -> Result<(Vec<SelectedTest>, Vec<WorkPath>)> {
    let (mut tests, mut alone) = (changed_tests(call, changed)?, Vec::new());
    let files = Vec::from_iter(call.workspace.files.all().into_iter().map(|(file, _)| file).filter(may_hold_tests));
    for (source, _) in changed.iter().filter(|(path, _)| !is_test_path(path.as_str())) {
        let is_namesake = |file: &&WorkPath| family_of(file) == family_of(source) && subject(file) == subject(source);
        let mut found = affected::tests_in(call, &Vec::from_iter(files.iter().filter(is_namesake).cloned()))?;
        if found.iter().any(|test| test.path.parent() == source.parent()) {
            found.retain(|test| test.path.parent() == source.parent());
        } else if found.is_empty() {
            found = affected::tests_in(
                call,
                &Vec::from_iter(files.iter().filter(|file| file.parent() == source.parent()).cloned()),
            )?;
        }
        alone.extend(found.is_empty().then(|| source.clone()));
        tests.extend(as_whole_files(found));
    }
    Ok((BTreeSet::from_iter(tests).into_iter().collect(), alone))
}

/// Those that the changes to test files reach.
pub fn changed_tests(call: &Call, changed: &[(WorkPath, Option<Text>)]) -> Result<Vec<SelectedTest>> {
    let texts = Vec::from_iter(changed.iter().filter(|(path, _)| is_test_path(path.as_str())).cloned());
    Ok(affected::select(call, &Scope::Texts(texts))?.tests)
}

/// Rust keeps tests in its source files.
fn may_hold_tests(file: &WorkPath) -> bool {
    is_test_path(file.as_str()) || family_of(file) == Some(Family::Rust)
}

/// A runner that takes a path decides for itself what in the file is a test.
pub fn whole_file(call: &Call, file: &WorkPath) -> Result<Vec<SelectedTest>> {
    if needs_names(file) || family_of(file) == Some(Family::Jvm) {
        return affected::tests_in(call, std::slice::from_ref(file)).map(as_whole_files);
    }
    Ok(vec![SelectedTest::new(file.clone(), None)])
}

/// One entry for each file or class, so that its runner decides what is a test.
pub fn as_whole_files(tests: Vec<SelectedTest>) -> Vec<SelectedTest> {
    let whole = tests.into_iter().map(|test| match family_of(&test.path) {
        _ if needs_names(&test.path) => test,
        Some(Family::Jvm) => SelectedTest { name: None, ..test },
        _ => SelectedTest::new(test.path, None),
    });
    let groups = group_by(whole, |test| (test.path.clone(), test.name.clone(), test.scopes.clone()));
    groups.into_iter().filter_map(|(_, same)| same.into_iter().next()).collect()
}

/// go and cargo cannot be told to run a file.
pub fn needs_names(file: &WorkPath) -> bool {
    matches!(family_of(file), Some(Family::Go | Family::Rust))
}

/// HEAD, or the merge base with `base`. None without a commit.
pub fn commit(call: &Call, base: Option<&str>) -> Result<Option<ObjectId>> {
    let git = if base.is_some() { Some(call.required_git("`base`")?) } else { call.git() };
    let Some((head, git)) = git.map(|git| Ok::<_, Error>(git.head()?.zip(Some(git)))).transpose()?.flatten() else {
        return Ok(None);
    };
    let Some(base) = base else { return Ok(Some(head)) };
    let apart =
        || Error::unavailable(format!("HEAD and {base} share no history. In a shallow clone, fetch more of it."));
    git.merge_base(head, git.resolve(base)?)?.ok_or_else(apart).map(Some)
}

/// Each with its old text if it holds tests. Without a commit, since Pillion first saw the workspace.
pub fn changed_files(call: &Call, commit: Option<ObjectId>) -> Result<Vec<(WorkPath, Option<Text>)>> {
    let Some(git) = call.git().filter(|_| commit.is_some()) else {
        let unknown = || Error::unavailable("without a commit, what changed is unknown; scope all runs everything.");
        let changes = call.workspace.changes_since(Revision(1)).ok_or_else(unknown)?.into_iter();
        let files = BTreeSet::from_iter(changes.flat_map(|change| change.files).map(|(file, _)| file));
        return Ok(files.into_iter().map(|file| (file, None)).collect());
    };
    let differences = git.differences(&call.workspace, commit)?.into_iter();
    differences
        .map(|it| Ok((it.path.clone(), if is_test_path(it.path.as_str()) { git.old_text(&it)? } else { None })))
        .collect()
}

/// `cart` for cart.go, test_cart.py, cart.spec.ts and CartTest.java.
fn subject(file: &WorkPath) -> String {
    let stem = file.file_name().split('.').next().unwrap_or_default();
    pattern!(r"^test_|^Test|_(?:test|spec)$|(?:Tests?|Spec|Suite|IT)$").replace_all(stem, "").to_lowercase()
}
