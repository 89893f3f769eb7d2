//! Rewrites a rich reply into the plainer form that an editor without some capability understands.

use pillion_workspace::{Error, Result};
use serde_json::{Map, Value, json};

use super::capabilities::Abilities;
use crate::json;
use crate::message::Message;

/// The plainer result, or `None` if the editor can take it as it is.
pub fn result(method: &str, result: &str, abilities: &Abilities, request: &Message) -> Option<Value> {
    let lacks = |pointer: &str, sign: &str| !abilities.has(pointer) && result.contains(sign);
    match method {
        "textDocument/definition"
        | "textDocument/declaration"
        | "textDocument/typeDefinition"
        | "textDocument/implementation"
            if lacks(&format!("/{method}/linkSupport"), "\"targetUri\"") =>
        {
            let links: Vec<Value> = json::parse(result)?;
            Some(
                links
                    .iter()
                    .map(|link| json!({ "uri": link["targetUri"], "range": link["targetSelectionRange"] }))
                    .collect(),
            )
        }
        "textDocument/documentSymbol"
            if lacks("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport", "\"selectionRange\"") =>
        {
            let mut flat = Vec::new();
            flatten_symbols(&json::parse(result)?, &request.document()?, None, &mut flat);
            Some(flat.into())
        }
        "textDocument/completion" | "completionItem/resolve" => completions(result, abilities),
        "textDocument/hover"
            if !abilities.lists("/textDocument/hover/contentFormat", "markdown") && result.contains("\"markdown\"") =>
        {
            let mut hover: Value = json::parse(result)?;
            plain_markup(hover.get_mut("contents")?);
            Some(hover)
        }
        "textDocument/signatureHelp"
            if lacks(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
                "[",
            ) =>
        {
            let mut help: Value = json::parse(result)?;
            help.get_mut("signatures")?.as_array_mut()?.iter_mut().for_each(spell_out_parameters);
            Some(help)
        }
        _ => None,
    }
}

/// Turns `documentChanges` into `changes` for an editor that knows only those.
pub fn workspace_edit(edit: &mut Value, abilities: &Abilities) -> Result<()> {
    let Some(changes) = edit.get("documentChanges").and_then(Value::as_array) else { return Ok(()) };
    let is_unsupported = |kind: &&str| !abilities.lists("/workspace/workspaceEdit/resourceOperations", kind);
    if let Some(kind) = changes.iter().filter_map(|change| change["kind"].as_str()).find(is_unsupported) {
        return Err(Error::refused(format!("the edit needs to {kind} a file, which this editor cannot do")));
    }
    if abilities.takes_document_changes() {
        return Ok(());
    }
    let mut by_file = Map::new();
    for change in changes {
        let uri = change["textDocument"]["uri"].as_str().unwrap_or_default();
        if let (Value::Array(all), Some(edits)) = (by_file.entry(uri).or_insert(json!([])), change["edits"].as_array())
        {
            all.extend_from_slice(edits);
        }
    }
    *edit = json!({ "changes": by_file });
    Ok(())
}

/// Keeps of each code action what an editor that knows only commands can run.
pub fn code_actions(actions: &mut Vec<Value>, abilities: &Abilities) {
    if !abilities.has("/textDocument/codeAction/codeActionLiteralSupport") {
        actions.retain(|action| {
            action["command"].is_string() || (action["command"].is_object() && action["edit"].is_null())
        });
        for action in actions.iter_mut().filter(|action| action["command"].is_object()) {
            *action = action["command"].take();
        }
    }
}

fn flatten_symbols(symbols: &Value, uri: &str, container: Option<&Value>, flat: &mut Vec<Value>) {
    for symbol in symbols.as_array().into_iter().flatten() {
        let location = json!({ "uri": uri, "range": symbol["range"] });
        let mut entry = json!({ "name": symbol["name"], "kind": symbol["kind"], "location": location });
        if let Some(container) = container {
            entry["containerName"] = container.clone();
        }
        flat.push(entry);
        flatten_symbols(&symbol["children"], uri, Some(&symbol["name"]), flat);
    }
}

