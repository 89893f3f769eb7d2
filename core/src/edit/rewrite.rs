//! Replaces the code that a pattern matches, across files.

use pillion_analysis::search::{Corpus, literal_pattern, skipped_line};
use pillion_syntax::{Rewrite, Script};
use pillion_workspace::text::{Splice, endings};
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Error, Result, Text, pattern};

use super::draft::Draft;
use crate::read::grep::scope;
use crate::read::grep::syntax::BySyntax;

pub fn rewrite(draft: &mut Draft, glob: &Option<String>, pattern: &str, template: &str) -> Result<()> {
    let (view, by_syntax) = (draft.view(), BySyntax::new(pattern, |pattern| Rewrite::new(pattern, template)));
    let corpus = scope::narrowed(&view, Corpus::workspace(&view)?, glob, &None)?;
    let rewritten = |rewrite: &Rewrite, script: &Script<'_>| {
        let (old, (new, matches)) = (Text::from(script.text()), rewrite.apply(script.text())?);
        let in_file = |splice: Splice| {
            let origin = script.origin(splice.range.into());
            Splice { range: origin.range(), text: script.escaped(origin.start, &splice.text) }
        };
        Ok(vec![(matches, Vec::from_iter(endings::replacement(&old, 0..old.len(), &new).into_iter().map(in_file)))])
    };
    let mut found = corpus.search(&view, &literal_pattern(by_syntax.word())?, |document| {
        let (matches, splices): (Vec<usize>, Vec<Vec<Splice>>) =
            by_syntax.each(&document, rewritten).into_iter().unzip();
        Some((document, matches.iter().sum::<usize>(), splices.concat())).filter(|(_, matches, _)| *matches > 0)
    })?;
    found.skipped.extend(by_syntax.finish()?);
    let skipped = skipped_line(&found.skipped);
    if found.matches.is_empty() {
        let (pattern, files) = (clip(pattern, 120), count(found.searched, "file"));
        return Err(Error::not_found(
            format!("`{pattern}` matches nothing in {files}. `grep` takes it as `syntax`.\n{skipped}").trim_end(),
        ));
    }
    let total: usize = found.matches.iter().map(|(_, matches, _)| matches).sum();
    for (document, _, splices) in found.matches {
        let path = &document.path;
        if draft.text(path)? != document.text {
            return Err(Error::stale(format!("{path} changed during the rewrite. Call again.")));
        }
        let lines = splices.iter().map(|it| super::layout::whole_lines(&document.text, it.range.clone()));
        *draft.removed.entry(path.clone()).or_default() += &String::from_iter(lines.map(|lines| &document.text[lines]));
        draft.splice(path, splices)?;
        let (errors, text) = (|text: &Text| pillion_syntax::outline(path.as_str(), text).errors, draft.text(path)?);
        if let Some(error) = errors(&text).first().filter(|_| errors(&document.text).is_empty()) {
            let line = text.line_of(error.span.start as usize);
            return Err(Error::refused(format!(
                "not rewritten: `newText` would leave a syntax error.\n {path}:{line} {}",
                clip(text.line(line).trim(), 160)
            )));
        }
    }
    super::comments::note_lost(&view, draft);
    let times = |text: &str, name: &str| pattern!(r"\$+\w+").find_iter(text).filter(|it| it.as_str() == name).count();
    let mut variables = pattern!(r"\$+[A-Z_][A-Z0-9_]*").find_iter(template).map(|it| it.as_str());
    let repeated = variables.find(|name| times(template, name) > times(pattern, name));
    draft.notes.extend(repeated.map(|name| format!("any call in {name} now runs more than once")));
    draft.notes.push(format!("rewrote {}", count(total, "place")));
    if !skipped.is_empty() {
        draft.cautions.push("may be incomplete".to_owned());
        draft.notes.push(skipped.trim_end().to_owned());
    }
    Ok(())
}
