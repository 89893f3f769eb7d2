//! Budgets and continuation, the same for every tool: cut at whole items, give the true total and a handle.

use std::collections::VecDeque;

use parking_lot::Mutex;
use pillion_protocol::tools::common::Paging;
use pillion_workspace::{Digest, Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::estimate_tokens;
use crate::Call;

/// Most hosts show 30,000 characters or more. The difference is left for a reply's first and last lines.
const DEFAULT_BYTES: usize = 28_200;
const DEFAULT_LINES: usize = 732;
/// Some releases of Codex cut a reply at 10 KiB or 256 lines.
const NARROW_HOST: &str = "codex";
const NARROW_SHARE: usize = 3;
const FRAME_TOKENS: usize = 50;
const MAX_BUDGET: usize = 200_000;
const KEPT_HANDLES: usize = 512;

/// Marks an item's text as the rest of the line before it.
pub const SAME_LINE: char = '\0';

/// The part of a list that fits the reply.
#[derive(Clone, Debug, Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many items came before this page.
    pub offset: usize,
    pub total: usize,
    #[serde(rename = "continue")]
    pub handle: Option<String>,
    /// The items as text.
    #[serde(skip)]
    body: String,
}

#[derive(Default)]
pub(crate) struct Handles(Mutex<VecDeque<Continuation>>);

#[derive(Clone)]
struct Continuation {
    handle: String,
    tool: &'static str,
    arguments: Value,
    offset: usize,
    /// Of the whole list, so that a handle outlives changes to anything else.
    fingerprint: Digest,
}

impl Call {
    /// Cuts `items` to the budget, from where the `continue` handle left off. Call it once a reply.
    ///
    /// `render` gives an item's lines without a final newline. It gets the item before it on the page too,
    /// so that it can print a heading, such as a path, only where that changes. See also [`SAME_LINE`].
    pub fn page<T>(
        &self,
        paging: &Paging,
        items: Vec<T>,
        render: impl Fn(Option<&T>, &T) -> String,
    ) -> Result<Page<T>> {
        self.page_of_at_most(usize::MAX, paging, items, render)
    }

    /// Like [`Call::page`], with a `limit` on the count too.
    pub fn page_of_at_most<T>(
        &self,
        limit: usize,
        paging: &Paging,
        mut items: Vec<T>,
        render: impl Fn(Option<&T>, &T) -> String,
    ) -> Result<Page<T>> {
        let fingerprint = || {
            let mut hasher = blake3::Hasher::new();
            let previous = std::iter::once(None).chain(items.iter().map(Some));
            for (previous, item) in previous.zip(&items) {
                hasher.update(render(previous, item).as_bytes());
            }
            Digest(hasher.finalize().into())
        };
        let handles = &self.services.handles;
        let resumed = paging.resume.as_deref().filter(|handle| !handle.is_empty());
        let resumed = resumed.map(|handle| handles.find(self.tool, handle)).transpose()?;
        if resumed.as_ref().is_some_and(|earlier| earlier.fingerprint != fingerprint()) {
            return Err(Error::stale("what this handle covers has changed since. Call again without `continue`."));
        }

        let (offset, total) = (resumed.as_ref().map_or(0, |earlier| earlier.offset), items.len());
        let (mut body, mut end, mut lines, mut tokens) = (String::new(), offset, 0, FRAME_TOKENS);
        while end < total && end - offset < limit.max(1) {
            let text = render((end > offset).then(|| &items[end - 1]), &items[end]) + "\n";
            lines += text.matches('\n').count();
            tokens += estimate_tokens(&text);
            if end > offset && !self.is_within(paging, body.len() + text.len(), lines, tokens) {
                break;
            }
            let rest_of_line = text.strip_prefix(SAME_LINE).filter(|_| body.pop().is_some());
            lines -= usize::from(rest_of_line.is_some());
            body += rest_of_line.unwrap_or(&text);
            end += 1;
        }

        let handle = (end < total)
            .then(|| handles.issue(self, end, resumed.map_or_else(fingerprint, |earlier| earlier.fingerprint)));
        items.truncate(end);
        Ok(Page { items: items.split_off(offset.min(end)), offset, total, handle, body })
    }

    /// Whether `text` alone would fit on a page.
    pub fn fits(&self, paging: &Paging, text: &str) -> bool {
        self.is_within(paging, text.len(), text.lines().count() + 1, FRAME_TOKENS + estimate_tokens(text))
    }

    fn is_within(&self, paging: &Paging, bytes: usize, lines: usize, tokens: usize) -> bool {
        let share = if self.caller.identity.name.starts_with(NARROW_HOST) { NARROW_SHARE } else { 1 };
        match paging.budget {
            Some(budget) => tokens <= budget.min(MAX_BUDGET),
            None => bytes <= DEFAULT_BYTES / share && lines <= DEFAULT_LINES / share,
        }
    }
}

impl<T> Page<T> {
    /// Whether any item is left out, before or after.
    pub fn is_cut(&self) -> bool {
        self.items.len() < self.total
    }

    /// The items' lines, then how many are left and the handle. Each line ends with a newline.
    pub fn text(&self, noun: &str) -> String {
        let left = self.total - self.offset - self.items.len();
        self.text_leaving(&pillion_workspace::words::count(left, &format!("more {noun}")))
    }

    pub fn text_leaving(&self, rest: &str) -> String {
        self.handle
            .as_ref()
            .map_or_else(|| self.body.clone(), |handle| format!("{}… {rest}: continue={handle}\n", self.body))
    }
}

impl Handles {
    /// For a call that continues an earlier one, that call's arguments with this one's budget.
    pub fn with_earlier_arguments(&self, tool: &str, arguments: Value) -> Result<Value> {
        let handle = arguments.get("continue").and_then(Value::as_str).filter(|handle| !handle.is_empty());
        let Some(handle) = handle else { return Ok(arguments) };
        let mut earlier = self.find(tool, handle)?.arguments;
        for name in ["continue", "budget"].into_iter().filter(|name| !arguments[name].is_null() && arguments[name] != 0)
        {
            earlier[name] = arguments[name].clone();
        }
        Ok(earlier)
    }

    fn find(&self, tool: &str, handle: &str) -> Result<Continuation> {
        match self.0.lock().iter().rfind(|continuation| continuation.handle == handle) {
            Some(found) if found.tool == tool => Ok(found.clone()),
            Some(found) => Err(Error::usage(format!("the handle {handle} is from `{}`. Pass it to that.", found.tool))),
            None => Err(Error::stale(format!(
                "the handle `{handle}` is unknown or expired. Call again without `continue`."
            ))),
        }
    }

    fn issue(&self, call: &Call, offset: usize, fingerprint: Digest) -> String {
        let name = Digest::of(format!("{} {} {offset} {fingerprint}", call.tool, call.arguments).as_bytes());
        let handle = format!("h{}", &name.short()[..6]);
        let arguments = if call.arguments.is_object() { call.arguments.clone() } else { Value::Null };
        let mut handles = self.0.lock();
        if handles.len() == KEPT_HANDLES {
            handles.pop_front();
        }
        handles.push_back(Continuation { handle: handle.clone(), tool: call.tool, arguments, offset, fingerprint });
        handle
    }
}
