//! Respells Python's imports for a move. Each keeps the name that it binds, or has the uses of that name follow.

use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::graph::modules::folders_around;
use pillion_analysis::graph::{folder_of, join};
use pillion_syntax::{Import, Tokens, Value};
use pillion_workspace::WorkPath;
use pillion_workspace::text::Splice;

use super::survey::{Finding, Importer, Survey, replace_folder, strip_folder, way_to};

struct Rewriter<'a> {
    survey: &'a Survey<'a>,
    importer: &'a Importer<'a>,
    tokens: Tokens<'a>,
    /// The old and new path of the module or package that moves, without an extension.
    moved: Option<(&'a str, &'a str)>,
}

/// One `from … import …`.
struct Statement<'a> {
    start: usize,
    module: Range<usize>,
    items: &'a [Import],
}

pub fn follow(survey: &Survey<'_>, importer: &Importer<'_>) -> Vec<Finding> {
    let tokens = Tokens::of(importer.path, importer.text);
    let rewriter = Rewriter { survey, importer, tokens, moved: moved_module(survey) };
    let imports = &importer.graph.facts(importer.file).imports;
    let statements = imports.chunk_by(|one, next| {
        rewriter.statement_start(next).is_some_and(|it| Some(it) == rewriter.statement_start(one))
    });
    let finding = |items: &[Import]| {
        let (first, last) = (&items[0], &items[items.len() - 1]);
        let path = importer.graph.dotted_path(importer.file, &first.module)?;
        let Some(start) = rewriter.statement_start(first) else {
            let remedy = rewriter.plain_import(first, &path);
            return Some((first.span.range(), remedy));
        };
        let module = importer.text[start + "from".len()..].trim_start();
        let module_start = importer.text.len() - module.len();
        let statement = Statement { start, module: module_start..module_start + first.module.len(), items };
        let remedy = rewriter.import_of_names(&statement, &path);
        let is_sound = |splices: &Vec<Splice>| splices.is_empty() || module.starts_with(&first.module);
        Some((start..last.span.end as usize, remedy.filter(is_sound)))
    };
    statements.filter_map(finding).collect()
}

/// The dotted name of what moves, if it is a module or a package.
pub fn moved_name(survey: &Survey<'_>) -> Option<String> {
    let (old, _) = moved_module(survey)?;
    let root = root_of(survey.before, old);
    let is_python = old != survey.from.as_str() || is_package(survey.before, old) || root != folder_of(old);
    dotted(strip_folder(old, root)?).filter(|_| is_python)
}

fn moved_module<'a>(survey: &Survey<'a>) -> Option<(&'a str, &'a str)> {
    let (from, to) = (survey.from.as_str(), survey.to.as_str());
    if !survey.before.view.is_file(survey.from) {
        return Some((from, to));
    }
    let module = |path: &'a str| {
        let stem = path.strip_suffix(".py").or(path.strip_suffix(".pyi"))?;
        Some(stem.strip_suffix("/__init__").unwrap_or(stem))
    };
    // A stub that leaves its module behind changes no import.
    let old = module(from).filter(|old| from.ends_with(".py") || !is_file(survey.before, &format!("{old}.py")))?;
    Some((old, module(to).unwrap_or(to)))
}

