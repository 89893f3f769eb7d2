//! The imports that follow a move with no server, and the places that are named instead.

use serde_json::json;

use super::{assert_has, patient};
use crate::harness::Project;

/// Moves a path, compares whole files, undoes the move, and gives its reply.
#[track_caller]
fn check(project: &Project, from: &str, to: &str, expected: &[(&str, &str)]) -> String {
    let reply = project.ok("move_file", json!({ "path": from, "newPath": to }));
    for (path, text) in expected {
        assert_eq!(project.read(path).trim_end(), *text, "{path}, after:\n{reply}");
    }
    let revision = reply.split_whitespace().nth(1).unwrap();
    project.ok("revert", json!({ "checkpointId": revision }));
    reply
}

const WEB: &str = r#"
    //- package.json
    {}
    //- tsconfig.json
    { "compilerOptions": { "module": "esnext", "moduleResolution": "bundler", "paths": { "@/*": ["./src/*"] } } }
    //- src/words.ts
    import { size } from "./kit"; import "./generated/api"; export const label = size;
    //- src/kit/index.ts
    export const size = 1;
    //- src/main.ts
    import { label } from './words.js'; vi.mock("@/words"); import logo from "./logo.svg?raw";
    //- src/logo.svg
    <svg/>
    //- src/A.vue
    <script setup>import { label } from "./words"; import * as kit from '@/kit'</script>
    //- src/pages/B.svelte
    <script>import A from "../A.vue"; const words = import(`../words`), w = import("../words")</script>
    //- bin/tool
    #!/usr/bin/env node
    require("../src/kit/index")
"#;

#[test]
fn javascript_imports_keep_their_style() {
    let project = Project::new(WEB);
    let reply = check(
        &project,
        "src/words.ts",
        "src/core/text.ts",
        &[
            (
                "src/core/text.ts",
                r#"import { size } from "../kit"; import "../generated/api"; export const label = size;"#,
            ),
            (
                "src/main.ts",
                r#"import { label } from './core/text.js'; vi.mock("@/core/text"); import logo from "./logo.svg?raw";"#,
            ),
            (
                "src/A.vue",
                r#"<script setup>import { label } from "./core/text"; import * as kit from '@/kit'</script>"#,
            ),
        ],
    );
    assert_has(reply.lines().next().unwrap(), &["1 place did not follow the move"]);
    assert_has(&reply, &["may be wrong now:\n src/pages/B.svelte:1"]);

    let kit = |path: &str| {
        format!("<script setup>import {{ label }} from \"./words\"; import * as kit from '{path}'</script>")
    };
    let tool = |path: &str| format!("#!/usr/bin/env node\nrequire(\"{path}\")");
    for (from, to, in_component, in_script) in [
        ("src/kit", "src/ui/kit", "@/ui/kit", "../src/ui/kit/index"),
        ("src/kit/index.ts", "src/sizes.ts", "@/sizes", "../src/sizes"),
        ("src/kit", "kit", "../kit", "../kit/index"),
    ] {
        let reply = check(&project, from, to, &[("src/A.vue", &kit(in_component)), ("bin/tool", &tool(in_script))]);
        assert!(!reply.contains("follow"), "{reply}");
    }
    let main = r#"import { label } from './words.js'; vi.mock("@/words"); import logo from "../art/logo.svg?raw";"#;
    check(&project, "src/logo.svg", "art/logo.svg", &[("src/main.ts", main)]);
}

#[test]
fn what_the_server_did_not_follow_is_added_to_what_it_did() {
    require!("typescript-language-server");
    let main =
        r#"import { label } from './core/words.js'; vi.mock("@/core/words"); import logo from "./logo.svg?raw";"#;
    let component = r#"<script setup>import { label } from "./core/words"; import * as kit from '@/kit'</script>"#;
    check(&patient(WEB), "src/words.ts", "src/core/words.ts", &[("src/main.ts", main), ("src/A.vue", component)]);
}

#[test]
fn other_mentions_of_a_path_are_named() {
    let project = Project::new(
        r#"
        //- web/package.json
        { "name": "web", "main": "src/app.js" }
        //- web/index.html
        <script src="/src/app.js"></script> <p>an app.js or app</p>
        //- web/src/app.js
        new URL("./logo.png", import.meta.url); console.log("./nothing");
        //- web/src/logo.png
        //- other/package.json
        { "main": "src/app.js" }
        //- other/use.js
        import "web";
        "#,
    );
    let reply = check(&project, "web/src/app.js", "web/src/start/app.js", &[]);
    let named: Vec<&str> = reply.lines().filter_map(|line| line.strip_prefix(' ')?.split(' ').next()).collect();
    assert_eq!(
        named,
        ["other/use.js:1", "web/index.html:1", "web/package.json:1", "web/src/start/app.js:1"],
        "{reply}"
    );
}

const SHOP: &str = r#"
    //- shop/__init__.py
    //- shop/core/__init__.py
    //- shop/money.py
    cents = 1
    //- shop/tax.py
    from .money import cents
    from . import money
    //- shop/cart.py
    from . import money, tax
    from .tax import cents
    //- app.py
    import shop.tax
    from shop import tax as rules
    print(shop.tax.cents)
    //- test_app.py
    import app
    patch("shop.tax.cents")
    //- look.ipynb
    {"cells": [{"cell_type": "code", "source": "1\nfrom shop.tax import cents"}]}
"#;

#[test]
fn python_imports_keep_the_names_that_they_bind() {
    let project = Project::new(SHOP);
    let reply = check(
        &project,
        "shop/tax.py",
        "shop/core/duty.py",
        &[
            ("shop/core/duty.py", "from ..money import cents\nfrom .. import money"),
            ("shop/cart.py", "from .core import duty as tax\nfrom . import money\nfrom .core.duty import cents"),
            ("app.py", "import shop.core.duty\nfrom shop.core import duty as rules\nprint(shop.core.duty.cents)"),
            ("look.ipynb", r#"{"cells": [{"cell_type": "code", "source": "1\nfrom shop.core.duty import cents"}]}"#),
        ],
    );
    assert_has(&reply, &["1 place did not follow the move", "\n test_app.py:2 patch("]);
    check(
        &project,
        "shop",
        "store",
        &[
            ("store/cart.py", "from . import money, tax\nfrom .tax import cents"),
            ("app.py", "import store.tax\nfrom store import tax as rules\nprint(store.tax.cents)"),
        ],
    );
    check(
        &project,
        "shop/tax.py",
        "tax.py",
        &[
            ("tax.py", "from shop.money import cents\nfrom shop import money"),
            ("shop/cart.py", "import tax\nfrom . import money\nfrom tax import cents"),
        ],
    );
    check(&project, "app.py", "shop/main.py", &[("test_app.py", "import shop.main as app\npatch(\"shop.tax.cents\")")]);

    let reply =
        check(&project, "app.py", "my-tools/app.py", &[("test_app.py", "import app\npatch(\"shop.tax.cents\")")]);
    assert_has(&reply, &["1 place did not follow the move", "\n test_app.py:1 import app"]);
}

#[test]
fn a_move_says_so_where_nothing_follows_the_imports() {
    let project = Project::new("//- Cart.php\n<?php\nclass Cart {}\n//- notes.md\n# Notes");
    let moved = |path: &str| project.ok("move_file", json!({ "path": path, "newPath": format!("new/{path}") }));
    assert_has(moved("Cart.php").lines().next().unwrap(), &["imports may not have followed"]);
    assert!(!moved("notes.md").contains("imports"));
}
