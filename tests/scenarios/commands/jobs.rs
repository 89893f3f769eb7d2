//! Long commands: joining, cancelling, time-outs, restarts and floods.

use insta::assert_snapshot;
use serde_json::json;

use super::{run, without_time};
use crate::harness::agent::Agent;
use crate::harness::{Project, eventually, is_alive, kill};

/// A suite that runs until `release` exists, with a child that ignores the polite signal.
fn slow_project() -> Project {
    Project::new(
        r#"
        //- .pillion/commands.json
        { "suite": { "run": "sh slow.sh", "kind": "tests" }, "deploy": { "run": "sh slow.sh" } }
        //- .gitignore
        children
        release
        //- a.go
        package a
        //- slow.sh
        echo '--- PASS: TestFirst (0.00s)'
        (trap '' TERM; exec sleep 600) &
        echo $! >> children
        until [ -e release ]; do sleep 0.05; done
        printf 'ok  \tshop\t180s\n'
        "#,
    )
}

/// The child of each start so far, once there are `starts`.
fn children(project: &Project, starts: usize) -> Vec<u32> {
    eventually("the command to start", || {
        let listed = std::fs::read_to_string(project.path("children")).ok()?;
        Some(listed.lines().map(|pid| pid.parse().unwrap()).collect::<Vec<u32>>()).filter(|pids| pids.len() >= starts)
    })
}

fn await_death(pid: u32) {
    eventually("the child to end", || (!is_alive(pid)).then_some(()));
}

