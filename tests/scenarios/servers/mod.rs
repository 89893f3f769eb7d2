//! The agent's answers from real servers.
