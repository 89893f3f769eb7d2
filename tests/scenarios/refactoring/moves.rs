//! `move_symbol`.

use serde_json::{Value, json};

use super::{assert_files, assert_refused, clean, run};
use crate::edits::{assert_has, patient, tree};
use crate::harness::Project;

fn to(symbols: &[&str], path: &str) -> Value {
    json!({ "symbols": symbols, "newPath": path, "format": false })
}

const PYTHON: &str = r#"
    //- shop/__init__.py
    from .cart import total
    //- shop/cart.py
    """Carts."""

    from __future__ import annotations

    import math
    import os.path
    from typing import TYPE_CHECKING

    from .rates import RATE, SURCHARGE

    if TYPE_CHECKING:
        from decimal import Decimal


    class Cart:
        def sum(self):
            return total(self, 1) + SURCHARGE + len(os.path.sep)


    # Rounds up.
    @staticmethod
    def total(cart: Cart, price: Decimal):
        from . import rates

        return math.ceil(price) * RATE + rates.RATE  # taxed
    //- shop/rates.py
    RATE = 2
    SURCHARGE = 1
    //- main.py
    import shop.cart
    from shop import cart as carts
    from shop.cart import Cart, total as sum_up

    print(sum_up(Cart(), 1), shop.cart.total(None, 1), carts.total(None, 1))
    //- test_cart.py
    def test_total(monkeypatch):
        monkeypatch.setattr("shop.cart.RATE", 3)
"#;

#[test]
fn python_takes_its_imports_along_and_every_importer_follows() {
    let project = Project::new(PYTHON);
    let reply = project.ok("move_symbol", to(&["total"], "shop/money/sums.py"));
    assert_has(&reply, &["1 place did not follow", "\n test_cart.py:2 ", "created shop/money/__init__.py"]);
    assert_files(
        &project,
        r#"
        //- shop/__init__.py
        from .money.sums import total
        //- shop/cart.py
        """Carts."""

        from __future__ import annotations

        import os.path

        from .money.sums import total
        from .rates import RATE, SURCHARGE


        class Cart:
            def sum(self):
                return total(self, 1) + SURCHARGE + len(os.path.sep)
        //- shop/money/sums.py
        from __future__ import annotations

        import math
        from typing import TYPE_CHECKING

        from ..rates import RATE

        if TYPE_CHECKING:
            from decimal import Decimal

            from ..cart import Cart


        # Rounds up.
        @staticmethod
        def total(cart: Cart, price: Decimal):
            from .. import rates

            return math.ceil(price) * RATE + rates.RATE  # taxed
        //- main.py
        import shop.money.sums
        from shop.cart import Cart
        from shop.money import sums
        from shop.money.sums import total as sum_up

        print(sum_up(Cart(), 1), shop.money.sums.total(None, 1), sums.total(None, 1))
        "#,
    );
}

#[test]
fn a_python_block_moves_whole_and_one_of_imports_is_copied() {
    let chosen = "try:\n    import simplejson as json\nexcept ImportError:\n    import json\n";
    let shim = "if json.OLD:\n    from itertools import izip\n    text = unicode\nelse:\n    izip, text = zip, str\n";
    let project = Project::new(&format!("//- pkg/__init__.py\n{chosen}\n{shim}\nprint(izip, text)"));
    project.ok("move_symbol", to(&["text"], "pkg/compat.py"));
    assert_eq!(project.read("pkg/compat.py"), format!("{chosen}\n\n{shim}"));
    assert_eq!(
        project.read("pkg/__init__.py"),
        format!("from .compat import izip, text\n\n\n{chosen}\nprint(izip, text)\n")
    );
}

#[test]
fn a_dry_run_prints_the_diff_and_a_crlf_file_stays_so() {
    let project = Project::new("//- b.py\nimport os");
    project.write("a.py", "import sys\r\n\r\n\r\ndef name():\r\n    return sys.argv\r\n\r\n\r\nname()\r\n");
    project.write("b.py", "import os\r\n\r\nif __name__ == \"__main__\":\r\n    os.getcwd()\r\n");
    let before = tree(&project);
    let diff = run(&project, &["move", "name", "b.py", "--dry-run"]);
    assert_has(&diff, &["nothing written", "--- a/a.py\n+++ b/a.py\n", "\n+from b import name", "\n+def name():"]);
    assert_eq!(tree(&project), before);
    run(&project, &["move", "name", "b.py"]);
    assert_eq!(project.read("a.py"), "from b import name\r\n\r\n\r\nname()\r\n");
    let moved = "import os\nimport sys\n\n\ndef name():\n    return sys.argv\n\n\nif __name__ == \"__main__\":\n    os.getcwd()\n";
    assert_eq!(project.read("b.py"), moved.replace('\n', "\r\n"));
}

