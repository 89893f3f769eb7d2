//! Gives one host its hooks.

use serde_json::json;

use super::Run;
use crate::context::Context;
use crate::setup::dialect::Layout;
use crate::setup::hooks::{self, Hooks};
use crate::setup::hosts::Host;
use crate::setup::record::Content;
use crate::setup::report::Status;

const DESCRIPTION: &str = "its own edits are recorded and checked";

impl Run<'_> {
    pub(super) fn add_hooks(&mut self, host: Host) {
        let Context { root, environment, .. } = self.context;
        let Some(hooks) = Hooks::of(host, self.scope(), root, environment) else { return };
        let Some(settings) = self.read("hooks", &hooks.file) else { return };
        let (old, new) = (hooks.commands_in(&settings), hooks.command(&self.launcher, self.is_implicit_root()));
        // As with an entry, a command that is there stays unless it is broken and the new one would not be.
        let is_best = |old: &&String| hooks.can_start(old, environment) || !hooks.can_start(&new, environment);
        let command = old.iter().find(is_best).filter(|_| self.options.command.is_none()).unwrap_or(&new).clone();
        let status = if old.is_empty() { Status::Added } else { Status::Updated };
        if hooks.dialect.layout == Layout::Plugin {
            if old == [command.as_str()] {
                self.report.add("hooks", Status::Unchanged, "").at(&hooks.file);
            } else {
                self.change_text("hooks", status, DESCRIPTION, Content::Draft, &settings, &hooks.plugin(&command));
            }
        } else if old.len() == 1 && hooks.are_registered(&settings.value, &command) {
            self.report.add("hooks", Status::Unchanged, "").at(&hooks.file);
        } else {
            if let Some(manifest) = hooks.manifest().filter(|it| !it.exists()).and_then(|it| self.read("hooks", &it)) {
                let text = json!({ "name": hooks.name, "version": "1.0.0", "description": "Pillion's hooks" });
                self.change_text("hooks", status, "", Content::Draft, &manifest, &format!("{text:#}\n"));
            }
            let mut wanted = settings.value.clone();
            old.iter().for_each(|command| hooks::unregister(&mut wanted, command));
            let wanted = hooks.register(&mut wanted, &command).map(|()| wanted);
            self.change("hooks", status, DESCRIPTION, Content::Hooks { command }, &settings, wanted);
        }
    }
}
