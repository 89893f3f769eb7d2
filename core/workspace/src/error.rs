//! Why a call failed. A message names the cause, then the next step.

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

macro_rules! kinds {
    ($($(#[doc = $doc:literal])* $variant:ident $constructor:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ErrorKind {
            $($(#[doc = $doc])* $variant,)*
        }

        impl ErrorKind {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(ErrorKind::$variant => stringify!($constructor),)*
                }
            }
        }

        impl Error {
            $(pub fn $constructor(message: impl Into<String>) -> Error {
                Error { kind: ErrorKind::$variant, message: message.into() }
            })*
        }
    };
}

kinds! {
    /// The arguments make no sense, whatever the workspace holds.
    Usage usage,
    NotFound not_found,
    Ambiguous ambiguous,
    /// It would cross a boundary or lose something.
    Refused refused,
    /// The caller's revision, digest or handle is out of date.
    Stale stale,
    Conflict conflict,
    /// Past a stated limit.
    Limit limit,
    /// A server, program or repository that it needs is missing.
    Unavailable unavailable,
    Configuration configuration,
    /// The disk or a store failed.
    Storage storage,
    Cancelled cancelled,
    Internal internal,
}

impl Error {
    /// `action` completes "could not …", as in `Error::io(format_args!("read {path}"), cause)`.
    pub fn io(action: impl Display, cause: std::io::Error) -> Error {
        let advice = match cause.kind() {
            std::io::ErrorKind::PermissionDenied | std::io::ErrorKind::ReadOnlyFilesystem => " Check its permissions.",
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => " Free some space and call again.",
            _ => "",
        };
        Error::storage(format!("could not {action}: {cause}.{advice}"))
    }
}

impl From<pillion_protocol::tools::UsageError> for Error {
    fn from(error: pillion_protocol::tools::UsageError) -> Error {
        Error::usage(error.0)
    }
}
