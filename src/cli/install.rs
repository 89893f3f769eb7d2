//! `pillion install --grammars`: downloads grammars that are not compiled in.

use std::collections::BTreeSet;

use pillion_protocol::wire::Reply;
use pillion_syntax::pack;
use serde_json::json;

use super::Context;

/// Downloads the named grammars, or with none named those for the workspace's files that have no compiled-in one.
pub fn grammars(context: &Context, names: &[String], dry_run: bool) -> Result<Reply, Reply> {
    if !pack::IS_SUPPORTED {
        return Err(Reply::failure(
            "this build loads no further grammars. Build with `TSLP_OFFLINE=1 cargo install --path . --features grammars`.",
        ));
    }
    let folder = context.places()?.grammars();
    let mut wanted: BTreeSet<&str> = names.iter().map(String::as_str).collect();
    if wanted.is_empty() {
        let root = pillion_workspace::Root::new(&context.root).map_err(Reply::failure)?;
        wanted
            .extend(pillion_workspace::files::list(&root).iter().filter_map(|path| pack::language_for(path.as_str())));
    }
    let (present, missing): (Vec<&str>, Vec<&str>) =
        wanted.into_iter().partition(|name| pack::is_installed(&folder, name));
    if !dry_run && !missing.is_empty() {
        pack::install(&folder, &missing).map_err(Reply::failure)?;
    }
    let text = match (missing.is_empty(), dry_run) {
        (true, _) => "no grammar is missing".to_owned(),
        (false, true) => format!("would download {} into {}", missing.join(", "), folder.display()),
        (false, false) => format!("installed {} into {}", missing.join(", "), folder.display()),
    };
    Ok(Reply::success(text, json!({ "grammars": missing, "present": present, "folder": folder, "dryRun": dry_run })))
}