#[test]
fn what_python_could_not_load_or_would_read_otherwise_is_refused() {
    let project = Project::new(
        "
        //- a.py
        count = 0

        def helper(): return 1
        def work(): return helper() + len([])
        def main(): return work()
        def here(): return __file__
        def bump():
            global count
            count += 1
        class Job:
            def run(self): pass
        //- texts.py
        from gettext import gettext as _
        WIDTH = 80
        def usage(): return _('Usage')
        def fill(): return ' ' * WIDTH
        //- taken.py
        import texts
        texts.WIDTH = 40
        def len(it): return 0
        //- other.rb
        def total; end
        ",
    );
    let refused = |symbol, path, parts: &[&str]| assert_refused(&project, "move_symbol", to(&[symbol], path), parts);
    refused("work", "b.py", &["import cycle", "a.py → b.py → a.py", "in `symbols`: helper"]);
    refused("work", "taken.py", &["`len` means something else in taken.py"]);
    refused("here", "deep/b.py", &["`__file__` at a.py:6"]);
    refused("bump", "b.py", &["`count` is assigned at a.py:8"]);
    refused("Job.run", "b.py", &["lies inside Job"]);
    refused("work", "b.ts", &["of one language"]);
    refused("total", "b.rb", &["is in ruby", "it can in Go"]);
    refused("fill", "b.py", &["would not see what taken.py:2 assigns"]);
    project.ok("move_symbol", to(&["usage"], "usage.py"));
    assert_has(&project.read("usage.py"), &["from gettext import gettext as _\n"]);
    project.ok("move_symbol", to(&["work", "helper"], "b.py"));
    assert_has(&project.read("a.py"), &["from b import work\n"]);
}

#[test]
fn typescript_mends_barrels_namespaces_aliases_and_components() {
    require!("typescript-language-server");
    let project = patient(
        r#"
        //- tsconfig.json
        { "compilerOptions": { "strict": true, "noUnusedLocals": true, "verbatimModuleSyntax": true, "module": "esnext", "moduleResolution": "bundler", "paths": { "@/*": ["./src/*"] } } }
        //- src/rates.ts
        export const RATE = 2
        export type Price = number
        //- src/cart.ts
        import { RATE, type Price } from './rates.js'

        interface Line { price: Price }

        /** With tax. */
        export function total(line: Line): number {
          return line.price * RATE
        }

        export const empty = () => total({ price: 0 })
        //- src/index.ts
        export * from './cart.js'
        //- src/use.ts
        import * as cart from './cart.js'
        import { empty, total as sum } from '@/cart'

        export const all = sum({ price: 1 }) + cart.total({ price: empty() })
        "#,
    );
    assert_has(&clean(&project, "move_symbol", to(&["total"], "src/money/sums.ts")), &["now exported: Line"]);
    assert_files(
        &project,
        "
        //- src/cart.ts
        import { total } from './money/sums.js'
        import { type Price } from './rates.js'

        export interface Line { price: Price }

        export const empty = () => total({ price: 0 })
        //- src/money/sums.ts
        import type { Line } from '../cart.js'
        import { RATE } from '../rates.js'

        /** With tax. */
        export function total(line: Line): number {
          return line.price * RATE
        }
        //- src/index.ts
        export * from './cart.js'
        export { total } from './money/sums.js'
        //- src/use.ts
        import * as sums from './money/sums.js'
        import { empty } from '@/cart'
        import { total as sum } from '@/money/sums'

        export const all = sum({ price: 1 }) + sums.total({ price: empty() })
        ",
    );
}

#[test]
fn commonjs_components_and_a_packages_entry() {
    let project = Project::new(
        r#"
        //- lib/cart.js
        const path = require("path");

        function total(name) {
          return path.basename(name);
        }

        function empty() {}

        module.exports = { empty, total };
        //- lib/use.js
        const { empty, total } = require("./cart");

        empty(total("a"));
        //- web/index.js
        export const LIMIT = 1;
        //- web/sizes.js
        // @ts-nocheck
        export const SMALL = 1;
        export const LARGE = SMALL * 2;
        export const HUGE = LARGE * 2;
        //- web/Size.vue
        <script setup>
        import { HUGE } from "./sizes.js";
        </script>
        <template>{{ HUGE }}</template>
        "#,
    );
    assert_refused(&project, "move_symbol", to(&["LARGE"], "web/large.js"), &["cycle that JavaScript cannot load"]);
    for (symbol, path) in [("total", "lib/sums.js"), ("LIMIT", "web/limits.js"), ("HUGE", "web/huge.js")] {
        project.ok("move_symbol", to(&[symbol], path));
    }
    assert_files(
        &project,
        r#"
        //- lib/cart.js
        function empty() {}

        module.exports = { empty };
        //- lib/sums.js
        const path = require("path");

        function total(name) {
          return path.basename(name);
        }

        module.exports = { total };
        //- lib/use.js
        const { empty } = require("./cart");
        const { total } = require("./sums");

        empty(total("a"));
        //- web/huge.js
        // @ts-nocheck

        import { LARGE } from "./sizes.js";

        export const HUGE = LARGE * 2;
        //- web/index.js
        export { LIMIT } from "./limits.js";
        //- web/Size.vue
        <script setup>
        import { HUGE } from "./huge.js";
        </script>
        <template>{{ HUGE }}</template>
        "#,
    );
}

