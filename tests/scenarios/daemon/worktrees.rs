//! One connection and several worktrees of a repository.

use serde_json::json;

use crate::harness::agent::Agent;
use crate::harness::project::Run;
use crate::harness::{Project, eventually};

/// The main worktree, one nested inside it, and one beside it.
fn three_worktrees() -> Project {
    let project = Project::new("//- who.txt\nmain");
    project.commit("start");
    for (branch, path) in [("inner", "trees/one"), ("outer", "../two")] {
        project.git(&["worktree", "add", "--quiet", "-b", branch, path]);
        project.write(&format!("{path}/who.txt"), format!("{branch}\n"));
    }
    project
}

fn who(agent: &mut Agent, root: Option<&str>) -> String {
    agent.ok("read_range", json!({ "path": "who.txt", "root": root })).lines().last().unwrap().to_owned()
}

#[test]
fn root_is_for_one_call_and_workspace_for_the_connection() {
    require!("node");
    let project = three_worktrees();
    let mut agent = Agent::connect(&project);
    assert_eq!(agent.ok("workspace", json!({})).lines().count(), 4);
    assert_eq!([Some("../two"), Some("inner"), None].map(|root| who(&mut agent, root)), ["outer", "inner", "main"]);
    assert!(agent.ok("grep", json!({ "query": "inner" })).starts_with("0 hits"), "a nested worktree is not searched");

    agent.ok("workspace", json!({ "path": "two" }));
    assert_eq!([None, Some("main")].map(|root| who(&mut agent, root)), ["outer", "main"]);
    assert_eq!(who(&mut Agent::connect(&project), None), "main");
    assert!(
        agent.err("read_range", json!({ "path": "x", "root": project.home })).contains("does not name one worktree")
    );
}

#[test]
fn a_write_can_be_made_to_name_its_worktree() {
    require!("node");
    let mut project = three_worktrees();
    project.set_env("PILLION_REQUIRE_WORKSPACE", "1");
    let mut agent = Agent::connect(&project);
    let write = |root: Option<&str>| json!({ "path": "new.txt", "content": "x\n", "root": root });
    assert_eq!(who(&mut agent, None), "main");
    assert!(agent.err("create_file", write(None)).contains("Name one with `workspace` or `root`"));
    assert!(
        agent
            .err("more", json!({ "tool": "create_file", "arguments": write(None) }))
            .contains("PILLION_REQUIRE_WORKSPACE")
    );
    agent.ok("create_file", write(Some("inner")));
    assert!(project.path("trees/one/new.txt").exists() && !project.path("new.txt").exists());
    agent.ok("workspace", json!({ "path": "main" }));
    agent.ok("create_file", write(None));
}

#[test]
fn the_least_recently_used_worktree_is_let_go() {
    require!("node");
    let mut project = three_worktrees();
    project.set_env("PILLION_MAX_WORKSPACES", "2");
    let mut agent = Agent::connect(&project);
    assert_eq!(
        [None, Some("inner"), None, Some("outer")].map(|root| who(&mut agent, root)),
        ["main", "inner", "main", "outer"]
    );
    let is_attached =
        |path: &str| Run::of(project.pillion().args(["-C", path, "status"]), "").stdout.contains("sdk (agent)");
    eventually("the bridge to let go", || (!is_attached("trees/one")).then_some(()));
    assert!(is_attached(".") && is_attached("../two"));
}

#[test]
fn a_folder_without_git_says_so() {
    assert!(Project::new("//- a.txt").ok("workspace", json!({})).contains("not in a git repository"));
}
