//! Pillion's files, and what it counts as changed, are git's.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::harness::Project;
use crate::harness::dice::Dice;

type Paths = BTreeSet<String>;

/// Every file of these scenarios has a line.
fn listed(project: &Project) -> Paths {
    let found = project.call("grep", json!({ "query": "\n", "budget": 100_000 }));
    assert!(!found.is_error, "{}", found.text);
    found.data["hits"]["items"].as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap().to_owned()).collect()
}

fn listed_by_git(project: &Project) -> Paths {
    let printed = project.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    printed.split_terminator('\0').filter(|path| project.path(path).is_file()).map(str::to_owned).collect()
}

fn changed(project: &Project) -> Paths {
    let changes = project.call("changes", json!({ "budget": 100_000 })).data;
    changes["items"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}

fn changed_by_git(project: &Project) -> Paths {
    let printed = project.git(&["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]);
    printed.split_terminator('\0').map(|line| line[3..].to_owned()).collect()
}

fn paths<const N: usize>(paths: [&str; N]) -> Paths {
    paths.map(str::to_owned).into()
}

fn matches_git_through_random_steps(actor: usize, watches: &str) {
    const FOLDERS: [&str; 6] = ["", "lib/", "lib/gen/", "Notes/", "app/[id]/", "app/lib/"];
    const NAMES: [&str; 6] = ["a.py", "b.pyc", "c.TXT", "x.{py,pyc}", "#d", "gen.c"];
    const PATTERNS: [&str; 16] = [
        "*.py",
        "!a.py",
        "*.{py,pyc}",
        "lib/",
        "!lib/",
        "/lib",
        "lib/*",
        "!gen/",
        "**/gen",
        "notes/",
        "*.txt",
        "[ab].*",
        "\\#d",
        "app/**/a.py",
        "\\[id\\]",
        "gen* ",
    ];
    const LISTS: [&str; 6] = [
        ".gitignore",
        "lib/.gitignore",
        "app/.gitignore",
        ".git/info/exclude",
        "../home/.config/git/ignore",
        "../home/list",
    ];
    let (mut project, mut dice) = (Project::new("//- a.py\nstart"), Dice::of(actor));
    project.set_env("PILLION_MAX_WATCHES", watches);
    project.commit("start");
    project.git(&["config", "--global", "include.path", "included"]);
    let mut steps = Vec::new();
    for step in 0..60 {
        let mut pick = |words: &[&'static str]| words[dice.below(words.len())];
        let file = format!("{}{}", pick(&FOLDERS), pick(&NAMES));
        let (list, rules) = (pick(&LISTS), format!("# rules\n{}\n{}\n", pick(&PATTERNS), pick(&PATTERNS)));
        let (switch, setting) = (pick(&["true", "false"]), pick(&["", "[core]\nexcludesFile = ~/list\n"]));
        let known = Vec::from_iter(listed_by_git(&project));
        let (known, choice) = (known.get(dice.below(known.len().max(1))).unwrap_or(&file), dice.below(12));
        steps.push(format!("{choice}: {file} {known} {list} {rules:?} {switch} {setting:?}"));
        let git = |arguments: &[&str]| drop(project.git(&[&["--literal-pathspecs"], arguments].concat()));
        project.write(&file, format!("step {step}\n"));
        match choice {
            0..4 => project.write(list, rules),
            4 | 5 => git(&["add", "--force", &file]),
            6 => git(&["rm", "--cached", "--force", "--ignore-unmatch", known]),
            7 => fs::remove_file(project.path(known)).unwrap(),
            8 => git(&["config", "core.ignoreCase", switch]),
            9 => project.write("../home/included", setting),
            _ => project.commit("more"),
        }
        assert_eq!(listed(&project), listed_by_git(&project), "after\n{}", steps.join("\n"));
        // Git also shows what differs in the index alone.
        if (4..7).contains(&choice) {
            git(&["commit", "--allow-empty", "--message", "staged"]);
        }
        assert_eq!(changed(&project), changed_by_git(&project), "after\n{}", steps.join("\n"));
    }
}

#[test]
fn the_files_are_gits_with_a_watcher() {
    require!("git");
    matches_git_through_random_steps(0, "1000");
}

#[test]
fn the_files_are_gits_with_scans() {
    require!("git");
    matches_git_through_random_steps(1, "0");
}

#[test]
fn a_tracked_file_that_matches_a_rule_is_found_selected_and_restored() {
    require!("git");
    let project = Project::new(
        "
        //- .gitignore
        lib/
        //- core.py
        def base(): return 1
        //- lib/util.py
        from core import base
        def helper(): return base()
        //- lib/built.py
        def helper(): pass
        //- test_a.py
        from lib.util import helper
        def test_helper(): assert helper() == 1
        ",
    );
    project.commit("start");
    project.ok("checkpoint", json!({}));
    project.git(&["add", "--force", "lib/util.py"]);
    project.commit("forced");
    let found = project.ok("find", json!({ "query": "helper" }));
    assert!(found.contains("lib/util.py") && !found.contains("built.py"), "{found}");
    project.ok("checkpoint", json!({}));
    project.write("core.py", "def base(): return 2\n");
    assert!(project.ok("get_affected_tests", json!({ "scope": "shallow" })).contains("test_helper"));
    project.write("lib/util.py", "damage\n");
    project.ok("revert", json!({ "id": "c2", "scope": "all" }));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.ok("revert", json!({ "id": "c1", "scope": "all", "force": true }));
    assert!(project.path("lib/util.py").exists(), "it only came into view");
}

#[test]
fn a_file_that_an_outside_rule_hid_is_never_deleted() {
    require!("git");
    let project = Project::new("//- a.py\na");
    project.commit("start");
    project.write(".git/info/exclude", "private/\n");
    project.write("private/notes.txt", "old\n");
    project.ok("checkpoint", json!({}));
    project.write(".git/info/exclude", "");
    project.add("//- private/notes.txt\nnewer than the rule\n//- new.txt\nnew");
    project.ok("revert", json!({ "id": "c1", "scope": "all" }));
    assert_eq!(listed(&project), paths(["a.py", "private/notes.txt"]));
}

#[test]
fn each_worktree_and_submodule_has_its_own_rules() {
    require!("git");
    let mut project =
        Project::new("//- .gitignore\n*.out\nvendor\n//- a.out\na\n//- vendor/sub/b.out\nb\n//- vendor/sub/c.txt\nc");
    project.add("//- vendor/sub/.gitignore\n*.txt\n//- vendor/sub/d.txt\nd\n//- vendor/e.py\ne");
    for line in ["init", "add .", "add --force c.txt", "commit --message inner"] {
        project.git(&Vec::from_iter(["-C", "vendor/sub"].into_iter().chain(line.split(' '))));
    }
    project.commit("start");
    project.git(&["add", "--force", "vendor/sub"]);
    project.commit("submodule");
    project.git(&["worktree", "add", "linked"]);
    assert_eq!(
        listed(&project),
        paths([".gitignore", "vendor/sub/.gitignore", "vendor/sub/b.out", "vendor/sub/c.txt"])
    );
    project.git(&["-C", "vendor/sub", "rm", "--cached", "c.txt"]);
    assert!(!listed(&project).contains("vendor/sub/c.txt"));

    // As in a git hook.
    project.root = project.path("linked");
    project.add("//- mine.out\nx\n//- shared.txt\nx");
    project.git(&["add", "--force", "mine.out"]);
    project.set_env("GIT_INDEX_FILE", project.path("../.git/index"));
    assert_eq!(listed(&project), paths([".gitignore", "mine.out", "shared.txt"]));
    project.write("../.git/info/exclude", "shared.txt\n");
    assert_eq!(listed(&project), paths([".gitignore", "mine.out"]));
}

#[test]
fn dot_ignore_outranks_git_and_both_hold_with_no_repository() {
    require!("git");
    let project = Project::new(
        "//- .gitignore\n*.out\n//- .ignore\n*.{a,b}\n!kept.out\n//- x.a\nx\n//- kept.out\nx\n//- y.out\nx",
    );
    assert_eq!(listed(&project), paths([".gitignore", ".ignore", "kept.out"]));
    project.commit("start");
    assert_eq!(listed(&project), paths([".gitignore", ".ignore", "kept.out"]));
}

#[test]
fn a_file_is_compared_as_git_would_store_it() {
    require!("git", "sha256sum");
    for format in ["sha1", "sha256"] {
        let project = Project::new(
            "//- .gitattributes\n*.bin filter=lfs -text\n*.key filter=own\n*.bat text eol=crlf\n*.c ident",
        );
        project.git(&["init", &format!("--object-format={format}")]);
        let pointer =
            r"printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 6\n' $(sha256sum | cut -c-64)";
        project.git(&["config", "filter.lfs.clean", pointer]);
        project.git(&["config", "filter.own.clean", "tr a-z n-za-m"]);
        let files = [("a.bin", "large\n"), ("run.bat", "a\r\n"), ("v.c", "$Id: 1234 $\n"), ("a.key", "secret\n")];
        files.iter().for_each(|(path, text)| project.write(path, text));
        project.commit("start");
        files.iter().for_each(|(path, text)| project.write(path, text));
        let reply = project.ok("changes", json!({}));
        assert!(reply.starts_with("no changes") && reply.trim().ends_with("needs a git filter: a.key"), "{reply}");
        assert_eq!(changed_by_git(&project), paths([]));

        let files = [("a.bin", "LARGE\n"), ("run.bat", "b\r\n"), ("v.c", "$Id$ \n"), ("a.key", "a longer secret\n")];
        files.iter().for_each(|(path, text)| project.write(path, text));
        assert_eq!(changed(&project), paths(["a.bin", "a.key", "run.bat", "v.c"]));
    }
}

#[test]
fn brackets_and_braces_that_a_path_holds_are_no_pattern() {
    let files =
        ["app/[id]/page.ts", "app/i/page.ts", "app/[[...sign-up]]/form.js", "{{name}}/[slug].ts", "x/[z-a]/g.ts"];
    let project = Project::new("//- .pillion/project.json\n{ \"generated\": [\"x/[z-a]/*.ts\", \".pillion\"] }");
    files.iter().for_each(|file| project.write(file, "needle\n"));
    let found = |name: &str, pattern: &str| {
        let hits = project.call("grep", json!({ "query": "needle", name: pattern }));
        let hits = hits.data["hits"]["items"].as_array().unwrap_or_else(|| panic!("{}", hits.text)).iter();
        Paths::from_iter(hits.map(|hit| hit["path"].as_str().unwrap().to_owned()))
    };
    for pattern in ["app/[id]/page.ts", "**/[id]/*.[jt]s", "{app/[id],none}/**", "[id]", r"app/\[id\]/*"] {
        assert_eq!(found("glob", pattern), paths([files[0]]), "{pattern}");
    }
    assert_eq!(found("glob", "app/[hi]/*"), paths([files[1]]));
    assert_eq!(found("glob", "app/[[...sign-up]]/*.js,{{name}}/[slug].*"), paths([files[2], files[3]]));
    assert_eq!(found("exclude", "app/[id]/**"), paths([files[1], files[2], files[3]]));
}
