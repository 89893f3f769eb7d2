//! Random histories, against a model: every revision that was seen comes back byte for byte.

use std::fs;

use serde_json::json;

use crate::edits::{Tree, tree};
use crate::harness::dice::{Dice, seed, setting};
use crate::harness::editor::Editor;
use crate::harness::{Project, kill};

const FILES: [&str; 8] = ["a.txt", "b.txt", "c", "c/d.txt", "c/e/f.txt", "g/a.txt", "g/h", "é x.txt"];
const STEPS_OF_A_HISTORY: u64 = 50;

#[test]
fn every_recorded_revision_comes_back() {
    require!("git");
    for history in 0..setting("PILLION_HISTORY_STEPS").unwrap_or(100).div_ceil(STEPS_OF_A_HISTORY) {
        let (project, mut dice) = (Project::new("//- a.txt\na\n//- g/a.txt\ng"), Dice::of(history as usize));
        project.commit("first");
        project.ok("checkpoint", json!({}));
        let (mut states, mut done) = (vec![(1, files(&project))], Vec::new());
        for step in 0..STEPS_OF_A_HISTORY {
            done.push(act(&project, &mut dice, step));
            let revision = project.call("log", json!({ "limit": 1 })).data["revision"].as_u64().unwrap();
            states.push((revision, files(&project)));
        }
        while !states.is_empty() {
            let (revision, expected) = states.swap_remove(dice.below(states.len()));
            let reply = project
                .call("revert", json!({ "checkpointId": format!("r{revision}"), "scope": "all", "force": true }));
            assert_eq!(
                files(&project),
                expected,
                "seed {}, history {history}, r{revision}: {}\n{done:#?}",
                seed(),
                reply.text
            );
            reply.ok();
        }
    }
}

/// Empty folders are not recorded.
fn files(project: &Project) -> Tree {
    tree(project).into_iter().filter(|(path, content)| content != "folder" && !path.starts_with(".git/")).collect()
}

/// A step that the state does not allow does nothing.
fn act(project: &Project, dice: &mut Dice, step: u64) -> String {
    let (path, other) = (FILES[dice.below(FILES.len())], FILES[dice.below(FILES.len())]);
    let (file, text) = (project.path(path), format!("{step}\n").repeat(dice.below(4)));
    let is_text = !file.is_symlink() && fs::read_to_string(&file).is_ok_and(|text| !text.contains('\0'));
    let make_folder = || fs::create_dir_all(file.parent().unwrap());
    let git = |arguments: &[&str]| drop(project.program("git").args(arguments).output().unwrap());
    let choice = dice.below(18);
    match choice {
        0 | 1 => drop(make_folder().and_then(|()| fs::write(&file, text))),
        2 => drop(make_folder().and_then(|()| fs::write(&file, [0, 0xE9, step as u8]))),
        3 => drop(fs::remove_file(&file).or_else(|_| fs::remove_dir_all(&file))),
        4 => drop(make_folder().and_then(|()| fs::rename(project.path(other), &file))),
        5 if file.is_file() => pillion_os::set_file_mode(&file, [0o755, 0o644, 0o600][dice.below(3)]).unwrap(),
        6 if cfg!(unix) => drop(pillion_os::create_symlink(format!("nowhere{step}").as_ref(), &file)),
        7 => drop(project.call("create_file", json!({ "path": path, "content": text }))),
        8 => drop(project.call("insert", json!({ "path": path, "text": format!("{step}\n") }))),
        9 => drop(project.call("move_file", json!({ "path": path, "newPath": other }))),
        10 if is_text => {
            let editor = Editor::own(project);
            editor.open(path);
            editor.append(path, &text);
            editor.save(path);
            editor.close(path);
            editor.quit();
        }
        11 => git(&["stash", "--include-untracked"]),
        12 => git(&["stash", "pop"]),
        13 => [&["add", "--all"][..], &["commit", "--amend", "--no-edit"]].into_iter().for_each(git),
        14 => git(&["reset", "--hard"]),
        15 => [&["reflog", "expire", "--expire=now", "--all"][..], &["gc", "--prune=now"]].into_iter().for_each(git),
        16 => kill(project.daemon_pid()),
        _ => drop(project.call(
            "revert",
            json!({ "checkpointId": format!("r{}", 1 + dice.below(step as usize + 1)), "force": true }),
        )),
    }
    format!("{choice} {path} {other}")
}
