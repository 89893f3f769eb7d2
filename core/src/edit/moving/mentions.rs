//! Paths and dotted names in any text that a move leaves pointing elsewhere: in settings, links, styles and strings.

use std::ops::Range;

use pillion_analysis::graph::modules::folders_around;
use pillion_analysis::graph::{folder_of, join};
use pillion_workspace::WorkPath;

use super::python;
use super::survey::{Survey, strip_folder};

/// A longer word is data, such as an image in a style sheet.
const LONGEST: usize = 512;

/// `stem` is the name of what moves, without its extension.
pub fn find(survey: &Survey<'_>, path: &str, text: &str, stem: &str) -> Vec<Range<usize>> {
    let (from, module) = (survey.from.as_str(), python::moved_name(survey));
    let is_path_character =
        |it: char| !it.is_whitespace() && !"\"'`<>(){},;:=#?*|\\$".contains(it) || from.contains(it);
    let around = |(at, found): (usize, &str)| {
        let (first, last) =
            (text.floor_char_boundary(at.saturating_sub(LONGEST)), text.floor_char_boundary(at + LONGEST));
        let start = first + text[first..at].trim_end_matches(is_path_character).len();
        let end = last - text[at + found.len()..last].trim_start_matches(is_path_character).len();
        start..end.min(start + text[start..end].strip_suffix('.').map_or(end, str::len))
    };
    let own_paths = text.match_indices("./").filter(|_| survey.is_moved(path));
    let mut ranges: Vec<Range<usize>> = text.match_indices(stem).chain(own_paths).map(around).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    ranges.retain(|range| {
        let word = &text[range.clone()];
        let is_module = |module: &String| {
            let is_qualified = module.contains('.') || text[..range.start].ends_with(['"', '\'']) && word != module;
            let rest = word.strip_prefix(module.as_str());
            is_qualified && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        is_stale_path(survey, path, word) || module.as_ref().is_some_and(is_module)
    });
    ranges
}

fn is_stale_path(survey: &Survey<'_>, path: &str, word: &str) -> bool {
    let (from, is_relative) = (survey.from.as_str(), word.starts_with("./") || word.starts_with("../"));
    let means_moved = |target: &str| match survey.is_moved(target) {
        true => word.contains(['/', '.']),
        false => is_relative && from.rsplit_once('.').is_some_and(|(stem, _)| stem == target),
    };
    let beside = join(folder_of(path), word);
    let exists = || WorkPath::new(&beside).is_some_and(|it| survey.before.workspace.root.join(&it).exists());
    if means_moved(&beside) || is_relative && survey.is_moved(path) && exists() {
        return means_moved(&beside) && !survey.is_moved(&beside)
            || join(folder_of(&survey.place(path)), word) != survey.place(&beside);
    }
    // Other paths count from the root of the workspace or of a package.
    let roots = folders_around(path).skip(1).filter(|root| strip_folder(root, from).is_none());
    word.contains('/') && !word.starts_with("../") && roots.map(|root| join(root, word)).any(|it| survey.is_moved(&it))
}
