//! Changes a file once that is allowed, records the change, and reports what stood in its way.

use std::path::Path;

use super::Run;
use crate::setup::prompt::Prompt;
use crate::setup::record::{Change, Content};
use crate::setup::report::Status;
use crate::setup::settings::{self, Object, Settings};

impl Run<'_> {
    pub(super) fn read(&mut self, subject: &str, file: &Path) -> Option<Settings> {
        let failed = |problem| {
            self.report
                .add(subject, Status::Failed, problem)
                .at(file)
                .remedy("it was left untouched: mend it, and run this again");
        };
        Settings::read(file).map_err(failed).ok()
    }

    /// Whether the file now means `wanted`.
    pub(super) fn change(
        &mut self,
        subject: &str,
        status: Status,
        description: &str,
        content: Content,
        settings: &Settings,
        wanted: Result<Object, String>,
    ) -> bool {
        let file = &settings.path;
        let text = match wanted.and_then(|wanted| settings.text_for(&wanted)) {
            Ok(text) => text,
            Err(problem) => {
                let remedy = format!("it was left untouched: mend it, or add this by hand: {description}");
                self.report.add(subject, Status::Failed, problem).at(file).remedy(remedy);
                return false;
            }
        };
        self.change_text(subject, status, description, content, settings, &text)
    }

    pub(super) fn change_text(
        &mut self,
        subject: &str,
        status: Status,
        description: &str,
        content: Content,
        settings: &Settings,
        text: &str,
    ) -> bool {
        let file = &settings.path;
        let is_done = self.options.dry_run
            || self.is_allowed(subject, file)
                && self.write(Change::new(subject, content, settings, text), settings, text);
        if is_done {
            self.report.add(subject, if self.options.dry_run { Status::Planned } else { status }, description).at(file);
        }
        is_done
    }

    pub(super) fn write_draft(&mut self, file: &Path, text: &str) -> bool {
        let Some(settings) = self.read("project", file) else { return false };
        self.is_allowed("project", file)
            && self.write(Change::new("project", Content::Draft, &settings, text), &settings, text)
    }

    fn write(&mut self, change: Change, settings: &Settings, text: &str) -> bool {
        let subject = change.subject.clone();
        let written = self.record.write(&self.places, change, settings, text);
        let failed = |problem| {
            self.report
                .add(&subject, Status::Failed, problem)
                .at(&settings.path)
                .remedy("mend that, and run this again")
        };
        written.map_err(failed).is_ok()
    }

    /// A link in the project can lead out of it.
    fn is_allowed(&mut self, subject: &str, file: &Path) -> bool {
        let destination = settings::destination(file);
        let question = format!("Change {}, which is outside the project?", self.report.show(&destination));
        if destination.starts_with(&self.context.root) || self.prompt.confirm(&question) {
            return true;
        }
        let is_asked_for = subject == "hooks" && self.options.hooks
            || self.options.clients.iter().any(|host| host.facts().name == subject);
        let status = if is_asked_for && self.prompt == Prompt::Unattended { Status::Failed } else { Status::Skipped };
        self.report.add(subject, status, "it is outside the project").at(&destination).remedy("add --yes to change it");
        false
    }
}
