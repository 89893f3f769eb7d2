//! One daemon a worktree: how it starts, whom it lets in, and how it ends.

use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_protocol::wire::{self, Action, Hello, Identity, Purpose, Request, Response, Role, Welcome};
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::ONE_FILE;
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;
use crate::harness::project::Run;
use crate::harness::{Project, eventually, is_alive, kill};

fn places(project: &Project) -> Places {
    let variables = project.environment.iter().map(|(name, value)| (name, value.to_str().unwrap()));
    Places::of(&project.root, &variables.collect()).unwrap()
}

fn hello(purpose: Purpose) -> Hello {
    Hello::new(purpose, Identity::new("raw", Role::Agent), Environment::default())
}

async fn greet(project: &Project, hello: &Hello) -> (os::Stream, Welcome) {
    let mut stream = os::connect(&places(project).socket().unwrap()).await.unwrap();
    wire::send(&mut stream, hello).await.unwrap();
    let welcome = wire::receive(&mut stream).await.unwrap().unwrap();
    (stream, welcome)
}

fn started(project: &Project) -> u32 {
    project.ok("find", json!({ "query": "main" }));
    project.daemon_pid()
}

#[test]
fn status_starts_nothing_and_stop_ends_the_daemon() {
    let project = Project::new(ONE_FILE);
    assert_eq!((&project.status()["running"], &project.status()["servers"]), (&json!(false), &json!([])));
    assert!(!places(&project).state.exists());

    let pid = started(&project);
    assert_eq!(project.status()["root"], json!(project.root));
    assert_eq!(project.run(&["stop"]).stdout, format!("stopped the daemon (pid {pid})\n"));
    assert_eq!(project.status()["running"], false);
    assert!(project.run(&["stop"]).stdout.starts_with("not running"));
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 1, "nothing is left in the workspace");
}

#[test]
fn ten_clients_at_once_start_one_daemon() {
    let project = Project::new(ONE_FILE);
    std::thread::scope(|scope| (0..10).for_each(|_| drop(scope.spawn(|| started(&project)))));
    assert_eq!(std::fs::read_to_string(places(&project).log()).unwrap().matches(" serves ").count(), 1);
}

#[test]
fn stop_names_an_attached_agent_which_starts_another_daemon_only_when_it_needs_one() {
    require!("node");
    let project = Project::new(ONE_FILE);
    let mut agent = Agent::connect(&project);
    agent.ok("find", json!({ "query": "main" }));
    assert!(project.run(&["stop"]).stdout.contains("sdk (agent)"));
    assert!(!agent.tools().is_empty());
    assert_eq!(project.status()["running"], false);
    assert!(agent.ok("find", json!({ "query": "main" })).contains("func main"));
}

#[test]
fn an_agent_carries_on_when_the_daemon_is_killed_or_restarted() {
    require!("node");
    let project = Project::new(ONE_FILE);
    let mut agent = Agent::connect(&project);
    agent.ok("find", json!({ "query": "main" }));
    kill(project.daemon_pid());
    assert!(agent.ok("find", json!({ "query": "main" })).contains("func main"));

    let before = project.daemon_pid();
    assert!(project.run(&["restart"]).stdout.starts_with("restarted the daemon"));
    assert_ne!(project.daemon_pid(), before);
    assert!(agent.ok("find", json!({ "query": "main" })).contains("func main"));
}

#[test]
fn the_daemon_leaves_when_idle() {
    let mut project = Project::new(ONE_FILE);
    project.set_env("PILLION_IDLE_SECONDS", "1");
    project.ok("find", json!({ "query": "main" }));
    let log = places(&project).log();
    eventually("the idle exit", || std::fs::read_to_string(&log).unwrap().contains("leaving: Idle").then_some(()));
    eventually("the lock to be free", || {
        pillion_protocol::places::daemon_pid(&places(&project).state).is_none().then_some(())
    });
}

#[cfg(unix)]
#[test]
fn stop_ends_a_daemon_whose_socket_was_deleted() {
    let project = Project::new(ONE_FILE);
    let pid = started(&project);
    std::fs::remove_file(places(&project).socket().unwrap()).unwrap();
    assert_eq!(project.run(&["stop"]).stdout, format!("stopped the daemon (pid {pid})\n"));
    assert_ne!(started(&project), pid);
}

#[test]
fn editors_join_the_next_daemon_when_the_state_folder_is_taken_away() {
    let project = Project::new(ONE_FILE);
    let editor = Editor::own(&project);
    editor.open("main.go");
    editor.append("main.go", "// typed\n");
    let first = project.daemon_pid();
    std::fs::rename(places(&project).state, project.home.join("trash")).unwrap();
    let second = started(&project);
    eventually("the first daemon to leave", || (!is_alive(first)).then_some(()));
    eventually("the buffer", || project.ok("read_range", json!({ "path": "main.go" })).contains("typed").then_some(()));
    assert_eq!(project.daemon_pid(), second);
}

#[test]
fn a_state_folder_too_long_for_a_socket_works_and_has_a_daemon_of_its_own() {
    let mut project = Project::new(ONE_FILE);
    let first = started(&project);
    project.set_env("PILLION_STATE_DIR", project.home.join("long-".repeat(30)));
    let second = started(&project);
    assert!(first != second && is_alive(first));
    assert_eq!(project.run(&["stop"]).code, 0);
}

