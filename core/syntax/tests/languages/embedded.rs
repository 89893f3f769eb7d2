//! Code in components, notebooks and scripts: its true places, and how a name or new code is written there.

use pillion_syntax::{Language, Span, Tokens, analyze, identifiers, outline};

use crate::fixtures;

#[test]
fn each_use_lies_where_its_name_is_written() {
    for (name, source) in fixtures() {
        let facts = analyze(&name, &source);
        assert!(facts.uses.is_sorted_by_key(|used| used.start), "{name}");
        for used in &facts.uses {
            let written = source[facts.span_of(used).range()].replace('-', "");
            assert!(written.eq_ignore_ascii_case(&facts.names[used.name].replace('-', "")), "{name}: {written}");
        }
        assert_eq!(identifiers(&name, &source, "literal"), [], "{name}");
    }
}

#[test]
fn a_name_is_found_however_it_is_spelled() {
    let found = |path, source: &'static str, name| -> Vec<&str> {
        identifiers(path, source, name).into_iter().map(|span| &source[span.range()]).collect()
    };
    assert_eq!(
        found("a.vue", "<template><my-row>MyRow</my-row><MyRow/></template>", "MyRow"),
        ["my-row", "my-row", "MyRow"]
    );
    assert_eq!(found("a.svelte", "cart {$cart} {cart$} {'cart'}", "cart"), ["cart"]);
    assert_eq!(found("a.ipynb", r#"{"cells": [{"cell_type": "code", "source": "1\narea()"}]}"#, "area"), ["area"]);
}

#[test]
fn the_text_chooses_the_language_of_a_script_or_notebook() {
    let kernel = |name| format!(r#"{{"cells": [], "metadata": {{"kernelspec": {{"language": "{name}"}}}}}}"#);
    for (path, text, expected) in [
        ("bin/tool", "#!/usr/bin/python3.11\n", Some("python")),
        ("bin/tool", "#!/usr/bin/env -S uv run --script\n", Some("python")),
        ("bin/tool", "#!/usr/bin/env -S NODE_ENV=test node --no-warnings\r\n", Some("javascript")),
        (".hook", "#! /usr/bin/env npx tsx\n", Some("typescript")),
        ("bin/tool", "#!/bin/sh\nexec python3\n", None),
        ("tool.j2", "#!/usr/bin/env python\n", None),
        ("tool.rb", "#!/usr/bin/env python\n", Some("ruby")),
        ("a.ipynb", &kernel("typescript"), Some("typescript")),
        ("a.ipynb", &kernel("R"), None),
    ] {
        assert_eq!(Language::of(path, text).map(|language| language.name), expected, "{text}");
    }
    assert_eq!(Language::path_for_code("a.vue", "<script lang=\"ts\"></script>"), "_.ts");
}

#[test]
fn what_is_not_read_is_said() {
    let cut = |path, source| outline(path, source).cut;
    assert_eq!(cut("a.vue", "<template lang=\"pug\">p {{ a }}</template>").unwrap(), "its template in pug is not read");
    assert_eq!(cut("a.svelte", "<script lang=\"coffee\">a</script>").unwrap(), "its script in coffee is not read");
    assert_eq!(cut("a.ipynb", r#"{"worksheets": []}"#).unwrap(), "not in nbformat 4");
    for (path, source, at) in [
        ("a.vue", "<template>\n<p>{{ a @ }}</p></template>", "@"),
        ("a.svelte", "<p>\n{a</p>", "{"),
        ("a.astro", "---\nlet a = );\n---", ")"),
    ] {
        let errors = outline(path, source).errors;
        assert!(errors.len() == 1 && source[errors[0].span.range()].contains(at), "{path}: {errors:?}");
    }
    assert_eq!(outline("a.ipynb", "{\"cells\": [\"a\nb\"]}").errors[0].message, "not valid JSON");
}

/// The use to rename stands between `«` and `»`.
#[test]
fn a_renamed_use_keeps_its_other_meaning_and_its_form() {
    let vue = |markup: &str| format!("<template>{markup}</template>");
    for (path, source, new, is_member, expected) in [
        ("a.ts", "f(«a»)", "b", false, Some("f(b)")),
        ("a.ts", "f({ «a» })", "b", false, Some("f({ a: b })")),
        ("a.js", "f({ «a» })", "b", true, Some("f({ b: a })")),
        ("a.ts", "const { «a» = 1 } = c", "b", true, Some("const { b: a = 1 } = c")),
        ("a.rs", "const C: S = S { «a» };", "b", false, Some("const C: S = S { a: b };")),
        ("a.rs", "fn f(S { ref mut «a» }: S) {}", "b", true, Some("fn f(S { b: ref mut a }: S) {}")),
        ("a.svelte", "<p {«a»} />", "b", false, Some("<p a={b} />")),
        ("a.svelte", "<p style:«a»|important />", "b", false, Some("<p style:a|important={b} />")),
        ("a.svelte", "{$«a»}", "b", false, Some("{$b}")),
        ("a.svelte", "{f({ $«a» })}", "b", false, Some("{f({ $a: $b })}")),
        ("a.astro", "<«Row» />", "row", false, None),
        ("a.vue", &vue("<p :«my-a».prop />"), "b", false, Some(&*vue("<p :my-a.prop=\"b\" />"))),
        ("a.vue", &vue("<«my-row» />"), "PriceRow", false, Some(&vue("<price-row />"))),
        ("a.vue", &vue("<«my-row» />"), "Table", false, Some(&vue("<Table />"))),
        ("a.vue", &vue("<p «v-focus».lazy />"), "vAutoFocus", false, Some(&vue("<p v-auto-focus.lazy />"))),
        ("a.vue", &vue("<p «v-focus» />"), "value", false, None),
    ] {
        let mut text = source.replace(['«', '»'], "");
        let name = Span::from(source.find('«').unwrap()..source.find('»').unwrap() - '«'.len_utf8());
        let renamed = Tokens::of(path, &text).renamed(name, new, is_member).map(|(span, new)| {
            text.replace_range(span.range(), &new);
            text
        });
        assert_eq!(renamed.as_deref(), expected, "{source}");
    }
}

#[test]
fn an_argument_is_written_as_its_place_needs() {
    for (path, source, expected) in [
        ("a.vue", r#"<template><p :a="f(1, 2)" /></template>"#, "'x'"),
        ("a.ipynb", r#"{"cells": [{"cell_type": "code", "source": ["f(1,\n", " 2)"]}]}"#, r#"\"x\""#),
        ("a.svelte", r#"<p a="{f(1, 2)}" />"#, "\"x\""),
    ] {
        let tokens = Tokens::of(path, source);
        let list = tokens.list_after(identifiers(path, source, "f")[0]).unwrap();
        assert_eq!(list.items.iter().map(|item| &source[item.range()]).collect::<Vec<_>>(), ["1", "2"]);
        assert_eq!(tokens.escaped(list.span.end - 1, "\"x\""), expected);
    }
}
