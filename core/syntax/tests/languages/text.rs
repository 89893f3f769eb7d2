//! Telling code from comments, strings and layout.

use pillion_syntax::{Span, Tokens, identifiers};

#[test]
fn identifiers_are_whole_words_of_code() {
    let source = "// cart\nconst cart = 'cart';\ncarts(`cart ${cart}`, cart$);\n";
    let starts: Vec<_> = identifiers("a.ts", source, "cart").iter().map(|span| span.start).collect();
    assert_eq!(starts, [14, 43]);
}

#[test]
fn comments_and_layout_are_not_changes() {
    assert!(same_code("a.go", "func f() { g(1, 2) }", "// Doc.\nfunc f() {\r\n\tg(1, /* two */ 2)\r\n}\r\n"));
    assert!(same_code("a.py", "def f():\n  g()\n", "def f():\n    \"\"\"Doc.\"\"\"\n    g()  # why\n"));
    assert!(same_code("a.rs", "/// Old.\nfn f() {}", "/// New.\nfn f() {}"));
}

#[test]
fn strings_blocks_and_directives_are_changes() {
    assert!(!same_code("a.go", "var a = \"x y\"", "var a = \"x  y\""));
    assert!(!same_code("a.go", "//go:embed a\nvar a string", "//go:embed b\nvar a string"));
    assert!(!same_code("a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n"));
    assert!(!same_code("a.kt", "val a = b?.c", "val a = b.c"));
    assert!(!same_code("notes.txt", "a b", "a  b"));
}

#[test]
fn a_hole_is_left_out_of_a_fingerprint() {
    let without_method = |source: &str| {
        let outline = pillion_syntax::outline("A.java", source);
        Tokens::of("A.java", source).fingerprint(outline.declarations[0].span, &[outline.declarations[1].span])
    };
    let original = without_method("class A { void f() { a(); } }");
    assert_eq!(original, without_method("class A { int f() { return 1; } }"));
    assert_ne!(original, without_method("class A extends B { void f() { a(); } }"));
}

fn same_code(path: &str, old: &str, new: &str) -> bool {
    let fingerprint = |source: &str| Tokens::of(path, source).fingerprint(Span::from(0..source.len()), &[]);
    fingerprint(old) == fingerprint(new)
}
