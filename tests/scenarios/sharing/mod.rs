//! Editors and agents on one server.
