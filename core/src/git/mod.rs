//! Reads git repositories.
