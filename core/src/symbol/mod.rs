//! Finds the declaration that a name means.
