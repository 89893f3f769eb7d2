//! What the server is told that its one client can do, and what each editor is told that the server can do.

use serde_json::{Value, json};

use crate::message::method::{FILES_CHANGED, PULL_DIAGNOSTICS, SETTINGS_CHANGED};

/// What an editor declared, as far as the proxy acts on it.
#[derive(Clone, Debug, Default)]
pub struct Abilities(Value);

/// How the server wants to hear of documents.
#[derive(Debug, Default)]
pub struct TextSync {
    pub open_close: bool,
    pub change: ChangeKind,
    /// Whether to include the text, if it wants to hear of saves at all.
    pub save: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ChangeKind {
    #[default]
    None,
    Full,
    Incremental,
}

/// Capabilities that change the shape of replies in ways that cannot be undone for a client that lacks them.
const NEVER_DECLARED: &[&str] = &[
    "/offsetEncoding",
    "/experimental/snippetTextEdit",
    "/textDocument/codeAction/resolveSupport",
    "/textDocument/completion/completionList/applyKindSupport",
    "/textDocument/semanticTokens/multilineTokenSupport",
    "/textDocument/semanticTokens/overlappingTokenSupport",
    "/workspace/symbol/resolveSupport",
    "/workspace/workspaceEdit/changeAnnotationSupport",
    "/workspace/workspaceEdit/snippetEditSupport",
];

/// The first editor's capabilities, its own extensions included, under a rich set that serves any later client.
pub fn for_server(mut capabilities: Value) -> Value {
    // What is registered later reaches only the editors that support that; a static capability reaches all.
    remove_dynamic_registration(&mut capabilities);
    for pointer in NEVER_DECLARED {
        if let Some((parent, name)) = pointer.rsplit_once('/')
            && let Some(Value::Object(parent)) = capabilities.pointer_mut(parent)
        {
            parent.shift_remove(name);
        }
    }
    merge(&mut capabilities, serde_json::from_str(include_str!("capabilities.json")).expect("the file is valid JSON"));
    capabilities["general"]["positionEncodings"] = json!(["utf-16"]);
    capabilities
}

/// The server's `initialize` result for one editor. The proxy always wants changes and saves, whatever the server does.
pub fn for_editor(result: &Value, abilities: &Abilities) -> Value {
    let mut result = result.clone();
    let capabilities = &mut result["capabilities"];
    let sync = json!({ "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": false } } });
    merge(capabilities, sync);
    if !abilities.has("/textDocument/diagnostic")
        && let Some(capabilities) = capabilities.as_object_mut()
    {
        capabilities.shift_remove("diagnosticProvider");
    }
    result
}

impl Abilities {
    pub fn of(capabilities: &Value) -> Abilities {
        Abilities(capabilities.clone())
    }

    /// Whether the capability at this JSON pointer is declared, and not as `false`.
    pub fn has(&self, pointer: &str) -> bool {
        self.0.pointer(pointer).is_some_and(is_declared)
    }

    pub fn lists(&self, pointer: &str, item: &str) -> bool {
        self.0.pointer(pointer).and_then(Value::as_array).is_some_and(|items| items.iter().any(|listed| listed == item))
    }

    /// Neovim declares only file operations, which exist nowhere but in `documentChanges`.
    pub fn takes_document_changes(&self) -> bool {
        self.has("/workspace/workspaceEdit/documentChanges") || self.has("/workspace/workspaceEdit/resourceOperations")
    }

    /// Whether a registration of `method` may be sent to this editor.
    pub fn can_register(&self, method: &str) -> bool {
        match method {
            PULL_DIAGNOSTICS | FILES_CHANGED | SETTINGS_CHANGED => self.has(&format!("/{method}/dynamicRegistration")),
            // Every editor already sends these, and would send them twice.
            "textDocument/didOpen" | "textDocument/didChange" | "textDocument/didSave" | "textDocument/didClose" => {
                false
            }
            _ => true,
        }
    }
}

impl TextSync {
    pub fn of(capabilities: &Value) -> TextSync {
        let kind = |value: &Value| match value.as_u64() {
            Some(1) => ChangeKind::Full,
            Some(2) => ChangeKind::Incremental,
            _ => ChangeKind::None,
        };
        match &capabilities["textDocumentSync"] {
            sync @ Value::Object(_) => TextSync {
                open_close: sync["openClose"] == true,
                change: kind(&sync["change"]),
                save: is_declared(&sync["save"]).then(|| sync["save"]["includeText"] == true),
            },
            number => {
                let change = kind(number);
                let is_on = change != ChangeKind::None;
                TextSync { open_close: is_on, change, save: is_on.then_some(false) }
            }
        }
    }
}

/// An empty object, as in `"hoverProvider": {}`, declares a capability.
pub fn is_declared(capability: &Value) -> bool {
    !matches!(capability, Value::Null | Value::Bool(false))
}

/// Objects merge, lists are joined with `over` first, and otherwise `over` wins.
fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (name, value) in over {
                merge(base.entry(name).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(mut over)) => {
            base.retain(|item| !over.contains(item));
            over.append(base);
            *base = over;
        }
        (base, over) => *base = over,
    }
}

fn remove_dynamic_registration(capabilities: &mut Value) {
    if let Value::Object(members) = capabilities {
        members.shift_remove("dynamicRegistration");
        members.values_mut().for_each(remove_dynamic_registration);
    }
}