#[test]
fn go_qualifies_between_packages_and_refuses_cycles_and_unexported_names() {
    require!("go", "gopls");
    let project = patient(
        "
        //- go.mod
        module example.com/shop

        go 1.21
        //- cart/cart.go
        // Licensed.

        package cart

        import (
        \t\"fmt\"
        \t\"strings\"
        )

        const (
        \t// Rate is in percent.
        \tRate = 2
        \tfee  = 1
        )

        type Line struct{ Name string }

        func (l Line) Title() string { return strings.ToUpper(l.Name) }

        func Show(l Line) string { return fmt.Sprint(l.Title(), Rate) }
        func Fee() int           { return fee }
        func All() string        { return Show(Line{}) }
        //- main.go
        package main

        import \"example.com/shop/cart\"

        func main() { println(cart.Line{Name: \"a\"}.Title()) }
        ",
    );
    assert_refused(&project, "move_symbol", to(&["Fee"], "fees/fee.go"), &["unexported `fee`", "cart/cart.go:21"]);
    assert_refused(&project, "move_symbol", to(&["Show"], "show/show.go"), &["import cycle, show → cart → show"]);
    assert_refused(&project, "move_symbol", to(&["Show"], "cart/show_windows.go"), &["is not built whenever"]);
    assert_has(&clean(&project, "move_symbol", to(&["Line", "Rate"], "line/line.go")), &["moved along: Line.Title"]);
    assert_files(
        &project,
        "
        //- line/line.go
        // Licensed.

        package line

        import \"strings\"

        // Rate is in percent.
        const Rate = 2

        type Line struct{ Name string }

        func (l Line) Title() string { return strings.ToUpper(l.Name) }
        //- main.go
        package main

        import (
        \t\"example.com/shop/line\"
        )

        func main() { println(line.Line{Name: \"a\"}.Title()) }
        ",
    );
    assert_has(
        &project.read("cart/cart.go"),
        &["(\n\t\"fmt\"\n\n\t\"example.com/shop/line\"\n)", "(l line.Line)", "line.Rate)"],
    );
}

#[test]
fn rust_declares_the_module_brings_traits_and_keeps_items_in_reach() {
    require!("cargo", "rust-analyzer");
    let project = patient(
        r#"
        //- Cargo.toml
        [package]
        name = "shop"
        edition = "2021"
        //- src/lib.rs
        pub mod cart;

        const UNIT: &str = "c";
        //- src/cart.rs
        use std::collections::{BTreeMap, HashMap};
        use std::fmt::Write;
        use std::str::FromStr;

        /// A line.
        #[derive(Default)]
        pub struct Line {
            prices: HashMap<u8, u8>,
        }

        impl Line {
            pub fn show(&self) -> String {
                let mut text = String::from_str("").unwrap();
                write!(text, "{RATE}{}{}", self.prices.len(), super::UNIT).unwrap();
                text
            }
        }

        const RATE: u8 = 2;

        pub fn sizes(line: &Line) -> BTreeMap<usize, u8> {
            BTreeMap::from([(line.prices.len(), RATE)])
        }
        //- tests/it.rs
        use shop::cart::{sizes, Line};

        #[test]
        fn works() {
            sizes(&Line::default());
            shop::cart::Line::default();
        }
        "#,
    );
    assert_has(&clean(&project, "move_symbol", to(&["Line"], "src/line.rs")), &["now pub(crate): Line.prices, RATE"]);
    assert_has(&project.read("src/lib.rs"), &["pub mod cart;\npub mod line;\n"]);
    let imports = "use std::collections::HashMap;\nuse std::fmt::Write;\nuse std::str::FromStr;\n\nuse crate::cart::RATE;\n\n/// A line.\n#[derive(Default)]\n";
    assert_has(&project.read("src/line.rs"), &[imports, "pub(crate) prices", "impl Line {", "crate::UNIT"]);
    assert_has(
        &project.read("src/cart.rs"),
        &["use std::collections::BTreeMap;\n\nuse crate::line::Line;\n\npub(crate) const RATE"],
    );
    assert_has(
        &project.read("tests/it.rs"),
        &["use shop::cart::sizes;\nuse shop::line::Line;\n", "shop::line::Line::default()"],
    );
}

#[test]
fn java_moves_a_class_between_packages_and_static_members_between_classes() {
    require!("javac");
    let project = Project::new(
        "
        //- src/shop/Cart.java
        package shop;

        import java.util.List;
        import java.util.Map;

        public class Cart {
            private static final int RATE = 2;
            static int hidden() { return 1; }

            /** With tax. */
            public static int total(List<Line> lines) {
                return lines.size() * RATE;
            }

            int own(Map<Line, Line> lines) { return total(null); }
            public static int shown() { return hidden(); }
        }
        //- src/shop/Line.java
        package shop;

        public class Line {}
        //- src/app/Main.java
        package app;

        import static shop.Cart.total;

        import shop.Cart;
        import shop.Line;

        class Main {
            Line line;
            int sum = total(null) + Cart.total(null);
        }
        ",
    );
    assert_refused(&project, "move_symbol", to(&["Cart.own"], "src/shop/Sums.java"), &["is not static"]);
    assert_refused(&project, "move_symbol", to(&["Cart.shown"], "src/app/Main.java"), &["cut off Cart.hidden"]);
    assert_has(&project.ok("move_symbol", to(&["total"], "src/shop/Sums.java")), &["now package-private: Cart.RATE"]);
    assert_has(&project.ok("move_symbol", to(&["Line"], "src/shop/lines/Line.java")), &["deleted src/shop/Line.java"]);
    assert_files(
        &project,
        "
        //- src/shop/Sums.java
        package shop;

        import java.util.List;

        import shop.lines.Line;

        public final class Sums {
            /** With tax. */
            public static int total(List<Line> lines) {
                return lines.size() * Cart.RATE;
            }
        }
        //- src/app/Main.java
        package app;

        import static shop.Sums.total;

        import shop.Sums;
        import shop.lines.Line;

        class Main {
            Line line;
            int sum = total(null) + Sums.total(null);
        }
        ",
    );
    let compiled =
        project.program("javac").args(["-d", "out", "-sourcepath", "src", "src/app/Main.java"]).output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
}

#[test]
fn an_import_goes_only_with_the_code_that_used_it() {
    let project = Project::new(
        "//- a.py\nimport os.path\nimport os.other\n\n\ndef one():\n    return os.sep\n\n\ndef two():\n    return os.path\n\
         //- b.py\nimport os\n//- lodash.ts\nexport const _ = 1;\n\
         //- c.ts\nimport { _ } from './lodash';\nexport const one = _ as number;\n{\n  type Inner = 1;\n}",
    );
    project.ok("move_symbol", to(&["a.py::one"], "b.py"));
    assert!(project.read("a.py").starts_with("import os.path\nimport os.other\n"));
    assert!(project.read("b.py").starts_with("import os\n\n\ndef one"));
    assert_refused(&project, "move_symbol", to(&["Inner"], "d.ts"), &["is declared in a block"]);
    project.ok("move_symbol", to(&["c.ts::one"], "d.ts"));
    assert!(project.read("d.ts").starts_with("import { _ } from './lodash';\n"));
}

#[test]
fn rust_loses_a_whole_list_of_imports() {
    let code = "use std::fs::{self, read};\n\npub fn open() {\n    fs::write(\"b\", read(\"a\").unwrap());\n}\n\npub fn stay() {}";
    let manifest = "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"";
    let project = Project::new(&format!("//- Cargo.toml\n{manifest}\n//- src/lib.rs\nmod a;\n//- src/a.rs\n{code}"));
    project.ok("move_symbol", to(&["open"], "src/b.rs"));
    assert_eq!(project.read("src/a.rs"), "pub fn stay() {}\n");
}

#[test]
fn python_sets_a_librarys_import_between_the_standard_ones_and_its_own() {
    let project = Project::new(
        "//- src/shop/__init__.py\n//- a.py\nimport pytest\n\nskip = pytest.skip\n//- b.py\nimport sys\n\nimport shop",
    );
    project.ok("move_symbol", to(&["skip"], "b.py"));
    assert!(project.read("b.py").starts_with("import sys\n\nimport pytest\n\nimport shop\n"));
}

#[test]
fn a_barrels_cycle_stops_no_type_and_no_move_to_what_it_passes_on() {
    let project = Project::new(
        "//- all.ts\nexport * from './a';\nexport * from './b';\nexport * from './c';\n\
         //- a.ts\nimport { die, State } from './all';\nexport type Draft = State[];\nexport function stop() { die(); }\n\
         //- b.ts\nexport function die() {}\n//- c.ts\nexport interface State {}",
    );
    project.ok("move_symbol", to(&["Draft", "stop"], "b.ts"));
    assert!(project.read("b.ts").starts_with("import { State } from './all';\n"), "{}", project.read("b.ts"));
}
