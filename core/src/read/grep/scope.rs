//! Which files `grep` and `rewrite` search.

use pillion_analysis::search::Corpus;
use pillion_workspace::project::Patterns;
use pillion_workspace::{Error, Result, WorkPath};

use crate::Call;
use crate::read::given;

/// Files named by paths and by patterns.
struct Selection {
    paths: Vec<WorkPath>,
    patterns: Patterns,
}

pub fn narrowed(call: &Call, mut corpus: Corpus, glob: &Option<String>, exclude: &Option<String>) -> Result<Corpus> {
    let (mut included, mut excluded) = (split(&corpus, glob), split(&corpus, exclude));
    excluded.extend(included.extract_if(.., |pattern| pattern.starts_with('!')).map(|pattern| &pattern[1..]));
    // Before any file is dropped, since their names decide what is a pattern.
    let unwanted = Selection::new(&corpus, &excluded)?;
    if !included.is_empty() {
        let selection = Selection::new(&corpus, &included)?;
        corpus.retain(|path| selection.holds(path));
        selection.paths.iter().for_each(|path| corpus.include(path));
        if corpus.paths().len() == 0 {
            return Err(match included.as_slice() {
                [path] if !path.contains(['*', '?', '[', '{']) => call.missing(&corpus.root().resolve(path)?),
                _ => Error::not_found(format!(
                    "no file matches {}. `workspace_tree` lists the files.",
                    included.join(",")
                )),
            });
        }
    }
    corpus.retain(|path| !unwanted.holds(path));
    Ok(corpus)
}

impl Selection {
    /// An existing path is taken as it is, so that `app/[id]/page.ts` is no pattern.
    fn new(corpus: &Corpus, entries: &[&str]) -> Result<Selection> {
        let (mut paths, mut patterns) = (Vec::new(), Vec::new());
        let root = corpus.root().as_path().to_string_lossy();
        for &entry in entries {
            match corpus.root().resolve(entry) {
                Ok(path) if corpus.root().join(&path).exists() => paths.push(path),
                Err(error) if !entry.contains(['*', '?']) => return Err(error),
                // What follows the root starts with `/`, which ties a pattern to the root.
                _ => patterns.push(entry.strip_prefix(&*root).filter(|rest| rest.starts_with('/')).unwrap_or(entry)),
            }
        }
        let is_name = |group: &str| corpus.paths().any(|path| path.as_str().contains(group));
        let patterns: Vec<String> = patterns.iter().map(|pattern| Patterns::escaping(pattern, is_name)).collect();
        Ok(Selection {
            paths,
            patterns: Patterns::new(patterns.iter().map(String::as_str)).map_err(|(pattern, reason)| {
                Error::usage(format!("`{pattern}` is not a file pattern ({reason}). Write src/**/*.go."))
            })?,
        })
    }

    fn holds(&self, file: &WorkPath) -> bool {
        self.paths.iter().any(|path| file.is_within(path)) || self.patterns.matches(file)
    }
}

/// Splits at the commas that are not inside braces, or part of an existing path.
fn split<'a>(corpus: &Corpus, patterns: &'a Option<String>) -> Vec<&'a str> {
    let (patterns, root, mut depth) = (given(patterns).unwrap_or_default(), corpus.root(), 0);
    let is_path = root.resolve(patterns).is_ok_and(|path| root.join(&path).exists());
    let parts = patterns.split(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth <= 0 && !is_path
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
