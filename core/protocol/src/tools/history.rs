//! The tools for checkpoints and what changed.

use super::common::Paging;

choices! {
    /// Whose changes `revert` undoes.
    RevertScope { Mine = "mine", All = "all" }
}

choices! {
    /// `text` is for reading, within the budget. `git` is whole and exact, as git gives it.
    Format { Text = "text", Git = "git" }
}

arguments! {
    /// Which changes to show.
    Comparison {
        /// A revision (`r7`), a checkpoint (`c2`), two of those (`c2..r9`) or a git ref. By default HEAD, or without one the oldest revision kept.
        since: Option<String>,
        /// Only this file or folder.
        target: Option<String> = [alias("path")],
        /// Only the changes of `me`, `agents`, `editor`, `outside`, or a name as `log` shows it.
        by: Option<String> = [rare()],
    }
}

arguments! {
    /// How to undo or redo a turn.
    Reversal {
        /// Go ahead although HEAD has moved.
        force: bool = [rare()],
        /// Show the diff that it would make, and write nothing.
        dry_run: bool,
    }
}

tools! {
    /// List changed files and symbols, and who changed them, since a revision, checkpoint or git ref.
    ///
    /// Untracked files and unsaved buffers count.
    Changes = "changes", Reads {
        comparison: Comparison,
        paging: Paging,
    }

    /// Show a unified diff since a revision, checkpoint or git ref.
    ///
    /// Untracked files and unsaved buffers count.
    Diff = "diff", Reads {
        comparison: Comparison,
        /// `git` gives a whole patch, with modes and binary files, for `git apply`.
        format: Option<Format> = [rare()],
        paging: Paging,
    }

    /// List revisions, newest first: who changed which files, and how. Shell writes and editors' saves count.
    Log = "log", Reads {
        /// Only those that changed this file or folder.
        path: Option<String> = [alias("target")],
        /// Only those of `me`, `agents`, `editor`, `outside`, or a name as the log shows it.
        by: Option<String>,
        /// The most revisions; 20 by default.
        limit: Option<usize>,
        paging: Paging,
    }

    /// Show a file as it was at a revision or checkpoint. With no path, show what that revision changed.
    Show = "show", Reads {
        /// `r7`, `c2`, or `r7:path`.
        revision: String,
        path: Option<String>,
        /// `git` gives a file's exact bytes as `base64`, or a whole patch.
        format: Option<Format> = [rare()],
        paging: Paging,
    }

    /// Record the workspace's state for `revert`.
    Checkpoint = "checkpoint", Records {
        /// What the state is, for the list.
        note: Option<String>,
    }

    /// Undo edits back to a revision (r7) or checkpoint (c2), keeping others' changes. No id lists them.
    ///
    /// On overlap it changes nothing and shows the conflict. It leaves a checkpoint, so it can be reverted too.
    Revert = "revert", Writes {
        /// The checkpoint or revision to go back to.
        checkpoint_id: Option<String> = [alias("checkpoint"), alias("revision"), alias("id")],
        /// `mine`, the default, undoes an agent's own changes, and for a person those of every agent. `all` undoes
        /// everyone's, shell commands' and editors' too, in files that are not ignored.
        scope: Option<RevertScope> = [hint("all: shell changes too")],
        /// Undo just that revision, and keep the later ones.
        only: bool,
        /// Undo just these revisions (`r8`, or `r5..r8` for those after r5), in place of an id.
        revisions: Vec<String> = [rare()],
        /// Only these files or folders. `cart.go:10-20` takes only the changes at those lines.
        paths: Vec<String>,
        /// Go ahead although HEAD has moved, or the edits are those of another connected agent or an editor.
        force: bool = [rare()],
        /// Show the diff that it would make, and write nothing.
        dry_run: bool,
        /// `git` makes a dry run's diff a whole patch.
        format: Option<Format> = [rare()],
    }

    /// Take back the agent's latest turn, shell edits included, keeping others' changes.
    ///
    /// Each further call takes back the turn before. Where no hook reports prompts, each revision is a turn.
    Undo = "undo", Writes {
        reversal: Reversal,
    }

    /// Bring back the turn that `undo` took last.
    Redo = "redo", Writes {
        reversal: Reversal,
    }

    /// List the agents' hunks that the person has not yet kept or undone.
    ///
    /// Only a person can keep and undo. Each takes hunks' ids, files, folders, turns (`c7`), revisions (`r8`) or `all`.
    Review = "review", Writes {
        /// List only this file or folder.
        path: Option<String>,
        /// Accept these.
        keep: Vec<String>,
        /// Take these out, as one transaction that `redo` brings back.
        undo: Vec<String>,
        /// Why they are undone, for the agent.
        reason: Option<String>,
    }
}
