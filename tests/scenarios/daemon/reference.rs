//! Writes docs/tools.md from the tools' definitions, and fails when the committed page is stale.

use pillion_protocol::tools::{self, Param, Profile, Shape};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tools.md");

const INTRODUCTION: &str = "# Tools

Generated from the definitions in `core/protocol/src/tools/` by `UPDATE_DOCS=1 scripts/test -- reference`.
[agents.md](agents.md) explains profiles, symbols, budgets and replies.

`*` marks a required argument. Every tool also takes `root`: another worktree of the repository, for that call only.
";

#[test]
fn the_tool_reference_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for tool in tools::all() {
        let paragraphs: Vec<String> = tool.paragraphs().collect();
        page += &format!("\n## `{}`\n\n{}\n", tool.name, paragraphs.join("\n\n"));
        let profiles = [("`core`", Profile::Core), ("`beside`", Profile::Beside)];
        let listed: Vec<&str> =
            profiles.iter().filter(|(_, profile)| profile.lists(tool)).map(|(name, _)| *name).collect();
        if !listed.is_empty() {
            page += &format!("\nListed in {}.\n", listed.join(" and "));
        }
        if !tool.params.is_empty() {
            page += &format!("\n| Argument | Type | Meaning |\n|---|---|---|\n{}", rows("", &tool.params));
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).is_ok_and(|committed| committed == page), "run this test with UPDATE_DOCS=1");
}

fn rows(prefix: &str, params: &[Param]) -> String {
    let row = |param: &Param| {
        let aliases: String = param.aliases.iter().map(|alias| format!(", `{alias}`")).collect();
        let name = format!("`{prefix}{}`{}{aliases}", param.name, if param.required { "\\*" } else { "" });
        let own =
            format!("| {name} | {} | {} |\n", type_of(&param.shape), param.documentation.trim().replace('|', "\\|"));
        match &param.shape {
            Shape::Fields(group) => rows(prefix, group),
            Shape::List(item) if let Shape::Fields(fields) = &**item => {
                own + &rows(&format!("{}[].", param.name), fields)
            }
            _ => own,
        }
    };
    params.iter().map(row).collect()
}

fn type_of(shape: &Shape) -> String {
    match shape {
        Shape::Text => "text".to_owned(),
        Shape::Integer => "number".to_owned(),
        Shape::Boolean => "boolean".to_owned(),
        Shape::Choice(words) => words.join(", "),
        Shape::List(item) => format!("list of {}", type_of(item)),
        Shape::Fields(_) | Shape::Object => "object".to_owned(),
        Shape::TextOrObject => "text or object".to_owned(),
    }
}
