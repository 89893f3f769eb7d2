//! One story, told to each real server: references on the first call, then break and mend across files, then rename.

use serde_json::json;

use super::{assert_has, assert_lacks, first_line, places, project, replace};
use crate::harness::Project;

/// Each fixture declares `area`, calls it once in each of two other files, and has an unrelated `area` that is used too.
struct Case {
    server: &'static str,
    language: &'static str,
    programs: &'static [&'static str],
    fixture: &'static str,
    declared_in: &'static str,
    /// The text that an edit replaces to add a parameter, and its replacement.
    widening: (&'static str, &'static str),
    /// The first is in a function named `first`, and is written `area(1)`.
    calls: [&'static str; 2],
    /// The uses that are not calls.
    mentions: &'static [&'static str],
    prepare: fn(&Project),
}

const GO: Case = Case {
    server: "gopls",
    language: "go",
    programs: &["go", "gopls"],
    fixture: "
        //- go.mod
        module example.com/shapes
        go 1.21
        //- shape.go
        package shapes
        func area(side int) int { return side * side }
        //- first.go
        package shapes
        func first() int { return area(1) }
        //- second_test.go
        package shapes
        var _ = first() + area(2)
        //- other/other.go
        package other
        func area() int { return 0 }
        var _ = area()
    ",
    declared_in: "shape.go",
    widening: ("side int", "side, more int"),
    calls: ["first.go:2", "second_test.go:2"],
    mentions: &[],
    prepare: |_| {},
};

