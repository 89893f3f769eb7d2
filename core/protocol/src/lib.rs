//! What every Pillion process shares: tool definitions, and the daemon's wire format and client.

pub mod client;
pub mod connection;
pub mod hook;
pub mod places;
pub mod root;
pub mod session;
pub mod suggest;
pub mod tools;
pub mod wire;

/// The version of this build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A panic elsewhere leaves these maps and lists whole, so a poisoned lock is used as it is.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
