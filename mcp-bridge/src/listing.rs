//! What a host is told when it connects: the tools of a profile, and the instructions.

use pillion_protocol::tools::{self, Effect, Profile};
use rmcp::model::{Tool, ToolAnnotations};

/// Some hosts cut instructions here.
const MAX_INSTRUCTIONS_BYTES: usize = 2048;

const INSTRUCTIONS: &str = "Pillion shares the editor's language servers and unsaved text. A symbol is Name, \
    Type.method or path::Name. An edit's reply shows the result and what it broke in any file, so do not reread or \
    rebuild to check. Every tool also takes root (another worktree), and reads take budget (tokens).";

pub fn tools(profile: &Profile) -> Vec<Tool> {
    let describe = |tool: &tools::Tool| {
        let described = Tool::new(tool.name, tool.summary(), tool.schema(profile.detail()));
        // Hosts take a tool without annotations to be one that may change things.
        match tool.effect {
            Effect::Reads => described.with_annotations(ToolAnnotations::new().read_only(true)),
            Effect::Records => described.with_annotations(ToolAnnotations::new().destructive(false)),
            Effect::Writes | Effect::Runs => described,
        }
    };
    tools::all().iter().filter(|tool| profile.lists(tool)).map(describe).collect()
}

pub fn instructions(profile: &Profile, notes: Option<&str>) -> String {
    let mut text = INSTRUCTIONS.to_owned();
    if *profile == Profile::Beside {
        text += " Prefer these tools for declarations, references and edits that can break callers. One `apply` renames, \
            moves a symbol or changes a signature in every file, with no need to read them first.";
    }
    if let Some(notes) = notes {
        text += &format!("\nProject notes: {notes}");
    }
    if text.len() > MAX_INSTRUCTIONS_BYTES {
        let pointer = "… (`capabilities` has the rest)";
        text.truncate(text.floor_char_boundary(MAX_INSTRUCTIONS_BYTES - pointer.len()));
        text += pointer;
    }
    text
}
