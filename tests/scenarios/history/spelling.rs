//! Names that differ only by case or by their form of Unicode. All of this holds whether the file system folds them or not.

use std::fs;

use serde_json::json;

use super::{all_to, checkpointed, to};
use crate::edits::tree;

const PAIRS: [[&str; 2]; 2] = [["cart", "Cart"], ["caf\u{E9}", "cafe\u{301}"]];

#[test]
fn a_move_to_another_spelling_is_made_and_undone() {
    for [old, new] in PAIRS {
        for (file, ending) in [(".txt", ".txt"), ("/a.txt", "")] {
            let project = checkpointed(&format!("//- {old}{file}\nmine"));
            let before = tree(&project);
            project.ok("move_file", json!({ "path": format!("{old}{ending}"), "newPath": format!("{new}{ending}") }));
            assert!(
                tree(&project).keys().all(|path| path.starts_with(new))
                    && project.read(&format!("{new}{file}")) == "mine\n"
            );
            assert_eq!(project.ok("grep", json!({ "query": "mine" })).matches(".txt").count(), 1);
            project.ok("revert", to("c1"));
            assert_eq!(tree(&project), before);
        }
    }
}

#[test]
fn a_shells_move_to_another_spelling_is_seen_and_undone() {
    for [old, new] in PAIRS {
        for (file, ending) in [(".txt", ".txt"), ("/a.txt", "")] {
            let project = checkpointed(&format!("//- {old}{file}\nmine"));
            let before = tree(&project);
            // Linux renames nothing to itself.
            for [from, to] in [[old, "between"], ["between", new]] {
                fs::rename(project.path(&format!("{from}{ending}")), project.path(&format!("{to}{ending}"))).unwrap();
            }
            let found = project.ok("grep", json!({ "query": "mine" }));
            assert!(found.contains(new) && !found.contains(old), "{found}");
            project.ok("revert", all_to("c1"));
            assert_eq!(tree(&project), before);
        }
    }
}

#[test]
fn no_file_takes_the_place_of_its_other_spelling() {
    for [old, new] in PAIRS {
        let project = checkpointed(&format!("//- {old}\nmine\n//- other\nother"));
        let create = |path: &str| json!({ "op": "create_file", "path": path, "content": path });
        project.call("move_file", json!({ "path": "other", "newPath": new }));
        project.call("apply", json!({ "edits": [create(new)] }));
        assert_eq!(project.read(old), "mine\n");

        let both = [format!("{old}.md"), format!("{new}.md")];
        project.call("apply", json!({ "edits": both.each_ref().map(|path| create(path)) }));
        let made = both.iter().filter(|path| project.path(path).exists());
        assert!(made.clone().count() != 1 && made.into_iter().all(|path| project.read(path) == *path));
    }
}
