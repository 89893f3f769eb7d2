//! What became of each test, by the runner's own word.

use std::collections::HashMap;

use pillion_analysis::affected::SelectedTest;
use pillion_workspace::{WorkPath, pattern};
use serde::{Deserialize, Serialize};

/// Joins a test in a selection, in a run, and in a run on other code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// None where the runner names no file.
    pub path: Option<WorkPath>,
    /// A Go package, which tells namesakes apart.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unit: String,
    /// As its runner spells it, with its suites before it and its case after it. Empty for a file that did not load.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Passed,
    Failed,
    /// Also one that is expected to fail.
    Skipped,
    /// The runner stopped before it.
    NotRun,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    #[serde(flatten)]
    pub id: TestId,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

impl TestId {
    pub fn named(name: &str) -> TestId {
        TestId { name: name.to_owned(), ..TestId::default() }
    }

    /// Whether this is the test, or one of its cases.
    pub fn is_of(&self, test: &SelectedTest) -> bool {
        let is_named = |name: &String| {
            // A JVM report has no package before its class.
            let name =
                test.scopes.first().and_then(|class| name.strip_prefix(&class.replace('$', "."))).unwrap_or(name);
            [&*self.name, self.stem()].into_iter().any(|own| ends_alike(own, name.trim_start_matches('.')))
        };
        self.path.as_ref().is_none_or(|path| *path == test.path)
            && (self.name.is_empty() || test.name.as_ref().is_none_or(is_named))
    }

    /// Runners differ in what they put before a name, and ava puts a file there only when it runs several.
    pub fn is_like(&self, other: &TestId) -> bool {
        let is_same_file = self.path.as_ref().zip(other.path.as_ref()).is_none_or(|(own, other)| own == other);
        let is_same_unit = self.unit == other.unit || self.unit.is_empty() || other.unit.is_empty();
        let lacks_prefix =
            |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with(" › "));
        is_same_file
            && is_same_unit
            && (spaced(&self.name) == spaced(&other.name)
                || lacks_prefix(&self.name, &other.name)
                || lacks_prefix(&other.name, &self.name))
    }

    /// The word that the source has for it, or the last of a title.
    pub fn last_word(&self) -> &str {
        last_word(self.stem()).unwrap_or(self.stem())
    }

    /// Without its case.
    fn stem(&self) -> &str {
        pattern!(r"^([\w.:$]+)[\[(/]").captures(&self.name).map_or(&self.name, |found| found.extract::<1>().1[0])
    }
}

/// Finds a test's results without trying each of thousands.
pub struct ResultsByName<'a> {
    all: &'a [TestResult],
    /// Under None are those whose name has no word.
    by_last_word: HashMap<Option<&'a str>, Vec<&'a TestResult>>,
}

impl<'a> ResultsByName<'a> {
    pub fn new(all: &'a [TestResult]) -> Self {
        let mut by_last_word = HashMap::<_, Vec<_>>::new();
        for result in all {
            let mut words = Vec::from([&*result.id.name, result.id.stem()].map(last_word));
            words.dedup();
            words.into_iter().for_each(|word| by_last_word.entry(word).or_default().push(result));
        }
        ResultsByName { all, by_last_word }
    }

    pub fn of<'t>(&'t self, test: &'t SelectedTest) -> impl Iterator<Item = &'t TestResult> {
        let word = test.name.as_deref().and_then(last_word);
        let named = word.into_iter().flat_map(|word| [Some(word), None]).filter_map(|key| self.by_last_word.get(&key));
        let unnamed = if word.is_none() { self.all } else { &[] };
        named.flatten().copied().chain(unnamed).filter(|result| result.id.is_of(test))
    }
}

fn last_word(name: &str) -> Option<&str> {
    pattern!(r"\w+").find_iter(name).last().map(|word| word.as_str())
}

/// With a space for whatever a runner puts between the parts of a name.
pub fn spaced(name: &str) -> String {
    pattern!(r"::|[.#$]| [>›] ").replace_all(name, " ").into_owned()
}

fn ends_alike(long: &str, short: &str) -> bool {
    long.ends_with(short.rsplit([' ', ':', '.', '$', '#']).next().unwrap_or(short))
        && format!(" {}", spaced(long)).ends_with(&format!(" {}", spaced(short)))
}

#[test]
fn a_result_is_of_the_test_whose_case_it_is() {
    let is_of = |result: &str, name: &str, scope: &str| {
        let test = SelectedTest::new(WorkPath::default(), Some(name.to_owned()));
        TestId::named(result).is_of(&SelectedTest { scopes: vec![scope.to_owned()], ..test })
    };
    assert!(is_of("TestA/two", "TestA", "m") && !is_of("TestAB", "TestA", "m"));
    assert!(
        is_of("TestCart::test_a[1-x]", "TestCart::test_a", "m") && is_of("cart > adds (two)", "adds (two)", "cart")
    );
    assert!(is_of("CartTest.total[0]", "shop.CartTest.total", "shop.CartTest") && !is_of("readds", "adds", "m"));
}
