//! The command in an entry, wherever Pillion runs from.

use serde_json::json;

use super::*;

/// Runs the binary as if it were installed at `path`, with `bin` leading PATH as under npm.
fn init_from(project: &Project, path: &Path, bin: &Path, arguments: &[&str]) -> Run {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    crate::harness::copy_program(PILLION, path);
    link(path, &bin.join("pillion"));
    let mut command = project.program(bin.join("pillion"));
    command.env("PATH", std::env::join_paths([bin, &project.home.join("bin")]).unwrap());
    Run::of(command.arg("init").args(arguments), "")
}

#[track_caller]
fn assert_no_machine_path(project: &Project) {
    let machine = project.home.parent().unwrap().to_str().unwrap();
    for (path, content) in everything(project).iter().filter(|(path, _)| path.starts_with(&project.root)) {
        assert!(path.is_symlink() || !content.contains(machine) && !content.contains(PILLION), "{path:?}: {content}");
    }
}

#[test]
fn no_entry_leads_into_the_cache_of_npx() {
    let project = machine_with("", &[]);
    let packages = project.home.join(".npm/_npx/1f/node_modules");
    let copy = packages.join("pillion-linux/pillion");
    let ran = init_from(&project, &copy, &packages.join(".bin"), &["--client", HOSTS, "--hooks", "--yes"]);
    assert_has(&ran.stdout, "`pillion` is not on PATH");
    assert_has(&ran.stdout, "npm install -g");
    assert_no_machine_path(&project);
    assert!(!project.read(&in_home(&project, ".config/goose/config.yaml")).contains("_npx"));
    assert_has(&run(&project, &format!("init --command {}", copy.display()), 2), "cache");
}

#[test]
fn the_projects_own_package_is_started_without_a_path_or_a_download() {
    let project = machine_with("//- .gitignore\nnode_modules", &[]);
    script(&project.home.join("bin/npx"), "");
    let (copy, bin) = (project.path("node_modules/pillion-linux/pillion"), project.path("node_modules/.bin"));
    assert_eq!(init_from(&project, &copy, &bin, &["--client", "claude,cursor", "--hooks"]).code, 0);
    assert_eq!(
        parsed(&project, ".mcp.json")["mcpServers"]["pillion"]["args"],
        json!(["--no", "--offline", "--", "pillion", "mcp", "--tools", "beside"])
    );
    assert_has(&project.read(".cursor/mcp.json"), r#""${workspaceFolder}/node_modules/.bin/pillion""#);
    assert_has(
        &project.read(".claude/settings.json"),
        r#"\"$CLAUDE_PROJECT_DIR\"/node_modules/.bin/pillion hook claude"#,
    );
    run(&project, "doctor", 0);
    fs::remove_file(bin.join("pillion")).unwrap();
    assert_has(&run(&project, "doctor", 1), "the project's packages lack Pillion");
}

#[test]
fn a_path_goes_only_into_the_users_own_settings() {
    let project = machine_with("", &[]);
    let before = everything(&project);
    assert_has(&run(&project, "init --client claude", 0), &format!("`init --command {PILLION}`"));
    assert_no_machine_path(&project);
    run(&project, "remove", 0);

    let line = format!("init --client {HOSTS} --hooks --command {PILLION}");
    assert_has(&run(&project, &line, 1), "it is outside the project");
    run(&project, &format!("{line} --yes"), 0);
    assert_eq!(project.git(&["status", "--short"]), "?? .pillion/\n");
    assert_no_machine_path(&project);
    let claude = parsed(&project, &in_home(&project, ".claude.json"));
    assert_eq!(claude["projects"][project.root.to_str().unwrap()]["mcpServers"]["pillion"]["command"], PILLION);
    assert_eq!(run(&project, "doctor", 0).matches("tools beside").count(), 8);
    run(&project, "remove", 0);
    assert_eq!(everything(&project), before);
    assert_has(&run(&project, "init --command ./nowhere", 2), "is not a program");
}

#[test]
fn a_folder_of_a_larger_repository_stays_the_root() {
    let project = machine("//- api/a.go\npackage api");
    run(&project, "init -C api --client codex", 0);
    assert_has(&project.read("api/.codex/config.toml"), r#"["mcp", "--root", ".", "#);
    run(&project, "init -C api --client claude --user --yes", 0);
    let projects = parsed(&project, &in_home(&project, ".claude.json"))["projects"].take();
    assert!(projects[project.root.to_str().unwrap()].is_object(), "Claude Code goes by the repository: {projects}");
}
