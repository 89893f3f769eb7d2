//! What is found in manifests, shown by dry runs.

use insta::assert_snapshot;
use serde_json::json;

use super::commands;
use crate::harness::Project;

fn checks(project: &Project) -> String {
    let listed = project.ok("run_command", json!({}));
    listed.split_once('\n').map_or("", |(_, rest)| rest).to_owned()
}

#[test]
fn an_unknown_project_is_unavailable() {
    let project = Project::new("//- main.go\npackage main\n//- test_a.py\ndef test_a(): pass");
    assert_snapshot!(project.err("check", json!({})), @"unavailable: no build command is declared or in a manifest. Add one with `declare_command` and kind build.");
    assert_snapshot!(project.err("run_tests", json!({ "file": "test_a.py" })), @"unavailable: no known command runs test_a.py. Give its area a `testFile` or `testName` in .pillion/project.json, or use scope all.");
    assert!(project.err("run_tests", json!({})).starts_with("unavailable: no tests command"));
}

#[test]
fn a_makefile_comes_first_and_a_target_uses_the_native_tool() {
    let project = Project::new(
        "
        //- Makefile
        FLAGS := -a:b
        .PHONY: test lint
        all: test
        test:
        lint: test ## with a=b
        %.o: %.c
        //- go.mod
        module shop
        //- cart/cart.go
        package cart
        //- tools/go.mod
        module tools
        //- tools/main.go
        package main
        ",
    );
    assert_snapshot!(checks(&project), @"
    check build: go build ./... (go.mod), go build -o /dev/null ./... (tools/go.mod)
    check typecheck: go vet ./... (go.mod), go vet ./... (tools/go.mod)
    check tests: make test (Makefile)
    check lint: make lint (Makefile)
    check codegen: go generate ./... (go.mod), go generate ./... (tools/go.mod)
    undeclared, in Makefile: all, test, lint
    ");
    assert_snapshot!(commands(&project, "check", json!({ "kind": "tests", "target": "./cart/..." })), @"go test ./cart/... -v (from go.mod)");
    assert_snapshot!(project.err("check", json!({ "target": "carts/cart.go" })), @"error: carts/cart.go does not exist. Nearest: cart/cart.go");
}

#[test]
fn each_project_of_a_monorepo_has_its_own_tool() {
    let project = Project::new(
        r#"
        //- engine/Cargo.toml
        [workspace]
        //- engine/member/Cargo.toml
        [package]
        //- ui/package.json
        { "scripts": { "build": "vite build", "test": "echo \"Error: no test specified\" && exit 1" } }
        //- ui/pnpm-lock.yaml
        //- ui/tsconfig.json
        { "files": [], "references": [] }
        //- web/package.json
        { "packageManager": "yarn@4.0.0", "scripts": { "test": "jest", "type-check": "tsc" } }
        //- edge/package.json
        { "scripts": { "test": "bun test" } }
        //- edge/bun.lock
        //- docs/package.json
        { "scripts": { "build": "site" } }
        //- engine/tests/fixtures/go.mod
        "#,
    );
    assert_snapshot!(checks(&project), @"
    check build: cargo build --workspace (engine/Cargo.toml), pnpm run build (ui/package.json)
    check typecheck: cargo check --workspace --all-targets (engine/Cargo.toml), tsc --build --noEmit (ui/package.json), yarn run type-check (web/package.json)
    check tests: bun run test (edge/package.json), cargo test --workspace --no-fail-fast (engine/Cargo.toml), yarn test (web/package.json)
    check lint: cargo clippy --workspace --all-targets (engine/Cargo.toml)
    undeclared, in edge/package.json: test
    undeclared, in ui/package.json: build
    undeclared, in web/package.json: test, type-check
    ");
    assert_snapshot!(commands(&project, "check", json!({ "kind": "tests", "target": "engine/member" })), @"cargo test --no-fail-fast in engine/member (from engine/member/Cargo.toml)");
}

#[test]
fn python_runs_in_the_projects_own_environment() {
    let mut project =
        Project::new("//- pyproject.toml\n[tool.mypy]\n[tool.pytest.ini_options]\n//- uv.lock\n//- bin/uv");
    pillion_os::set_file_mode(&project.path("bin/uv"), 0o755).unwrap();
    project.set_env("PATH", project.path("bin"));
    assert_snapshot!(checks(&project), @"
    check typecheck: uv run mypy . (pyproject.toml)
    check tests: uv run pytest (pyproject.toml)
    ");
    project.write(".venv/pyvenv.cfg", "");
    assert_snapshot!(commands(&project, "check", json!({})), @".venv/bin/python -m mypy . (from pyproject.toml)");
    project.write(".pillion/project.json", r#"{ "env": { "python": "env/bin/python3" } }"#);
    assert_snapshot!(project.err("check", json!({ "kind": "tests" })).split(" · ").next().unwrap(), @"unavailable: env/bin/python3 is not installed, or not on PATH");
}

#[test]
fn jvm_builds_run_from_the_top_with_each_tools_filter() {
    let test = "package shop;\nimport org.junit.Test;\npublic class CartTest { @Test public void adds() {} }";
    let project = Project::new(
        "
        //- maven/pom.xml
        //- maven/cart/pom.xml
        //- gradle/settings.gradle.kts
        include(\":core:cart\")
        //- gradle/gradlew
        //- gradle/core/cart/build.gradle.kts
        //- sbt/build.sbt
        //- sbt/src/test/scala/shop/CartSpec.scala
        package shop
        class CartSpec extends AnyFunSuite { test(\"adds\") {} }
        ",
    );
    pillion_os::set_file_mode(&project.path("gradle/gradlew"), 0o755).unwrap();
    project.write("maven/cart/src/test/java/shop/CartTest.java", test);
    project.write("gradle/core/cart/src/test/java/shop/CartTest.java", test);
    assert_snapshot!(commands(&project, "run_tests", json!({})), @"
    ./gradlew test --continue in gradle (from gradle/settings.gradle.kts)
    mvn test -B in maven (from maven/pom.xml)
    sbt test in sbt (from sbt/build.sbt)
    ");
    assert_snapshot!(commands(&project, "run_tests", json!({ "test": "CartTest.adds" })), @"
    ./gradlew --continue :core:cart:test --tests=shop.CartTest.adds in gradle (from gradle/settings.gradle.kts)
    mvn test -B -pl cart -am '-Dtest=shop.CartTest#adds+adds[*]' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false in maven (from maven/pom.xml)
    ");
    assert_snapshot!(commands(&project, "run_tests", json!({ "test": "inherited", "file": "gradle" })), @"./gradlew test --continue '--tests=*inherited' in gradle (from gradle/settings.gradle.kts)");
    assert_snapshot!(commands(&project, "check", json!({ "target": "maven/cart" })), @"mvn compile -B -pl cart -am in maven (from maven/pom.xml)");
    assert_snapshot!(commands(&project, "run_tests", json!({ "file": "sbt/src/test/scala/shop/CartSpec.scala" })), @"sbt 'testOnly *shop.CartSpec' in sbt (from sbt/build.sbt)");
}

#[test]
fn a_filtered_run_keeps_what_the_script_needs_to_load_tests() {
    let project = Project::new(
        r#"
        //- a/package.json
        { "scripts": { "test": "xo && TZ=UTC node --experimental-vm-modules node_modules/.bin/jest --watch --config 'my jest.js' src" } }
        //- a/cart.test.js
        test('adds (two)', () => {});
        //- b/package.json
        { "scripts": { "test": "node --import tsx --test test/*.ts" } }
        //- b/test/cart.ts
        test('adds (two)', () => {});
        //- c/package.json
        { "devDependencies": { "ava": "6" } }
        //- c/test/cart.js
        test('adds (two)', t => {});
        //- d/Gemfile
        gem "rspec"
        //- d/spec/cart_spec.rb
        //- d/test/cart_test.rb
        class CartTest < Minitest::Test
          def test_adds; end
        end
        "#,
    );
    assert_snapshot!(commands(&project, "run_tests", json!({ "test": "adds (two)" })), @r"
    TZ=UTC NODE_OPTIONS=--experimental-vm-modules jest --config 'my jest.js' '--testNamePattern=(^| )(adds \(two\))$' --runTestsByPath cart.test.js in a (from a/package.json)
    node --test --import tsx '--test-name-pattern=(^| )(adds \(two\))$' test/cart.ts in b (from b/package.json)
    ava '--match=adds (two)' test/cart.js in c (from c/package.json)
    ");
    assert_snapshot!(commands(&project, "run_tests", json!({ "test": "test_adds", "file": "d" })), @"bundle exec ruby -Ilib -Itest test/cart_test.rb --name=test_adds in d (from d/Gemfile)");
    assert_snapshot!(commands(&project, "run_tests", json!({ "file": "d/spec/cart_spec.rb" })), @"bundle exec rspec spec/cart_spec.rb in d (from d/Gemfile)");
}

#[test]
fn a_large_selection_is_split_to_fit_the_command_line() {
    let project = Project::new("//- go.mod\nmodule m\n//- cart.go\npackage m\nfunc Total() int { return 1 }");
    let name = "Long".repeat(40);
    let tests: String =
        (0..900).map(|number| format!("func Test{name}{number}(t *testing.T) {{ Total() }}\n")).collect();
    project.write("cart_test.go", format!("package m\n{tests}func TestOther(t *testing.T) {{}}\n"));
    project.commit("first");
    project.write("cart.go", "package m\nfunc Total() int { return 2 }\n");
    let reply = project.call("run_tests", json!({ "dryRun": true }));
    let lines: Vec<&str> =
        reply.data["runs"].as_array().unwrap().iter().map(|run| run["command"].as_str().unwrap()).collect();
    assert!(lines.len() > 1 && lines.iter().all(|line| line.len() <= pillion_os::MAX_COMMAND_LINE));
    assert_eq!(lines.concat().matches("TestLong").count(), 900);
    assert!(reply.text.len() < 10_000);
}

#[test]
fn an_option_is_kept_as_its_own_runner_reads_it() {
    let project = Project::new(
        r#"
        //- a/package.json
        { "scripts": { "test": "mocha -u tdd -c test" } }
        //- b/package.json
        { "scripts": { "test": "node --experimental-loader ts --test" } }
        //- c/package.json
        { "scripts": { "test": "vitest --ui -c unit.ts" } }
        "#,
    );
    assert_snapshot!(commands(&project, "run_tests", json!({ "test": "adds" })), @"
    mocha -u tdd -c '--grep=(^| )(adds)$' test in a (from a/package.json)
    node --test --experimental-loader ts '--test-name-pattern=(^| )(adds)$' in b (from b/package.json)
    vitest run -c unit.ts '--testNamePattern=(^| )(adds)$' in c (from c/package.json)
    ");
}

#[test]
fn manifests_are_read_as_people_write_them() {
    let project = Project::new(
        r#"
        //- api/pyproject.toml
        [project]
          [tool.mypy]
          plugins = ["pydantic.mypy"]

          files = ["src"]
        //- job/pyproject.toml
        [tool.mypy]
        [tool.other]
        files = []
        //- ui/package.json
        { "scripts": { "typecheck": "tsc", } }
        "#,
    );
    let checks = checks(&project).replace("python3 -m ", "");
    assert_snapshot!(checks, @"check typecheck: mypy (api/pyproject.toml), mypy . (job/pyproject.toml), npm run typecheck (ui/package.json)");
}
