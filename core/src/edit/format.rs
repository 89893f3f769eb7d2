//! Formats what an edit touched, and leaves the rest of the file as it was.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use pillion_workspace::content::FileContent;
use pillion_workspace::text::diff::{Hunk, hunks};
use pillion_workspace::text::endings::{self, Plain};
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::draft::Draft;
use super::formatter::Formatter;

/// After this, the remaining files are written unformatted, so that the caller's host does not give up.
const TIME_FOR_ALL_FILES: Duration = Duration::from_secs(15);

pub fn touched_lines(draft: &mut Draft) -> Result<()> {
    let (began, mut notes) = (Instant::now(), BTreeSet::new());
    let paths: Vec<WorkPath> = draft.changed_files().map(|(path, _)| path.clone()).collect();
    for path in paths {
        let before = draft.before(&path).as_ref().and_then(FileContent::text).cloned().unwrap_or_default();
        let text = draft.files[&path].text().cloned().filter(|text| *text != before);
        let Some((text, formatter)) = text.and_then(|text| Some((text, Formatter::of(draft.call, &path)?))) else {
            continue;
        };
        let knowledge = draft.call.services.awareness.of(draft.call);
        if !formatter.is_installed() && !knowledge.missing_formatters.lock().insert(formatter.name) {
            continue;
        }
        if began.elapsed() > TIME_FOR_ALL_FILES {
            notes.insert(format!("not formatted, for lack of time: {path} and the files after it"));
            break;
        }
        match format_touched(
            |text| formatter.format(text),
            &Plain::of(&before).text,
            &Plain::of(&text).text,
            &draft.carried,
        ) {
            Ok(formatted) => {
                let splices = endings::replacement(&text, 0..text.len(), &formatted);
                notes.extend((!splices.is_empty()).then(|| format!("formatted with {}", formatter.name)));
                draft.splice(&path, splices)?;
            }
            Err(reason) => drop(notes.insert(format!("not formatted: {reason}"))),
        }
    }
    draft.notes.extend(notes);
    Ok(())
}

/// `after` with those of the formatter's changes that are due to the edit. All texts have LF endings.
fn format_touched(
    formatter: impl Fn(&str) -> Result<String>,
    before: &str,
    after: &str,
    carried: &BTreeSet<String>,
) -> Result<String> {
    let format = |text: &str| {
        let formatted = Plain::of(&formatter(text)?).text;
        let stays_open = !before.is_empty() && !text.ends_with('\n');
        Ok::<_, Error>(if stays_open { formatted.trim_end_matches('\n').to_owned() } else { formatted })
    };
    let (whole, touched) = (format(after)?, hunks(before, after));
    let is_touched =
        |change: &Hunk| touched.iter().any(|edit| edit.new.start <= change.old.start && change.old.end <= edit.new.end);
    let (mut partial, after_lines, whole_lines) = (after.to_owned(), Text::from(after), Text::from(whole.as_str()));
    let is_carried = |change: &Hunk| {
        let (line, Range { start, end }) = (|index| carried.contains(after_lines.line(index)), change.old.clone());
        if start == end { line(start) && line(start + 1) } else { (start + 1..=end).all(line) }
    };
    let changes = hunks(after, &whole).into_iter().flat_map(line_by_line);
    let (inside, outside): (Vec<Hunk>, Vec<Hunk>) = changes.partition(|it| is_touched(it) && !is_carried(it));
    // In a file that was formatted, every change is due to the edit, such as aligning the neighbours of a new field.
    if outside.is_empty()
        || !outside.iter().any(is_carried) && format(before).is_ok_and(|formatted| formatted == before)
    {
        return Ok(whole);
    }
    for Hunk { old, new } in inside.iter().rev() {
        let formatted = &whole[whole_lines.line_range(new.start + 1, new.end)];
        partial.replace_range(after_lines.line_range(old.start + 1, old.end), formatted);
    }
    // Half of a formatter's changes can be wrong code, as when it moves an import. Then the whole would differ.
    let is_sound = partial == after || format(&partial).is_ok_and(|again| again == whole);
    Ok(if is_sound { partial } else { after.to_owned() })
}

fn line_by_line(hunk: Hunk) -> Vec<Hunk> {
    match hunk.old.len() == hunk.new.len() {
        true => hunk.old.zip(hunk.new).map(|(old, new)| Hunk { old: old..old + 1, new: new..new + 1 }).collect(),
        false => vec![hunk],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_touched(formatter: fn(&str) -> Result<String>, before: &str, after: &str) -> Result<String> {
        super::format_touched(formatter, before, after, &BTreeSet::from(["moved".to_owned()]))
    }

    fn capitals(text: &str) -> Result<String> {
        Ok(text.to_uppercase())
    }

    fn sorted(text: &str) -> Result<String> {
        Ok(text.split_inclusive('\n').collect::<BTreeSet<_>>().into_iter().collect())
    }

    #[test]
    fn only_touched_lines_change_in_an_unformatted_file() {
        assert_eq!(format_touched(capitals, "a\nb\nc\n", "a\nx\nc\n").unwrap(), "a\nX\nc\n");
    }

    #[test]
    fn a_line_that_only_moved_stays_as_it_was() {
        assert_eq!(format_touched(capitals, "", "new\nmoved\n").unwrap(), "NEW\nmoved\n");
    }

    #[test]
    fn a_formatted_file_stays_formatted() {
        assert_eq!(format_touched(sorted, "a\nb\nc\n", "z\nb\nc\n").unwrap(), "b\nc\nz\n");
    }

    #[test]
    fn half_of_a_move_is_never_taken() {
        let after = "z\nb\nc\nd\nf\ne\n";
        assert_eq!(format_touched(sorted, "a\nb\nc\nd\nf\ne\n", after).unwrap(), after);
    }
}
