//! Chooses the functions to ask about: evenly spaced through the repository, and the same in every run.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use pillion_syntax::{Language, identifiers, is_test_path};
use pillion_workspace::WorkPath;

const SAMPLES: usize = 21;

/// A shorter name is usually a common word too.
const MIN_NAME_BYTES: usize = 8;

/// A function that its own file also uses, so that renaming it breaks that file.
pub struct Sample {
    pub path: WorkPath,
    pub language: &'static Language,
    pub text: String,
    pub name: String,
    pub qualified: String,
    pub name_bytes: Range<usize>,
    pub start_line: u32,
    pub end_line: u32,
}

/// At most one a file.
pub fn choose(root: &Path, files: &[WorkPath]) -> Vec<Sample> {
    let of_language = |language: &Language| -> Vec<&WorkPath> {
        let is_in = |path: &str| Language::of_path(path).is_some_and(|own| own.name == language.name);
        files.iter().filter(|path| is_in(path.as_str()) && !is_test_path(path.as_str())).collect()
    };
    let programs = Language::all().iter().filter(|language| language.name != "markdown");
    let mut sources = programs.map(of_language).min_by_key(|paths| Reverse(paths.len())).unwrap_or_default();
    sources.sort();
    let stretches = sources.chunks(sources.len().div_ceil(SAMPLES).max(1));
    stretches.filter_map(|paths| paths.iter().find_map(|path| Sample::in_file(root, path))).collect()
}

/// The sample whose file has the median size.
pub fn typical(samples: &[Sample]) -> &Sample {
    let mut sorted: Vec<&Sample> = samples.iter().collect();
    sorted.sort_by_key(|sample| sample.text.len());
    sorted[sorted.len() / 2]
}

impl Sample {
    pub fn id(&self) -> String {
        format!("{}::{}@{}", self.path, self.qualified, self.start_line)
    }

    /// The file with the declaration renamed, and none of its uses.
    pub fn broken(&self, suffix: &str) -> String {
        let (before, after) = self.text.split_at(self.name_bytes.end);
        format!("{before}{suffix}{after}")
    }

    fn in_file(root: &Path, path: &WorkPath) -> Option<Sample> {
        let text = std::fs::read_to_string(root.join(path.as_str())).ok()?;
        let declarations = pillion_syntax::outline(path.as_str(), &text).declarations;
        let function = declarations.iter().find(|it| {
            let is_alone = || declarations.iter().filter(|other| other.name == it.name).count() == 1;
            let is_used = || identifiers(path.as_str(), &text, &it.name).len() > 1;
            it.kind.is_callable() && !it.is_test && it.name.len() >= MIN_NAME_BYTES && is_alone() && is_used()
        })?;
        Some(Sample {
            path: path.clone(),
            language: Language::of_path(path.as_str())?,
            name: function.name.clone(),
            qualified: function.qualified.clone(),
            name_bytes: function.name_span.range(),
            start_line: function.start_line,
            end_line: function.end_line,
            text,
        })
    }
}
