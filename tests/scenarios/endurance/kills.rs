//! `kill -9` at random steps of writes and reverts.

use serde_json::{Value, json};

use crate::edits::crashes::Faulty;
use crate::edits::{replace, tree};
use crate::harness::dice::{Dice, setting};

const FILES: usize = 12;

/// Each file is staged and then renamed, and the journal has a few steps of its own.
const STEPS: usize = 2 * FILES + 4;

/// `PILLION_SOAK_KILLS` says how many.
#[test]
fn each_kill_leaves_a_write_or_revert_whole_or_unmade() {
    let faulty =
        Faulty::new(&(0..FILES).map(|file| format!("//- d{}/{file}.txt\nold\n", file % 3)).collect::<String>());
    let (project, mut dice) = (&faulty.project, Dice::of(0));
    let edits: Vec<Value> =
        (0..FILES).map(|file| replace(&format!("d{}/{file}.txt", file % 3), "old", "new")).collect();
    let (old, edit, revert) = (tree(project), json!({ "edits": edits }), json!({ "checkpointId": "r1" }));
    project.ok("apply", edit.clone());
    let (new, mut outcomes) = (tree(project), Vec::new());
    while (outcomes.len() as u64) < setting("PILLION_SOAK_KILLS").unwrap_or(20) {
        let before = tree(project);
        let (tool, arguments) = if before == old { ("apply", &edit) } else { ("revert", &revert) };
        let step = 1 + dice.below(STEPS);
        if faulty.crash_in(tool, step, arguments) {
            faulty.restart();
            let found = tree(project);
            assert!(found == old || found == new, "after step {step} of {tool}: {found:#?}");
            outcomes.push((tool, found != before));
            if found == before {
                project.ok(tool, arguments.clone());
            }
        }
        assert_eq!(tree(project), if before == old { new.clone() } else { old.clone() });
    }
    let count = |outcome| outcomes.iter().filter(|seen| **seen == outcome).count();
    let counts = [("apply", false), ("apply", true), ("revert", false), ("revert", true)].map(|it| (it, count(it)));
    println!("(tool, was completed) and how often: {counts:?}");
    assert!(count(("apply", false)) > 0 && count(("revert", false)) > 0);
}
