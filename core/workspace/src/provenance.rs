//! How far an answer can be trusted, and where it comes from.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

/// Closes the first line, as `[structural · tree-sitter · complete]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Provenance {
    pub certainty: Certainty,
    pub source: Cow<'static, str>,
    pub completeness: Completeness,
}

/// From the most certain to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Exact,
    Structural,
    Approximate,
    TextFallback,
}

/// From the most complete to the least, so that `max` gives the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Completeness {
    Complete,
    Cut,
    ParseErrors,
    MayBeIncomplete,
}

impl Provenance {
    pub fn new(certainty: Certainty, source: impl Into<Cow<'static, str>>) -> Provenance {
        Provenance { certainty, source: source.into(), completeness: Completeness::Complete }
    }

    /// Lowers the certainty, and says why, when there is a doubt about the source.
    pub fn doubted(self, doubt: Option<String>) -> Provenance {
        let Some(doubt) = doubt else { return self };
        let source = format!("{}; {doubt}", self.source).into();
        Provenance { certainty: self.certainty.max(Certainty::Approximate), source, ..self }
    }

    /// Lowers the completeness to `completeness` when `applies`.
    pub fn limited(mut self, applies: bool, completeness: Completeness) -> Provenance {
        if applies {
            self.completeness = self.completeness.max(completeness);
        }
        self
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{} · {} · {}]", self.certainty, self.source, self.completeness)
    }
}

macro_rules! spelled {
    ($type:ident { $($variant:ident = $words:literal),* }) => {
        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self { $($type::$variant => $words),* })
            }
        }

        impl Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}

spelled!(Certainty { Exact = "exact", Structural = "structural", Approximate = "approximate", TextFallback = "text fallback" });
spelled!(Completeness { Complete = "complete", Cut = "cut", ParseErrors = "parse errors", MayBeIncomplete = "may be incomplete" });
