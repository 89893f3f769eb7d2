//! The native half of the Node API: a session with the daemon, and outlines made in this process.
