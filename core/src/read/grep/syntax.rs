//! Reads a pattern for each language that it meets, for `grep` and `rewrite`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use pillion_syntax::{Language, Pattern, PatternError, Script};
use pillion_workspace::words::{clip, some_of};
use pillion_workspace::{Document, Error, Result};

/// `T` is the pattern, or what is made of it.
pub struct BySyntax<'a, T> {
    source: &'a str,
    make: Box<dyn Fn(Pattern) -> Result<T, PatternError> + Sync + 'a>,
    read: Mutex<BTreeMap<&'static str, Arc<Result<T, PatternError>>>>,
    /// The files and lines that may hold a match which the pattern cannot see.
    unseen: Mutex<Vec<String>>,
}

impl<'a, T> BySyntax<'a, T> {
    pub fn new(source: &'a str, make: impl Fn(Pattern) -> Result<T, PatternError> + Sync + 'a) -> Self {
        BySyntax { source, make: Box::new(make), read: Mutex::default(), unseen: Mutex::default() }
    }

    /// Every match holds it.
    pub fn word(&self) -> &'a str {
        Pattern::word(self.source)
    }

    /// Runs `work` on each script of a file that is in a language which can read the pattern.
    pub fn each<R>(
        &self,
        document: &Document,
        work: impl Fn(&T, &Script<'_>) -> Result<Vec<R>, PatternError>,
    ) -> Vec<R> {
        let (Document { path, text, .. }, mut results) = (document, Vec::new());
        let scripts = Script::all(path.as_str(), text);
        for script in &scripts {
            let Some(language) = Language::of_file(&script.path, script.text()) else { continue };
            let read = || Arc::new(Pattern::new(language, self.source).and_then(&self.make));
            let pattern = self.read.lock().entry(language.name).or_insert_with(read).clone();
            match pattern.as_ref().as_ref().map(|pattern| work(pattern, script)) {
                Ok(Ok(found)) => results.extend(found),
                Ok(Err(reason)) => self.unseen.lock().push(format!("{path} ({reason})")),
                Err(_) => return results,
            }
        }
        let mut blind = Pattern::blind_spots(path.as_str(), text, self.word());
        if Language::of_path(path.as_str()).is_some_and(Language::has_templates) {
            let is_in_template =
                |span: &pillion_syntax::Span| !Script::around(path.as_str(), text, span.start).is_embedded();
            blind.extend(
                pillion_syntax::identifiers(path.as_str(), text, self.word()).into_iter().filter(is_in_template),
            );
        }
        let lines = std::collections::BTreeSet::from_iter(blind.iter().map(|span| text.line_of(span.start as usize)));
        let lines = (!lines.is_empty())
            .then(|| format!("{path}:{} (in a macro, a template or a syntax error)", some_of(lines)));
        self.unseen.lock().extend(lines);
        results
    }

    /// What was not searched. Fails if no language that it met can read the pattern.
    pub fn finish(self) -> Result<Vec<String>> {
        let read = self.read.into_inner();
        let mut faults = read.iter().filter_map(|(language, it)| Some((language, it.as_ref().as_ref().err()?)));
        match faults.find(|(_, fault)| !matches!(fault, PatternError::NoGrammar)) {
            Some((language, fault)) if read.values().all(|it| it.is_err()) => Err(Error::usage(format!(
                "`{}` cannot be used in {language}: {fault}. Write whole code, with $A for a node and $$$A for several.",
                clip(self.source, 120)
            ))),
            _ => {
                let mut unseen = self.unseen.into_inner();
                unseen.sort();
                Ok(unseen)
            }
        }
    }
}

impl BySyntax<'_, Pattern> {
    /// The first match on each line that starts one.
    pub fn matches(&self, document: &Document) -> Vec<Range<usize>> {
        let find = |pattern: &Pattern, script: &Script<'_>| {
            Ok(pattern.find(script.text())?.into_iter().map(|it| script.origin(it).range()).collect())
        };
        let mut found: Vec<Range<usize>> = self.each(document, find);
        found.dedup_by_key(|found| document.text.line_of(found.start));
        found
    }
}
