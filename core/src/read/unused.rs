//! The `unused` tool.

use pillion_analysis::search::skipped_line;
use pillion_analysis::unused::{self, Unused};
use pillion_protocol::tools::semantic::Unused as Request;
use pillion_workspace::Result;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{count, line_span, some_of};
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnusedReply {
    only_in_tests: usize,
    declarations: Page<Unused>,
    other_languages: Vec<&'static str>,
    skipped: Vec<String>,
    provenance: Provenance,
}

pub fn unused(call: &Call, Request { path, public, paging }: Request) -> Result<UnusedReply> {
    let folder = call.path(path.as_deref().unwrap_or("."))?;
    if !call.workspace.root.join(&folder).exists() {
        return Err(call.missing(&folder));
    }
    let report = unused::find(call, &folder, public)?;
    let only_in_tests = report.unused.iter().filter(|it| it.only_in_tests).count();
    let declarations = call.page(&paging, report.unused, render)?;
    // A use by reflection, or from outside the workspace, is seen by nobody.
    let provenance = Provenance::new(Certainty::Structural, "tree-sitter")
        .limited(true, Completeness::MayBeIncomplete)
        .limited(declarations.is_cut(), Completeness::Cut);
    let (other_languages, skipped) = (Vec::from_iter(report.other_languages), Vec::from_iter(report.skipped));
    Ok(UnusedReply { only_in_tests, declarations, other_languages, skipped, provenance })
}

fn render(previous: Option<&Unused>, it: &Unused) -> String {
    let heading = if previous.is_some_and(|previous| previous.path == it.path) {
        String::new()
    } else {
        format!("{}\n", it.path)
    };
    let marks = [(it.only_in_tests, " (only tests use it)"), (it.public, " (public)")]
        .map(|(holds, mark)| if holds { mark } else { "" });
    format!("{heading}{} {} {}{}", line_span(it.start_line, it.end_line), it.kind, it.name, marks.concat())
}

impl Answer for UnusedReply {
    fn text(&self) -> String {
        let mut verdict = count(self.declarations.total - self.only_in_tests, "unused declaration");
        verdict.extend((self.only_in_tests > 0).then(|| format!(", and {} that only tests use", self.only_in_tests)));
        let lacking = Some(some_of(&self.other_languages)).filter(|names| !names.is_empty());
        let lacking =
            lacking.map(|names| format!("not looked at: {names}, whose entry points Pillion does not know\n"));
        format!(
            "{verdict} {}\n{}{}{}",
            self.provenance,
            self.declarations.text("declaration"),
            lacking.unwrap_or_default(),
            skipped_line(&self.skipped)
        )
    }
}
