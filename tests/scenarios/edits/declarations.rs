//! `replace_symbol` and `delete_symbol`.

use std::fs;

use serde_json::{Value, json};

use super::{assert_has, tree};
use crate::harness::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/core/syntax/tests/fixtures");

/// Every declaration of every language's fixture, with the lines that `find` shows for it.
fn fixtures() -> (Project, Vec<(String, Value, String)>) {
    let (project, mut symbols) = (Project::new(""), Vec::new());
    for entry in fs::read_dir(FIXTURES).unwrap().map(Result::unwrap) {
        let path = entry.file_name().into_string().unwrap();
        project.write(&path, fs::read(entry.path()).unwrap());
        let found = project.call("find", json!({ "query": "*", "path": path, "limit": 1000, "budget": 100_000 }));
        // An anonymous class or a companion has no name in the text to ask for it by.
        let is_named = |it: &&Value| {
            let name = it["name"].as_str().unwrap().rsplit('.').next().unwrap();
            it["body"]["text"].as_str().unwrap().contains(name)
        };
        let declarations = found.data["declarations"].as_array().unwrap().iter().filter(is_named);
        symbols.extend(
            declarations.map(|it| (path.clone(), it["id"].clone(), it["body"]["text"].as_str().unwrap().into())),
        );
    }
    (project, symbols)
}

#[track_caller]
fn replaced(project: &Project, path: &str, text: &str, symbol: &str, code: &str) -> (String, String) {
    project.write(path, text);
    let reply = project.ok("replace_symbol", json!({ "path": path, "symbol": symbol, "newCode": code }));
    (project.read(path), reply)
}

#[test]
fn writing_back_what_was_read_changes_no_byte() {
    let (project, symbols) = fixtures();
    assert!(symbols.len() > 200, "only {} symbols", symbols.len());
    let before = tree(&project);
    let edits = symbols.iter().map(|(_, id, code)| json!({ "op": "replace_symbol", "symbol": id, "newCode": code }));
    assert_has(&project.ok("apply", json!({ "edits": edits.collect::<Vec<_>>() })), &["no change"]);
    assert_eq!(tree(&project), before);
}

#[test]
fn changing_one_word_of_what_was_read_changes_only_that_word() {
    let (project, symbols) = fixtures();
    let mut tried = 0;
    for of_file in symbols.chunk_by(|one, next| one.0 == next.0) {
        let (path, original) = (&of_file[0].0, project.read(&of_file[0].0));
        let is_unique = |code: &str| original.matches(code).count() == 1;
        // The last one with a body is most often nested, and so indented.
        let Some((_, id, code)) = of_file.iter().rfind(|(.., code)| code.contains("return ") && is_unique(code)) else {
            continue;
        };
        let changed = code.replacen("return ", "return  ", 1);
        let reply = project.call("replace_symbol", json!({ "symbol": id, "newCode": changed }));
        if !["is a guess", "shares its line", "IPython"].iter().any(|refusal| reply.text.contains(refusal)) {
            assert_eq!(project.read(path), original.replacen(code, &changed, 1), "{id}: {}", reply.text);
            tried += 1;
        }
    }
    assert!(tried >= 8, "only {tried} languages");
}

#[test]
fn export_and_doc_comment_are_neither_doubled_nor_silently_dropped() {
    let (project, old) = (Project::new(""), "/** The limit. */\nexport const limit = 1;\n");
    let with = |code| replaced(&project, "a.ts", old, "limit", code);
    assert_eq!(with("export const limit = 2;").0, "/** The limit. */\nexport const limit = 2;\n");
    assert_eq!(with("/** New. */\nexport const limit = 2;\n").0, "/** New. */\nexport const limit = 2;\n");
    let (text, reply) = with("const limit = 2;");
    assert_eq!(text, "/** The limit. */\nconst limit = 2;\n");
    assert_has(&reply, &["limit lost its export"]);
}

