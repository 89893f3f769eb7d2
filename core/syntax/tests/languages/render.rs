//! Writes a file's facts as text that a person can check against the source.

use pillion_syntax::{Declaration, FileFacts, Typing, UseKind, Value};

pub fn facts(facts: &FileFacts, source: &str) -> String {
    let mut lines = vec![format!("tier {:?}", facts.outline.tier)];
    lines.extend(facts.outline.cut.iter().map(|reason| format!("cut: {reason}")));
    lines.extend(facts.outline.errors.iter().map(|error| format!("error: {}", error.message)));
    lines.extend(facts.package.iter().map(|package| format!("package {package}")));
    for import in &facts.imports {
        let verb = if import.reexport { "export" } else { "import" };
        let name = import.name.as_deref().or(import.wildcard.then_some("*")).map(|name| format!(" {name}"));
        let alias = import.alias.as_ref().map(|alias| format!(" as {alias}"));
        lines.push(format!("{verb} {:?}{}{}", import.module, name.unwrap_or_default(), alias.unwrap_or_default()));
    }
    lines.extend(contents(facts, None));
    for (index, declaration) in facts.outline.declarations.iter().enumerate() {
        lines.push(header(declaration, source));
        let own = facts.typings.get(index).map(|own| typing(facts, own)).filter(|own| !own.is_empty());
        lines.extend(own.map(|own| format!("    is{own}")));
        lines.extend(contents(facts, Some(index as u32)));
    }
    lines.join("\n") + "\n"
}

fn header(declaration: &Declaration, source: &str) -> String {
    let Declaration { kind, qualified, start_line, end_line, signature, .. } = declaration;
    let mut line = format!("{kind} {qualified}");
    line.extend(declaration.parameters.iter().map(|parameters| format!("({parameters})")));
    line += &format!(" {start_line}-{end_line} `{signature}`");
    let flags =
        [(declaration.exported, " exported"), (declaration.is_test, " test"), (declaration.damaged, " damaged")];
    line.extend(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag));
    line.extend(declaration.decorators.iter().map(|decorator| format!(" @{decorator}")));
    line.extend(declaration.doc.map(|doc| format!(" doc {:?}", source[doc.range()].replace('\r', ""))));
    line
}

fn contents(facts: &FileFacts, within: Option<u32>) -> Vec<String> {
    let relations = facts.relations.iter().filter(|relation| Some(relation.declaration) == within);
    let relations = relations.map(|relation| format!("{:?} {}", relation.kind, value(facts, relation.target)));
    let bindings = facts.bindings.iter().filter(|binding| binding.within == within);
    let bindings = bindings.map(|binding| format!("{}{}", &facts.names[binding.name], typing(facts, &binding.typing)));
    let assignments = facts.assignments.iter().filter(|assigned| facts.uses[assigned.target as usize].within == within);
    let assignments =
        assignments.map(|assigned| value(facts, Value::Use(assigned.target)) + &typing(facts, &assigned.typing));
    let uses = (0..).zip(&facts.uses).filter(|(_, used)| used.within == within);
    let uses = uses.map(|(index, _)| value(facts, Value::Use(index)));
    let groups: [(_, Vec<_>); 4] = [
        ("relations", relations.collect()),
        ("binds", bindings.collect()),
        ("assigns", assignments.collect()),
        ("uses", uses.collect()),
    ];
    groups
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(title, items)| format!("    {title} {}", items.join(", ")))
        .collect()
}

fn typing(facts: &FileFacts, typing: &Typing) -> String {
    let declared = typing.declared.map(|declared| format!(": {}", value(facts, declared.head))).unwrap_or_default();
    match typing.value {
        Value::None => declared,
        initial => format!("{declared} {} {}", if typing.is_element { "in" } else { "=" }, value(facts, initial)),
    }
}

/// `%local`, `call()`, `Constructed{}`, `<Type>`, `@decorator`, `macro!`, and `?` for what is unknown.
fn value(facts: &FileFacts, shown: Value) -> String {
    let used = match shown {
        Value::None => return String::new(),
        Value::Unknown => return "?".to_owned(),
        Value::This => return "this".to_owned(),
        Value::Super => return "super".to_owned(),
        Value::Local(index) => {
            return format!("%{}", &facts.names[facts.bindings[index as usize].name]);
        }
        Value::Use(index) => &facts.uses[index as usize],
    };
    let (receiver, name) = (value(facts, used.receiver), &facts.names[used.name]);
    let path = if receiver.is_empty() { name.to_owned() } else { format!("{receiver}.{name}") };
    match used.kind {
        UseKind::Call => format!("{path}()"),
        UseKind::Invoke => format!("{receiver}()"),
        UseKind::Construct => format!("{path}{{}}"),
        UseKind::Type => format!("<{path}>"),
        UseKind::Value | UseKind::Member => path,
        UseKind::Decorator => format!("@{path}"),
        UseKind::Macro => format!("{path}!"),
    }
}
