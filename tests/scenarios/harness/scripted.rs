//! A scriptable server.
