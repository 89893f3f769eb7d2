//! What the reading tools refuse or cut, and why.

use serde_json::json;

use crate::harness::Project;

#[cfg(unix)]
#[test]
fn no_path_or_link_leads_outside_or_into_git() {
    let project = Project::new("//- sub/a.txt\ninside");
    project.commit("start");
    let secret = project.home.join("secret.txt");
    std::fs::write(&secret, "def hidden(): pass\n").unwrap();
    let links = [(&*secret, "file.py"), (&project.home, "folder"), (".git".as_ref(), "git"), ("loop".as_ref(), "loop")];
    links.iter().for_each(|(target, link)| std::os::unix::fs::symlink(target, project.path(link)).unwrap());
    std::os::unix::fs::symlink("sub/a.txt", project.path("fine")).unwrap();

    let outside = [
        "../home/secret.txt",
        secret.to_str().unwrap(),
        "file.py",
        "folder/secret.txt",
        "absent/../../home/secret.txt",
    ];
    let refusals = (outside.map(|path| (path, "outside the workspace")).into_iter())
        .chain([".git/config", "sub/../.git/HEAD", "git/config", ".GIT/config"].map(|path| (path, "inside .git")))
        .chain([("loop", "a loop of links")]);
    for (path, reason) in refusals {
        let calls = [
            ("read_range", json!({ "path": path })),
            ("outline", json!({ "path": path })),
            ("workspace_tree", json!({ "path": path })),
            ("find", json!({ "query": "hidden", "path": path })),
            ("grep", json!({ "query": "e", "glob": path })),
        ];
        for (tool, arguments) in calls {
            let error = project.err(tool, arguments);
            assert!(error.contains(reason), "{tool} {path}: {error}");
        }
    }
    assert!(project.ok("grep", json!({ "queries": ["hidden", "repositoryformatversion"] })).starts_with("0 hits"));
    assert!(project.ok("read_range", json!({ "path": "fine" })).starts_with("sub/a.txt:1 "));
}

#[test]
fn binary_huge_and_minified_files_are_skipped_or_cut_with_a_reason() {
    let project = Project::new("//- a.txt\nneedle");
    project.write("image.bin", b"\x89PNG\0\0needle");
    project.write("huge.log", "needle\n".repeat(5 << 20));
    project.write("bundle.js", format!("{}needle(){}", "a();".repeat(20_000), ";b()".repeat(20_000)));
    project.write("large.py", format!("def needle(): pass\n{}", "x = 1\n".repeat(300_000)));

    assert!(project.err("read_range", json!({ "path": "image.bin" })).contains("is a binary file"));
    assert!(project.err("read_range", json!({ "path": "huge.log" })).contains("over the limit of 32 MiB"));
    let minified = project.ok("read_range", json!({ "path": "bundle.js" }));
    assert!(
        minified.contains("· cut]") && minified.ends_with("[cut: line 1 has 160008 bytes]") && minified.len() < 3_000
    );

    let hits = project.ok("grep", json!({ "query": "needle" }));
    assert!(
        hits.starts_with("3 hits in 3 files [exact · text · may be incomplete]\nnot searched: huge.log (over 32 MiB)")
    );
    assert!(hits.contains("a();needle();b()") && hits.len() < 600, "{hits}");
    assert!(project.ok("outline", json!({ "path": "large.py" })).contains("not parsed: larger than maxFileBytes"));
    assert!(project.err("find", json!({ "query": "needle" })).contains("large.py (larger than maxFileBytes"));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_and_never_opened() {
    let project = Project::new("//- a.txt\nneedle");
    assert!(project.program("mkfifo").arg("pipe.py").status().unwrap().success());
    assert!(project.err("read_range", json!({ "path": "pipe.py" })).contains("is a pipe, socket or device"));
    assert!(project.ok("grep", json!({ "query": "needle" })).starts_with("1 hit"));
}
