//! `pillion affected`: lists the tests that the changes can reach, or runs them.

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

/// A person at a terminal or a CI job waits for the end, and reads the whole list.
pub const WAIT_SECONDS: u64 = 24 * 60 * 60;
const BUDGET_TOKENS: usize = 200_000;

#[derive(Args)]
pub struct Affected {
    #[arg(long, value_enum, default_value = "deep")]
    scope: Scope,
    /// The branch that `deep` compares with [default: origin/HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Show how each test reaches a change
    #[arg(long, conflicts_with = "run")]
    chain: bool,
    /// Run the tests, nearest first
    #[arg(long)]
    run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Scope {
    /// Uncommitted and untracked changes
    Shallow,
    /// Everything since the merge base with --base
    Deep,
}

impl Affected {
    /// The tool and its arguments.
    pub fn into_call(self) -> (&'static str, Value) {
        let Affected { scope, base, chain, run } = self;
        if run {
            let base = (scope == Scope::Deep).then(|| base.unwrap_or_else(|| "origin/HEAD".to_owned()));
            return ("run_tests", json!({ "scope": "affected", "base": base, "wait": WAIT_SECONDS }));
        }
        let scope = if scope == Scope::Deep { "deep" } else { "shallow" };
        ("get_affected_tests", json!({ "scope": scope, "base_branch": base, "chain": chain, "budget": BUDGET_TOKENS }))
    }
}
