//! The capture names that queries may use. `queries/README.md` says what each means.

use crate::query::Depth;
use crate::{Kind, RelationKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Capture {
    Declare(Kind),
    Relation(RelationKind),
    Mark(Mark),
    Slot(Slot),
    /// `@_name`, which only a predicate reads.
    Scratch(usize),
}

/// Says something of a node by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Comment,
    Directive,
    Standalone,
    String,
    Code,
    Wrapper,
    Decorator,
    Leader,
    Trailer,
    Operator,
    TopLevel,
    Public,
    Private,
    Test,
    Scope,
    NotScope,
    Part,
    Global,
    Identifier,
    TypeName,
    Unshadowed,
    Either,
    Ignore,
    This,
    Super,
    Reexport,
}

/// Gives a node a role beside the other nodes of its match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Name,
    Body,
    End,
    Parameters,
    Owner,
    Doc,
    Type,
    Value,
    Elements,
    Parameter,
    Local,
    Hoisted,
    Target,
    Object,
    Member,
    Access,
    Callee,
    Call,
    Construct,
    Macro,
    Inner,
    Same,
    Declarator,
    Package,
    Import,
    Module,
    Imported,
    Path,
    Alias,
    Wildcard,
    Prefix,
}

impl Capture {
    pub fn named(name: &str) -> Option<Capture> {
        use Capture::{Mark as M, Relation, Slot as S};
        if let Some(kind) = name.strip_prefix("declare.") {
            return kind.parse().ok().map(Capture::Declare);
        }
        Some(match name {
            "extends" => Relation(RelationKind::Extends),
            "implements" => Relation(RelationKind::Implements),
            "embeds" => Relation(RelationKind::Embeds),
            "impl_for" => Relation(RelationKind::ImplFor),
            "comment" => M(Mark::Comment),
            "directive" => M(Mark::Directive),
            "standalone" => M(Mark::Standalone),
            "string" => M(Mark::String),
            "code" => M(Mark::Code),
            "wrapper" => M(Mark::Wrapper),
            "decorator" => M(Mark::Decorator),
            "leader" => M(Mark::Leader),
            "operator" => M(Mark::Operator),
            "trailer" => M(Mark::Trailer),
            "top_level" => M(Mark::TopLevel),
            "not_scope" => M(Mark::NotScope),
            "either" => M(Mark::Either),
            "end" => S(Slot::End),
            "public" => M(Mark::Public),
            "private" => M(Mark::Private),
            "test" => M(Mark::Test),
            "scope" => M(Mark::Scope),
            "part" => M(Mark::Part),
            "global" => M(Mark::Global),
            "identifier" => M(Mark::Identifier),
            "type_name" => M(Mark::TypeName),
            "unshadowed" => M(Mark::Unshadowed),
            "ignore" => M(Mark::Ignore),
            "this" => M(Mark::This),
            "super" => M(Mark::Super),
            "reexport" => M(Mark::Reexport),
            "name" => S(Slot::Name),
            "body" => S(Slot::Body),
            "parameters" => S(Slot::Parameters),
            "owner" => S(Slot::Owner),
            "doc" => S(Slot::Doc),
            "type" => S(Slot::Type),
            "value" => S(Slot::Value),
            "elements" => S(Slot::Elements),
            "parameter" => S(Slot::Parameter),
            "local" => S(Slot::Local),
            "hoisted" => S(Slot::Hoisted),
            "target" => S(Slot::Target),
            "object" => S(Slot::Object),
            "member" => S(Slot::Member),
            "access" => S(Slot::Access),
            "callee" => S(Slot::Callee),
            "call" => S(Slot::Call),
            "construct" => S(Slot::Construct),
            "macro" => S(Slot::Macro),
            "inner" => S(Slot::Inner),
            "declarator" => S(Slot::Declarator),
            "same" => S(Slot::Same),
            "package" => S(Slot::Package),
            "import" => S(Slot::Import),
            "module" => S(Slot::Module),
            "imported" => S(Slot::Imported),
            "path" => S(Slot::Path),
            "alias" => S(Slot::Alias),
            "wildcard" => S(Slot::Wildcard),
            "prefix" => S(Slot::Prefix),
            _ => return None,
        })
    }

    /// The least depth of reading that needs a pattern with this capture.
    pub fn depth(self) -> Depth {
        match self {
            Capture::Mark(Mark::Comment | Mark::Directive | Mark::String | Mark::Code) => Depth::Tokens,
            Capture::Declare(_)
            | Capture::Mark(Mark::Standalone | Mark::Wrapper | Mark::Decorator | Mark::Public | Mark::Private)
            | Capture::Mark(
                Mark::Operator
                | Mark::Leader
                | Mark::Trailer
                | Mark::TopLevel
                | Mark::Test
                | Mark::Scope
                | Mark::NotScope
                | Mark::Part,
            )
            | Capture::Slot(Slot::Parameter | Slot::Doc | Slot::Same | Slot::Declarator | Slot::Access) => {
                Depth::Declarations
            }
            _ => Depth::Everything,
        }
    }
}
