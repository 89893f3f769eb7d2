//! The agents' hosts: where each keeps its MCP servers, and how it spells one.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::root;
use pillion_workspace::process;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings::Settings;

/// The name of Pillion's entry among a host's servers.
const SERVER: &str = "pillion";

/// What Cursor and VS Code replace with the open folder.
pub const WORKSPACE_FOLDER: &str = "${workspaceFolder}";

/// Codex gives a server only the variables that its entry names. These choose the daemon and the toolchains.
const PASSED_ON: &str = "PILLION_STATE_DIR XDG_CONFIG_HOME JAVA_HOME VIRTUAL_ENV CONDA_PREFIX \
    PYTHONPATH GOFLAGS GOPATH GOROOT CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTFLAGS NODE_OPTIONS";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Host {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Cursor,
    #[value(alias = "copilot")]
    Vscode,
    Gemini,
    Opencode,
    Goose,
    Zed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// In the project, and meant to be committed.
    Project,
    /// In the user's own settings.
    User,
}

/// Where an entry goes.
pub struct Place {
    pub file: PathBuf,
    pub key: Vec<String>,
}

pub struct Facts {
    pub name: &'static str,
    pub title: &'static str,
    programs: &'static [&'static str],
    /// What a project holds once the host is used there.
    signs: &'static [&'static str],
    /// The first that exists, or else the first.
    project_files: &'static [&'static str],
    user_files: &'static [&'static str],
    section: &'static str,
    /// What the user does next.
    pub next: &'static str,
}

impl Host {
    pub fn all() -> impl Iterator<Item = Host> {
        Host::value_variants().iter().copied()
    }

    pub fn facts(self) -> Facts {
        match self {
            Host::Claude => Facts {
                name: "claude",
                title: "Claude Code",
                programs: &["claude"],
                signs: &[".claude", "CLAUDE.md", ".mcp.json"],
                project_files: &[".mcp.json"],
                user_files: &[".claude.json"],
                section: "mcpServers",
                next: "start it here, and approve the server if it asks",
            },
            Host::Codex => Facts {
                name: "codex",
                title: "Codex",
                programs: &["codex"],
                signs: &[".codex"],
                project_files: &[".codex/config.toml"],
                user_files: &["config.toml"],
                section: "mcp_servers",
                next: "start it here, trust the project, and approve the hooks in /hooks",
            },
            Host::Cursor => Facts {
                name: "cursor",
                title: "Cursor",
                programs: &["cursor", "cursor-agent"],
                signs: &[".cursor", ".cursorrules"],
                project_files: &[".cursor/mcp.json"],
                user_files: &["mcp.json"],
                section: "mcpServers",
                next: "turn the server on in its MCP settings",
            },
            Host::Vscode => Facts {
                name: "vscode",
                title: "VS Code",
                programs: &["code", "code-insiders"],
                signs: &[".vscode/mcp.json", ".github/copilot-instructions.md"],
                project_files: &[".vscode/mcp.json"],
                user_files: &["mcp.json"],
                section: "servers",
                next: "start the server from \"MCP: List Servers\"",
            },
            Host::Gemini => Facts {
                name: "gemini",
                title: "Gemini CLI",
                programs: &["gemini"],
                signs: &[".gemini", "GEMINI.md"],
                project_files: &[".gemini/settings.json"],
                user_files: &["settings.json"],
                section: "mcpServers",
                next: "start it here and trust the folder; /mcp lists the server",
            },
            Host::Opencode => Facts {
                name: "opencode",
                title: "opencode",
                programs: &["opencode"],
                signs: &[".opencode", "opencode.json", "opencode.jsonc"],
                project_files: &[
                    "opencode.json",
                    "opencode.jsonc",
                    ".opencode/opencode.json",
                    ".opencode/opencode.jsonc",
                ],
                user_files: &["opencode.json", "opencode.jsonc"],
                section: "mcp",
                next: "start it here",
            },
            Host::Goose => Facts {
                name: "goose",
                title: "goose",
                // A database migration tool has the same name.
                programs: &[],
                signs: &[".goosehints"],
                project_files: &[],
                user_files: &["config.yaml"],
                section: "extensions",
                next: "start a session here",
            },
            Host::Zed => Facts {
                name: "zed",
                title: "Zed",
                programs: &["zed", "zeditor"],
                signs: &[".zed"],
                project_files: &[".zed/settings.json"],
                user_files: &["settings.json"],
                section: "context_servers",
                next: "trust the project if it asks; the Agent Panel's settings list the server",
            },
        }
    }

    pub fn is_used_in(self, root: &Path) -> bool {
        self.facts().signs.iter().any(|sign| root.join(sign).exists())
    }

    pub fn is_detected(self, root: &Path, environment: &Environment) -> bool {
        self.is_used_in(root)
            || self.facts().programs.iter().any(|name| process::find(name, environment, root).is_some())
            || self.user_folder(environment).is_some_and(|folder| folder.is_dir())
    }

