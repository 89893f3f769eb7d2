//! The daemon, the bridge and the command line.
