//! Asks a server for a rename, and checks that its answer is about the name that was asked.

use pillion_analysis::Analysis;
use pillion_analysis::search::words_in;
use pillion_workspace::servers::{FileOperation, FilePosition, ServerError, ServerResult};

use super::plan::by_words;

/// A server that still has a file's earlier tree renames whatever stood at the place then, so it is asked twice.
pub fn rename(call: &Analysis, spot: &FilePosition, new: &str) -> ServerResult<Vec<FileOperation>> {
    let old = spot.word();
    let ask = || call.servers()?.rename(call, spot, new);
    let first = ask()?;
    if !renames_another(&first.value, old) {
        return Ok(first);
    }
    let second = ask()?;
    if !renames_another(&second.value, old) {
        return Ok(second);
    }
    let server = second.server;
    Err(ServerError::Unusable(format!(
        "{server} would rename something other than `{old}`, so nothing is changed. Try again"
    )))
}

/// Whether there are edits, and none is at or beside the old name.
fn renames_another(operations: &[FileOperation], old: &str) -> bool {
    let mut touches_old = Vec::new();
    for operation in operations {
        if let FileOperation::Edit { base, edit, .. } = operation {
            let names = Vec::from_iter(words_in(base, old));
            let ranges = edit.splices().iter().flat_map(|it| by_words(base, it)).map(|it| it.range);
            touches_old.extend(ranges.map(|it| names.iter().any(|name| name.start <= it.end && it.start <= name.end)));
        }
    }
    !old.is_empty() && !touches_old.is_empty() && !touches_old.contains(&true)
}

#[cfg(test)]
mod tests {
    use pillion_workspace::text::{Splice, TextEdit};
    use pillion_workspace::{Text, WorkPath};

    use super::*;

    #[test]
    fn an_answer_that_leaves_the_old_name_everywhere_is_about_another() {
        let base = Text::from("class A { A() { made(); } void made() {} }");
        let is_astray = |range, text: &str| {
            let edit = TextEdit::new(&base, vec![Splice { range, text: text.to_owned() }]).unwrap();
            let path = WorkPath::new("A.java").unwrap();
            renames_another(&[FileOperation::Edit { path, base: base.clone(), edit }], "made")
        };
        assert!(is_astray(6..7, "report"));
        assert!(is_astray(0..base.len(), "class report { report() { made(); } void made() {} }"));
        assert!(!is_astray(0..base.len(), "class A { A() { report(); } void report() {} }"));
        assert!(!is_astray(20..20, ": report"));
        assert!(!renames_another(&[], "made"));
    }
}
