//! `pillion record`: records coverage, and moves records between machines. Only this command reads and writes files outside the workspace.

use std::path::{Path, PathBuf};

use clap::Args;
use pillion_analysis::coverage::{self, Store};
use pillion_protocol::wire::Reply;
use pillion_workspace::git::Git;
use pillion_workspace::words::count;
use pillion_workspace::{Cancellation, Error, Root};
use serde_json::json;

use super::affected::WAIT_SECONDS;
use crate::context::Context;
use crate::setup::prompt::Prompt;

#[derive(Args)]
pub struct Record {
    /// Only the tests in this file or folder
    path: Option<String>,
    /// Only this part of the test files, such as 2/4
    #[arg(long, value_name = "N/COUNT")]
    shard: Option<String>,
    /// Then write the record to this file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Take in exported records, and run nothing
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["path", "shard"])]
    import: Vec<PathBuf>,
    /// Delete the record, and run nothing
    #[arg(long, conflicts_with_all = ["path", "shard", "export", "import"])]
    clear: bool,
    /// Download what is needed into Pillion's state folder without asking
    #[arg(short, long)]
    yes: bool,
}

impl Record {
    /// `folder` is where the user stands, relative to the root.
    pub async fn run(self, context: &Context, folder: &Path) -> Result<Reply, Reply> {
        let root = Root::new(&context.root).map_err(Reply::failure)?;
        let git = Git::open(&root, &Default::default(), &context.environment, &Cancellation::default());
        let store = Store::of(&context.places()?.shared_folder(), &root, git);
        let mut reply = if self.clear {
            store.clear().map_err(Reply::failure)?;
            Reply::success("deleted the record; the graph chooses tests again", json!({ "total": 0 }))
        } else if self.import.is_empty() {
            self.record(context, folder).await
        } else {
            import(&store, &root, &self.import).map_err(Reply::failure)?
        };
        if let Some(file) = self.export.filter(|_| !reply.is_error()) {
            let failed = |cause| {
                Reply::failure(format!("the tests are recorded, but {} could not be written: {cause}.", file.display()))
            };
            store.load().map_err(Reply::failure)?.write(&file).map_err(failed)?;
            reply.text += &format!("\nexported to {}", file.display());
        }
        Ok(reply)
    }

    async fn record(&self, context: &Context, folder: &Path) -> Reply {
        let path = self.path.as_ref().map(|path| folder.join(path));
        let request =
            |install: bool| json!({ "path": path, "shard": self.shard, "install": install, "wait": WAIT_SECONDS });
        let reply = context.call("record", request(self.yes)).await;
        let is_agreed = |what| {
            Prompt::new(false, context.prints_json).confirm(&format!("Download {what} into Pillion's state folder?"))
        };
        match reply.data["needs"].as_str() {
            Some(what) if is_agreed(what) => context.call("record", request(true)).await,
            Some(_) => Reply { text: reply.text.replace("`install`", "--yes"), ..reply },
            None => reply,
        }
    }
}

/// All of the files, or none.
fn import(store: &Store, root: &Root, files: &[PathBuf]) -> pillion_workspace::Result<Reply> {
    let (mut imported, mut total) = (0, 0);
    store.update(|record| {
        for file in files {
            let other = coverage::Record::read(file)?;
            if let Some(absent) = other.foreign_file(|path| root.join(path).is_file()) {
                let problem = format!("is another project's record: most of its code, such as {absent}, is not here");
                return Err(Error::refused(format!(
                    "{} {problem}. Export it from this repository, at this folder.",
                    file.display()
                )));
            }
            imported += other.test_count();
            record.merge(other);
        }
        total = record.test_count();
        Ok(())
    })?;
    let text = format!("imported {}; the record has {total}", count(imported, "test"));
    Ok(Reply::success(text, json!({ "imported": imported, "total": total })))
}