impl Rewriter<'_> {
    /// Where the `from` of an item's statement is.
    fn statement_start(&self, import: &Import) -> Option<usize> {
        let text = &self.importer.text[..import.span.start as usize];
        let is_keyword = |&start: &usize| {
            let is_whole = !text[..start].ends_with(is_name_character) || text[..start].ends_with("\\n");
            is_whole && text[start + "from".len()..].starts_with([' ', '.']) && self.tokens.is_code(start as u32)
        };
        (import.name.is_some() || import.wildcard).then_some(())?;
        text.rmatch_indices("from").map(|(start, _)| start).find(is_keyword)
    }

    /// Where a module is after the move. The other modules of a package stay when only its `__init__.py` goes.
    fn place(&self, module: &str) -> String {
        let is_one_file = self.survey.before.view.is_file(self.survey.from);
        let moved = self.moved.filter(|(old, _)| !is_one_file || *old == module);
        moved.and_then(|(old, new)| replace_folder(module, old, new)).unwrap_or_else(|| module.to_owned())
    }

    /// The name for the module at `new`, in the style in which `written` named the one at `old`.
    fn spelled(&self, written: &str, old: &str, new: &str) -> Option<String> {
        let (after, own_path) = (self.survey.after, self.survey.place(self.importer.path));
        let names = written.trim_start_matches('.');
        let (dots, new_root) = (written.len() - names.len(), root_of(after, new));
        let anchor = old.strip_suffix(&names.replace('.', "/"))?.trim_end_matches('/');
        if dots > 0 {
            let (up, rest) = way_to(folder_of(&own_path), new);
            let top = folders_around(&own_path).nth(up)?;
            if folders_around(&own_path).nth(dots - 1).is_some_and(|it| join(it, &names.replace('.', "/")) == new) {
                return Some(written.to_owned());
            } else if is_package(after, top) || top == anchor {
                return Some(".".repeat(up + 1) + &dotted(rest)?);
            }
            return dotted(strip_folder(new, new_root)?).filter(|_| new_root == root_of(self.survey.before, old));
        }
        // A script finds its neighbours only while it lies beside them.
        let root = self.survey.place(anchor);
        let was_beside = anchor == folder_of(self.importer.path) && !anchor.is_empty();
        let is_cut_off = was_beside && strip_folder(&own_path, &root).is_none();
        // Packages under another folder, such as `src`, are on the search path in some other way.
        let is_elsewhere = new != old
            && new_root != folder_of(new)
            && new_root != root
            && new_root != self.survey.place(root_of(self.survey.before, old));
        dotted(strip_folder(new, &root)?).filter(|_| !is_cut_off && !is_elsewhere)
    }

    /// `import a.b` and `import a.b as c`.
    fn plain_import(&self, import: &Import, path: &str) -> Option<Vec<Splice>> {
        let (old, start) = (&import.module, import.span.start as usize);
        let new = self.spelled(old, path, &self.place(path))?;
        if new == *old {
            return Some(Vec::new());
        }
        self.importer.text[start..].starts_with(old).then_some(())?;
        let at = |start: usize, text: String| Splice { range: start..start + old.len(), text };
        let (Some((head, _)), None) = (old.split_once('.'), &import.alias) else {
            return Some(vec![at(start, if import.alias.is_some() { new } else { format!("{new} as {old}") })]);
        };
        let (facts, new_head) = (self.importer.graph.facts(self.importer.file), new.split('.').next()?);
        let uses = facts.uses.iter().filter(|used| used.receiver == Value::None && facts.names[used.name] == *head);
        let uses: Vec<_> = uses.map(|used| (used.start as usize, self.import_behind(used.start as usize))).collect();
        let binds = |other: &Import| self.importer.graph.binding(self.importer.file, other) == Some(new_head);
        let is_taken = facts.names.find(new_head).is_some()
            || facts.imports.iter().any(binds)
            || facts.outline.declarations.iter().any(|declaration| declaration.name == new_head);
        let is_used_otherwise = uses.iter().any(|(_, behind)| behind.is_none());
        (head == new_head || !is_taken && !is_used_otherwise).then_some(())?;
        let own = uses.into_iter().filter(|(_, behind)| *behind == Some(import)).map(|(start, _)| start);
        Some(own.chain([start]).map(|start| at(start, new.clone())).collect())
    }

    /// The plain import of the longest dotted name that stands here.
    fn import_behind(&self, start: usize) -> Option<&Import> {
        let stands_here = |import: &&Import| {
            let rest = self.importer.text[start..].strip_prefix(import.module.as_str());
            let is_plain = import.name.is_none() && import.alias.is_none() && !import.wildcard;
            is_plain && rest.is_some_and(|rest| !rest.starts_with(is_name_character))
        };
        let imports = self.importer.graph.facts(self.importer.file).imports.iter();
        imports.filter(stands_here).max_by_key(|import| import.module.len())
    }

    fn import_of_names(&self, statement: &Statement<'_>, path: &str) -> Option<Vec<Splice>> {
        let (text, items, written) = (self.importer.text, statement.items, &statement.items[0].module);
        let new_path = self.place(path);
        let module = |new: String| (new != *written).then(|| Splice { range: statement.module.clone(), text: new });
        let parts_company = |item: &Import| {
            let name = item.name.as_deref()?;
            let new = self.place(&join(path, name));
            let is_module = [".py", ".pyi", "/__init__.py"]
                .iter()
                .any(|end| is_file(self.survey.before, &(join(path, name) + end)));
            (new != join(&new_path, name) && (is_module || new != join(path, name))).then_some(new)
        };
        let Some((index, new)) = items.iter().enumerate().find_map(|(index, item)| Some((index, parts_company(item)?)))
        else {
            return Some(Vec::from_iter(module(self.spelled(written, path, &new_path)?)));
        };
        (new_path == path).then_some(())?;
        let (item, name) = (&items[index], items[index].name.as_deref()?);
        let separator = if written.ends_with('.') { "" } else { "." };
        let whole = self.spelled(&format!("{written}{separator}{name}"), &join(path, name), &new)?;
        let (package, new_name) = whole.split_at(whole.rfind('.').map_or(0, |dot| dot + 1));
        let package = Some(package.trim_end_matches('.')).filter(|it| !it.is_empty()).unwrap_or(package);
        let bound = item.alias.as_deref().unwrap_or(name);
        let new_item = if new_name == bound { bound.to_owned() } else { format!("{new_name} as {bound}") };
        if !package.is_empty() && (package == written || items.len() == 1) {
            let item = Splice { range: item.span.range(), text: new_item };
            return Some(module(package.to_owned()).into_iter().chain([item]).collect());
        }
        let own =
            if package.is_empty() { format!("import {new_item}") } else { format!("from {package} import {new_item}") };
        if items.len() == 1 {
            let range = statement.start..item.span.end as usize;
            return (!text[range.clone()].contains('(')).then(|| vec![Splice { range, text: own }]);
        }
        let (range, between) = match items.get(index + 1) {
            Some(next) => (item.span.start..next.span.start, item.span.end..next.span.start),
            None => (items[index - 1].span.end..item.span.end, items[index - 1].span.end..item.span.start),
        };
        let margin = text[..statement.start].rsplit('\n').next()?;
        (text[between.start as usize..between.end as usize].trim() == "," && margin.trim().is_empty()).then_some(())?;
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let first = Splice {
            range: statement.start..statement.start + "from".len(),
            text: format!("{own}{ending}{margin}from"),
        };
        Some(vec![first, Splice { range: range.start as usize..range.end as usize, text: String::new() }])
    }
}

/// The folder around the outermost package that a module is in.
pub fn root_of<'a>(call: &Analysis, module: &'a str) -> &'a str {
    folders_around(module).find(|folder| folder.is_empty() || !is_package(call, folder)).unwrap_or_default()
}

pub fn is_package(call: &Analysis, folder: &str) -> bool {
    is_file(call, &join(folder, "__init__.py"))
}

fn is_file(call: &Analysis, path: &str) -> bool {
    WorkPath::new(path).is_some_and(|path| call.view.is_file(&path))
}

pub fn dotted(path: &str) -> Option<String> {
    let is_name = |name: &str| !name.starts_with(char::is_numeric) && name.chars().all(is_name_character);
    path.split('/').all(is_name).then(|| path.replace('/', "."))
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
