//! Writes the Node API's types from the tools' definitions, and fails when the committed file is stale.

use pillion_protocol::tools::{self, Param, Shape};
use pillion_syntax::Kind;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/npm/src/tools.ts");

const INTRODUCTION: &str = "\
// The arguments of every tool. Generated from core/protocol/src/tools by `UPDATE_DOCS=1 scripts/test -- reference`.

export interface CommonArguments {
  /** Another worktree of the repository, for this call only. */
  root?: string | undefined;
}
";

#[test]
fn the_node_types_are_current() {
    let kinds = union(&Kind::ALL.iter().map(|kind| kind.as_str()).collect::<Vec<_>>());
    let mut text = format!("{INTRODUCTION}\nexport type DeclarationKind = {kinds};\n");
    text += "\nexport interface ToolArguments {\n";
    for tool in tools::all() {
        text += &comment("  ", &tool.paragraphs().collect::<Vec<_>>().join(" "));
        let own = if tool.params.is_empty() { String::new() } else { format!(" & {}", object("  ", &tool.params)) };
        text += &format!("  {}: CommonArguments{own};\n", tool.name);
    }
    text += "}\n";
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(FILE, &text).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).is_ok_and(|committed| committed == text), "run this test with UPDATE_DOCS=1");
}

fn object(indentation: &str, params: &[Param]) -> String {
    format!("{{\n{}{indentation}}}", fields(&format!("{indentation}  "), params))
}

fn fields(indentation: &str, params: &[Param]) -> String {
    let field = |param: &Param| {
        if let Shape::Fields(group) = &param.shape {
            return fields(indentation, group);
        }
        let kind = type_of(indentation, &param.shape);
        let optional = |name: &str| format!("{indentation}{name}?: {kind} | undefined;\n");
        let own =
            if param.required { format!("{indentation}{}: {kind};\n", param.name) } else { optional(&param.name) };
        let same = comment(indentation, &format!("The same as `{}`.", param.name));
        let aliases = param.aliases.iter().filter(|_| !param.required).map(|alias| same.clone() + &optional(alias));
        comment(indentation, param.documentation) + &own + &aliases.collect::<String>()
    };
    params.iter().map(field).collect()
}

fn type_of(indentation: &str, shape: &Shape) -> String {
    match shape {
        Shape::Text => "string".to_owned(),
        Shape::Integer => "number".to_owned(),
        Shape::Boolean => "boolean".to_owned(),
        Shape::Choice(words) => union(words),
        Shape::List(item) => format!("ReadonlyArray<{}>", type_of(indentation, item)),
        Shape::Fields(params) => object(indentation, params),
        Shape::Object => "Record<string, unknown>".to_owned(),
        Shape::TextOrObject => "string | Record<string, unknown>".to_owned(),
    }
}

fn union(words: &[&str]) -> String {
    words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" | ")
}

fn comment(indentation: &str, text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        // A glob in the text would end the comment.
        text => format!("{indentation}/** {} */\n", text.replace("*/", "*\\/")),
    }
}
