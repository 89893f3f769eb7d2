//! `dep:` and `dependency`, on caches laid out as each package manager lays them out.

use std::process::Command;

use serde_json::json;

use super::assert_has;
use crate::harness::Project;

fn read(project: &Project, path: &str) -> String {
    project.ok("read_range", json!({ "path": format!("dep:{path}") }))
}

fn refusal(project: &Project, path: &str) -> String {
    project.err("read_range", json!({ "path": format!("dep:{path}") }))
}

fn write_at_home(project: &Project, path: &str, text: &str) {
    project.write(&format!("../home/{path}"), text);
}

#[test]
fn a_go_module_is_read_at_its_required_or_replaced_version() {
    let project = Project::new(
        "
        //- go.mod
        module shop
        require (
            github.com/Big/money/v2 v2.1.0
            example.com/old v1.0.0 // indirect
            example.com/absent v1.0.0
        )
        replace example.com/old => example.com/fork v1.5.0
        ",
    );
    write_at_home(&project, "go/pkg/mod/github.com/!big/money/v2@v2.1.0/money.go", "package money\nfunc Locked() {}\n");
    write_at_home(&project, "go/pkg/mod/github.com/!big/money/v2@v2.2.0/money.go", "package money\nfunc Newer() {}\n");
    write_at_home(&project, "go/pkg/mod/example.com/fork@v1.5.0/old.go", "package old // forked\n");
    assert_has(&read(&project, "github.com/Big/money/v2/money.go"), "Locked");
    assert_has(&project.ok("find", json!({ "query": "Locked", "dependency": "money" })), "func Locked() {}");
    assert_has(&read(&project, "example.com/old/old.go"), "forked");
    assert_has(&refusal(&project, "example.com/absent/a.go"), "go mod download");
    assert_has(&refusal(&project, "money@v2.2.0/money.go"), "Name github.com/Big/money/v2@v2.1.0");
    assert_has(&refusal(&project, "money/mony.go"), "Nearest: money.go");
    assert_has(&refusal(&project, "money/../v2@v2.2.0/money.go"), "outside");

    project.add("//- .gitignore\ngo.work\n//- mine/go.mod\n//- mine/old.go\npackage old // mine");
    project.write("go.work", "use .\nreplace example.com/old => ./mine //for now\n");
    assert_has(&read(&project, "example.com/old/old.go"), "// mine");
}

#[test]
fn the_go_standard_library_is_read_from_the_real_toolchain() {
    require!("go");
    let project = Project::new("//- go.mod\nmodule shop");
    assert_has(
        &project.ok("find", json!({ "query": "ListenAndServe", "dependency": "net/http" })),
        "func ListenAndServe(",
    );
    assert_has(&read(&project, "std/errors/errors.go"), "func New(text string) error");
}

#[test]
fn a_crate_is_read_from_the_real_cargo_cache_at_the_locked_version() {
    let project = Project::new("//- Cargo.toml\n[package]");
    project.write("Cargo.lock", include_str!("../../../Cargo.lock"));
    let hits = project.ok("grep", json!({ "query": "pub trait Serialize ", "dependency": "serde_core" }));
    assert_has(&hits, "src/ser/mod.rs");
    assert_has(&refusal(&project, "serdde/src/lib.rs"), "Nearest: serde");
}

#[test]
fn of_several_versions_of_a_crate_the_direct_one_is_meant() {
    let lock = |direct: &str| {
        let package = |version| format!("[[package]]\nname = 'rand'\nversion = '{version}'\nsource = 'registry+x'\n");
        format!(
            "[[package]]\nname = 'shop'\nversion = '0.1.0'\ndependencies = [{direct}]\n{}{}",
            package("0.8.0"),
            package("0.9.0")
        )
    };
    let mut project = Project::new("//- Cargo.toml\n[package]");
    project.set_env("CARGO_HOME", project.home.join("cargo"));
    write_at_home(&project, "cargo/registry/src/index/rand-0.8.0/src/lib.rs", "// eight\n");
    write_at_home(&project, "cargo/registry/src/index/rand-0.9.0/src/lib.rs", "// nine\n");
    project.write("Cargo.lock", lock("'rand 0.8.0'"));
    assert_has(&read(&project, "rand/src/lib.rs"), "eight");
    assert_has(&read(&project, "rand@0.9.0/src/lib.rs"), "nine");
    project.write("Cargo.lock", lock(""));
    assert_has(&refusal(&project, "rand/src/lib.rs"), "could mean rand@0.8.0, rand@0.9.0");
}