#[test]
fn decorators_stay_unless_the_new_code_brings_its_own() {
    let project = Project::new("");
    let old = "class A:\n    @cache(\n        size=2)\n    @other\n    def f(self):\n        \"\"\"Doc.\"\"\"\n        return 1\n";
    let with = |code| replaced(&project, "a.py", old, "A.f", code);
    let (text, reply) = with("def f(self):\n    return 2");
    assert_eq!(text, "class A:\n    @cache(\n        size=2)\n    @other\n    def f(self):\n        return 2\n");
    assert_has(&reply, &["kept on A.f: cache", "A.f lost its documentation"]);
    let (text, reply) = with("@other\ndef f(self):\n    return 2");
    assert_eq!(text, "class A:\n    @other\n    def f(self):\n        return 2\n");
    assert_has(&reply, &["lost `cache"]);

    let rust = "/// Old.\n#[derive(Debug)]\nstruct A;\n";
    assert_eq!(
        replaced(&project, "a.rs", rust, "A", "/// New.\nstruct A(u8);").0,
        "/// New.\n#[derive(Debug)]\nstruct A(u8);\n"
    );
}

#[test]
fn new_code_is_indented_to_fit_but_its_strings_are_not() {
    let (project, old) = (Project::new(""), "class A {\r\n  f() {\r\n    return 1;\r\n  }\r\n}\r\n");
    for code in ["f() {\n  return `a\nb`;\n}", "  f() {\n    return `a\nb`;\n  }", "f() {\n    return `a\nb`;\n  }"] {
        let expected = "class A {\r\n  f() {\r\n    return `a\r\nb`;\r\n  }\r\n}\r\n";
        assert_eq!(replaced(&project, "a.js", old, "A.f", code).0, expected, "{code}");
    }
}

#[test]
fn what_shares_a_line_with_the_declaration_is_kept_once() {
    let project = Project::new("");
    for (path, old, symbol, code, new) in [
        ("a.rs", "enum E { A, B }\n", "E.A", "A(u8)", "enum E { A(u8), B }\n"),
        ("a.rs", "enum E { A, B }\n", "E.A", "enum E { A(u8), B }", "enum E { A(u8), B }\n"),
        ("a.rs", "struct S {\n    a: u8,\n}\n", "S.a", "    a: u16,", "struct S {\n    a: u16,\n}\n"),
        ("a.py", "A = 1  # one\n", "A", "A = 2", "A = 2  # one\n"),
        ("a.py", "A = 1  # one\n", "A", "A = 2  # two", "A = 2  # two\n"),
        (
            "a.php",
            "<?php\n/** Doc. */\n#[E]\nclass A {}\n",
            "A",
            "final class A {}",
            "<?php\n/** Doc. */\n#[E]\nfinal class A {}\n",
        ),
    ] {
        assert_eq!(replaced(&project, path, old, symbol, code).0, new);
    }
    project.write("a.rs", "enum E { A, B }\n");
    let refusal = project.err("replace_symbol", json!({ "symbol": "E.B", "newCode": "enum F { A, B }" }));
    assert_has(&refusal, &["shares its line"]);
}

#[test]
fn a_declaration_whose_end_is_a_guess_is_refused() {
    let project = Project::new("//- a.go\npackage a\n\nfunc A() {\n\tx := := 1\n}");
    assert_has(&project.err("replace_symbol", json!({ "symbol": "A", "newCode": "func A() {}" })), &["replace_text"]);
}

#[test]
fn deleting_takes_the_comment_and_blank_line_and_lists_the_remaining_uses() {
    let project = Project::new(
        "
        //- a.go
        package a

        // Old is old.
        func Old() { Old() }

        func New() { Old() }
        //- b.go
        package a

        func Other() { Old() }
        //- c.rs
        enum E {
            A, // first
            B,
        }
        ",
    );
    let reply = project.call("delete_symbol", json!({ "symbol": "Old" })).ok();
    assert_eq!(project.read("a.go"), "package a\n\nfunc New() { Old() }\n");
    assert_has(reply.lines().next().unwrap(), &["Old still has 2 uses"]);
    assert_has(&reply, &["func New() { Old() }", "b.go", "func Other() { Old() }"]);
    project.ok("delete_symbol", json!({ "symbol": "E.A" }));
    assert_eq!(project.read("c.rs"), "enum E {\n    B,\n}\n");
}
