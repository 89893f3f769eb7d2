//! Vue's and Svelte's servers, and scripts that have no extension.

use serde_json::json;

use super::{assert_has, first_line, project, replace};
use crate::harness::Project;

const BADGE: &str = r#"
    //- package.json
    {}
    //- tsconfig.json
    { "compilerOptions": { "strict": true, "module": "esnext", "moduleResolution": "bundler", "skipLibCheck": true } }
    //- badge.ts
    export function badge(count: number) { return String(count); }
"#;

/// With the packages that were installed beside the server.
fn with_packages(server: &str) -> Project {
    let project = project(BADGE, "");
    let program = std::fs::canonicalize(which::which(server).unwrap()).unwrap();
    let packages = program.ancestors().find(|folder| folder.ends_with("node_modules")).unwrap();
    pillion_os::create_symlink(packages, &project.path("node_modules")).unwrap();
    super::configure(&project, 360, &format!("trusted = [{}]", json!(project.root)));
    project
}

#[test]
fn a_vue_component_is_checked_and_renamed_by_its_server() {
    require!("vue-language-server", "typescript-language-server");
    let project = with_packages("vue-language-server");
    let component = "<script setup lang=\"ts\">\nimport { badge } from './badge';\n</script>\n<template>{{ badge(1) }}</template>\n";
    project.write("Price.vue", component);
    let uses = project.ok("references", json!({ "symbol": "badge.ts::badge" }));
    assert_has(first_line(&uses), "2 uses of badge [exact");
    project.ok("rename", json!({ "symbol": "badge.ts::badge", "newName": "label" }));
    assert_eq!(project.read("Price.vue"), component.replace("badge }", "label }").replace("badge(", "label("));
    let reply = project.ok("replace_text", replace("badge.ts", "count: number", "count: number, most: number"));
    assert_has(first_line(&reply), "1 new error");
    assert_has(&reply, "Price.vue:4 ");
}

#[test]
fn a_svelte_component_is_checked_by_its_server() {
    require!("svelteserver", "typescript-language-server");
    let project = with_packages("svelteserver");
    project.write(
        "Price.svelte",
        "<script lang=\"ts\">\n  import { badge } from './badge';\n</script>\n<p>{badge(1)}</p>\n",
    );
    assert_has(&project.ok("references", json!({ "symbol": "badge.ts::badge" })), "Price.svelte");
    project.ok("rename", json!({ "symbol": "badge.ts::badge", "newName": "label" }));
    assert_has(&project.read("Price.svelte"), "{label(1)}");
    let reply = project.ok("replace_text", replace("badge.ts", "count: number", "count: number, most: number"));
    assert_has(first_line(&reply), "1 new error");
    assert_has(&reply, "Price.svelte:4 ");
    assert_has(first_line(&project.ok("replace_text", replace("Price.svelte", "(1)", "(1, 2)"))), "no new errors");
}

#[test]
fn a_script_is_served_by_its_shebang() {
    require!("pyright-langserver");
    let project = project(
        "//- shape.py\ndef area(n): ...\n//- tool\n#!/usr/bin/env python3\nfrom shape import area\narea(1)",
        "",
    );
    assert_has(&project.ok("replace_text", replace("shape.py", "(n)", "(n, m)")), " tool:3 ");
}