#[test]
fn a_node_package_says_when_it_is_not_the_locked_version() {
    let project = Project::new(
        r#"
        //- .gitignore
        node_modules
        //- package.json
        { "dependencies": { "@acme/money": "^1", "pillion-absent": "1" } }
        //- node_modules/@acme/money/package.json
        { "version": "1.0.0" }
        //- node_modules/@acme/money/.gitignore
        dist
        //- node_modules/@acme/money/dist/index.js
        export function round() {}
        "#,
    );
    let first_line = || read(&project, "@acme/money/dist/index.js").lines().next().unwrap().to_owned();
    assert_has(&project.ok("grep", json!({ "query": "round", "dependency": "@acme/money" })), "dist/index.js");
    project.write("yarn.lock", "\"@acme/money@^1\":\n  version \"1.0.0\"\n");
    assert!(!first_line().contains("installed"));
    project.write("yarn.lock", "\"@acme/money@^1\":\n  version \"1.2.0\"\n");
    assert_has(&first_line(), "1.0.0 is installed, but yarn.lock has another version");
    project.write("package-lock.json", r#"{ "packages": { "node_modules/@acme/money": { "version": "1.2.0" } } }"#);
    assert_has(&first_line(), "1.0.0 is installed, but package-lock.json has 1.2.0");
    assert_has(&refusal(&project, "pillion-absent/index.js"), "not on this machine");
}

#[test]
fn a_python_distribution_is_found_by_its_name_or_its_module_and_nothing_beside_it() {
    let project = Project::new(
        "
        //- .gitignore
        .venv
        //- app.py
        //- requirements.txt
        six==1.17.0
        //- .venv/lib/python3.12/site-packages/PyYAML-6.0.dist-info/RECORD
        yaml/__init__.py,sha256=x,1
        //- .venv/lib/python3.12/site-packages/yaml/__init__.py
        def safe_load(stream): pass
        //- .venv/lib/python3.12/site-packages/six-1.16.0.dist-info/RECORD
        six.py,sha256=x,1
        //- .venv/lib/python3.12/site-packages/six.py
        def wraps(wrapped): pass
        ",
    );
    assert_has(&read(&project, "pyyaml/__init__.py"), "safe_load");
    assert_has(&project.ok("find", json!({ "query": "safe_load", "dependency": "yaml" })), "def safe_load");
    assert_has(&read(&project, "six/six.py"), "1.16.0 is installed, but requirements.txt has 1.17.0");
    assert_has(&refusal(&project, "six/yaml/__init__.py"), "outside");
    assert!(!project.call("grep", json!({ "query": "def ", "dependency": "six" })).text.contains("safe_load"));
}

#[test]
fn a_source_jar_is_found_through_maven_or_gradle() {
    require!("jar");
    let project = Project::new(
        r#"
        //- pom.xml
        <project><properties><money.version>1.2</money.version></properties><dependencies>
          <dependency><groupId>com.acme</groupId><artifactId>money</artifactId><version>${money.version}</version></dependency>
          <dependency><groupId>com.acme</groupId><artifactId>bare</artifactId><version>1</version></dependency>
        </dependencies></project>
        //- gradle/libs.versions.toml
        versions.tax = "3.0"
        libraries.tax = { module = "com.acme:tax", version.ref = "tax" }
        "#,
    );
    write_at_home(
        &project,
        "sources/com/acme/Money.java",
        "package com.acme;\nclass Money { int cents() { return 1; } }\n",
    );
    let jars = [
        ".m2/repository/com/acme/money/1.2/money-1.2",
        ".gradle/caches/modules-2/files-2.1/com.acme/tax/3.0/f00d/tax-3.0",
    ];
    for jar in jars.map(|start| project.home.join(format!("{start}-sources.jar"))) {
        std::fs::create_dir_all(jar.parent().unwrap()).unwrap();
        assert!(
            Command::new("jar")
                .arg("cf")
                .arg(jar)
                .arg("com")
                .current_dir(project.home.join("sources"))
                .status()
                .unwrap()
                .success()
        );
    }
    assert_has(&project.ok("find", json!({ "query": "Money.cents", "dependency": "com.acme:money" })), "return 1;");
    assert_has(&read(&project, "tax/com/acme/Money.java"), "class Money");
    assert_has(&refusal(&project, "bare/A.java"), "mvn dependency:sources");
}

#[test]
fn a_go_workspace_has_one_vendor_folder() {
    let project = Project::new(
        "
        //- go.work
        use ./a
        //- a/go.mod
        module a
        require example.com/lib v1.0.0
        //- vendor/modules.txt
        ## workspace
        # example.com/lib v1.0.0
        //- vendor/example.com/lib/lib.go
        package lib // vendored
        ",
    );
    assert_has(&read(&project, "example.com/lib/lib.go"), "// vendored");
}
