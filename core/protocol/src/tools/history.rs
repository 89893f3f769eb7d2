//! The tools for checkpoints and what changed.

use super::common::Paging;

choices! {
    /// Whose changes `revert` undoes.
    RevertScope { Mine = "mine", All = "all" }
}

arguments! {
    /// Which changes to show.
    Comparison {
        /// A revision (`r7`), a checkpoint (`c2`) or a git ref. By default HEAD, or without one the oldest revision kept.
        since: Option<String>,
        /// Only this file or folder.
        target: Option<String> = [alias("path")],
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
        paging: Paging,
    }

    /// Record the workspace's state for `revert`.
    Checkpoint = "checkpoint", Records {
        /// What the state is, for the list.
        note: Option<String>,
    }

    /// Undo edits back to a revision (r7) or checkpoint (c2), keeping others' changes. No id lists them.
    ///
    /// On overlap it changes nothing and shows the conflict. It first takes a checkpoint, so it can be reverted too.
    Revert = "revert", Writes {
        /// The checkpoint or revision to go back to.
        checkpoint_id: Option<String> = [alias("checkpoint"), alias("revision"), alias("id")],
        /// `mine`, the default, undoes what was written through Pillion. `all` also undoes what shell commands and
        /// other tools did to files that are not ignored.
        scope: Option<RevertScope> = [hint("all: shell changes too")],
        /// Undo just that revision, and keep the later ones.
        only: bool,
        /// Only these files or folders.
        paths: Vec<String>,
        /// Go ahead although HEAD has moved, or the edits are those of another connected agent or an editor.
        force: bool = [rare()],
        /// Say what would change, and write nothing.
        dry_run: bool,
    }
}
