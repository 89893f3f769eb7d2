//! What core needs from language servers.

pub trait LanguageServers: Send + Sync {}
