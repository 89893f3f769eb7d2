//! What ties a function to its calls: its parameters, their arguments, and the overrides that share them.

pub mod arguments;
pub mod change;
pub mod family;
pub mod list;
pub mod parameters;

pub const BY_HAND: &str = "Change the declaration with `replace_text`, whose reply lists the calls that it breaks.";
