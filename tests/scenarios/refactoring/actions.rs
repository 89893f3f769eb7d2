//! Extracting, inlining and organising imports through `code_action`, in the same words for every language.

use serde_json::json;

use super::{assert_files, assert_refused, run};
use crate::edits::{assert_has, patient};
use crate::harness::Project;

/// Extracts `a + b` as `sum`, inlines `twice`, extracts a line as `report`, and organises the imports.
fn refactor(project: &Project, path: &str, reporting: &str) -> String {
    let line = |text: &str| project.read(path).lines().position(|line| line.contains(text)).unwrap() + 1;
    let act = |mut arguments: serde_json::Value| {
        arguments["path"] = path.into();
        let reply = project.ok("code_action", arguments);
        assert!(!reply.lines().next().unwrap().contains(" new error,") && reply.contains("edited"), "{reply}");
    };
    act(json!({ "line": line("a + b"), "oldText": "a + b", "title": "extract variable", "newName": "sum" }));
    act(json!({ "line": line("twice + 1"), "oldText": "twice", "title": "inline variable" }));
    act(json!({ "line": line(reporting), "title": "extract function", "newName": "report" }));
    project.read(path)
}

#[test]
fn in_go() {
    require!("go", "gopls");
    let code = "package a\n\nimport (\n\t\"os\"\n\t\"fmt\"\n)\n\nfunc F(a, b int) int {\n\ttwice := a * 2\n\tfmt.Println(a + b)\n\treturn twice + 1\n}\n";
    let project = patient(&format!("//- go.mod\nmodule a\n\ngo 1.21\n//- a.go\n{code}"));
    run(&project, &["action", "a.go", "organise imports"]);
    assert!(!project.read("a.go").contains("os"));
    project.ok(
        "code_action",
        json!({ "path": "a.go", "oldText": "a + b", "title": "extract variable", "newName": "sum" }),
    );
    run(&project, &["action", "a.go:9-10", "extract function", "--name", "report"]);
    assert_has(
        &project.read("a.go"),
        &["\treport(a, b)\n", "func report(a int, b int) {\n\tsum := a + b\n\tfmt.Println(sum)\n}"],
    );
    project.ok("code_action", json!({ "path": "a.go", "line": 10, "oldText": "twice", "title": "inline variable" }));
    assert_has(&project.read("a.go"), &["int {\n\treport(a, b)\n\treturn a*2 + 1"]);
}

#[test]
fn in_typescript() {
    require!("typescript-language-server");
    let code = "import { z, y } from './b';\nexport function f(a: number, b: number) {\n  const twice = a * 2;\n  console.log(a + b, y);\n  return twice + 1;\n}\n";
    let project = patient(&format!("//- tsconfig.json\n{{}}\n//- b.ts\nexport const y = 1, z = 2;\n//- a.ts\n{code}"));
    assert_has(
        &refactor(&project, "a.ts", "console.log"),
        &["const sum = a + b;", "return a * 2 + 1;", "report(sum);", "function report(sum: number)"],
    );
    project.ok("code_action", json!({ "path": "a.ts", "title": "organize imports" }));
    assert_has(&project.read("a.ts"), &["import { y, z } from"]);
}

#[test]
fn in_rust() {
    require!("cargo", "rust-analyzer");
    let code = "pub fn f(a: u8, b: u8) -> u8 {\n    let twice = a * 2;\n    u8::count_ones(a + b);\n    twice + 1\n}\n";
    let project =
        patient(&format!("//- Cargo.toml\n[package]\nname = \"a\"\nedition = \"2021\"\n//- src/lib.rs\n{code}"));
    assert_has(
        &refactor(&project, "src/lib.rs", "count_ones"),
        &["let sum = a + b;", "report(sum);", "fn report(sum: u8)", "a * 2 + 1"],
    );
}

#[test]
fn in_java() {
    require!("jdtls");
    let code = "import java.util.List;\nclass A {\n    int f(int a, int b) {\n        int twice = a * 2;\n        System.out.println(a + b);\n        return twice + 1;\n    }\n}\n";
    let project = patient(&format!("//- src/A.java\n{code}"));
    assert_has(
        &refactor(&project, "src/A.java", "println"),
        &["int sum = a + b;", "report(sum);", "void report(int sum)", "a * 2 + 1"],
    );
    project.ok("code_action", json!({ "path": "src/A.java", "title": "organize imports" }));
    assert!(!project.read("src/A.java").contains("List"));
}

#[test]
fn in_python_with_no_server() {
    let project =
        Project::new("//- a.py\ndef f(a: int, b):\n    twice = a * 2\n    print(a + b)\n    return twice + 1");
    refactor(&project, "a.py", "print");
    assert_files(
        &project,
        "//- a.py\ndef report(sum):\n    print(sum)\n\n\ndef f(a: int, b):\n    sum = a + b\n    report(sum)\n    return (a * 2) + 1",
    );
}

