//! The declarations of one file.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a file declares, and how far that can be trusted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// In source order, parents first.
    pub declarations: Vec<Declaration>,
    pub tier: Tier,
    /// The first few places that the grammar could not read.
    pub errors: Vec<SyntaxError>,
    /// Why declarations may be missing: text that was not parsed, or a grammar that has no query of its own.
    pub cut: Option<String>,
}

impl Outline {
    /// The index of the innermost declaration whose span holds this byte.
    pub fn enclosing(&self, offset: u32) -> Option<u32> {
        let started = self.declarations.partition_point(|declaration| declaration.span.start <= offset);
        let last = started.checked_sub(1)? as u32;
        self.lineage(last).find(|&index| offset < self.declarations[index as usize].span.end)
    }

    /// A declaration's index, then its parent's, and so on outwards.
    pub fn lineage(&self, index: u32) -> impl Iterator<Item = u32> + '_ {
        std::iter::successors(Some(index), |&index| self.declarations[index as usize].parent)
    }
}

/// How an outline was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tier {
    Grammar,
    Headings,
    /// Guessed from keywords and indentation.
    #[default]
    TextScan,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

/// One named thing in a file. Names declared together (`var a, b int`) are siblings with the same span.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// An `impl` block or extension is named by its header (`impl Display for Path`), so it never rivals its type.
    pub name: String,
    /// Dotted, without the package. A Go receiver or the type of an `impl` counts as the owner.
    pub qualified: String,
    pub kind: Kind,
    /// The declaration whose span holds this one.
    pub parent: Option<u32>,
    pub name_span: Span,
    /// The whole declaration with its decorators, attributes and `export`, without its doc comment.
    pub span: Span,
    /// `span` with the comment directly above it.
    pub full_span: Span,
    /// That comment, or a docstring.
    pub doc: Option<Span>,
    /// With its braces, where the language has them.
    pub body: Option<Span>,
    /// The header on one line, without decorators or comments.
    pub signature: String,
    /// The parameters' names, joined by `, `. `None` when there is no parameter list.
    pub parameters: Option<String>,
    /// Decorators, annotations and attributes, each on one line and without its `@` or `#[]`.
    pub decorators: Vec<String>,
    /// The first line of `span`, from 1.
    pub start_line: u32,
    /// The last line of `span`.
    pub end_line: u32,
    /// A test runner would run this as one test.
    pub is_test: bool,
    pub exported: bool,
    /// A syntax error lies within it, so its span may be wrong.
    pub damaged: bool,
}

impl Declaration {
    /// The name with its parameters' names and no types: `Find(args)`.
    pub fn brief_signature(&self) -> String {
        match &self.parameters {
            Some(parameters) => format!("{}({parameters})", self.name),
            None => self.name.clone(),
        }
    }

    /// The qualified name of what this belongs to: `Command` for `Command.Find`.
    pub fn owner(&self) -> Option<&str> {
        self.qualified.strip_suffix(self.name.as_str())?.strip_suffix('.')
    }
}

/// A range of bytes in a source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

macro_rules! kinds {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)*) => {
        /// What a declaration is.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[$attribute])* $variant,)*
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Kind::$variant => $name,)*
                }
            }
        }
    };
}

kinds! {
    #[default]
    Function = "function",
    Method = "method",
    Constructor = "constructor",
    Class = "class",
    Struct = "struct",
    Interface = "interface",
    Trait = "trait",
    Enum = "enum",
    /// A Kotlin or Scala singleton.
    Object = "object",
    /// An alias, or a named type of no other kind.
    Type = "type",
    /// A Rust `impl` block, or a Swift or Scala extension.
    Impl = "impl",
    Module = "module",
    Field = "field",
    Variant = "variant",
    Constant = "constant",
    Variable = "variable",
    Macro = "macro",
    /// A macro called where a declaration could stand, named by its first argument: `case!(name, …)`.
    Invocation = "invocation",
    /// A test written as a call and named by its title: `test('title', …)`.
    Test = "test",
    /// A `describe` block.
    Suite = "suite",
    /// Code that runs without being called by name: `beforeEach(…)`, an `init` or `static` block.
    Hook = "hook",
    Heading = "heading",
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Kind::Function | Kind::Method | Kind::Constructor)
    }

    pub fn is_type(self) -> bool {
        use Kind::*;
        matches!(self, Class | Struct | Interface | Trait | Enum | Object | Type)
    }

    /// Whether code can refer to such a declaration by its name.
    pub fn is_referable(self) -> bool {
        !matches!(self, Kind::Impl | Kind::Test | Kind::Suite | Kind::Hook | Kind::Heading)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = UnknownKind;

    /// Also takes the keywords that languages use for a kind.
    fn from_str(text: &str) -> Result<Self, UnknownKind> {
        let lower = text.to_ascii_lowercase();
        let name = match lower.as_str() {
            "fn" | "func" | "fun" | "def" => "function",
            "const" => "constant",
            "var" | "let" | "val" => "variable",
            "property" => "field",
            "mod" | "namespace" => "module",
            "protocol" => "interface",
            "typedef" | "typealias" | "alias" => "type",
            "extension" => "impl",
            other => other,
        };
        Kind::ALL.iter().copied().find(|kind| kind.as_str() == name).ok_or_else(|| UnknownKind(text.to_owned()))
    }
}

/// A word that names no [`Kind`].
#[derive(Debug, PartialEq, Eq)]
pub struct UnknownKind(String);

impl fmt::Display for UnknownKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: Vec<_> = Kind::ALL.iter().map(|kind| kind.as_str()).collect();
        write!(formatter, "unknown kind `{}`; use one of {}", self.0, kinds.join(", "))
    }
}

impl std::error::Error for UnknownKind {}
