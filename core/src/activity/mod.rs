//! What has happened: a symbol's commits, the workspace's events, and the figures of its calls.

pub mod events;
pub mod symbol_log;
pub mod telemetry;

pub use telemetry::record_call;
