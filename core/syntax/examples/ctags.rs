//! `ctags LANGUAGE FOLDER` measures how many of the functions and types that universal-ctags finds are in Pillion's
//! outlines. It lists each miss, then the totals.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::Command;

use pillion_syntax::{Declaration, Language, Outline, outline};
use regex::Regex;

const FUNCTIONS_AND_TYPES: &[&str] = &[
    "func",
    "function",
    "generator",
    "method",
    "singletonMethod",
    "methodSpec",
    "getter",
    "setter",
    "class",
    "struct",
    "union",
    "interface",
    "trait",
    "enum",
    "object",
    "annotation",
    "type",
    "typedef",
    "typealias",
    "talias",
];

/// Kinds that are a function or type in one language only.
const ALSO: &[(&str, &str)] = &[("python", "member"), ("typescript", "alias"), ("ruby", "module")];

/// For each language, tags that ctags calls a function or type though their line declares none: their kind, and a
/// regular expression for the line.
const MISTAKES: &[(&str, &str, &str)] = &[
    // `import {type Name}` and `import type Name from`.
    ("typescript", "alias", r"^(import\b|export (type )?[{*]|type \w+( as \w+)?,?$)"),
    // Whatever is assigned an object literal or has a property assigned.
    ("javascript", "class", r"[=:] *(\{|$)|\w\.\w+ *=|^[\w.]+\(.*\);?$"),
    // A lambda's parameters, and the variable of a loop or `when`.
    ("kotlin", "method", r"^(for|when) ?\(|->"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [language, folder] = &arguments[..] else { return Err("usage: ctags LANGUAGE FOLDER".into()) };
    let name = Language::named(language).ok_or("unknown language")?.name;
    let output = Command::new("ctags")
        .args(["-R", "-x", "--_xformat=%F\t%n\t%K\t%N", "--extras=-{anonymous}", "--exclude=node_modules"])
        .args([&format!("--languages={language}"), folder])
        .output()?;
    let listing = String::from_utf8_lossy(&output.stdout);
    let mut tags_by_path: BTreeMap<&str, Vec<(u32, &str, &str)>> = BTreeMap::new();
    for row in listing.lines() {
        let [path, line, kind, tag] = row.split('\t').collect::<Vec<_>>()[..] else { continue };
        let is_anonymous =
            ["__anon", "AnonymousFunction", "AnonymousClass", "<lambda>"].iter().any(|it| tag.starts_with(it));
        if (FUNCTIONS_AND_TYPES.contains(&kind) || ALSO.contains(&(name, kind))) && !is_anonymous {
            tags_by_path.entry(path).or_default().push((line.parse()?, kind, tag));
        }
    }
    let mistake = MISTAKES.iter().find(|(language, ..)| *language == name);
    let mistake = mistake.map(|&(_, kind, line)| Regex::new(line).map(|line| (kind, line))).transpose()?;
    let (mut total, mut found, mut mistaken) = (0, 0, 0);
    for (path, tags) in tags_by_path {
        let source = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        let Outline { declarations, cut, .. } = outline(path, &source);
        if cut.as_deref() == Some("minified") {
            println!("{path}: left out, minified");
            continue;
        }
        for (line, kind, tag) in tags {
            let text = source.lines().nth(line as usize - 1).unwrap_or_default().trim();
            total += 1;
            if declarations.iter().any(|declaration| is_same(declaration, line, tag)) {
                found += 1;
            } else if mistake.as_ref().is_some_and(|(wrong_kind, line)| kind == *wrong_kind && line.is_match(text)) {
                mistaken += 1;
            } else {
                println!("{path}:{line}: {kind} {tag}: {text}");
            }
        }
    }
    let share = |of: u32| 100.0 * f64::from(found) / f64::from(of);
    println!(
        "{name}: {found} of {total} ({:.1}%); without {mistaken} mistaken tags, {:.1}%",
        share(total),
        share(total - mistaken)
    );
    Ok(())
}

/// The same last name on one of the declaration's lines. ctags names every GoogleTest case after its macro, `TEST`.
fn is_same(declaration: &Declaration, line: u32, tag: &str) -> bool {
    let plain = |name: &str| {
        name.rsplit('.').next().unwrap_or(name).replace([' ', '`', '~'], "").trim_start_matches("operator").to_owned()
    };
    let is_test_macro = declaration.is_test && declaration.signature.starts_with(&format!("{tag}("));
    (declaration.start_line..=declaration.end_line).contains(&line)
        && (plain(&declaration.name) == plain(tag) || is_test_macro)
}
