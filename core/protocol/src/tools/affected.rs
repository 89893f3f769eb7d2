//! The tool that selects affected tests.

use super::common::Paging;

choices! {
    /// Which changes count.
    ChangeScope { Deep = "deep", Shallow = "shallow" }
}

tools! {
    /// List the tests that could notice the changes, by recorded coverage or the call graph. `run_tests` runs them.
    ///
    /// It needs no build and no language server. Changes that it cannot analyse are listed too.
    GetAffectedTests = "get_affected_tests", Reads {
        /// `shallow`: uncommitted and untracked changes. `deep`, the default: all since the merge base with `base_branch`.
        scope: Option<ChangeScope>,
        /// The branch that `deep` compares with; origin/HEAD by default.
        base_branch: Option<String> = [named("base_branch"), alias("base")],
        /// Only tests under this folder.
        project_path: Option<String> = [named("project_path")],
        /// Show how each test reaches a change.
        chain: bool,
        paging: Paging,
    }
}
