//! The Python environment that `dep:` reads and that pyright is given, laid out as each manager lays it out.

#![cfg(unix)]

use std::fs;
use std::path::Path;

use pillion_os as os;
use serde_json::json;

use crate::harness::Project;
use crate::harness::project::Run;
use crate::servers::project;

const APP: &str = "//- app.py\nimport speclib\nprint(speclib.VALUE)\n//- .gitignore\n.venv\nenvs";

fn install(prefix: &Path, value: &str) {
    let libraries = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten().map(|entry| entry.path());
    let site = libraries.last().unwrap_or(prefix.join("lib/python3.12")).join("site-packages");
    for (file, text) in [
        ("speclib/__init__.py", &*format!("VALUE = '{value}'\n")),
        ("speclib-1.0.dist-info/RECORD", "speclib/__init__.py,,"),
    ] {
        fs::create_dir_all(site.join(file).parent().unwrap()).unwrap();
        fs::write(site.join(file), text).unwrap();
    }
}

fn make_virtualenv(project: &Project, prefix: &Path, value: &str) {
    let run = Run::of(project.program("python3").args(["-m", "venv", "--without-pip"]).arg(prefix), "");
    assert_eq!(run.code, 0, "{run:?}");
    install(prefix, value);
}

fn write_program(file: &Path, line: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, format!("#!/bin/sh\n{line}\n")).unwrap();
    os::set_file_mode(file, 0o755).unwrap();
}

fn put_shim_on_path(project: &mut Project, manager: &str, line: &str) {
    let shims = project.home.join(manager).join("shims");
    write_program(&shims.join("python3"), line);
    project.set_env("PATH", format!("{}:{}", shims.display(), std::env::var("PATH").unwrap()));
}

#[track_caller]
fn assert_reads(project: &Project, value: &str) {
    let text = project.ok("read_range", json!({ "path": "dep:speclib/__init__.py" }));
    assert!(text.contains(&format!("VALUE = '{value}'")), "{text}");
}

#[track_caller]
fn assert_resolves(project: &Project) {
    let text = project.ok("diagnostics", json!({ "path": "app.py" }));
    assert!(text.starts_with("no errors") && text.contains("pyright"), "{text}");
}

/// By the formula in Poetry's `EnvManager.generate_env_name`.
fn poetry_name(project: &Project, name: &str) -> String {
    let script = "import base64, hashlib, os; print(base64.urlsafe_b64encode(hashlib.sha256(os.getcwdb()).digest())[:8].decode())";
    format!("{name}-{}", Run::of(project.program("python3").args(["-c", script]), "").stdout.trim())
}

#[test]
fn the_interpreter_behind_a_shim_is_asked_and_its_failure_is_told() {
    require!("python3");
    let mut project = Project::new(APP);
    let real = project.home.join("real");
    make_virtualenv(&project, &real, "behind the shim");
    put_shim_on_path(&mut project, "any", &format!("exec '{}/bin/python3' \"$@\"", real.display()));
    assert_reads(&project, "behind the shim");
    put_shim_on_path(&mut project, "any", "echo 'no version is set' >&2; exit 1");
    let refusal = project.err("read_range", json!({ "path": "dep:speclib/__init__.py" }));
    assert!(refusal.contains("python3 failed (no version is set)"), "{refusal}");
}

#[test]
fn the_version_that_the_project_names_is_the_one_read() {
    for (installations, file, text) in [
        ("versions", ".python-version", "3.12\n"),
        ("installs/python", ".tool-versions", "nodejs 3.11.2\npython 3.12.10 system\n"),
        ("installs/python", "mise.toml", "[tools]\npython = { version = '3.12' }\n"),
    ] {
        let mut project = Project::new(APP);
        put_shim_on_path(&mut project, "manager", "exit 1");
        for version in ["3.11.2", "3.12.9", "3.12.10"] {
            install(&project.home.join("manager").join(installations).join(version), version);
        }
        project.write(file, text);
        assert_reads(&project, "3.12.10");
        ["PYENV_VERSION", "ASDF_PYTHON_VERSION"].into_iter().for_each(|name| project.set_env(name, "3.11.2"));
        assert_reads(&project, "3.11.2");
        install(&project.path(".venv"), "own");
        assert_reads(&project, "own");
    }
}

#[test]
fn poetrys_environment_serves_reads_and_pyright() {
    require!("python3", "pyright-langserver");
    let mut project = project(&format!("{APP}\n//- pyproject.toml\n[project]\nname = 'My_Shop'"), "");
    let (name, store) = (poetry_name(&project, "my-shop"), project.home.join(".cache/pypoetry/virtualenvs"));
    make_virtualenv(&project, &store.join(format!("{name}-py3.12")), "made");
    install(&store.join("my-shop-AAAAAAAA-py3.12"), "another checkout's");
    assert_reads(&project, "made");
    assert_resolves(&project);

    install(&project.home.join("active"), "active");
    project.set_env("VIRTUAL_ENV", project.home.join("active"));
    assert_reads(&project, "active");
    project.write("poetry.toml", "virtualenvs.path = '~/envs'\n");
    install(&project.home.join(format!("envs/{name}-py3.9")), "chosen");
    project.write("../home/envs/envs.toml", format!("[{name}]\nminor = '3.9'\n"));
    assert_reads(&project, "chosen");
}

#[test]
fn a_uv_member_has_the_workspaces_environment_wherever_uv_is_told_to_put_it() {
    let mut project = Project::new(&format!("{APP}\n//- pyproject.toml\n//- ../pyproject.toml\n[tool.uv.workspace]"));
    install(&project.path("../.venv"), "shared");
    assert_reads(&project, "shared");
    install(&project.path("../envs/dev"), "moved");
    project.set_env("UV_PROJECT_ENVIRONMENT", "envs/dev");
    assert_reads(&project, "moved");
}

#[test]
fn tests_run_in_the_environment_that_is_read() {
    require!("python3");
    let test =
        "import speclib, unittest\nclass T(unittest.TestCase):\n    def test_it(self): assert speclib.VALUE == 'moved'";
    let mut project = Project::new(&format!("{APP}\n//- pyproject.toml\n//- test_app.py\n{test}"));
    make_virtualenv(&project, &project.path(".venv"), "left over");
    make_virtualenv(&project, &project.path("envs/dev"), "moved");
    project.set_env("UV_PROJECT_ENVIRONMENT", "envs/dev");
    assert_reads(&project, "moved");
    let verdict = project.ok("run_tests", json!({ "scope": "all" }));
    assert!(verdict.starts_with("passed: 1 test"), "{verdict}");
}

#[test]
fn pyright_reads_an_untrusted_environment_and_does_not_run_it() {
    require!("pyright-langserver");
    let project = project(&format!("{APP}\n//- src/own.py\n//- libs/member/member.py"), "");
    project.write("app.py", "import member, own, speclib\nprint(member, own, speclib.VALUE)\n");
    install(&project.path(".venv"), "own");
    project.write(".venv/lib/python3.12/site-packages/member.pth", project.path("libs/member").to_str().unwrap());
    write_program(&project.path(".venv/bin/python"), "touch \"$HOME/ran\"");
    assert_resolves(&project);
    assert!(!project.home.join("ran").exists());
}