const TYPESCRIPT: Case = Case {
    server: "typescript-language-server",
    language: "typescript",
    programs: &["typescript-language-server"],
    fixture: r#"
        //- tsconfig.json
        { "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }
        //- shape.ts
        export function area(side: number) { return side * side; }
        //- first.ts
        import { area } from "./shape";
        export function first() { return area(1); }
        //- app/(auth)/se cond.ts
        import * as shape from "../../shape";
        export const second = "😀".length + shape.area(2);
        //- other.ts
        function area() { return 0; }
        export const other = area();
    "#,
    declared_in: "shape.ts",
    widening: ("side: number", "side: number, more: number"),
    calls: ["first.ts:2", "app/(auth)/se cond.ts:2"],
    mentions: &["first.ts:1"],
    prepare: |_| {},
};

const TYPESCRIPT_7: Case = Case { server: "typescript-7", programs: &["tsgo"], ..TYPESCRIPT };

const PYTHON: Case = Case {
    server: "pyright",
    language: "python",
    programs: &["pyright-langserver"],
    fixture: "
        //- shape.py
        def area(side): return side * side
        //- first.py
        from shape import area
        def first(): return area(1)
        //- second.py
        import shape
        second = shape.area(2)
        //- other.py
        def area(): return 0
        other = area()
    ",
    declared_in: "shape.py",
    widening: ("(side)", "(side, more)"),
    calls: ["first.py:2", "second.py:2"],
    mentions: &["first.py:1"],
    prepare: |_| {},
};

const RUST: Case = Case {
    server: "rust-analyzer",
    language: "rust",
    programs: &["rust-analyzer"],
    fixture: r#"
        //- Cargo.toml
        [package]
        name = "shapes"
        version = "0.1.0"
        edition = "2021"
        //- src/lib.rs
        pub mod first;
        pub mod other;
        pub mod second;
        pub mod shape;
        //- src/shape.rs
        pub fn area(side: u32) -> u32 {
            side
        }
        //- src/first.rs
        use crate::shape::area;
        pub fn first() -> u32 {
            area(1)
        }
        //- src/second.rs
        pub fn second() -> u32 {
            crate::shape::area(2)
        }
        //- src/other.rs
        fn area() {}
        pub fn other() {
            area()
        }
    "#,
    declared_in: "src/shape.rs",
    widening: ("side: u32", "side: u32, _more: u32"),
    calls: ["src/first.rs:3", "src/second.rs:2"],
    mentions: &["src/first.rs:1"],
    prepare: |_| {},
};

const JAVA: Case = Case {
    server: "jdtls",
    language: "java",
    programs: &["jdtls"],
    fixture: "
        //- Shape.java
        class Shape { static int area(int side) { return side * side; } }
        //- First.java
        class First { int first() { return Shape.area(1); } }
        //- Second.java
        class Second { int second() { return Shape.area(2); } }
        //- Other.java
        class Other { int area() { return 0; } int other() { return area(); } }
    ",
    declared_in: "Shape.java",
    widening: ("int side", "int side, int more"),
    calls: ["First.java:1", "Second.java:1"],
    mentions: &[],
    prepare: |_| {},
};

const C: Case = Case {
    server: "clangd",
    language: "c",
    programs: &["clangd"],
    fixture: r#"
        //- shape.h
        int area(int side);
        //- first.c
        #include "shape.h"
        int first(void) { return area(1); }
        //- second.c
        #include "shape.h"
        int second(void) { return area(2); }
        //- other.c
        struct other { int area; };
        int other(struct other it) { return it.area; }
    "#,
    declared_in: "shape.h",
    widening: ("int side", "int side, int more"),
    calls: ["first.c:2", "second.c:2"],
    mentions: &[],
    prepare: |project| {
        let command = |file| json!({ "directory": project.root, "file": file, "command": format!("cc -c {file}") });
        project.write("compile_commands.json", json!(["first.c", "second.c", "other.c"].map(command)).to_string());
    },
};

const KOTLIN: Case = Case {
    server: "kotlin-language-server",
    language: "kotlin",
    programs: &["kotlin-language-server"],
    fixture: "
        //- Shape.kt
        package shapes
        fun area(side: Int): Int = side * side
        //- First.kt
        package shapes
        fun first(): Int = area(1)
        //- Second.kt
        package shapes
        fun second(): Int = area(2)
        //- Other.kt
        package other
        fun area(): Int = 0
        fun other(): Int = area()
    ",
    declared_in: "Shape.kt",
    widening: ("side: Int", "side: Int, more: Int"),
    calls: ["First.kt:2", "Second.kt:2"],
    mentions: &[],
    prepare: give_kotlin_its_standard_library,
};

macro_rules! conformance {
    ($($name:ident: $case:expr,)*) => {$(
        #[test]
        fn $name() {
            if let Some(project) = $case.start() {
                $case.finds_every_use_on_the_first_call(&project);
                $case.breaks_and_mends_across_files(&project);
                $case.sees_a_write_with_no_pause(&project);
                $case.renames_everywhere(&project);
                $case.left_nothing_behind(&project);
            }
        }
    )*};
}

conformance! {
    gopls: GO,
    typescript_language_server: TYPESCRIPT,
    typescript_7: TYPESCRIPT_7,
    pyright: PYTHON,
    rust_analyzer: RUST,
    jdtls: JAVA,
    clangd: C,
    kotlin_language_server: KOTLIN,
}

/// Asked too early, these servers know only the open file, or nothing.
#[test]
fn a_rename_as_the_very_first_call_changes_every_file() {
    for case in [PYTHON, TYPESCRIPT, C, RUST] {
        if let Some(project) = case.start() {
            case.renames_everywhere(&project);
        }
    }
}

impl Case {
    fn start(&self) -> Option<Project> {
        self.programs.iter().copied().all(crate::harness::is_available).then(|| {
            let project = project(self.fixture, &format!("[languages]\n{} = ['{}']", self.language, self.server));
            (self.prepare)(&project);
            project.commit("Start");
            project
        })
    }

    fn symbol(&self) -> String {
        format!("{}::area", self.declared_in)
    }

    fn file_of(place: &str) -> &str {
        place.rsplit_once(':').unwrap().0
    }

    #[track_caller]
    fn assert_lists(&self, project: &Project, kind: &str, expected: &[&str]) {
        let reply = project.call("references", json!({ "symbol": self.symbol(), "kind": kind }));
        assert_has(&reply.text, &format!("[exact · {} · complete]\n", self.server));
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(places(&reply.data["uses"]["items"]), expected, "{}", reply.text);
    }

    fn finds_every_use_on_the_first_call(&self, project: &Project) {
        self.assert_lists(project, "all", &[&self.calls[..], self.mentions].concat());
        self.assert_lists(project, "callers", &self.calls);
        let first = format!("{}::first", Case::file_of(self.calls[0]));
        let callees = project.call("references", json!({ "symbol": first, "kind": "callees" }));
        assert_has(&callees.text, &format!("[exact · {} · complete]\n{}\n", self.server, self.declared_in));
    }

    fn breaks_and_mends_across_files(&self, project: &Project) {
        let (narrow, wide) = self.widening;
        let mut widen = replace(self.declared_in, narrow, wide);
        let assert_broken = |reply: &str| {
            assert!(first_line(reply).contains("2 new errors"), "{reply}");
            self.calls.iter().for_each(|call| assert_has(reply, call));
            assert_has(reply, &format!("checked: {}", self.server));
        };

        widen["dryRun"] = true.into();
        let imagined = project.ok("replace_text", widen.clone());
        match self.server {
            "clangd" => assert_has(&imagined, "only after a save"),
            _ => assert_broken(&imagined),
        }
        let untouched = project.call("diagnostics", json!({}));
        assert_eq!(untouched.data["errors"], 0, "{}", untouched.text);

        widen["dryRun"] = false.into();
        let broken = project.ok("replace_text", widen);
        assert_broken(&broken);
        assert_lacks(&broken, "not checked");
        let is_confirmed = !broken.contains("unconfirmed");
        assert_eq!(is_confirmed, self.server != "kotlin-language-server", "{broken}");
        let listed = project.call("diagnostics", json!({}));
        assert_eq!(listed.data["errors"], 2, "{}", listed.text);

        let mended = project.ok("replace_text", replace(self.declared_in, wide, narrow));
        assert_has(first_line(&mended), "no new errors");
        assert_has(first_line(&mended), "fixed 2 errors");
    }

    fn sees_a_write_with_no_pause(&self, project: &Project) {
        let file = Case::file_of(self.calls[0]);
        let (text, modified) = (project.read(file), project.path(file).metadata().unwrap().modified().unwrap());
        project.write(file, text.replace("area(1)", "aria(1)"));
        std::fs::File::options().write(true).open(project.path(file)).unwrap().set_modified(modified).unwrap();
        self.assert_lists(project, "callers", &self.calls[1..]);
        // Cargo goes by the time of a file, so the compiler needs an ordinary write.
        project.write(file, text.replace("area(1)", "arena(1)"));
        let broken = project.call("diagnostics", json!({ "path": file }));
        assert_has(&places(&broken.data["diagnostics"]["items"]).join("\n"), self.calls[0]);

        project.git(&["checkout", "--quiet", "--", file]);
        self.assert_lists(project, "callers", &self.calls);

        let second = Case::file_of(self.calls[1]);
        std::fs::remove_file(project.path(second)).unwrap();
        self.assert_lists(project, "callers", &self.calls[..1]);
        project.git(&["checkout", "--quiet", "--", second]);
    }

    fn renames_everywhere(&self, project: &Project) {
        let reply = project.ok("rename", json!({ "symbol": self.symbol(), "newName": "surface" }));
        assert_lacks(&reply, "could not see");
        let files = self.calls.map(Case::file_of).into_iter().chain([self.declared_in]);
        for text in files.map(|file| project.read(file)) {
            assert!(text.contains("surface(") && !text.contains("area"), "{}: {text}\n{reply}", self.server);
        }
        assert_eq!(project.git(&["diff", "--name-only"]).lines().count(), 3, "the other `area` is left alone");
    }

    fn left_nothing_behind(&self, project: &Project) {
        // Cargo writes its lock file whoever runs it.
        assert_eq!(project.git(&["ls-files", "--others", "--exclude=Cargo.lock"]), "");
    }
}

/// With no build file, the server asks a script in the project. It ships with the library itself.
fn give_kotlin_its_standard_library(project: &Project) {
    let script = project.path("kls-classpath");
    let finds_it = "ps -ww -o args= -p $PPID | tr ' :' '\\n\\n' | grep 'kotlin-stdlib-[0-9]' | head -n 1";
    std::fs::write(&script, format!("#!/bin/sh\n{finds_it}\n")).unwrap();
    assert!(project.program("chmod").arg("+x").arg(script).status().unwrap().success());
}
