//! `looking_at` and `reveal`: what the person sees in their editor.

use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use pillion_protocol::tools::semantic::{Diagnostics, LookingAt, Reveal};
use pillion_protocol::tools::{self, ToolRequest};
use pillion_workspace::buffers::Focus;
use pillion_workspace::words::{clip, first_of, line_span};
use pillion_workspace::{Error, Result, Text, WorkPath};
use serde::Serialize;
use serde_json::json;

use crate::Call;
use crate::diagnostics::{DiagnosticsReply, diagnostics};
use crate::reply::Answer;

const MAX_SELECTION: usize = 6_000;
const MAX_QUOTE: usize = 120;
/// How long a selection that was only overheard is taken to last.
const OVERHEARD_TIME: Duration = Duration::from_secs(60);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    editor: String,
    path: Option<WorkPath>,
    /// Of the cursor or the selection.
    lines: Option<RangeInclusive<usize>>,
    /// The selection, or else the cursor's line. None in an ignored file.
    text: Option<String>,
    is_selection: bool,
    /// None for an editor that reports each move.
    seconds_ago: Option<u64>,
    open: Vec<WorkPath>,
    problems: Option<DiagnosticsReply>,
}

#[derive(Serialize)]
pub struct Revealed {
    editor: String,
    place: String,
}

pub fn looking_at(call: &Call, _: LookingAt) -> Result<View> {
    let absent =
        || Error::unavailable("no editor has a file open through Pillion. Ask the person which place they mean.");
    let mut view = View::of(call, focus(call).ok_or_else(absent)?);
    // A problem quotes its line.
    let path = view.path.as_ref().filter(|path| !is_ignored(call, path));
    let problems = |path: &WorkPath| diagnostics(call, tools::parse(Diagnostics::NAME, json!({ "path": path }))?);
    view.problems = path.map(problems).transpose()?;
    Ok(view)
}

/// One line for a prompt, with when the selection was made. None unless some text is selected now.
pub(crate) fn selection(call: &Call) -> Option<(String, Instant)> {
    let focus = focus(call).filter(|focus| focus.is_live || focus.since.elapsed() < OVERHEARD_TIME)?;
    let (since, view) = (focus.since, View::of(call, focus));
    let words = view.text.as_ref().map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
    let quote = words.map(|words| format!(": `{}`", clip(&words, MAX_QUOTE))).unwrap_or_default();
    view.is_selection.then(|| (format!("the person has {} selected in {}{quote}", view.place(), view.editor), since))
}

pub fn reveal(call: &Call, Reveal { path, start_line, end_line }: Reveal) -> Result<Revealed> {
    let path = call.path(&path)?;
    let count = call.workspace.read(&path)?.text.line_count().max(1) as u32;
    let first = start_line.unwrap_or(1).max(1);
    if first > count {
        return Err(Error::usage(format!("{path} ends at line {count}.")));
    }
    let (last, editors) = (end_line.unwrap_or(first).clamp(first, count), call.services.journal.editors.as_ref());
    let place = format!("{path}:{}", line_span(first, last));
    let failed = |why: String| Error::unavailable(format!("{why}. Tell the person to look at {place}."));
    let editors = editors.ok_or_else(|| failed("no editor is attached".to_owned()))?;
    let editor =
        editors.reveal(&call.workspace.root.join(&path), first..=last).map_err(|why| failed(why.to_string()))?;
    Ok(Revealed { editor, place })
}

fn focus(call: &Call) -> Option<Focus> {
    call.services.journal.editors.as_ref()?.focus()
}

fn is_ignored(call: &Call, path: &WorkPath) -> bool {
    call.workspace.files.entry(path).is_none()
}

impl View {
    fn of(call: &Call, Focus { editor, path, selection, is_live, since, open }: Focus) -> View {
        let text: Option<Text> = path.as_ref().and_then(|path| call.workspace.try_read(path).ok()).map(|it| it.text);
        let span: Option<(&Text, Range<usize>)> =
            text.as_ref().zip(selection).map(|(text, [start, end])| (text, text.offset_of(start)..text.offset_of(end)));
        let lines = span
            .as_ref()
            .map(|(text, span)| text.line_of(span.start)..=text.line_of(span.end.saturating_sub(1).max(span.start)));
        // A block cursor is reported as one selected character.
        let selected =
            span.as_ref().and_then(|(text, span)| text.get(span.clone())).filter(|it| it.chars().nth(1).is_some());
        let shown = selected.or(text.as_ref().zip(lines.as_ref()).map(|(text, lines)| text.line(*lines.start())));
        let shown = shown.filter(|_| path.as_ref().is_some_and(|path| !is_ignored(call, path)));
        View {
            text: shown.map(|text| clip(text, MAX_SELECTION).into_owned()),
            is_selection: selected.is_some(),
            seconds_ago: (!is_live).then(|| since.elapsed().as_secs()),
            problems: None,
            editor,
            path,
            lines,
            open,
        }
    }

    fn place(&self) -> String {
        let lines =
            self.lines.as_ref().map(|lines| format!(":{}", line_span(*lines.start() as u64, *lines.end() as u64)));
        self.path
            .as_ref()
            .map_or("no file of this workspace".to_owned(), |path| format!("{path}{}", lines.unwrap_or_default()))
    }
}

impl Answer for View {
    fn text(&self) -> String {
        let age = self.seconds_ago.map(|seconds| format!(", as of {seconds} s ago")).unwrap_or_default();
        let verb = if self.is_selection { "has selected" } else { "is at" };
        let mut lines = vec![format!("{} {verb} {}{age}", self.editor, self.place())];
        lines.extend(self.text.as_ref().map(|text| text.trim_end().to_owned()));
        lines.extend((!self.open.is_empty()).then(|| format!("open: {}", first_of(30, &self.open))));
        lines.extend(self.problems.as_ref().map(Answer::text));
        lines.join("\n")
    }
}

impl Answer for Revealed {
    fn text(&self) -> String {
        format!("{} shows {}", self.editor, self.place)
    }
}
