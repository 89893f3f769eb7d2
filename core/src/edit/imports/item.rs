//! One imported name, and how each language writes it.

use pillion_syntax::{Family, Import, Node};
use pillion_workspace::pattern;

use crate::edit::code::Code;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    pub module: String,
    /// As it stands in its statement: `a as b`, `type A`, `* as all`, `*`, or Go's alias.
    pub text: String,
    /// It is one of a list of names, and not the module itself or its default.
    pub is_listed: bool,
    /// What its statement starts with: `import type`, `export`, `const`, `pub use`, `import static`.
    pub keywords: String,
    /// `require` or `await import`, where a call loads the module.
    pub loader: Option<String>,
    /// The lines above its statement that make it conditional: `if TYPE_CHECKING:`, `#[cfg(test)]`.
    pub guard: Option<String>,
}

impl Item {
    /// By TypeScript's `type`.
    pub fn is_for_types(&self) -> bool {
        self.keywords.ends_with("type") || self.text.starts_with("type ")
    }

    /// The plainest way to import a name.
    pub fn of_name(family: Family, module: &str, name: &str) -> Item {
        let keywords = if family == Family::Rust { "use" } else { "import" };
        Item { module: module.into(), text: name.into(), is_listed: true, keywords: keywords.into(), ..Item::default() }
    }

    /// None for an import that is no statement of its own, such as a `require` among arguments.
    pub fn read(code: &Code<'_>, import: &Import) -> Option<Item> {
        let (statement, own) =
            (statement(code, import).filter(|_| !only_loads(code, import))?, code.slice(import.span));
        let (whole, module) = (code.slice(statement.span), import.module.clone());
        let before = &code.text[statement.span.start as usize..import.span.start as usize];
        let plain = Item { guard: guard(code, &statement), ..Item::of_name(code.family, &module, own) };
        let name = if import.wildcard { Some("*") } else { import.name.as_deref() };
        Some(match code.family {
            Family::Go => Item { text: own[..own.find(['"', '`'])?].trim().into(), is_listed: false, ..plain },
            Family::Python => Item { is_listed: name.is_some(), ..plain },
            Family::Rust | Family::Jvm => {
                let keywords = pattern!(r"^(?s:.*?)\b(?:use|import(?:\s+static\b)?)").find(whole)?.as_str().into();
                let alias = import.alias.as_ref().map(|alias| format!(" as {alias}")).unwrap_or_default();
                Item { keywords, text: format!("{}{alias}", name?), ..plain }
            }
            _ => {
                let start = pattern!(r"^(?:(?:import|export)(?:\s+type\b)?|const|let|var|module\.exports)\b");
                let (keywords, is_listed) = (start.find(whole)?.as_str().to_owned(), before.contains('{'));
                let loaded = pattern!(r"^\w+\s*(?:[\w$]+|\{[^{}]*\})\s*=\s*(require|await import)\s*\([^()]*\);?$");
                let loader = loaded.captures(whole).map(|found| found[1].to_owned());
                let text = match (is_listed, &import.alias) {
                    (true, _) => own.to_owned(),
                    _ if module.is_empty() => return None,
                    (_, Some(alias)) if loader.is_some() || import.name.is_some() => alias.clone(),
                    (_, Some(alias)) => format!("* as {alias}"),
                    (_, None) => name.unwrap_or_default().to_owned(),
                };
                let is_variable = matches!(keywords.as_str(), "const" | "let" | "var");
                (loader.is_some() || !is_variable).then_some(Item { text, is_listed, keywords, loader, ..plain })?
            }
        })
    }

