//! Broken, huge and strange text.

use pillion_syntax::{Tier, analyze, outline};

use crate::{check_spans, fixtures};

#[test]
fn spans_stay_sound_with_any_line_missing_or_cut_short() {
    for (name, source) in fixtures() {
        let lines: Vec<&str> = source.split_inclusive('\n').collect();
        for (index, line) in lines.iter().enumerate() {
            let (before, after) = (lines[..index].concat(), lines[index + 1..].concat());
            let half = &line[..line.floor_char_boundary(line.len() / 2)];
            for broken in [format!("{before}{after}"), format!("{before}{half}é")] {
                check_spans(&name, &analyze(&name, &broken).outline, &broken);
            }
        }
    }
}

#[test]
fn declarations_after_an_unclosed_block_are_recovered() {
    let sources = [
        ("a.go", "package a\nfunc first() {\n\tif x {\n}\n\nfunc second() {\n\tcall()\n}\n"),
        ("a.rs", "\nfn first() {\n    if x {\n}\n\nfn second() {\n    call();\n}\n"),
        ("a.ts", "\nfunction first() {\n  if (x) {\n}\n\nexport function second() {\n  call();\n}\n"),
        ("a.py", "\ndef first():\n    call(1,\n    x = 2\n\ndef second():\n    call()\n    call()\n"),
        ("a.kt", "\nfun first() {\n    if (x) {\n}\n\nfun second() {\n    call()\n}\n"),
    ];
    for (path, source) in sources {
        let outline = outline(path, source);
        let found: Vec<_> =
            outline.declarations.iter().map(|it| (&*it.qualified, it.start_line, it.end_line)).collect();
        assert_eq!(found, [("first", 2, 4), ("second", 6, 8)], "{path}");
        assert!(outline.declarations[0].damaged && !outline.errors.is_empty(), "{path}");
    }
}

#[test]
fn deep_nesting_is_cut_and_the_rest_is_read() {
    let source = format!("const deep = {}{};\nfunction after() {{}}\n", "[\n".repeat(50_000), "]\n".repeat(50_000));
    let outline = analyze("a.js", &source).outline;
    assert_eq!(outline.cut.as_deref(), Some("nested more than 1000 deep"));
    assert_eq!(outline.declarations.last().unwrap().name, "after");
}

#[test]
fn minified_and_huge_text_is_not_parsed() {
    let minified = outline("a.js", &"function a(){return 1};".repeat(2000));
    assert_eq!((minified.tier, minified.cut.as_deref()), (Tier::TextScan, Some("minified")));

    let huge = outline("a.go", &format!("func first() {{}}\n{}", format!("// {}\n", "x".repeat(500)).repeat(10_000)));
    assert_eq!((huge.tier, huge.cut.as_deref()), (Tier::TextScan, Some("larger than 4 MiB")));
    assert_eq!(huge.declarations[0].name, "first");
}

#[test]
fn long_lists_are_read_or_cut_with_a_reason() {
    let repeated = |item: fn(usize) -> String| (0..3000).map(item).collect::<String>();
    let functions = outline("a.rs", &format!("m! {{\n{}}}", repeated(|number| format!("fn g{number}() {{}}\n"))));
    assert_eq!((functions.declarations.len(), functions.cut), (3000, None));

    let names = outline("a.go", &format!("package a\nvar {}last int", repeated(|number| format!("v{number},\n"))));
    assert_eq!(names.cut.as_deref(), Some("one list is too long to read"));
}

#[test]
fn code_that_a_grammar_misreads_is_still_outlined() {
    let sources = [
        ("a.kt", "actual open class Timeout {\n  actual companion object {\n  }\n}\n", "actual open class Timeout"),
        ("a.h", "LIB_BEGIN_NAMESPACE\nint size() { return 1; }\n", "int size()"),
        ("a.h", "class LIB_API Cart { operator bool() const; };\n", "class LIB_API Cart"),
    ];
    for (path, source, signature) in sources {
        assert_eq!(outline(path, source).declarations[0].signature, signature);
    }
    assert_eq!(outline("a.h", sources[2].1).declarations[1].qualified, "Cart.operator bool");
}

#[test]
fn recovery_does_not_take_a_use_for_a_declaration() {
    let outline = outline("a.c", "int first(void) {\n  struct item *next = find(;\n}\n");
    assert_eq!(outline.declarations.iter().map(|it| &it.name).collect::<Vec<_>>(), ["first"]);
}
