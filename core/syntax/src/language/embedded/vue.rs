//! Vue's single-file components.

use std::ops::Range;

use super::javascript::{self, is_name, is_name_character};
use super::markup::{Attribute, Open, Tag, after, trimmed, until};
use super::spelling::{camel_case, capitalised};
use super::{Embedded, Spelling};

/// HTML's and SVG's elements, and Vue's own. Any other tag is a component.
const NATIVE_TAGS: &str = "a abbr address animate animateMotion animateTransform area article aside audio b base bdi \
    bdo blockquote body br button canvas caption circle cite clipPath code col colgroup component data datalist dd defs \
    del desc details dfn dialog div dl dt ellipse em embed fieldset figcaption figure filter footer foreignObject form \
    g h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe image img input ins kbd keep-alive label legend li line \
    linearGradient link main map mark marker mask math menu meta metadata meter mpath nav noscript object ol optgroup \
    option output p param path pattern picture polygon polyline pre progress q radialGradient rect rp rt ruby s samp \
    script section select set slot small source span stop strong style sub summary sup suspense svg switch symbol table \
    tbody td teleport template text textPath textarea tfoot th thead time title tr track transition transition-group \
    tspan u ul use var video view wbr";
const OWN_DIRECTIVES: [&str; 15] = [
    "bind", "cloak", "else", "else-if", "for", "html", "if", "memo", "model", "on", "once", "pre", "show", "slot",
    "text",
];
const ENTITIES: [(&str, &str); 6] =
    [("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'")];

struct Reader<'a> {
    source: &'a str,
    out: &'a mut Embedded,
}

/// `v-name:argument.modifier`, or a short form of that.
struct Directive<'a> {
    name: &'a str,
    argument: Range<usize>,
}

pub(super) fn read(source: &str, out: &mut Embedded) {
    let (mut reader, mut at) = (Reader { source, out }, 0);
    while let Some(tag) = reader.next_tag(&mut at, false) {
        let lang = tag.value_of(source, "lang").map(|lang| &source[lang]).filter(|lang| !lang.is_empty());
        let name = &source[tag.name.clone()];
        if tag.is_closing {
            continue;
        } else if let Some(file) = tag.value_of(source, "src") {
            reader.code("import \"", file, "\";\n");
        }
        if name == "template" && !tag.is_empty && lang.is_none_or(|lang| lang == "html") {
            reader.template(&tag, &mut at);
            continue;
        }
        let (content, end) = reader.out.raw_text(source, &tag);
        at = end;
        match name {
            "script" => reader.out.add_script(source, content, lang),
            "style" => reader.style(content),
            "template" if !content.is_empty() => {
                reader.out.cut = Some(format!("its template in {} is not read", lang.unwrap_or_default()))
            }
            _ => {}
        }
        if let Some(parameters) = tag.value_of(source, "generic").filter(|_| name == "script") {
            reader.code("(function<", parameters, ">(){});\n");
        }
    }
}

pub(super) fn is_native(tag: &str) -> bool {
    NATIVE_TAGS.split_ascii_whitespace().any(|native| native == tag)
}