    /// As a statement, without its guard. For Go, as a line of a group.
    pub fn write(&self, code: &Code<'_>) -> String {
        let Item { module, text, keywords, .. } = self;
        match code.family {
            Family::Go => format!("{text} \"{module}\"").trim_start().to_owned(),
            Family::Python if self.is_listed => format!("from {module} import {text}"),
            Family::Python => format!("import {text}"),
            Family::Rust if module.is_empty() => format!("{keywords} {text};"),
            Family::Rust => format!("{keywords} {module}::{text};"),
            Family::Jvm => format!("{keywords} {module}.{text};"),
            _ => {
                let sample = pattern!(r#"(?m)^[^\n]*\b(?:from |require\()(["'])[^\n]*?(;?)\s*$"#).captures(code.model);
                let quote = code.model.chars().find(|it| "\"'".contains(*it)).unwrap_or('"').to_string();
                let has_semicolons = pattern!(r"(?m);\s*$").is_match(code.model);
                let guess = (quote.as_str(), if has_semicolons { ";" } else { "" });
                let (quote, end) = sample.map_or(guess, |found| found.extract::<2>().1.into());
                let gap = if pattern!(r"(?m)^(?:import|export|const)(?: type)? \{[\w$]").is_match(code.model) {
                    ""
                } else {
                    " "
                };
                let names = if self.is_listed { format!("{{{gap}{text}{gap}}}") } else { text.clone() };
                match &self.loader {
                    Some(loader) => format!("{keywords} {names} = {loader}({quote}{module}{quote}){end}"),
                    None if module.is_empty() => format!("{keywords} = {names}{end}"),
                    None => format!("{keywords} {names} from {quote}{module}{quote}{end}"),
                }
            }
        }
    }

    /// Whether the two can stand in one list.
    pub fn is_like(&self, other: &Item) -> bool {
        Item { text: other.text.clone(), ..self.clone() } == *other
    }

    /// A blank line sets off the imports of the standard library, of others and of the project itself.
    pub fn section(&self, code: &Code<'_>) -> u8 {
        let head = self.module.split(['/', ':']).next().unwrap_or_default();
        let package = head.split('.').next().unwrap_or_default();
        match code.family {
            Family::Go => u8::from(head.contains('.')),
            Family::Python if self.module == "__future__" => 0,
            Family::Python if package.is_empty() => 4,
            Family::Python if code.rules.standard_modules.has(package) => 1,
            Family::Python => 2 + u8::from((code.is_own_module)(package)),
            Family::Rust if matches!(head, "std" | "core" | "alloc") => 0,
            Family::Rust => 1 + u8::from(matches!(head, "crate" | "self" | "super")),
            Family::Jvm => 2 * u8::from(self.keywords == "import") + u8::from(!self.module.starts_with("java")),
            _ => 0,
        }
    }
}

/// JavaScript's `import "a"`, or the `require("a")` whose names are imports of their own.
pub fn only_loads(code: &Code<'_>, import: &Import) -> bool {
    code.family == Family::JavaScript && import.name.is_none() && import.alias.is_none() && !import.wildcard
}

pub fn statement<'c>(code: &'c Code<'_>, import: &Import) -> Option<Node<'c>> {
    code.tokens.around(import.span).into_iter().find(|node| code.rules.import_statements.has(node.kind))
}

/// The `if TYPE_CHECKING:` whose block holds a statement.
pub fn type_checking<'c>(code: &'c Code<'_>, statement: &Node<'_>) -> Option<Node<'c>> {
    let around = code.tokens.around(statement.span);
    let at = around.iter().position(|node| node.kind == "block").filter(|at| around[*at].field == "consequence")?;
    Some(around[at + 1]).filter(|it| pattern!(r"^if\s+(?:\w+\.)?TYPE_CHECKING\s*:").is_match(code.slice(it.span)))
}

/// The attributes above a statement, which are nodes of their own.
pub fn attributes<'c>(code: &'c Code<'_>, statement: &Node<'_>) -> Vec<Node<'c>> {
    let parent = code.tokens.around(statement.span).into_iter().find(|node| node.span != statement.span);
    let mut earlier = code.tokens.children(parent.as_ref());
    earlier.retain(|node| node.span.end <= statement.span.start);
    earlier.split_off(earlier.iter().rposition(|node| node.kind != "attribute_item").map_or(0, |at| at + 1))
}

fn guard(code: &Code<'_>, statement: &Node<'_>) -> Option<String> {
    match code.family {
        Family::Python => Some(format!("{}:", code.slice(type_checking(code, statement)?.span).split(':').next()?)),
        Family::Rust => {
            let lines = Vec::from_iter(attributes(code, statement).iter().map(|node| code.slice(node.span)));
            (!lines.is_empty()).then(|| lines.join("\n"))
        }
        _ => None,
    }
}
