//! The changed files with both their texts, and which of them are not source that can be analysed.

use std::sync::LazyLock;

use pillion_syntax::{Family, Language};
use pillion_workspace::disk::Unreadable;
use pillion_workspace::git::{Git, ObjectId};
use pillion_workspace::project::Patterns;
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::{Scope, Unanalyzed};
use crate::Analysis;

pub(super) const BUILD_FILE: &str = "a build file";
const RESOURCE_FOLDERS: &[&str] = &["testdata/", "__snapshots__/", "**/src/*/resources/"];

pub(super) struct ChangedFile {
    pub path: WorkPath,
    /// None where the file is missing, or is not read because it is not source.
    pub old: Option<Text>,
    pub new: Option<Text>,
}

/// In order of path. The new texts are left for [`keep_source`].
pub(super) fn read(analysis: &Analysis, scope: &Scope) -> Result<Vec<ChangedFile>> {
    let mut files = Vec::new();
    if let Scope::Texts(texts) = scope {
        files.extend(texts.iter().map(|(path, old)| ChangedFile { path: path.clone(), old: old.clone(), new: None }));
    } else {
        let git = analysis.required_git("selecting affected tests")?;
        let base = match (scope, git.head()?) {
            (Scope::SinceMergeBase(branch), head) => Some(merge_base(&git, head, branch.as_deref())?),
            (_, head) => head,
        };
        for difference in git.differences(&analysis.workspace, base)? {
            analysis.check_cancelled()?;
            let old = if why_not_source(&difference.path).is_none() { git.old_text(&difference)? } else { None };
            files.push(ChangedFile { path: difference.path, old, new: None });
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|later, first| later.path == first.path);
    Ok(files)
}

/// Reads the new texts of the files that can be analysed, and says of each other file why it cannot.
pub(super) fn keep_source(
    analysis: &Analysis,
    files: Vec<ChangedFile>,
    unanalyzed: &mut Vec<Unanalyzed>,
) -> Result<Vec<ChangedFile>> {
    let project = analysis.workspace.project()?;
    let new_text = |file: &ChangedFile| {
        if let Some(reason) = why_not_source(&file.path) {
            return Err(reason);
        } else if project.hides(&file.path) {
            return Err("generated or in an ignored directory");
        }
        let new = match analysis.workspace.try_read(&file.path) {
            Ok(document) => Some(document.text),
            Err(Unreadable::Missing) => None,
            Err(_) => return Err("cannot be read as text"),
        };
        let is_too_large = |text: &Text| text.len() as u64 > project.memory.max_file_bytes;
        if new.iter().chain(&file.old).any(is_too_large) { Err("larger than maxFileBytes") } else { Ok(new) }
    };
    let mut kept = Vec::new();
    for file in files {
        match new_text(&file) {
            Ok(new) => kept.push(ChangedFile { new, ..file }),
            Err(reason) => unanalyzed.push(Unanalyzed { path: file.path, reason: reason.to_owned() }),
        }
    }
    Ok(kept)
}

/// None for source code of the project or its tests.
pub(super) fn why_not_source(path: &WorkPath) -> Option<&'static str> {
    static PATTERNS: LazyLock<[Patterns; 2]> = LazyLock::new(|| {
        [pillion_syntax::build_files(), RESOURCE_FOLDERS]
            .map(|list| Patterns::new(list.iter().copied()).expect("built-in patterns are valid"))
    });
    // Frameworks name ordinary source this way too, as in `src/app/app.config.ts`.
    let is_in_source = || path.file_name().contains(".config.") && path.as_str().split('/').any(|name| name == "src");
    match Language::of_path(path.as_str()) {
        _ if PATTERNS[1].matches(path) => Some("a resource"),
        _ if PATTERNS[0].matches(path) && !is_in_source() => Some(BUILD_FILE),
        Some(language) if language.family == Family::Prose => Some("a document"),
        Some(language) if language.embeds_code() && !language.has_templates() => Some("a notebook"),
        Some(_) => None,
        None => Some("a resource, or code in a language without analysis"),
    }
}

fn merge_base(git: &Git, head: Option<ObjectId>, branch: Option<&str>) -> Result<ObjectId> {
    let branch = match branch {
        Some(branch) => branch.to_owned(),
        None => git.default_branch()?.ok_or_else(|| {
            Error::usage(
                "origin/HEAD is not set, so there is no branch to compare with. Name one with `base_branch` (--base), \
                 run `git remote set-head origin --auto`, or use scope `shallow`.",
            )
        })?,
    };
    let base = git.resolve(&branch)?;
    head.map(|head| git.merge_base(head, base)).transpose()?.flatten().ok_or_else(|| {
        Error::not_found(format!(
            "HEAD and {branch} share no commit. In a shallow clone, run `git fetch --unshallow`; or use scope `shallow`."
        ))
    })
}