fn completions(result: &str, abilities: &Abilities) -> Option<Value> {
    const ITEM: &str = "/textDocument/completion/completionItem";
    let snippets = !abilities.has(&format!("{ITEM}/snippetSupport")) && result.contains("\"insertTextFormat\"");
    let ranges = !abilities.has(&format!("{ITEM}/insertReplaceSupport")) && result.contains("\"replace\"");
    let markup =
        !abilities.lists(&format!("{ITEM}/documentationFormat"), "markdown") && result.contains("\"markdown\"");
    let defaults =
        result.contains("\"itemDefaults\"").then(|| json::get::<Map<_, _>>(result, &["itemDefaults"])).flatten();
    let is_known = |name: &String| abilities.lists("/textDocument/completion/completionList/itemDefaults", name);
    if !(snippets || ranges || markup) && defaults.iter().flat_map(Map::keys).all(is_known) {
        return None;
    }
    let mut result: Value = json::parse(result)?;
    result.as_object_mut().and_then(|list| list.shift_remove("itemDefaults"));
    let items = match &mut result {
        Value::Array(items) => items.as_mut_slice(),
        list if list["items"].is_array() => list["items"].as_array_mut()?,
        item => std::slice::from_mut(item),
    };
    for item in items.iter_mut().filter(|item| item.is_object()) {
        defaults.iter().flatten().for_each(|(name, default)| fill_in_default(item, name, default));
        if snippets && item["insertTextFormat"] == 2 {
            item["insertTextFormat"] = 1.into();
            for pointer in ["/insertText", "/textEdit/newText"] {
                if let Some(Value::String(text)) = item.pointer_mut(pointer) {
                    *text = plain_snippet(text);
                }
            }
        }
        if let Some(edit) = item.get_mut("textEdit").filter(|edit| ranges && edit["insert"].is_object()) {
            *edit = json!({ "range": edit["insert"], "newText": edit["newText"] });
        }
        if let Some(documentation) = item.get_mut("documentation").filter(|_| markup) {
            plain_markup(documentation);
        }
    }
    Some(result)
}

fn fill_in_default(item: &mut Value, name: &str, default: &Value) {
    if name != "editRange" && item[name].is_null() {
        item[name] = default.clone();
    } else if name == "editRange" && item["textEdit"].is_null() {
        let mut edit = if default["insert"].is_object() { default.clone() } else { json!({ "range": default }) };
        edit["newText"] = item.get("textEditText").unwrap_or(&item["label"]).clone();
        item["textEdit"] = edit;
    }
}

/// A snippet as it reads when every placeholder keeps its default.
fn plain_snippet(snippet: &str) -> String {
    let is_name = |character: &char| character.is_ascii_alphanumeric() || *character == '_';
    let (mut plain, mut depth) = (String::new(), 0);
    let mut rest = snippet.chars().peekable();
    while let Some(character) = rest.next() {
        match character {
            '\\' => plain.push(rest.next_if(|next| "$}\\".contains(*next)).unwrap_or('\\')),
            '}' if depth > 0 => depth -= 1,
            '$' if rest.next_if_eq(&'{').is_some() => {
                while rest.next_if(is_name).is_some() {}
                match rest.next() {
                    Some(':') => depth += 1,
                    Some('}') | None => {}
                    Some(opener) => {
                        let inside: String = rest.by_ref().take_while(|next| *next != '}').collect();
                        plain.extend(inside.split([',', '|']).next().filter(|_| opener == '|'));
                    }
                }
            }
            '$' if rest.peek().is_some_and(is_name) => while rest.next_if(is_name).is_some() {},
            _ => plain.push(character),
        }
    }
    plain
}

fn plain_markup(markup: &mut Value) {
    if let Some(text) = markup["value"].as_str().filter(|_| markup["kind"] == "markdown") {
        let lines: Vec<_> = text.lines().filter(|line| !line.starts_with("```")).collect();
        *markup = json!({ "kind": "plaintext", "value": lines.join("\n") });
    }
}

fn spell_out_parameters(signature: &mut Value) {
    let label: Vec<u16> = signature["label"].as_str().unwrap_or_default().encode_utf16().collect();
    for parameter in signature.get_mut("parameters").and_then(Value::as_array_mut).into_iter().flatten() {
        let offset = |index: usize| parameter["label"][index].as_u64().map(|offset| offset as usize);
        if let Some(units) = offset(0).zip(offset(1)).and_then(|(start, end)| label.get(start..end)) {
            parameter["label"] = String::from_utf16_lossy(units).into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_written_into_each_completion_only_for_an_editor_that_lacks_them() {
        let list = json!({ "itemDefaults": { "data": 1, "editRange": {} }, "items": [{ "label": "a" }, { "label": "b", "data": 2 }] });
        let knowing = |names: &[&str]| {
            let capabilities =
                json!({ "textDocument": { "completion": { "completionList": { "itemDefaults": names } } } });
            completions(&list.to_string(), &Abilities::of(&capabilities))
        };
        let item = |label, data| json!({ "label": label, "data": data, "textEdit": { "range": {}, "newText": label } });
        assert_eq!(knowing(&["data"]), Some(json!({ "items": [item("a", 1), item("b", 2)] })));
        assert_eq!(knowing(&["data", "editRange"]), None);
    }

    #[test]
    fn a_snippet_keeps_its_defaults() {
        assert_eq!(plain_snippet("f(${1:a ${2:b}}, ${3|x,y|}, ${4})$0"), "f(a b, x, )");
        assert_eq!(plain_snippet(r"if \$x { $1 \} } $ \n"), r"if $x {  } } $ \n");
    }
}
