//! One record serves every worktree, and a team.

use super::{SHOP, affected_by, record};
use crate::edits::assert_has;
use crate::harness::Project;

const MORE: &str = "//- test_more.py\nfrom shop import price\ndef test_more():\n    price(1)";

#[test]
fn another_worktree_needs_no_recording() {
    require!("pytest");
    let project = Project::new(SHOP);
    record(&project);
    project.git(&["worktree", "add", "--quiet", "../second"]);
    project.write("../second/shop.py", project.read("shop.py").replace("return 1", "return 4"));
    assert_has(
        &project.run(&["-C", "../second", "affected", "--scope", "shallow"]).stdout,
        &["1 test in", "· coverage ·"],
    );
}

#[test]
fn shards_are_exported_and_imported_and_a_bad_file_changes_nothing() {
    require!("pytest");
    let [first, second, laptop] = [(); 3].map(|()| {
        let project = Project::new(SHOP);
        project.add(MORE);
        project.write(".gitignore", "__pycache__\n.pytest_cache\n");
        project.commit("first");
        project
    });
    let file = |name: &str| laptop.home.join(name).to_str().unwrap().to_owned();
    for (machine, shard) in [(&first, "1"), (&second, "2")] {
        let run = machine.run(&["record", "--shard", &format!("{shard}/2"), "--export", &file(shard)]);
        assert_eq!(run.code, 0, "{run:?}");
    }
    let whole = std::fs::read(file("1")).unwrap();
    let flipped = [&whole[..whole.len() - 1], &[!whole[whole.len() - 1]]].concat();
    let bad = [
        (&whole[..whole.len() / 2], "damaged or cut short"),
        (&flipped, "damaged or cut short"),
        (b"SF:shop.py", "is no record"),
        (b"pillion coverage 99\n", "later release"),
    ];
    for (bytes, cause) in bad {
        std::fs::write(file("bad"), bytes).unwrap();
        let run = laptop.run(&["record", "--import", &file("1"), &file("bad")]);
        assert!(run.code == 1 && run.stderr.contains(cause), "{run:?}");
    }
    assert_eq!(affected_by(&laptop, "shop.py", "return 1", "return 4").len(), 3);

    assert_has(&laptop.run(&["record", "--import", &file("1"), &file("2")]).stdout, &["imported 3 tests"]);
    assert_eq!(affected_by(&laptop, "shop.py", "return 1", "return 4"), ["test_small"]);
    let other = Project::new("//- other.py\nx = 1").run(&["record", "--import", &file("1"), &file("2")]);
    assert!(other.code == 1 && other.stderr.contains("another project's"), "{other:?}");
    laptop.run(&["record", "--clear"]);
    assert_eq!(affected_by(&laptop, "shop.py", "return 1", "return 4").len(), 3);
}