    /// None where the host has no settings of that scope.
    pub fn place(self, scope: Scope, root: &Path, environment: &Environment) -> Option<Place> {
        let Facts { project_files, user_files, section, .. } = self.facts();
        let mut key = vec![section.to_owned(), SERVER.to_owned()];
        let (folder, names) = match (scope, self) {
            (Scope::Project, _) => (root.to_owned(), project_files),
            // Its "local" scope, which holds for every worktree and folder of one repository, and outranks `.mcp.json`.
            (Scope::User, Host::Claude) => {
                let repository = root::worktrees(root).into_iter().next().map_or(root.to_owned(), |main| main.path);
                let project = repository.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                key.splice(0..0, ["projects".to_owned(), project]);
                (environment.get("CLAUDE_CONFIG_DIR").map(PathBuf::from).or(environment.home())?, user_files)
            }
            (Scope::User, _) => (self.user_folder(environment)?, user_files),
        };
        let mut files = names.iter().map(|name| folder.join(name));
        Some(Place { file: files.clone().find(|file| file.exists()).or(files.next())?, key })
    }

    pub fn user_folder(self, environment: &Environment) -> Option<PathBuf> {
        let variable = |name| environment.get(name).map(PathBuf::from);
        let home = environment.home()?;
        Some(match self {
            Host::Claude => variable("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")),
            Host::Codex => variable("CODEX_HOME").unwrap_or(home.join(".codex")),
            Host::Cursor => home.join(".cursor"),
            Host::Vscode => os::configuration_home(environment)?.join("Code").join("User"),
            Host::Gemini => variable("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini"),
            Host::Opencode => variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode"),
            Host::Goose => os::program_settings(environment, "goose", r"Block\goose\config")?,
            Host::Zed => os::zed_settings(environment)?,
        })
    }

    /// Why the host will not use an entry in this file, with the remedy.
    pub fn obstacle(
        self,
        scope: Scope,
        file: &Settings,
        root: &Path,
        environment: &Environment,
    ) -> Option<(String, &'static str)> {
        match (self, scope) {
            (Host::Claude, _) => {
                let line = serde_json::from_str::<Value>(file.text.as_ref()?).err()?.line();
                Some((
                    format!("line {line}: Claude Code reads only strict JSON"),
                    "take out the comments and trailing commas",
                ))
            }
            (Host::Codex, Scope::Project) => {
                let own = Settings::read(&self.place(Scope::User, root, environment)?.file).ok()?;
                let main = root::worktrees(root).into_iter().next().map(|main| main.path);
                let covers = |folder: &str| root.starts_with(folder) || main.as_deref() == Some(Path::new(folder));
                let mut projects = own.value.get("projects").and_then(Value::as_object).into_iter().flatten();
                let is_trusted =
                    projects.any(|(folder, project)| covers(folder) && project["trust_level"] == "trusted");
                let problem = "Codex reads this only in a project that it trusts".to_owned();
                (own.text.is_some() && !is_trusted).then_some((problem, "start Codex here, and trust the project"))
            }
            _ => None,
        }
    }

    /// Whether it expands [`WORKSPACE_FOLDER`].
    pub fn has_variables(self) -> bool {
        matches!(self, Host::Cursor | Host::Vscode)
    }

    /// The entry that runs `words`, of which the first is the program.
    pub fn entry(self, scope: Scope, words: &[String]) -> Value {
        let (command, args) = (&words[0], &words[1..]);
        match self {
            // Without `alwaysLoad` it hides the tools behind a search.
            Host::Claude => json!({ "type": "stdio", "command": command, "args": args, "alwaysLoad": true }),
            Host::Codex => {
                json!({ "command": command, "args": args, "env_vars": Vec::from_iter(PASSED_ON.split(' ')) })
            }
            Host::Gemini => json!({ "command": command, "args": args }),
            Host::Cursor => json!({ "type": "stdio", "command": command, "args": args }),
            // An empty or multi-root window cannot expand the variable in a user's entry. It starts in the open folder anyway.
            Host::Vscode if scope == Scope::User => json!({ "type": "stdio", "command": command, "args": args }),
            Host::Vscode => json!({ "type": "stdio", "command": command, "args": args, "cwd": WORKSPACE_FOLDER }),
            Host::Opencode => json!({ "type": "local", "command": words, "enabled": true }),
            Host::Goose => json!({
                "enabled": true, "type": "stdio", "name": SERVER, "description": "Language servers, symbols and checkpoints",
                "cmd": command, "args": args, "timeout": 300,
            }),
            Host::Zed => json!({ "command": command, "args": args, "env": {} }),
        }
    }
}

/// The fields of an entry that hold its command line.
pub const COMMAND_FIELDS: [&str; 3] = ["command", "cmd", "args"];

/// The command line of any host's entry. Empty for one that names a URL.
pub fn words_of(entry: &Value) -> Vec<String> {
    let values = COMMAND_FIELDS.iter().filter_map(|field| entry.get(field));
    let values = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.filter_map(Value::as_str).map(str::to_owned).collect()
}

pub fn has_url(entry: &Value) -> bool {
    ["url", "httpUrl", "uri"].iter().any(|field| entry.get(field).is_some())
}

/// The value of a flag such as `--tools`.
pub fn flag_of<'a>(words: &'a [String], flag: &str) -> Option<&'a str> {
    let joined = words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    joined.or_else(|| words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_str()))
}
