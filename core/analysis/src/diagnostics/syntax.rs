//! Finds syntax errors without a server: in code by its grammar, and in data by its format's own parser.

use std::sync::LazyLock;

use pillion_syntax::Tier;
use pillion_workspace::project::json_options;
use pillion_workspace::servers::{Diagnostic, Severity};
use pillion_workspace::{Text, WorkPath, pattern};
use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

const GRAMMAR: &str = "tree-sitter";

/// The JSON files whose readers take comments and trailing commas.
static LENIENT: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"[tj]sconfig.*|\.?devcontainer|\.eslintrc|\.babelrc|deno|biome|turbo|pyrightconfig|opencode";
    Regex::new(&format!(r"(^|/)({names}|\.(vscode|zed|pillion|arno|orven)/.*)\.json$")).expect("a valid pattern")
});

/// What reads a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parser {
    Grammar,
    Json,
    JsonWithComments,
    Toml,
    Yaml,
}

impl Parser {
    /// Those that apply to a file that has had this text. A notebook is both data and code.
    pub fn of(path: &WorkPath, text: Option<&Text>) -> Vec<Parser> {
        let has_comments =
            || text.is_some_and(|it| Parser::Json.errors(path, it) != Parser::JsonWithComments.errors(path, it));
        let is_valid = |parser: Parser| text.is_none_or(|text| parser.errors(path, text) == Some(Vec::new()));
        match path.file_name().rsplit_once('.').map_or("", |(_, extension)| extension) {
            "ipynb" => vec![Parser::Json, Parser::Grammar],
            "jsonc" => vec![Parser::JsonWithComments],
            "json" if LENIENT.is_match(path.as_str()) || has_comments() && is_valid(Parser::JsonWithComments) => {
                vec![Parser::JsonWithComments]
            }
            "json" => vec![Parser::Json],
            "toml" => vec![Parser::Toml],
            // A template, such as Helm's, becomes YAML only when it is filled in.
            "yaml" | "yml" if text.is_some_and(|text| text.contains("{{")) && !is_valid(Parser::Yaml) => Vec::new(),
            "yaml" | "yml" => vec![Parser::Yaml],
            _ => vec![Parser::Grammar],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Parser::Grammar => GRAMMAR,
            Parser::Json | Parser::JsonWithComments => "a JSON parser",
            Parser::Toml => "a TOML parser",
            Parser::Yaml => "a YAML parser",
        }
    }

    /// None for a file that it cannot read at all.
    pub fn errors(self, path: &WorkPath, text: &Text) -> Option<Vec<Diagnostic>> {
        let invalid = |format: &str, line: usize, cause: &str| {
            let cause = cause.split(" at line ").next().unwrap_or(cause);
            error(line.clamp(1, text.line_count().max(1)), 1, format!("invalid {format}: {cause}"))
        };
        let found = match self {
            Parser::Grammar => return in_code(path, text),
            Parser::Json => {
                serde_json::from_str::<IgnoredAny>(text).err().map(|it| invalid("JSON", it.line(), &it.to_string()))
            }
            Parser::JsonWithComments => jsonc_parser::parse_to_value(text, &json_options())
                .err()
                .map(|it| invalid("JSON", it.line_display(), &it.kind().to_string())),
            Parser::Toml => toml::from_str::<toml::Table>(text)
                .err()
                .map(|it| invalid("TOML", text.line_of(it.span().map_or(0, |span| span.start)), it.message())),
            Parser::Yaml => serde_yaml_ng::Deserializer::from_str(text)
                .find_map(|document| serde_yaml_ng::Value::deserialize(document).err())
                .map(|it| invalid("YAML", it.location().map_or(1, |place| place.line()), &it.to_string())),
        };
        Some(Vec::from_iter(found))
    }
}

fn in_code(path: &WorkPath, text: &Text) -> Option<Vec<Diagnostic>> {
    let outline = pillion_syntax::outline(path.as_str(), text);
    let errors = outline.errors.into_iter().map(|found| {
        let start = found.span.start as usize;
        error(text.line_of(start), text.position_of(start).character as usize + 1, found.message)
    });
    (outline.tier == Tier::Grammar && outline.cut.is_none()).then(|| errors.collect())
}

/// `go test` refuses to build a package with such a test, and gopls does not say so.
pub fn malformed_go_tests(path: &WorkPath, text: &Text) -> Vec<Diagnostic> {
    let test = pattern!(r"^func ((?:Test|Benchmark|Fuzz)(?:[\w&&\P{Ll}]\w*)?)([(\[].*)");
    let shape = pattern!(r"^\( ?(\w+ )?\*(\w+\.)?[TBFM],? ?\)$");
    let declarations = pillion_syntax::outline(path.as_str(), text).declarations;
    let malformed = declarations.iter().filter_map(|declared| {
        let (_, [name, _]) = test.captures(&declared.signature).filter(|it| !shape.is_match(it[2].trim()))?.extract();
        Some(error(text.line_of(declared.name_span.start as usize), 1, format!("wrong signature for {name}")))
    });
    malformed.collect()
}

fn error(line: usize, column: usize, message: String) -> Diagnostic {
    Diagnostic { line, column, severity: Severity::Error, code: None, message }
}