#[test]
fn a_long_suite_returns_a_job_that_a_retry_joins() {
    let project = slow_project();
    let impatient = json!({ "scope": "all", "wait": false });
    assert!(project.ok("run_tests", impatient.clone()).starts_with("running"));
    let child = children(&project, 1)[0];
    let so_far = eventually("the output", || {
        Some(project.ok("run_tests", impatient.clone())).filter(|text| text.contains("PASS"))
    });
    assert_snapshot!(without_time(&so_far), @r#"
    running: 1 test passed · job j1; join it with job_status {"id":"j1","wait":true} · sh slow.sh [exact · .pillion/commands.json · may be incomplete]
    --- PASS: TestFirst (0.00s)
    "#);
    assert_snapshot!(project.ok("job_output", json!({ "id": "j1" })), @"
    running: tests · j1 · 2 lines
    $ sh slow.sh  # in .
    --- PASS: TestFirst (0.00s)
    ");

    project.write("release", "");
    eventually("the job to end", || project.ok("events", json!({})).contains("j1 passed").then_some(()));
    assert_snapshot!(run(&project, "run_tests", json!({ "scope": "all" })).ok(), @"passed: 1 test · the result of j1, started earlier · sh slow.sh [exact · .pillion/commands.json · complete]");
    assert_eq!(children(&project, 1), [child], "a result that nobody saw is not worked out again");
    await_death(child);
    assert_eq!(run(&project, "run_tests", json!({ "scope": "all" })).data["job"], "j2");

    project.run(&["stop"]);
    project.write("a.go", "package changed\n");
    assert_snapshot!(without_time(&project.ok("job_status", json!({ "id": "j1" }))), @"passed: 1 test · changed since it began: a.go · sh slow.sh [exact · .pillion/commands.json · may be incomplete]");
    assert_snapshot!(project.ok("job_output", json!({ "id": "1", "tail": 1 })), @"
    passed: 1 test · j1 · lines 3-3 of 3
    ok  	shop	180s
    ");
    assert_snapshot!(project.err("job_status", json!({ "id": "j9" })), @"error: there is no job j9. The latest is j2.");
}

#[test]
fn cancelling_the_call_ends_the_whole_process_group() {
    require!("node");
    let project = slow_project();
    let mut agent = Agent::connect(&project);
    agent.begin("run_tests", json!({ "scope": "all", "wait": 600 }));
    assert!(agent.progress().starts_with("j1 tests"));
    let child = children(&project, 1)[0];
    agent.cancel();
    agent.finish();
    await_death(child);
    assert!(run(&project, "job_status", json!({ "id": "j1" })).err().starts_with("failed: tests cancelled"));
}

#[test]
fn one_agent_cancelling_leaves_the_job_to_the_other() {
    require!("node");
    let project = slow_project();
    let [mut first, mut second] = [Agent::connect(&project), Agent::connect(&project)];
    for agent in [&mut first, &mut second] {
        agent.begin("run_command", json!({ "name": "deploy", "wait": 600 }));
        assert!(agent.progress().starts_with("j1 deploy"));
    }
    first.cancel();
    first.finish();
    assert!(first.ok("job_status", json!({ "id": "j1" })).starts_with("running"));
    project.write("release", "");
    assert!(second.finish().ok().starts_with("passed"));
    assert_eq!(children(&project, 1).len(), 1);
}

#[test]
fn a_time_out_and_job_status_end_the_process_group() {
    let project = slow_project();
    project.ok("run_command", json!({ "name": "deploy", "wait": 0 }));
    let child = children(&project, 1)[0];
    assert!(project.err("job_status", json!({ "id": "j1", "cancel": true })).starts_with("failed: deploy cancelled"));
    await_death(child);
    let timed_out = run(&project, "run_command", json!({ "name": "deploy", "timeoutSeconds": 1 })).err();
    assert!(timed_out.starts_with("timed out: deploy stopped after 1 s"), "{timed_out}");
    children(&project, 1).into_iter().for_each(await_death);
}

#[test]
fn a_check_starts_afresh_once_a_source_has_changed() {
    let project = slow_project();
    let arguments = json!({ "kind": "tests", "wait": 0 });
    project.ok("check", arguments.clone());
    let outdated = children(&project, 1)[0];
    project.write("output.txt", "of the run itself\n");
    assert!(project.ok("check", arguments.clone()).contains("job j1"));
    project.write("a.go", "package outside\n");
    assert!(project.ok("job_status", json!({ "id": "j1" })).contains("changed since it began: a.go"));
    assert!(project.ok("check", arguments).contains("job j2"));
    await_death(outdated);
    assert!(is_alive(children(&project, 2)[1]));
}

#[test]
fn after_a_crash_a_check_runs_again_and_another_command_does_not() {
    require!("node");
    let project = slow_project();
    let mut agent = Agent::connect(&project);
    agent.begin("run_command", json!({ "name": "deploy", "wait": 600 }));
    let child = children(&project, 1)[0];
    kill(project.daemon_pid());
    assert_snapshot!(without_time(&agent.finish().err()), @"failed: deploy was interrupted when the daemon ended, and may have done part of its work · it was not run again: call again to run it · sh slow.sh [exact · .pillion/commands.json · may be incomplete]");
    await_death(child);

    agent.begin("run_command", json!({ "name": "suite", "wait": 600 }));
    children(&project, 2);
    kill(project.daemon_pid());
    project.write("release", "");
    assert!(agent.finish().ok().starts_with("passed: 1 test "));
    assert_eq!(children(&project, 3).len(), 3);
}

#[test]
fn a_flood_of_output_is_bounded() {
    let project = Project::new("");
    let flood = r"echo first; head -c 9000000 /dev/zero | tr '\0' x | fold -w 9000; printf '\n\377\033[31m10%%\rlast\n'; exit 3";
    project.ok("declare_command", json!({ "name": "flood", "run": flood }));
    let reply = run(&project, "run_command", json!({ "name": "flood" })).err();
    assert!(reply.starts_with("failed: flood, exit 3") && reply.ends_with("\nlast") && reply.len() < 4000, "{reply}");
    let output = project.ok("job_output", json!({ "id": "j1" }));
    assert!(output.contains("\nfirst\n") && output.contains("continue=") && output.len() < 30_000, "{output}");
}
