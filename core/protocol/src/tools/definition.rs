//! The types and macros that define a tool.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    /// The first paragraph is what a model reads, so every word costs; the rest is for the reference page.
    pub documentation: &'static str,
    pub params: Vec<Param>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing.
    Reads,
    /// Changes only Pillion's own state.
    Records,
    /// Changes the user's files.
    Writes,
    /// Runs the project's commands.
    Runs,
}

#[derive(Clone, Debug)]
pub struct Param {
    /// The Rust field that it fills.
    pub field: &'static str,
    pub name: String,
    pub aliases: Vec<&'static str>,
    pub shape: Shape,
    pub required: bool,
    /// What the field holds when the argument is left out.
    pub absent: Value,
    /// For the reference page.
    pub documentation: &'static str,
    /// For the schema, where the name alone would not do.
    pub hint: Option<&'static str>,
    /// Accepted everywhere, but left out of the schemas of the small profiles.
    pub rare: bool,
    /// An empty text or a zero says something here, so it is not taken for an argument that was left out.
    pub takes_blank: bool,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    Integer,
    Boolean,
    Choice(&'static [&'static str]),
    List(Box<Shape>),
    /// As a list's item, an object. As a field, arguments that stand beside the tool's own.
    Fields(Vec<Param>),
    /// Any object.
    Object,
    /// Listed as text; an object is accepted too.
    TextOrObject,
}

/// A Rust type that a tool's argument can have.
pub trait Argument {
    fn shape() -> Shape;

    /// What stands in when the argument is left out; None makes it required.
    fn absent() -> Option<Value> {
        None
    }
}

/// The arguments of one tool.
pub trait ToolRequest: Argument + DeserializeOwned {
    const NAME: &'static str;
}

impl Tool {
    pub fn summary(&self) -> String {
        self.paragraphs().next().unwrap_or_default()
    }

    pub fn paragraphs(&self) -> impl Iterator<Item = String> {
        self.documentation.split("\n\n").map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// The arguments as a caller sees them, with shared groups spread out.
    pub fn arguments(&self) -> Vec<&Param> {
        flatten(&self.params)
    }
}

impl Param {
    pub fn new<T: Argument>(field: &'static str, documentation: &'static str) -> Param {
        let mut words = field.split('_');
        let mut name = words.next().unwrap_or_default().to_owned();
        name.extend(words.map(|word| word[..1].to_uppercase() + &word[1..]));
        let (shape, required, absent) = (T::shape(), T::absent().is_none(), T::absent().unwrap_or_default());
        Param {
            field,
            name,
            aliases: Vec::new(),
            shape,
            required,
            absent,
            documentation,
            hint: None,
            rare: false,
            takes_blank: false,
        }
    }

    /// For a name that is not the field's in camel case.
    pub fn named(self, name: &str) -> Param {
        Param { name: name.to_owned(), ..self }
    }

    pub fn alias(mut self, alias: &'static str) -> Param {
        self.aliases.push(alias);
        self
    }

    pub fn hint(self, hint: &'static str) -> Param {
        Param { hint: Some(hint), ..self }
    }

    pub fn required(self) -> Param {
        Param { required: true, ..self }
    }

    pub fn rare(self) -> Param {
        Param { rare: true, ..self }
    }

    pub fn takes_blank(self) -> Param {
        Param { takes_blank: true, ..self }
    }
}

pub(super) fn flatten(params: &[Param]) -> Vec<&Param> {
    fn spread(param: &Param) -> Vec<&Param> {
        if let Shape::Fields(group) = &param.shape { flatten(group) } else { vec![param] }
    }
    params.iter().flat_map(spread).collect()
}

macro_rules! argument_shapes {
    ($($type:ty => $shape:ident;)*) => {$(
        impl Argument for $type {
            fn shape() -> Shape {
                Shape::$shape
            }
        }
    )*};
}

argument_shapes! {
    String => Text;
    u32 => Integer;
    u64 => Integer;
    usize => Integer;
    Map<String, Value> => Object;
    Value => TextOrObject;
}

impl Argument for bool {
    fn shape() -> Shape {
        Shape::Boolean
    }

    fn absent() -> Option<Value> {
        Some(Value::Bool(false))
    }
}

impl<T: Argument> Argument for Option<T> {
    fn shape() -> Shape {
        T::shape()
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn shape() -> Shape {
        Shape::List(Box::new(T::shape()))
    }

    fn absent() -> Option<Value> {
        Some(Value::Array(Vec::new()))
    }
}

/// Defines a struct of arguments: a group that tools share, or the item of a list.
/// The brackets after a field call methods of [`Param`].
macro_rules! arguments {
    ($(#[doc = $doc:literal])* $type:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $field_type:ty $(= [$($method:ident($($value:expr)?)),*])?,)*
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, serde::Deserialize)]
        pub struct $type {
            $($(#[doc = $field_doc])* pub $field: $field_type,)*
        }

        impl $type {
            fn params() -> Vec<$crate::tools::Param> {
                vec![$(
                    $crate::tools::Param::new::<$field_type>(stringify!($field), concat!($($field_doc),*))
                        $($(.$method($($value)?))*)?
                ),*]
            }
        }

        impl $crate::tools::Argument for $type {
            fn shape() -> $crate::tools::Shape {
                $crate::tools::Shape::Fields($type::params())
            }
        }
    };
}

/// Defines a file's tools: a struct of arguments for each, and `tools()`.
macro_rules! tools {
    ($($(#[doc = $doc:literal])* $type:ident = $name:literal, $effect:ident { $($fields:tt)* })*) => {
        $(
            arguments! { $(#[doc = $doc])* $type { $($fields)* } }

            impl $crate::tools::ToolRequest for $type {
                const NAME: &'static str = $name;
            }
        )*

        pub(super) fn tools() -> Vec<$crate::tools::Tool> {
            vec![$($crate::tools::Tool {
                name: $name,
                effect: $crate::tools::Effect::$effect,
                documentation: concat!($($doc, "\n"),*),
                params: $type::params(),
            }),*]
        }
    };
}

/// Defines an argument that is one of a few words.
macro_rules! choices {
    ($(#[doc = $doc:literal])* $type:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $(#[serde(rename = $word)] $variant,)*
        }

        impl $type {
            pub fn as_str(self) -> &'static str {
                match self {
                    $($type::$variant => $word,)*
                }
            }
        }

        impl $crate::tools::Argument for $type {
            fn shape() -> $crate::tools::Shape {
                $crate::tools::Shape::Choice(&[$($word),*])
            }
        }
    };
}
