//! Puts `{file}` and `{name}` into a declared shell line so that they stay text, whatever quotes stand around them.

use pillion_os::shell_quote;
use pillion_workspace::words::clip;
use pillion_workspace::{Error, Result};

/// `values` pairs each placeholder, braces included, with its text.
pub fn fill(template: &str, values: &[(&str, &str)]) -> Result<String> {
    let mut line = String::new();
    // The quotes and `$(` that are open.
    let mut open: Vec<char> = Vec::new();
    let mut rest = template;
    while let Some(next) = rest.chars().next() {
        if let Some((placeholder, value)) = values.iter().find(|(placeholder, _)| rest.starts_with(placeholder)) {
            let quote = open.last().filter(|opener| **opener != '(').map(char::to_string).unwrap_or_default();
            line += &format!("{quote}{}{quote}", word(template, placeholder, value)?);
            rest = &rest[placeholder.len()..];
            continue;
        }
        let mut length = next.len_utf8();
        match (open.last(), next) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => length += rest[1..].chars().next().filter(|escaped| *escaped != '{').map_or(0, char::len_utf8),
            (_, '$') if rest.starts_with("$(") => {
                open.push('(');
                length += 1;
            }
            (Some('"'), _) => {}
            (_, '\'' | '"' | '(') => open.push(next),
            _ => {}
        }
        line += &rest[..length];
        rest = &rest[length..];
    }
    Ok(line)
}

fn word(template: &str, placeholder: &str, value: &str) -> Result<String> {
    let refused = |why: &str| {
        let value = clip(value, 80);
        Error::refused(format!("`{value}` cannot stand for {placeholder}: {why}. Run its file or all tests instead."))
    };
    if value.starts_with('-') {
        return Err(refused("the runner would take it for an option"));
    }
    let is_plain = value.chars().all(|letter| letter.is_alphanumeric() || "_-./:".contains(letter));
    // In these, quotes do not keep a shell from expanding what they hold.
    let unquotable = ["`", "<<", "$((", "$'", &format!("\\{placeholder}"), &format!("${placeholder}")];
    match unquotable.iter().find(|construct| !is_plain && template.contains(**construct)) {
        Some(construct) => Err(refused(&format!("no quoting is safe in a command that holds {construct}"))),
        None => shell_quote(value).ok_or_else(|| refused("this platform's shell cannot quote it")),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_inside_any_quotes() {
        let value = r#"it's "$(echo no)" `echo no` $HOME \ {file}; * é"#;
        let templates = [
            "printf %s <{name}>".replace('<', "'<'").replace('>', "'>'"),
            "printf %s '<{name}>'".to_owned(),
            r#"printf %s "<{name}>""#.to_owned(),
            r#": \" \'; printf %s "<$(printf %s {name})>""#.to_owned(),
            r#"printf %s "<$( (:); printf %s "{name}")>""#.to_owned(),
        ];
        for template in templates {
            let line = fill(&template, &[("{name}", value), ("{file}", "no")]).unwrap();
            let printed = pillion_os::shell(&line).output().unwrap().stdout;
            assert_eq!(String::from_utf8(printed).unwrap(), format!("<{value}>"), "{line}");
        }
    }

    #[test]
    fn what_cannot_be_kept_as_text_is_refused() {
        assert!(fill("run {name}", &[("{name}", "--exec=x")]).is_err());
        assert!(fill("run `echo {name}`", &[("{name}", "a b")]).is_err());
        assert_eq!(fill("run `echo {name}`", &[("{name}", "TestA")]).unwrap(), "run `echo TestA`");
    }
}
