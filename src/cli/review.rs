//! `pillion review`: walks a person through the pending hunks, or acts on those that a script names.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use console::{Style, style};
use pillion_core::review::Hunk;
use pillion_protocol::wire::Reply;
use pillion_workspace::text::diff::changed_words;
use serde_json::{Value, json};

use crate::context::Context;
use crate::setup::prompt::{Prompt, ask};

const HELP: &str = "\
y  keep this hunk                 n  undo this hunk
a  keep the rest of this file     d  undo the rest of this file
t  keep the rest of this turn     r  undo this hunk, with a reason for the agent
s  skip it for now                q  stop";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Review {
    #[command(subcommand)]
    action: Option<Decision>,
    /// Only this file or folder
    path: Option<PathBuf>,
    /// Ask about each hunk, also without a terminal
    #[arg(short, long)]
    patch: bool,
}

#[derive(Subcommand)]
enum Decision {
    /// Accept hunks
    Keep {
        /// Hunks' ids, files, folders, turns (c7), revisions (r8) or `all`
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Take hunks out of their files
    Undo {
        /// Hunks' ids, files, folders, turns (c7), revisions (r8) or `all`
        #[arg(required = true)]
        names: Vec<String>,
        /// Why, for the agent
        #[arg(long)]
        reason: Option<String>,
    },
}

impl Review {
    /// `folder` is where the user stands, relative to the root.
    pub async fn run(self, context: &Context, folder: &Path) -> Result<Reply, Reply> {
        let placed = |names: Vec<String>| {
            let is_file = |name: &str| context.root.join(folder).join(name).exists();
            Vec::from_iter(
                names.into_iter().map(|name| if is_file(&name) { json!(folder.join(name)) } else { json!(name) }),
            )
        };
        let listing = json!({ "path": self.path.map(|path| folder.join(path)) });
        let is_attended =
            Prompt::new(false, context.prints_json) == Prompt::Terminal && std::io::stdout().is_terminal();
        let request = match self.action {
            Some(Decision::Keep { names }) => json!({ "keep": placed(names) }),
            Some(Decision::Undo { names, reason }) => json!({ "undo": placed(names), "reason": reason }),
            None if self.patch || is_attended => return walk(context, listing).await,
            None => listing,
        };
        Ok(context.call("review", request).await)
    }
}

/// The list is read again after each answer, since an agent may still be at work.
async fn walk(context: &Context, listing: Value) -> Result<Reply, Reply> {
    let mut skipped = BTreeSet::new();
    loop {
        let reply = context.call("review", listing.clone()).await;
        if reply.is_error() {
            return Err(reply);
        }
        let mut hunks: Vec<Hunk> = serde_json::from_value(reply.data["hunks"].clone()).map_err(Reply::failure)?;
        hunks.retain(|hunk| !skipped.contains(&hunk.id));
        let summary = Reply { text: reply.text.lines().next().unwrap_or_default().to_owned(), ..reply };
        let Some(hunk) = hunks.first() else { return Ok(summary) };
        print!("\n{}", show(hunk));
        let ids = |is_wanted: &dyn Fn(&Hunk) -> bool| {
            Vec::from_iter(hunks.iter().filter(|it| is_wanted(it)).map(|it| &it.id))
        };
        let is_in_turn = |it: &Hunk| it.turn == hunk.turn && (it.turn.is_some() || it.revision == hunk.revision);
        let request = loop {
            let question = format!("({} left) Keep this hunk [y,n,a,d,t,r,s,q,?]?", hunks.len());
            break match ask(&question).map(|answer| answer.to_lowercase()).as_deref() {
                Some("y") => json!({ "keep": [hunk.id] }),
                Some("n") => json!({ "undo": [hunk.id] }),
                Some("a") => json!({ "keep": ids(&|it| it.path == hunk.path) }),
                Some("d") => json!({ "undo": ids(&|it| it.path == hunk.path) }),
                Some("t") => json!({ "keep": ids(&is_in_turn) }),
                Some("r") if let Some(reason) = ask("Reason:") => json!({ "undo": [hunk.id], "reason": reason }),
                Some("s") => Value::Null,
                Some("q") | None => return Ok(summary),
                Some(_) => {
                    println!("{HELP}");
                    continue;
                }
            };
        };
        if request.is_null() {
            skipped.insert(hunk.id.clone());
        } else {
            let reply = context.call("review", request.clone()).await;
            if reply.is_error() || request.get("undo").is_some() {
                println!("{}", printable(&reply.text));
            }
        }
    }
}

fn show(hunk: &Hunk) -> String {
    let title = format!("{} {}", hunk.place(), hunk.symbol.as_deref().unwrap_or_default());
    let mut text =
        format!("{}\n{}\n", style(printable(title.trim_end())).bold(), style(printable(&hunk.source())).dim());
    let context = |lines: &str| String::from_iter(lines.lines().map(|line| format!(" {}\n", printable(line))));
    text += &context(&hunk.above);
    let [old, new] = changed_words(&hunk.old, &hunk.new);
    for (sign, colour, words) in [('-', Style::new().red(), old), ('+', Style::new().green(), new)] {
        let mut is_open = false;
        for (piece, is_changed) in
            words.iter().flat_map(|(words, it)| words.split_inclusive('\n').map(move |piece| (piece, *it)))
        {
            text.extend((!is_open).then(|| colour.apply_to(sign).to_string()));
            let is_marked = is_changed && !hunk.old.is_empty() && !hunk.new.is_empty();
            let look = if is_marked { colour.clone().reverse() } else { colour.clone() };
            text += &look.apply_to(printable(piece.trim_end_matches(['\r', '\n']))).to_string();
            is_open = !piece.ends_with('\n');
            text.extend((!is_open).then_some('\n'));
        }
        text.extend(is_open.then_some("\n\\ No newline at end of file\n"));
    }
    text + &context(&hunk.below)
}

/// A file's text must not steer the terminal that it is reviewed in.
fn printable(text: &str) -> String {
    let is_plain = |it: char| !it.is_control() || matches!(it, '\t' | '\n');
    text.chars().map(|it| if is_plain(it) { it.to_string() } else { it.escape_default().to_string() }).collect()
}
