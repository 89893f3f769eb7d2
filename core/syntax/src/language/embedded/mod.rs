//! Code inside a file of another kind. It is copied out as plain code, which the usual grammars read.

mod astro;
mod excerpt;
mod facts;
mod javascript;
mod json;
mod markup;
mod mdx;
mod notebook;
mod spelling;
mod svelte;
mod vue;

use std::ops::Range;

pub(crate) use excerpt::Excerpt;
pub(crate) use notebook::kernel;
pub(crate) use spelling::Spelling;

use crate::language::Language;
use crate::{Span, SyntaxError};

#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Host {
    Vue,
    Svelte,
    Astro,
    Mdx,
    Notebook,
}

/// The code of one file: its scripts as they are, and then its template as statements that use the same names.
pub(crate) struct Embedded {
    pub host: Host,
    /// None where no grammar reads it.
    pub language: Option<&'static Language>,
    pub code: Excerpt,
    /// Where each script or cell lies in the file, and in the code.
    pub scripts: Vec<(Span, Span)>,
    /// The names that the file does not write as the code does.
    pub spellings: Vec<(Span, Spelling)>,
    /// The attribute values that hold code, with their quotes.
    quoted: Vec<(Span, char)>,
    template: Excerpt,
    cut: Option<String>,
    errors: Vec<SyntaxError>,
}

impl Embedded {
    pub fn read(host: Host, source: &str) -> Embedded {
        let mut embedded = Embedded {
            host,
            language: Language::named(if host == Host::Astro { "typescript" } else { "javascript" }),
            code: Excerpt::default(),
            scripts: Vec::new(),
            spellings: Vec::new(),
            quoted: Vec::new(),
            template: Excerpt::default(),
            cut: None,
            errors: Vec::new(),
        };
        match host {
            Host::Vue => vue::read(source, &mut embedded),
            Host::Svelte => svelte::read(source, &mut embedded),
            Host::Astro => astro::read(source, &mut embedded),
            Host::Mdx => mdx::read(source, &mut embedded),
            Host::Notebook => notebook::read(source, &mut embedded),
        }
        let template = std::mem::take(&mut embedded.template);
        embedded.code.append(&template, 0..template.text().len());
        embedded.code.finish();
        embedded
    }

    /// New code as it has to be written at this place in the file.
    pub fn escaped(&self, offset: u32, code: &str) -> String {
        if self.host == Host::Notebook {
            return json::escaped(code);
        }
        match self.quoted.iter().find(|(value, _)| (value.start..=value.end).contains(&offset)) {
            Some((_, '"')) if !code.contains(['\'', '\\']) => code.replace('"', "'"),
            Some((_, '"')) => code.replace('"', "&quot;"),
            Some(_) => code.replace('\'', "&#39;"),
            None => code.to_owned(),
        }
    }

    /// `lang` is the attribute of a `<script>`.
    fn add_script(&mut self, source: &str, range: Range<usize>, lang: Option<&str>) {
        let language = Language::named(lang.unwrap_or("javascript"));
        match language.map(|language| language.name) {
            Some("javascript") => {}
            Some("typescript") if self.language.is_some_and(|language| language.name == "tsx") => {}
            Some("typescript" | "tsx") => self.language = language,
            _ => return self.cut = Some(format!("its script in {} is not read", lang.unwrap_or_default())),
        }
        let start = self.code.text().len();
        self.code.copy(source, range.clone());
        self.scripts.push((range.into(), (start..self.code.text().len()).into()));
        // A semicolon or a block could become part of the script's last statement.
        self.code.write("\ndebugger;\n");
    }

    fn add_error(&mut self, span: Range<usize>, message: String) {
        self.errors.push(SyntaxError { span: span.into(), message });
    }
}
