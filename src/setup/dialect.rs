//! What each host calls its events and tools, where it keeps hooks, and how it takes an answer.

use pillion_protocol::hook::ToolKind;
use serde_json::{Value, json};

use super::hosts::Host;

pub struct Dialect {
    pub events: &'static [(&'static str, When, Option<Channel>)],
    shell: &'static str,
    edit: &'static str,
    read: &'static str,
    pub layout: Layout,
    /// From the root, and from the home folder or the host's own. `NAME` is Pillion's.
    pub files: [&'static str; 2],
    /// The project's folder, as a word of a hook's command line.
    pub folder: &'static str,
    /// Ten seconds, in the host's unit.
    pub timeout: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Prompt,
    Before,
    After,
    Stop,
}

/// How text reaches the model.
#[derive(Clone, Copy)]
pub enum Channel {
    Context,
    CursorContext,
    /// The turn goes on.
    Block,
    NestedBlock,
    FollowUp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Each event has groups, and each group a matcher and handlers.
    Grouped,
    /// Each event has handlers.
    Flat,
    /// A JavaScript module.
    Plugin,
}

use Channel::{Block, Context, CursorContext, FollowUp, NestedBlock};
use When::{After, Before, Prompt, Stop};

const CLAUDE: Dialect = Dialect {
    events: &[
        ("UserPromptSubmit", Prompt, Some(Context)),
        ("PreToolUse", Before, Some(Context)),
        ("PostToolUse", After, Some(Context)),
        ("PostToolUseFailure", After, Some(Context)),
        ("Stop", Stop, Some(Block)),
    ],
    shell: "Bash|PowerShell",
    edit: "Edit|MultiEdit|Write|NotebookEdit",
    read: "Read",
    layout: Layout::Grouped,
    files: [".claude/settings.json", "settings.json"],
    folder: "\"$CLAUDE_PROJECT_DIR\"",
    timeout: 10,
};

impl Dialect {
    /// None for a host without hooks.
    pub fn of(host: Host) -> Option<Dialect> {
        Some(match host {
            Host::Claude => CLAUDE,
            Host::Codex => Dialect {
                events: &[
                    ("UserPromptSubmit", Prompt, Some(Context)),
                    ("PreToolUse", Before, None),
                    ("PostToolUse", After, Some(Context)),
                    ("Stop", Stop, Some(Block)),
                ],
                shell: "Bash",
                edit: "apply_patch",
                read: "",
                files: [".codex/hooks.json", "hooks.json"],
                folder: ".",
                ..CLAUDE
            },
            Host::Gemini => Dialect {
                events: &[
                    ("BeforeAgent", Prompt, Some(Context)),
                    ("BeforeTool", Before, None),
                    ("AfterTool", After, Some(Context)),
                    ("AfterAgent", Stop, Some(Block)),
                ],
                shell: "run_shell_command",
                edit: "replace|write_file",
                read: "read_file",
                files: [".gemini/settings.json", "settings.json"],
                // It quotes the value itself.
                folder: "$GEMINI_PROJECT_DIR",
                timeout: 10_000,
                ..CLAUDE
            },
            Host::Cursor => Dialect {
                events: &[
                    ("beforeSubmitPrompt", Prompt, None),
                    ("preToolUse", Before, None),
                    ("postToolUse", After, Some(CursorContext)),
                    ("postToolUseFailure", After, None),
                    ("stop", Stop, Some(FollowUp)),
                ],
                shell: "Shell",
                edit: "Write|StrReplace|Delete",
                layout: Layout::Flat,
                files: [".cursor/hooks.json", "hooks.json"],
                folder: ".",
                ..CLAUDE
            },
            Host::Vscode => Dialect {
                events: &[
                    ("UserPromptSubmit", Prompt, None),
                    ("PreToolUse", Before, None),
                    ("PostToolUse", After, Some(Context)),
                    ("Stop", Stop, Some(NestedBlock)),
                ],
                shell: "run_in_terminal",
                edit: "create_file|replace_string_in_file|multi_replace_string_in_file|insert_edit_into_file|apply_patch",
                read: "read_file",
                layout: Layout::Flat,
                files: [".github/hooks/NAME.json", "~/.copilot/hooks/NAME.json"],
                folder: ".",
                ..CLAUDE
            },
            Host::Opencode => Dialect {
                events: &[
                    ("chat.message", Prompt, None),
                    ("tool.execute.before", Before, None),
                    ("tool.execute.after", After, Some(Context)),
                    ("session.idle", Stop, None),
                ],
                shell: "bash",
                edit: "edit|write|multiedit|apply_patch",
                read: "read",
                layout: Layout::Plugin,
                files: [".opencode/plugins/NAME.js", "plugins/NAME.js"],
                folder: ".",
                ..CLAUDE
            },
            Host::Goose => Dialect {
                events: &[
                    ("UserPromptSubmit", Prompt, None),
                    ("PreToolUse", Before, None),
                    ("PostToolUse", After, None),
                    ("PostToolUseFailure", After, None),
                    ("Stop", Stop, Some(Block)),
                ],
                shell: "developer__shell|shell",
                edit: "developer__edit|developer__write|edit|write",
                read: "",
                files: [".agents/plugins/NAME/hooks/hooks.json", "~/.agents/plugins/NAME/hooks/hooks.json"],
                folder: ".",
                ..CLAUDE
            },
            Host::Zed => return None,
        })
    }

    pub fn event(&self, name: &str) -> Option<(When, Option<Channel>)> {
        self.events.iter().find(|(known, ..)| *known == name).map(|(_, when, channel)| (*when, *channel))
    }

    pub fn kind_of(&self, tool: &str) -> Option<ToolKind> {
        let kinds = [(self.shell, ToolKind::Shell), (self.edit, ToolKind::Edit), (self.read, ToolKind::Read)];
        let is_among = |names: &str| !tool.is_empty() && names.split('|').any(|name| name == tool);
        kinds.into_iter().find(|(names, _)| is_among(names)).map(|(_, kind)| kind)
    }

    /// The tools that an event is wanted for.
    pub fn matcher(&self, when: When) -> Option<String> {
        match when {
            After if !self.read.is_empty() => Some([self.shell, self.edit, self.read].join("|")),
            Before | After => Some([self.shell, self.edit].join("|")),
            Prompt | Stop => None,
        }
    }
}

impl Channel {
    pub fn output(self, event: &str, text: &str) -> Value {
        match self {
            Context => json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } }),
            CursorContext => json!({ "additional_context": text }),
            Block => json!({ "decision": "block", "reason": text }),
            NestedBlock => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "decision": "block", "reason": text } })
            }
            FollowUp => json!({ "followup_message": text }),
        }
    }
}
