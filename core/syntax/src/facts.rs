//! What one file imports, uses and binds: the input of the symbol graph.
//!
//! Locals are resolved here, so a name that a local shadows is never a [`Use`]. Everything else is left as written.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::{Outline, Span};

/// Changes whenever the same text could give different facts, so that stored ones are dropped.
pub const FACTS_VERSION: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileFacts {
    pub outline: Outline,
    /// The package or namespace that the file says it is in.
    pub package: Option<String>,
    pub imports: Vec<Import>,
    pub names: Names,
    /// In source order.
    pub uses: Vec<Use>,
    /// Parameters and locals, in source order.
    pub bindings: Vec<Binding>,
    /// One for each declaration of a parsed file, at the same index: its type or return type, and its initialiser.
    pub typings: Vec<Typing>,
    pub relations: Vec<Relation>,
    pub assignments: Vec<Assignment>,
}

impl FileFacts {
    /// The uses that start within a span, such as the arguments of a [`TypeRef`].
    pub fn uses_in(&self, span: Span) -> &[Use] {
        let first = self.uses.partition_point(|used| used.start < span.start);
        let count = self.uses[first..].partition_point(|used| used.start < span.end);
        &self.uses[first..first + count]
    }

    pub fn span_of(&self, used: &Use) -> Span {
        Span { start: used.start, end: used.start + u32::from(used.length) }
    }
}

/// One imported or re-exported name.
///
/// | Source | module | name | alias |
/// |---|---|---|---|
/// | `import m "a/b"`, `import a.b as m`, `import * as m from "a/b"` | `a/b`, `a.b` | | `m` |
/// | `from .a import b as c`, `use a::{b as c}`, `import a.b as c` (Kotlin) | `.a`, `a` | `b` | `c` |
/// | `import c from "a"` | `a` | `default` | `c` |
/// | `export { b as c }`, `export default b` | empty: this file | `b` | `c`, `default` |
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    /// As written, without quotes.
    pub module: String,
    pub name: Option<String>,
    pub alias: Option<String>,
    /// Brings in every name of the module.
    pub wildcard: bool,
    pub reexport: bool,
    /// This item, which may be one of several in its statement.
    pub span: Span,
    pub within: Option<u32>,
}

/// A name that refers to something other than a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub name: Name,
    pub kind: UseKind,
    pub start: u32,
    /// As it is written, which in a template can be `my-button` for `MyButton`.
    pub length: u16,
    /// The innermost declaration around it. Of siblings that share a span, the last.
    pub within: Option<u32>,
    /// What stands before the `.` or `::`. `a.b().c` is three uses, each the receiver of the next.
    pub receiver: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UseKind {
    Call,
    /// A call of a local, which is the use's receiver and gives it its name.
    Invoke,
    Construct,
    Type,
    /// A bare name that is not called.
    Value,
    /// A name after a receiver that is not called.
    Member,
    Decorator,
    Macro,
}

/// What an expression or type stands for, as far as one file can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    /// Nothing is written there.
    #[default]
    None,
    /// Something is written there that cannot be followed.
    Unknown,
    /// `this`, `self`, `Self`.
    This,
    Super,
    /// The use at this index: what it returns if it is a call, else what it names.
    Use(u32),
    /// The binding at this index.
    Local(u32),
}

/// A parameter or local variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub name: Name,
    pub start: u32,
    pub within: Option<u32>,
    pub is_parameter: bool,
    pub typing: Typing,
}

/// The evidence for the type of a declaration or binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Typing {
    /// The declared type, or a function's return type. Of several results, the first.
    pub declared: Option<TypeRef>,
    /// The initialiser, or a function's expression body. `Unknown` for a local that is assigned again.
    pub value: Value,
    /// It holds an element of `value`, as a loop variable does.
    pub is_element: bool,
}

/// A type as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypeRef {
    /// The outermost named type, behind any pointer, reference or `?`: `List` in `List<Item>`.
    pub head: Value,
    pub span: Span,
    /// `Self` or `this` is written somewhere in it, which no [`Use`] shows.
    pub holds_this: bool,
}

/// A tie from a declaration to a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relation {
    pub declaration: u32,
    pub kind: RelationKind,
    pub target: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RelationKind {
    /// Also any supertype, where the syntax does not tell classes from interfaces.
    Extends,
    Implements,
    /// A Go embedded field, or a Ruby or PHP mix-in.
    Embeds,
    /// The declaration adds to this type: an `impl` block, a Go method, an extension function.
    ImplFor,
}

/// An assignment to a field of `this` or to a name that is not local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    /// The index of the use that is assigned to.
    pub target: u32,
    pub typing: Typing,
}

/// An index into one file's [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(pub u32);

/// The distinct names of a file's uses and bindings, in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    text: String,
    ends: Vec<u32>,
}

impl Names {
    /// In the order of their indices.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len() as u32).map(|index| &self[Name(index)])
    }

    pub fn find(&self, name: &str) -> Option<Name> {
        let mut start = 0;
        let is_it = |end: &u32| {
            let start = std::mem::replace(&mut start, *end as usize);
            *end as usize - start == name.len() && self.text.as_bytes()[start..*end as usize] == *name.as_bytes()
        };
        self.ends.iter().position(is_it).map(|index| Name(index as u32))
    }

    pub(crate) fn push(&mut self, name: &str) -> Name {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        Name(self.ends.len() as u32 - 1)
    }
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, Name(index): Name) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.text[start as usize..self.ends[index as usize] as usize]
    }
}