#[test]
fn python_returns_what_is_used_later_and_refuses_what_would_change_meaning() {
    let project = Project::new(
        "
        //- a.py
        def f(items, limit):
            total = 0
            first = items.pop()
            for item in items:
                total += item
                last = item
                if total > limit and check(item):
                    break
            return total, last, first
        ",
    );
    let action =
        |line: usize, more: serde_json::Value| crate::edits::with(json!({ "path": "a.py", "line": line }), more);
    assert_refused(
        &project,
        "code_action",
        action(7, json!({ "endLine": 8, "title": "extract function" })),
        &["`break`"],
    );
    assert_refused(
        &project,
        "code_action",
        action(7, json!({ "oldText": "check(item)", "title": "extract variable" })),
        &["not at all"],
    );
    assert_refused(
        &project,
        "code_action",
        action(3, json!({ "title": "inline" })),
        &["may change or have side effects"],
    );
    assert_refused(&project, "code_action", action(2, json!({ "title": "inline" })), &["assigned again"]);
    project.ok("code_action", action(5, json!({ "endLine": 6, "title": "extract function", "newName": "add" })));
    assert_has(
        &project.read("a.py"),
        &[
            "def add(total, item):\n    total += item\n    last = item\n    return last, total\n",
            "        last, total = add(total, item)\n",
        ],
    );
}

#[test]
fn python_keeps_the_order_and_the_number_of_evaluations() {
    let project = Project::new("");
    let in_function =
        |body: &str| project.write("a.py", format!("def f(x, xs):\n    {}\n", body.replace('\n', "\n    ")));
    let (inline, variable) =
        (json!({ "title": "inline" }), |old| json!({ "title": "extract variable", "oldText": old }));
    let guarded = json!({ "title": "extract function", "line": 4, "endLine": 5 });
    for (body, action, cause) in [
        ("known = x in xs\nxs.add(x)\nreturn known", inline.clone(), "may change"),
        ("both = x + xs\nfor _ in x:\n    yield both\n    xs[0] = 1", inline.clone(), "may change"),
        ("t = x.advance()\nreturn x.place + t", inline.clone(), "another order"),
        ("return x + 1 if x is not None else 0", variable("x + 1"), "not at all"),
        ("return [x * 2 for x in xs]", variable("x * 2"), "Use `replace_text`"),
        ("t = x + xs\nys = xs\nys += x\nreturn t", inline.clone(), "may change"),
        ("return xs[0], xs.pop(0)", variable("xs.pop(0)"), "another order"),
        ("xs[x()] = xs.pop()", variable("x()"), "another order"),
        ("return xs.pop(0), xs[0]", variable("xs[0]"), "another order"),
        ("assert xs, xs.pop()", variable("xs.pop()"), "not at all"),
        ("return 0 < x < xs.pop()", variable("xs.pop()"), "not at all"),
        ("step = 0\ntry:\n    step = 1\n    x()\nexcept OSError:\n    return step", guarded, "`with` around it"),
    ] {
        in_function(body);
        let arguments = crate::edits::with(json!({ "path": "a.py", "line": 2 }), action);
        assert_refused(&project, "code_action", arguments, &[cause]);
    }
    let extract = json!({ "title": "extract function", "oldText": "y * 2", "newName": "twice" });
    for (body, action, result) in [
        ("more = x + 1\nxs = more * 2\nreturn max(more, xs)", inline.clone(), "return max(x + 1, xs)"),
        ("for x in x.children:\n    pass", variable("x.children"), "for x in extracted:"),
        ("t = x + 1  # the header\nreturn t", inline, "# the header\n    return x + 1"),
        ("g = lambda: x\nx = x + 1\nreturn g()", json!({ "title": "extract function", "line": 3 }), "x = extracted(x)"),
        ("return [y * 2 for y in xs]", extract, "[twice(y) for y in xs]"),
    ] {
        in_function(body);
        project.ok("code_action", crate::edits::with(json!({ "path": "a.py", "line": 2 }), action));
        assert_has(&project.read("a.py"), &[result]);
    }
}

#[test]
fn an_inlined_go_variable_goes_only_from_its_own_function() {
    require!("gopls");
    let other = "func g() {\n\tn := 2\n}\n";
    let project = patient("//- go.mod\nmodule m\n\ngo 1.22");
    project.write("a.go", format!("package m\n\nfunc f() int {{\n\tn := 1\n\treturn n\n}}\n\n{other}"));
    project.ok("code_action", json!({ "path": "a.go", "line": 5, "oldText": " n", "title": "inline" }));
    assert_has(&project.read("a.go"), &["int {\n\treturn 1\n}", other]);
}

#[test]
fn a_servers_extraction_or_inlining_is_refused_where_it_changes_the_order() {
    require!("typescript-language-server", "gopls");
    let project = patient("//- tsconfig.json\n{}\n//- go.mod\nmodule m\n\ngo 1.22");
    let (inline, extract) = ("inline variable", "extract variable");
    for (path, body, line, selected, title, cause) in [
        ("a.ts", "return o && o.a.b;", 2, "o.a.b", extract, "not at all"),
        ("b.ts", "const v = o();\nreturn v + v;", 2, "v", inline, "just once"),
        ("c.ts", "const v = o + 1;\no = 10;\nreturn v * o;", 2, "v", inline, "assigned after"),
        ("d.ts", "const v = o.length;\no.push(1);\nreturn v;", 2, "v", inline, "may change"),
        ("a.go", "v := o()\nprintln(v)\nprintln(v)", 5, "v", inline, "just once"),
        ("a.go", "defer o()\nprintln(1)", 4, "defer o()", "extract function", "`defer`"),
    ] {
        let head = if path == "a.go" { "package m\n\nfunc F(o func() int)" } else { "export function f(o: any)" };
        project.write(path, format!("{head} {{\n{body}\n}}\n"));
        let action = json!({ "path": path, "line": line, "oldText": selected, "title": title });
        assert_refused(&project, "code_action", action, &[cause]);
    }
}