#[test]
fn a_desktop_and_a_bare_environment_find_the_same_daemon() {
    let project = Project::new(ONE_FILE);
    let mut desktop = project.pillion();
    desktop.envs(["XDG_RUNTIME_DIR", "XDG_STATE_HOME", "TMPDIR"].map(|name| (name, project.home.clone())));
    assert_eq!(Run::of(desktop.args(["find", "main"]), "").code, 0);
    let mut bare = project.pillion();
    let status = Run::of(bare.env_clear().env(os::HOME_VARIABLE, &project.home).arg("status"), "");
    assert!(status.stdout.starts_with("running"), "{status:?}");
}

#[tokio::test]
async fn a_malformed_message_gets_an_error_and_others_carry_on() {
    let project = Project::new(ONE_FILE);
    let pid = started(&project);
    let (mut bystander, _) = greet(&project, &hello(Purpose::Requests)).await;

    let mut stranger = os::connect(&places(&project).socket().unwrap()).await.unwrap();
    stranger.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    let refusal = wire::receive(&mut stranger).await.unwrap();
    assert!(matches!(refusal, Some(Welcome::Refused(reason)) if reason.contains("over the limit")));

    let (mut sloppy, _) = greet(&project, &hello(Purpose::Requests)).await;
    wire::send(&mut sloppy, &json!({ "id": 1 })).await.unwrap();
    let answer = wire::receive(&mut sloppy).await.unwrap();
    assert!(matches!(answer, Some(Response::Done { reply, .. }) if reply.text.contains("a malformed request")));

    wire::send(&mut bystander, &json!({ "id": "0", "action": "fromALaterBuild" })).await.unwrap();
    let answer = wire::receive(&mut bystander).await.unwrap();
    assert!(matches!(answer, Some(Response::Done { id, reply }) if id == "0" && reply.text.contains("does not know")));

    wire::send(&mut bystander, &Request { id: "1".into(), action: Action::Status { verbose: false } }).await.unwrap();
    let answer = wire::receive(&mut bystander).await.unwrap();
    assert!(matches!(answer, Some(Response::Done { reply, .. }) if reply.data["pid"] == pid));
}

#[tokio::test]
async fn a_later_release_replaces_the_daemon_and_an_earlier_one_is_served_or_told_why_not() {
    let project = Project::new(ONE_FILE);
    let pid = started(&project);
    let of_release = |version: &str, wire: u32, purpose| {
        let mut hello = hello(purpose);
        (hello.greeting.version, hello.greeting.wire) = (version.to_owned(), wire);
        hello
    };
    let (_, welcome) = greet(&project, &of_release("0.0.1", wire::WIRE_VERSION, Purpose::Requests)).await;
    assert!(matches!(welcome, Welcome::Accepted { .. }));
    let (_, welcome) = greet(&project, &of_release("0.0.1", 0, Purpose::Requests)).await;
    assert!(matches!(welcome, Welcome::Refused(reason) if reason.contains("Restart the client")));

    let (_, welcome) = greet(&project, &of_release("99.0.0", 99, Purpose::Requests)).await;
    assert!(matches!(welcome, Welcome::Outdated { .. }) && is_alive(pid));
    // It may be gone before it answers.
    let mut successor = os::connect(&places(&project).socket().unwrap()).await.unwrap();
    wire::send(&mut successor, &of_release("99.0.0", 99, Purpose::Retire)).await.unwrap();
    eventually("the old daemon to leave", || (!is_alive(pid)).then_some(()));
    assert_ne!(started(&project), pid);
}

#[tokio::test]
async fn a_later_build_of_one_release_takes_over() {
    let project = Project::new(ONE_FILE);
    let places = places(&project);
    os::create_private_folder(&places.state).unwrap();
    let (mut listener, mut client) = (os::Listener::bind(&places.socket().unwrap()).unwrap(), project.pillion());
    let client = std::thread::spawn(move || client.args(["find", "main"]).output().unwrap());
    // An earlier build's daemon, which lets anyone in until it is asked to retire.
    loop {
        let mut stream = listener.accept().await.unwrap();
        let hello: Hello = wire::receive(&mut stream).await.unwrap().unwrap();
        if matches!(hello.purpose, Purpose::Retire) && hello.greeting.is_newer() {
            drop(listener);
            break;
        }
        let welcome = Welcome::Accepted { version: pillion_protocol::VERSION.to_owned(), pid: 1, build: 1 };
        wire::send(&mut stream, &welcome).await.unwrap();
    }
    assert!(client.join().unwrap().status.success());
    let (_, welcome) = greet(&project, &hello(Purpose::Requests)).await;
    assert!(matches!(welcome, Welcome::Accepted { build, .. } if build > 1));
}

#[test]
fn a_daemon_waits_for_the_lock_before_it_opens_any_store() {
    let project = Project::new(ONE_FILE);
    let places = places(&project);
    os::create_private_folder(&places.state).unwrap();
    let predecessor = pillion_protocol::places::open_lock(&places.daemon_lock()).unwrap();
    predecessor.lock().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| started(&project));
        eventually("a client to start a daemon", || places.start_lock().exists().then_some(()));
        assert_eq!(project.status()["running"], false);
        assert!(!places.state.join("history.db").exists());
        predecessor.unlock().unwrap();
    });
}
