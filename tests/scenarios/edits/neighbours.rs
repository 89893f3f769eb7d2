//! An edit of one declaration leaves no fragment, and every other declaration as it was.

use serde_json::json;

use super::assert_has;
use crate::harness::Project;

#[test]
fn a_deleted_declaration_takes_all_that_is_its_own_and_no_more() {
    let project = Project::new("");
    let cases = [
        ("a.js", "two", "const one = 1,\n  two = 2;\nuse(one);\n", "const one = 1;\nuse(one);\n"),
        ("b.js", "one", "export const one = 1, two = 2;\n", "export const two = 2;\n"),
        (
            "a.rb",
            "Door.latch",
            "class Door\n  private def latch\n    1\n  end\n\n  def open; end\nend\n",
            "class Door\n  def open; end\nend\n",
        ),
        ("b.rb", "Sum.total", "class Sum\n  memoize def total\n    1\n  end\nend\n", "class Sum\nend\n"),
        ("c.rb", "SQL", "SQL = <<~TEXT\n  select 1\nTEXT\nLIMIT = 2\n", "LIMIT = 2\n"),
        ("a.cpp", "entry", "extern \"C\" int entry() { return 1; }\nint after;\n", "int after;\n"),
        ("b.cpp", "lo", "int lo = 1, *hi = nullptr;\n", "int *hi = nullptr;\n"),
        ("c.cpp", "twice", "template <class T>\nT twice(T it) { return it; }\nint after;\n", "int after;\n"),
        ("A.cs", "A.Run", "class A {\n#if OLD\n  [Obsolete]\n#endif\n  void Run() {}\n}\n", "class A {\n}\n"),
        ("B.cs", "B.hi", "class B {\n  private int lo = 1, hi = 9;\n}\n", "class B {\n  private int lo = 1;\n}\n"),
        ("a.c", "origin", "struct point { int x; } origin;\n", "struct point { int x; };\n"),
        (
            "a.py",
            "Solo.only",
            "class Solo:\n    def only(self):\n        return 1\n\nx = 1\n",
            "class Solo:\n    pass\n\nx = 1\n",
        ),
        ("b.py", "lo", "lo, hi = 1, 9\n", "hi = 9\n"),
        ("c.py", "lo", "lo, hi = bounds()\n", "_, hi = bounds()\n"),
        (
            "a.go",
            "Big",
            "package a\n\nconst (\n\tSmall = 1\n\t// Big is big.\n\tBig = 9\n)\n",
            "package a\n\nconst (\n\tSmall = 1\n)\n",
        ),
        (
            "b.go",
            "Red",
            "package a\n\nconst (\n\tRed = iota\n\tBlue\n)\n",
            "package a\n\nconst (\n\t_ = iota\n\tBlue\n)\n",
        ),
        ("A.java", "A.lo", "class A {\n  int lo = 1, hi = 9;\n}\n", "class A {\n  int hi = 9;\n}\n"),
        ("a.rs", "Size.Big", "enum Size {\n    Small,\n    Big,\n}\n", "enum Size {\n    Small,\n}\n"),
    ];
    for (path, symbol, before, after) in cases {
        project.write(path, before);
        project.ok("delete_symbol", json!({ "path": path, "symbol": symbol }));
        assert_eq!(project.read(path), after, "{path}");
    }
}

#[test]
fn a_replaced_declaration_keeps_its_neighbours_and_the_files_indentation() {
    let project = Project::new("");
    let cases = [
        ("a.py", "lo", "lo, hi = 1, 9\n", "lo = 2", "lo = 2\nhi = 9\n"),
        (
            "a.go",
            "Big",
            "package a\n\nconst (\n\tSmall = 1\n\tBig = 9\n)\n",
            "const Big = 8",
            "package a\n\nconst (\n\tSmall = 1\n\tBig = 8\n)\n",
        ),
        ("a.js", "two", "const one = 1, two = 2;\n", "const two = 3;", "const one = 1, two = 3;\n"),
        (
            "a.rb",
            "Door.latch",
            "class Door\n  private def latch\n    1\n  end\nend\n",
            "def latch\n  2\nend",
            "class Door\n  private def latch\n    2\n  end\nend\n",
        ),
        ("b.rb", "SQL", "SQL = <<~TEXT\n  select 1\nTEXT\nLIMIT = 2\n", "SQL = ''", "SQL = ''\nLIMIT = 2\n"),
        (
            "tabs.py",
            "T.a",
            "class T:\n\tdef a(self):\n\t\treturn 1\n",
            "def a(self):\n    if self:\n        return 3",
            "class T:\n\tdef a(self):\n\t\tif self:\n\t\t\treturn 3\n",
        ),
        (
            "spaces.py",
            "S.a",
            "class S:\n    def a(self):\n        return 1\n",
            "def a(self):\n\tif self:\n\t\treturn 3",
            "class S:\n    def a(self):\n        if self:\n            return 3\n",
        ),
        (
            "tabs.ts",
            "Q.m",
            "class Q {\n\tm() {\n\t\treturn 1;\n\t}\n}\n",
            "m() {\n    return `a\n    b`;\n}",
            "class Q {\n\tm() {\n\t\treturn `a\n    b`;\n\t}\n}\n",
        ),
    ];
    for (path, symbol, before, code, after) in cases {
        project.write(path, before);
        project.ok("replace_symbol", json!({ "path": path, "symbol": symbol, "newCode": code }));
        assert_eq!(project.read(path), after, "{path}");
    }
}

#[test]
fn an_edit_that_would_harm_another_declaration_is_refused() {
    let project = Project::new("//- a.c\nstruct point { int x; } origin;\n//- a.js\nconst { id, ...rest } = load();");
    assert_has(&project.err("delete_symbol", json!({ "symbol": "a.c::point" })), &["replace_text"]);
    assert_has(&project.err("delete_symbol", json!({ "symbol": "a.js::id" })), &["would go to one of them"]);
}

#[test]
fn text_goes_beside_a_declaration_clear_of_its_decorators() {
    for ending in ["\n", "\r\n"] {
        let project = Project::new("");
        project.write("a.py", "class A:\n    @property\n    def one(self):\n        return 1".replace('\n', ending));
        let edit = |position: &str, text: &str| json!({ "op": "insert", "symbol": "A.one", "position": position, "newText": text });
        let edits = [
            edit("before", "def zero(self):\n    return 0\n"),
            edit("after", "\n    def two(self):\n        return 2"),
        ];
        project.ok("apply", json!({ "edits": edits }));
        let expected = "class A:\n    def zero(self):\n        return 0\n\n    @property\n    def one(self):\n        return 1\n\n    def two(self):\n        return 2";
        assert_eq!(project.read("a.py"), expected.replace('\n', ending));
    }
}

#[test]
fn nothing_is_inserted_past_a_bracket_that_shares_the_last_line() {
    let project = Project::new("//- a.js\nclass A {\n  one() {\n  } }\nclass B {\n  one() {\n  } // last\n}");
    let after = |symbol| json!({ "path": "a.js", "symbol": symbol, "position": "after", "text": "two() {}" });
    assert_has(&project.err("insert", after("A.one")), &["shares its line"]);
    project.ok("insert", after("B.one"));
    assert_has(&project.read("a.js"), &["} // last\n\n  two() {}\n}"]);
}
