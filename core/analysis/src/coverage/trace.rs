//! What an instrument reports: a file of JSON lines for each test process.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Says that a file was loaded, and no more.
pub const LOADED: i64 = 0;
/// Says that something in a file ran, at an unknown place.
pub const ANYWHERE: i64 = -1;

/// What ran during some tests. With none, it ran between them, and counts for every test of the process.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Interval<Path: Ord = String> {
    pub tests: Vec<TracedTest<Path>>,
    /// For each file, at least one line of each function that was entered.
    pub lines: BTreeMap<Path, Vec<i64>>,
    /// It ran code that the instrument cannot see.
    pub is_opaque: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TracedTest<Path = String> {
    /// Its file, or else the folder of its package.
    pub place: Path,
    /// Its suites or modules, and last its own name.
    pub name: Vec<String>,
}
