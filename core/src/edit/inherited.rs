//! Members that a library or the language calls, where the graph does not see.

use pillion_analysis::graph;
use pillion_analysis::references::{Site, Sources, Survey};
use pillion_analysis::symbol::Symbol;
use pillion_syntax::{Conventions, Declaration, Family, Kind, Language, Rules};
use pillion_workspace::servers::{Definition, FilePosition, Location, Thoroughness};
use pillion_workspace::{Text, pattern};

/// A member's own name, which comes first, if the language calls it so, or else any that a Python member's class inherits
/// from a library. The server is asked where `super()` has each.
pub fn library_member<'a>(
    survey: &Survey<'_>,
    sources: &Sources<'_>,
    own: graph::Symbol,
    names: &[&'a str],
) -> Option<&'a str> {
    let graph = &survey.graph;
    if let Some(name) =
        names.first().filter(|name| is_found_by_name(graph.family(own.file), graph.declaration(own), name))
    {
        return Some(name);
    }
    let class = graph.parent(own).filter(|it| graph.declaration(*it).kind == Kind::Class);
    let derived = class
        .filter(|it| graph.family(it.file) == Some(Family::Python) && graph.declaration(*it).signature.contains('('));
    let first = derived.and_then(|class| graph.descendants(class).find(|it| *it != class))?;
    let Site { path, text, .. } = survey.declared(first)?;
    let start = graph.declaration(first).full_span.start as usize;
    let margin = text[..start].rsplit('\n').next().unwrap_or_default();
    let (mut lead, mut offsets) = (format!("{}def _(self): 0", &text[..start]), Vec::new());
    for name in names {
        lead += "; super().";
        offsets.push(lead.len());
        lead += name;
    }
    let probe = Text::from(format!("{lead}\n{margin}{}", &text[start..]));
    let spots = Vec::from_iter(offsets.into_iter().map(|offset| FilePosition {
        path: path.clone(),
        text: probe.clone(),
        offset,
    }));
    let call = survey.analysis.with_view(survey.analysis.view.with([(path.clone(), Some(probe))]));
    let is_foreign = |found: &Location| Site::of(found).is_none_or(|site| !sources.is_the_projects(&site.path));
    let mut answers = call.definitions(&path, &spots, Thoroughness::ForAnEdit).into_iter().zip(names);
    let found = answers.find(|(answer, _)| matches!(answer, Definition::Found(found) if found.iter().any(is_foreign)));
    found.map(|(_, name)| *name)
}

/// Whether printing, encoding or comparing an object would call this method, had it that name. No compiler checks that.
pub fn is_found_by_name(family: Option<Family>, method: &Declaration, name: &str) -> bool {
    let takes_nothing = method.signature.contains(&format!("{}()", method.name));
    method.kind == Kind::Method
        && match family {
            Some(Family::Go) if matches!(name, "String" | "GoString" | "Error" | "Unwrap" | "LogValue") => {
                takes_nothing
            }
            Some(Family::Go) => pattern!("^(?:Marshal|Unmarshal)(?:JSON|Text|Binary|XML|YAML)$").is_match(name),
            Some(Family::JavaScript) => matches!(name, "toJSON" | "toString" | "valueOf"),
            Some(Family::Jvm) => matches!(name, "toString" | "hashCode") && takes_nothing,
            _ => false,
        }
}

/// A caution for a member that goes or gets another name, and that code may find without spelling that name.
pub fn sought_at_run_time(symbol: &Symbol) -> Option<String> {
    let (declaration, text) = (symbol.declaration(), &symbol.document.text);
    let (name, family) = (&declaration.name, Language::of(symbol.path().as_str(), text)?.family);
    let mut prefixes = pattern!(r#"["'`](\w{2,}_?)(?:\$?\{|%s|["'] *\+)"#).captures_iter(text);
    if family == Family::Go
        && declaration.kind == Kind::Method
        && Conventions::of(Some(family)).implicit_methods.has(name)
    {
        Some(format!("a library may look for {name} by its name"))
    } else if Rules::of(Some(family)).dynamic && declaration.kind.is_callable() {
        let prefix = prefixes.find(|found| name.starts_with(&found[1]) && *name != found[1])?;
        Some(format!("a name that is made from \"{}\" may mean {name}", &prefix[1]))
    } else {
        None
    }
}
