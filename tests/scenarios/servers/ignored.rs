//! Servers read the present text of ignored files.

use serde_json::json;

use super::{assert_has, first_line, project};
use crate::harness::Project;

#[track_caller]
fn verdict(project: &Project, path: &str) -> String {
    project.call("diagnostics", json!({ "path": path })).text
}

#[test]
fn generated_go_code_is_read_again() {
    require!("gopls");
    let project = project(
        "
        //- .gitignore
        gen/
        //- go.mod
        module m

        go 1.21
        //- gen/gen.go
        package gen

        func Old() {}
        //- m.go
        package m

        import \"m/gen\"

        func P() { gen.Old() }
        ",
        "",
    );
    assert_has(first_line(&verdict(&project, "m.go")), "no errors");
    project.write("gen/gen.go", "package gen\n\nfunc New() {}\n");
    assert_has(&verdict(&project, "m.go"), "undefined: gen.Old");
}

#[test]
fn a_python_package_counts_once_it_is_installed() {
    require!("pyright-langserver", "python3");
    let project = project("//- a.py\nimport freshlib\n\nfreshlib.f()", "");
    assert!(project.program("python3").args(["-m", "venv", "--without-pip", ".venv"]).status().unwrap().success());
    assert_has(&verdict(&project, "a.py"), "could not be resolved");
    let python = std::fs::read_dir(project.path(".venv/lib")).unwrap().next().unwrap().unwrap().file_name();
    let package = format!(".venv/lib/{}/site-packages/freshlib/__init__.py", python.display());
    project.write(&package, "def f(): ...\n");
    assert_has(first_line(&verdict(&project, "a.py")), "no errors");
    project.write(&package, "def f(more): ...\n");
    assert_has(&verdict(&project, "a.py"), "more");
}

#[test]
fn a_node_package_counts_once_it_is_installed() {
    require!("typescript-language-server");
    let project = project("//- tsconfig.json\n{}\n//- a.ts\nimport { f } from 'fresh';\nf();", "");
    assert_has(&verdict(&project, "a.ts"), "Cannot find module");
    project.write("node_modules/fresh/index.d.ts", "export function f(): void;\n");
    assert_has(first_line(&verdict(&project, "a.ts")), "no errors");
    project.write("node_modules/fresh/index.d.ts", "export function f(more: number): void;\n");
    assert_has(&verdict(&project, "a.ts"), "Expected 1 arguments");
}