impl Reader<'_> {
    fn next_tag(&mut self, at: &mut usize, interpolates: bool) -> Option<Tag> {
        let source = self.source;
        loop {
            let start = until(source, *at, |it| it == '<' || it == '{');
            let rest = Some(&source[start..]).filter(|rest| !rest.is_empty())?;
            *at = start + 1;
            if rest.starts_with("<!--") {
                *at = after(source, start + 2, "-->");
            } else if interpolates && rest.starts_with("{{") {
                match rest.find("}}") {
                    Some(length) => {
                        self.expression(start + 2..start + length);
                        *at = start + length + 2;
                    }
                    None => {
                        self.out.add_error(start..start + 2, "missing `}}`".to_owned());
                        *at = source.len();
                    }
                }
            } else if let Some(tag) = rest.starts_with('<').then(|| Tag::read(source, start, None)).flatten() {
                *at = tag.end;
                return Some(tag);
            }
        }
    }

    fn template(&mut self, root: &Tag, at: &mut usize) {
        let (source, mut open) = (self.source, Open::default());
        open.push("template", String::new());
        while let Some(tag) = self.next_tag(at, true) {
            let name = &source[tag.name.clone()];
            if tag.is_closing {
                self.component(&tag);
                open.close(name, self.out);
            } else if tag.has(source, "v-pre") {
                self.skip_element(&tag, at);
            } else {
                open.push(name, self.element(&tag));
                if tag.is_empty {
                    open.close(name, self.out);
                }
            }
            if open.is_empty() {
                return;
            }
        }
        self.out.add_error(root.name.clone(), "missing `</template>`".to_owned());
        open.close_all(self.out);
    }

    fn skip_element(&mut self, outer: &Tag, at: &mut usize) {
        let mut depth = i32::from(!outer.is_empty);
        while depth > 0
            && let Some(tag) = self.next_tag(at, false)
        {
            if self.source[tag.name.clone()] == self.source[outer.name.clone()] && !tag.is_empty {
                depth += if tag.is_closing { -1 } else { 1 };
            }
        }
    }

    /// Gives the code that ends its scopes. A loop's names hold in all its attributes, and a slot's only in its children.
    fn element(&mut self, tag: &Tag) -> String {
        let (source, mut closing) = (self.source, String::new());
        let values = tag.attributes.iter().filter_map(|attribute| attribute.value.clone());
        let quoted =
            values.filter_map(|value| Some((value.clone().into(), source[..value.start].chars().next_back()?)));
        self.out.quoted.extend(quoted.filter(|(_, quote)| "\"'".contains(*quote)));
        if let Some(value) = tag.value_of(source, "v-for") {
            closing.push_str(self.each(value));
        }
        self.component(tag);
        let slots: Vec<_> = tag.attributes.iter().filter_map(|attribute| self.attribute(attribute)).collect();
        for parameters in slots {
            self.code("((", parameters, ")=>{\n");
            closing.insert_str(0, "});\n");
        }
        closing
    }

    fn each(&mut self, value: Range<usize>) -> &'static str {
        let source = self.source;
        let mut tokens = javascript::outermost(source, value.clone()).skip(1);
        let Some(keyword) = tokens.find(|token| matches!(token.text, "in" | "of")) else {
            self.out.add_error(value, "missing `in`".to_owned());
            return "";
        };
        let (names, list) = (trimmed(source, value.start..keyword.start), keyword.start + 2..value.end);
        if is_name(&source[names.clone()]) {
            self.code("for(const ", names, " of ");
            self.code("", list, "\n){\n");
            return "}\n";
        }
        let is_enclosed = source[names.clone()].starts_with('(');
        self.expression(list);
        self.code(if is_enclosed { "(" } else { "((" }, names, if is_enclosed { "=>{\n" } else { ")=>{\n" });
        "});\n"
    }

    fn component(&mut self, tag: &Tag) {
        let name = &self.source[tag.name.clone()];
        if is_native(name) || self.out.add_component(self.source, tag, ["[", "];\n"]) || !is_name(&camel_case(name)) {
            return;
        }
        // Vue looks for `myButton` before `MyButton`.
        let camel = camel_case(name);
        let is_bound = |before: &str| {
            let is_bound_at =
                |(at, found): (usize, &str)| !self.source[at + found.len()..].starts_with(is_name_character);
            self.source.match_indices(&format!("{before} {camel}")).any(is_bound_at)
        };
        let pascal = capitalised(&camel);
        let is_camel = !self.source.contains(&pascal) && ["import", "const", "{", ",", "as"].into_iter().any(is_bound);
        self.out.template.write(if tag.is_closing { "[" } else { "[new " });
        self.name(if is_camel { &camel } else { &pascal }, tag.name.clone());
        self.out.spellings.push((tag.name.clone().into(), Spelling::KebabTag));
    }

    /// Gives the parameters of a slot.
    fn attribute(&mut self, attribute: &Attribute) -> Option<Range<usize>> {
        let (source, value) = (self.source, attribute.value.clone());
        let written = &source[attribute.name.clone()];
        let Some(Directive { name, argument }) = Directive::of(source, attribute.name.clone()) else {
            // In `<script setup>`, `ref="field"` fills the variable of that name.
            if written == "ref"
                && let Some(value) = value.clone().filter(|value| is_name(&source[value.clone()]))
                && ["const", "let"].iter().any(|word| source.contains(&format!("{word} {} ", &source[value.clone()])))
                && !source.contains("useTemplateRef")
            {
                self.expression(value);
            }
            return value.filter(|_| written == "slot-scope");
        };
        let variable = camel_case(&format!("v-{name}"));
        if !OWN_DIRECTIVES.contains(&name) && is_name(&variable) {
            let span = attribute.name.start..attribute.name.start + name.len() + 2;
            self.out.template.write("[");
            self.name(&variable, span.clone());
            self.out.spellings.push((span.into(), Spelling::Directive));
        }
        if source[argument.clone()].starts_with('[') {
            self.code("", argument.clone(), ";\n");
        }
        match (name, value) {
            ("slot", value) => return value,
            ("for", _) => {}
            ("on", Some(statements)) if !argument.is_empty() => self.code("{", statements, "\n}\n"),
            (_, Some(value)) => self.expression(value),
            ("bind", None) if is_name(&camel_case(&source[argument.clone()])) => {
                let (before, name) = (format!("{written}=\""), camel_case(&source[argument.clone()]));
                self.out.template.write("[");
                self.name(&name, argument);
                self.out
                    .spellings
                    .push((attribute.name.clone().into(), Spelling::Shorthand { before, name, after: "\"" }));
            }
            _ => {}
        }
        None
    }

    /// `color: v-bind(theme)` and `v-bind('theme.color')`.
    fn style(&mut self, content: Range<usize>) {
        let source = self.source;
        for (at, call) in source[content.clone()].match_indices("v-bind(") {
            let (before, start) = (&source[content.start..content.start + at], content.start + at + call.len());
            let line = before.rsplit('\n').next().unwrap_or_default();
            let closing = javascript::Lexer::new(source, start..content.end).find(|token| token.depth < 0);
            if let Some(closing) = closing.filter(|_| before.rfind("/*") <= before.rfind("*/") && !line.contains("//"))
            {
                let value = trimmed(source, start..closing.start);
                let quotes = match source[value.clone()].as_bytes() {
                    [open @ (b'"' | b'\''), .., close] if open == close => 1,
                    _ => 0,
                };
                self.expression(value.start + quotes..value.end - quotes);
            }
        }
    }

    fn name(&mut self, name: &str, written: Range<usize>) {
        self.out.template.stand_in(name, written);
        self.out.template.write("];\n");
    }

    fn expression(&mut self, range: Range<usize>) {
        self.code("[", range, "\n];\n");
    }

    fn code(&mut self, before: &str, range: Range<usize>, after: &str) {
        let (source, template, mut copied) = (self.source, &mut self.out.template, range.start);
        template.write(before);
        for at in source[range.clone()].match_indices('&').map(|(at, _)| range.start + at) {
            if let Some((entity, text)) = ENTITIES.iter().find(|(entity, _)| source[at..range.end].starts_with(entity))
            {
                template.copy(source, copied..at);
                copied = at + entity.len();
                template.stand_in(text, at..copied);
            }
        }
        template.copy(source, copied..range.end);
        template.write(after);
    }
}

impl<'a> Directive<'a> {
    fn of(source: &'a str, attribute: Range<usize>) -> Option<Directive<'a>> {
        let written = &source[attribute.clone()];
        let (name, rest) = match written.as_bytes() {
            [b':' | b'.', ..] => ("bind", &written[1..]),
            [b'@', ..] => ("on", &written[1..]),
            [b'#', ..] => ("slot", &written[1..]),
            [b'v', b'-', ..] => {
                let (name, rest) = written[2..].split_at(until(&written[2..], 0, |it| it == ':' || it == '.'));
                (name, rest.strip_prefix(':').unwrap_or_default())
            }
            _ => return None,
        };
        let length = if rest.starts_with('[') { rest.rfind(']').map(|end| end + 1) } else { rest.find('.') };
        let start = attribute.end - rest.len();
        Some(Directive { name, argument: start..start + length.unwrap_or(rest.len()) })
    }
}
