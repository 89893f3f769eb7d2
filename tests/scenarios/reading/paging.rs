//! Budgets and continuation.

use serde_json::{Value, json};

use crate::harness::Project;

fn many_functions() -> Project {
    let project = Project::new("//- other.txt\nunrelated");
    project.write(
        "big.py",
        (0..800).map(|number| format!("def step_{number}():\n    return {number}\n")).collect::<String>(),
    );
    project
}

fn handle(text: &str) -> Option<&str> {
    text.rsplit_once("continue=").map(|(_, handle)| handle)
}

/// Every page's text, each asked for with the handle alone.
fn pages(project: &Project, tool: &str, arguments: Value) -> Vec<String> {
    let mut pages = vec![project.ok(tool, arguments)];
    while let Some(handle) = handle(pages.last().unwrap()) {
        pages.push(project.ok(tool, json!({ "continue": handle })));
    }
    pages
}

#[test]
fn pages_stay_within_host_limits_and_together_hold_everything_once() {
    let project = many_functions();
    let calls = [
        ("read_range", json!({ "path": "big.py" })),
        ("grep", json!({ "query": "def " })),
        ("outline", json!({ "path": "big.py", "types": true })),
        ("find", json!({ "query": "step_*", "limit": 800 })),
    ];
    for (tool, arguments) in calls {
        let pages = pages(&project, tool, arguments);
        assert!(pages.len() > 1, "{tool}");
        for page in &pages {
            assert!(page.len() <= 30_000 && page.lines().count() <= 768, "{tool}");
            assert!(page.lines().next().unwrap().ends_with("· cut]"), "{tool}: {page}");
        }
        let all = pages.concat();
        assert!((0..800).all(|number| all.matches(&format!("def step_{number}(")).count() == 1), "{tool}");
    }
}

#[test]
fn a_budget_cuts_at_whole_items_and_gives_the_true_total() {
    let project = many_functions();
    let page = project.ok("find", json!({ "query": "step_*", "limit": 800, "budget": 200 }));
    assert!(page.starts_with("800 declarations") && page.len() < 200 * 4, "{page}");
    assert_eq!(page.matches("def ").count(), page.matches("return").count());
    assert!(handle(&project.ok("read_range", json!({ "path": "big.py", "budget": 20_000 }))).is_none());
}

#[test]
fn a_handle_outlives_changes_only_to_what_it_does_not_cover() {
    let project = many_functions();
    let first = project.ok("read_range", json!({ "path": "big.py" }));
    let resume = json!({ "continue": handle(&first) });
    project.write("other.txt", "changed");
    project.ok("read_range", resume.clone());
    assert!(project.err("outline", resume.clone()).contains("is from `read_range`"));
    project.write("big.py", format!("import os\n{}", project.read("big.py")));
    assert!(project.err("read_range", resume).contains("has changed since"));
}
