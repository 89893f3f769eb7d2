//! The native half of the Node API. Values cross as JSON text; npm/src gives them their types.

pub mod events;
pub mod outline;
pub mod session;

use napi::{Error, Result};
use serde_json::Value;

fn failure(reason: impl ToString) -> Error {
    Error::from_reason(reason.to_string())
}

fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|error| failure(format!("a string is not valid Unicode: {error}.")))
}
