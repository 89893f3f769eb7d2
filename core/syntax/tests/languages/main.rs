//! Every language's fixture against its snapshot, and what must hold for all of them.

mod embedded;
mod render;
mod robustness;
mod text;

use std::path::Path;

use pillion_syntax::{Language, Outline, analyze, is_test_path, outline};

#[test]
fn fixtures_match_their_snapshots() {
    for (name, source) in fixtures() {
        let facts = render::facts(&analyze(&name, &source), &source);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name.as_str(), facts);
        });
    }
}

#[test]
fn the_fast_path_gives_the_same_outline() {
    for (name, source) in fixtures() {
        assert_eq!(outline(&name, &source), analyze(&name, &source).outline, "{name}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for (name, source) in fixtures() {
        let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        let facts = analyze(&name, &saved);
        assert_eq!(render::facts(&facts, &saved), render::facts(&analyze(&name, &source), &source), "{name}");
        check_spans(&name, &facts.outline, &saved);
    }
}

#[test]
fn paths_and_names_find_their_language() {
    let of_path = |path| Language::of_path(path).map(|language| (language.name, language.lsp_id(path)));
    assert_eq!(of_path("web/App.jsx"), Some(("javascript", "javascriptreact")));
    assert_eq!(of_path("web\\types.d.ts"), Some(("typescript", "typescript")));
    assert_eq!(of_path("Gemfile"), Some(("ruby", "ruby")));
    assert_eq!(of_path("v1.go/NOTES"), None);
    for (alias, name) in [("Golang", "go"), ("C++", "cpp"), ("c#", "csharp"), ("py", "python")] {
        assert_eq!(Language::named(alias).map(|language| language.name), Some(name));
    }
}

#[test]
fn test_paths_follow_each_language() {
    for path in ["a_test.go", "src/a.spec.ts", "tests/util.rs", "pkg/conftest.py", "app/src/testDemo/kotlin/A.kt"] {
        assert!(is_test_path(path), "{path}");
    }
    for path in ["test/helper.go", "src/latest.py", "core/src/main/java/test/AbTest.java", "src/contest.ts"] {
        assert!(!is_test_path(path), "{path}");
    }
}

fn fixtures() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut fixtures: Vec<_> = paths
        .map(|path| (path.file_name().unwrap().to_string_lossy().into_owned(), std::fs::read_to_string(&path).unwrap()))
        .collect();
    fixtures.sort();
    fixtures
}

/// Edits splice at these offsets, so each must lie on a character and inside the span around it.
fn check_spans(name: &str, outline: &Outline, source: &str) {
    for (index, declaration) in outline.declarations.iter().enumerate() {
        let context = format!("{name}: {declaration:?}\n{source}");
        let spans = [Some(declaration.name_span), Some(declaration.full_span), declaration.body, declaration.doc];
        assert!(spans.iter().flatten().all(|span| source.get(span.range()).is_some()), "{context}");
        let text = &source[declaration.span.range()];
        assert_eq!(text, text.trim(), "{context}");
        assert!(declaration.full_span.contains(declaration.span), "{context}");
        assert!(declaration.body.is_none_or(|body| declaration.span.contains(body)), "{context}");
        if let Some(parent) = declaration.parent {
            assert!((parent as usize) < index, "{context}");
            assert!(outline.declarations[parent as usize].span.contains(declaration.span), "{context}");
        }
    }
}
