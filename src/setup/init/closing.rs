//! Ends the report with the project's servers, the editors' entries and what the user does next.

use console::style;
use pillion_lsp_proxy::Inventory;
use pillion_protocol::wire::Reply;
use pillion_workspace::words::count;
use serde_json::json;

use super::Run;
use crate::context::Context;
use crate::setup::hosts::Host;
use crate::setup::languages;
use crate::setup::report::Status;

impl Run<'_> {
    pub(super) async fn finish(mut self, registered: &[Host]) -> Reply {
        let Context { root, environment, .. } = self.context;
        let inventory = Inventory::load(root, environment);
        let needs = inventory.as_ref().map(|inventory| languages::needs(root, inventory)).unwrap_or_default();
        if let Err(problem) = &inventory {
            self.report.add("server", Status::Failed, problem);
        }
        languages::report(self.context, &needs, &mut self.report).await;

        let mut closing = String::new();
        let editors = self.options.editors.iter().map(|editor| editor.entry(&self.launcher, &needs, root, environment));
        let editors: Vec<_> = editors.collect();
        for entry in &editors {
            closing +=
                &format!("{}\n\n{}\n", style(format!("For {}, add to {}:", entry.name, entry.file)).bold(), entry.text);
        }
        closing += &self.next_steps(registered);
        let verdict = match self.report.count(Status::Failed) {
            _ if self.options.dry_run => format!("would set up {}; nothing was written", root.display()),
            0 => format!("set up {}", root.display()),
            failed => format!("partly set up {}: {} failed", root.display(), count(failed, "step")),
        };
        let clients: Vec<&str> = registered.iter().map(|host| host.facts().name).collect();
        self.report.into_reply(
            &verdict,
            &closing,
            json!({ "clients": clients, "editors": editors, "dryRun": self.options.dry_run }),
        )
    }

    fn next_steps(&self, registered: &[Host]) -> String {
        let is_new = |host: &&Host| {
            self.report.steps.iter().any(|step| step.subject == host.facts().name && step.status == Status::Added)
        };
        let added: Vec<&Host> = registered.iter().filter(is_new).collect();
        let mut lines =
            Vec::from_iter(added.iter().map(|host| format!("{}: {}.", host.facts().title, host.facts().next)));
        if self.options.tools.is_none() && !added.is_empty() {
            lines.push(
                "\nThe tools stand beside the host's own. To replace those, run `pillion init --tools core`".to_owned(),
            );
            lines.push(match added.contains(&&Host::Claude) {
                true => {
                    "and turn the host's off, as in `claude --disallowedTools Read Grep Glob Edit Write`.".to_owned()
                }
                false => "and turn off the host's tools for reading, searching and editing.".to_owned(),
            });
        }
        if !self.options.dry_run {
            lines.push("Language servers among this project's own packages may now run.".to_owned());
            lines.push(
                "`pillion record` runs the tests once, so that a change then runs only those that execute it."
                    .to_owned(),
            );
            lines.push("`pillion doctor` checks the set-up, and `pillion remove` undoes it.".to_owned());
        }
        lines.join("\n")
    }
}
