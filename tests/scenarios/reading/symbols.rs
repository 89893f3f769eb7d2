//! `find`, `outline`, `context`, `retrieve` and `capabilities`.

use insta::assert_snapshot;
use serde_json::json;

use super::SHOP;
use crate::harness::Project;

#[test]
fn find_gives_bodies_with_their_docs_in_each_language() {
    let project = Project::new(SHOP);
    assert_snapshot!(project.ok("find", json!({ "queries": ["(*Cart).Total", "size", "Totl"] })), @r#"
    4 declarations, 1 name not found r1 [structural · tree-sitter · complete]
    no declaration `Totl`. Nearest: cart.go::Cart.Total
    == cart.go:8-15 Cart.Total #991a905b
    // Total adds the prices up.
    func (c *Cart) Total() int {
    	sum := 0
    	for _, price := range c.Prices {
    		sum += withTax(price)
    	}
    	return sum
    }
    == tools/stock.py:2-5 Stock.size #24716077
        @property
        def size(self):
            """How many are left."""
            return len(self.items)
    == ui/basket.ts:5-7 Basket.size #365ebfaf
      size(): number {
        return this.items.length;
      }
    == engine/src/shelf.rs:4-8 Shelf.size #ffc91219
        /// How many it holds.
        #[inline]
        pub fn size(&self) -> usize {
            self.0.len()
        }
    "#);
}

#[test]
fn a_symbol_is_named_by_owner_path_line_or_package() {
    let project = Project::new(SHOP);
    let ids = |arguments| -> Vec<String> {
        let found = project.call("find", arguments).data["declarations"].take();
        found.as_array().unwrap().iter().map(|found| found["id"].as_str().unwrap().to_owned()).collect()
    };
    let spellings = [
        "Shelf::size",
        "Shelf#size",
        "shelf::Shelf::size",
        "engine/src/shelf.rs::size",
        "size@7",
        "engine/src/shelf.rs:7",
    ];
    for query in spellings {
        assert_eq!(ids(json!({ "query": query, "path": "engine" })), ["engine/src/shelf.rs::Shelf.size"], "{query}");
    }
    assert_eq!(ids(json!({ "query": "Total" })), ["cart.go::Cart.Total"], "code comes before a heading");
    assert_eq!(ids(json!({ "query": "Total", "kind": "heading" })).len(), 1);
    assert_eq!(ids(json!({ "query": "*", "kind": "class" })), ["tools/stock.py::Stock", "ui/basket.ts::Basket"]);
}

#[test]
fn misses_and_ambiguity_give_the_next_step() {
    let project = Project::new(SHOP);
    let errors = [
        project.err("context", json!({ "symbol": "size" })),
        project.err("find", json!({ "query": "Basket.Total" })),
        project.err("find", json!({ "query": "bill.go::withTax" })),
        project.err("find", json!({ "query": "shelf.rs::size" })),
        project.err("outline", json!({ "path": "crat.go" })),
    ];
    assert_snapshot!(errors.join("\n"), @r"
    error: `size` names 3 declarations. Pass one of these as `symbol`:
    tools/stock.py::Stock.size  def size(self)
    ui/basket.ts::Basket.size  size(): number
    engine/src/shelf.rs::Shelf.size  pub fn size(&self) -> usize
    error: no declaration `Basket.Total`. Nearest: cart.go::Cart.Total
    error: no declaration `withTax` in bill.go. Nearest: cart.go::withTax
    error: shelf.rs does not exist. Nearest: engine/src/shelf.rs
    error: crat.go does not exist. Nearest: cart.go, cart_test.go
    ");
}

#[test]
fn max_lines_and_limit_say_what_they_left_out() {
    let project = Project::new(SHOP);
    assert_snapshot!(project.ok("find", json!({ "query": "Cart.Total", "maxLines": 2 })), @r"
    cart.go:8-15 #991a905b r1 [structural · tree-sitter · cut]
    // Total adds the prices up.
    func (c *Cart) Total() int {
    … cut; the rest is lines 10-15
    ");
    assert_snapshot!(project.ok("find", json!({ "query": "size", "maxLines": 0, "limit": 2 })), @r"
    3 declarations, 1 past the limit r1 [structural · tree-sitter · cut]
    tools/stock.py:2-5 in Stock def size(self)
    ui/basket.ts:5-7 in Basket size(): number
    ");
}

#[test]
fn outline_says_how_it_read_the_file() {
    let project = Project::new(SHOP);
    project.write("broken.py", "def good():\n    pass\n\ndef bad(:\n    pass\n\ndef after():\n    pass\n");
    project.write("deploy.unknown", "function deploy() {\n  go\n}\n");
    let outlines = ["cart.go", "README.md", "broken.py", "deploy.unknown"]
        .map(|path| project.ok("outline", json!({ "path": path })));
    assert_snapshot!(outlines.join("\n\n"), @r"
    cart.go: 4 declarations in 17 lines #991a905b r1 [structural · tree-sitter · complete]
    4-6 type Cart struct
     5 Prices []int
    9-15 func (c *Cart) Total() int
    17 func withTax(price int) int

    README.md: 2 declarations in 5 lines #9746da9f r1 [structural · headings · complete]
    1-5 # Shop
     3-5 ## Total

    broken.py: 3 declarations in 8 lines #4a2c1e31 r1 [structural · tree-sitter · parse errors]
    parse errors at line 4
    1-2 def good()
    4-5 def bad
    7-8 def after()

    deploy.unknown: 1 declaration in 3 lines #284dada7 r1 [text fallback · text scan · may be incomplete]
    1-3 function deploy()
    ");
}

#[test]
fn context_replaces_four_calls_without_a_server() {
    assert_snapshot!(Project::new(SHOP).ok("context", json!({ "symbol": "Cart.Total" })), @r"
    Cart.Total: 2 callers, 1 callee, 1 test r1 [structural · tree-sitter · may be incomplete]
    == cart.go:8-15 Cart.Total #991a905b
    // Total adds the prices up.
    func (c *Cart) Total() int {
    	sum := 0
    	for _, price := range c.Prices {
    		sum += withTax(price)
    	}
    	return sum
    }
    == callers
    bill.go
    4 in Bill: if c.Total() > 100 {
     5: return c.Total() - 10
    == callees
    cart.go
    17: func withTax(price int) int { return price * 120 / 100 }
    == tests
    cart_test.go
    6: TestTotal
    no server answered: no language server runs (PILLION_SERVERS=0)
    ");
}

#[test]
fn context_adds_the_type_that_only_a_server_knows() {
    require!("pyright-langserver");
    let project =
        Project::with_servers("//- a.py\ndef half(n: int):\n    return n / 2\n\ndef use():\n    return half(4)");
    let reply = project.ok("context", json!({ "symbol": "half" }));
    assert!(reply.starts_with("half: 1 caller, 0 callees, 0 tests r1 [exact · pyright · complete]"), "{reply}");
    assert!(reply.contains("== resolved\n") && reply.contains("-> float"), "{reply}");
}

#[test]
fn retrieve_ranks_by_words_and_keeps_to_its_budget() {
    let project = Project::new(SHOP);
    let reply = project.call("retrieve", json!({ "query": "Prices are taxed twice in totals" }));
    assert_eq!(reply.data["files"][0]["path"], "cart.go");
    assert!(reply.text.contains("sum += withTax(price)"), "{}", reply.text);
    let small = project.ok("retrieve", json!({ "query": "Prices are taxed twice in totals", "maxTokens": 60 }));
    assert!(small.contains("== cart.go") && small.len() < 60 * 4 && !small.contains("sum +="), "{small}");
    assert!(project.ok("retrieve", json!({ "query": "zeppelin" })).starts_with("no file has these words"));
}

#[test]
fn capabilities_names_servers_or_how_to_get_them() {
    require!("gopls");
    let mut project = Project::with_servers(SHOP);
    let reply = project.ok("capabilities", json!({}));
    assert!(reply.contains("go, 3 files: exact with gopls (starts on first use)"), "{reply}");
    assert_eq!(project.status()["servers"], json!([]));
    project.set_env("PATH", "");
    let reply = project.ok("capabilities", json!({}));
    assert!(reply.contains("python, 1 file: structural only:") && reply.contains("pyright"), "{reply}");
}

#[test]
fn find_leaves_documentation_out_when_asked_and_says_where_it_is() {
    let project = Project::new(SHOP);
    project.write("long.py", "def tax(price):\n    \"\"\"Adds it.\n\n    Always.\n    \"\"\"\n    return price\n");
    let code = |query: &str| project.ok("find", json!({ "query": query, "docs": false }));
    assert_eq!(code("tax").split_once('\n').unwrap().1, "def tax(price):\n… docs at lines 2-5\n    return price");
    let total = code("Cart.Total");
    assert!(total.starts_with("cart.go:9-15 #") && !total.contains("adds the prices up"), "{total}");
}

#[test]
fn a_long_outline_has_types_and_tests_only_when_asked() {
    let project = Project::new("");
    let tests: String = (0..9).map(|number| format!("    #[test]\n    fn case_{number}() {{}}\n")).collect();
    let code = "struct Cart {\n    size: u8,\n    tax: u8,\n}\nimpl Cart {\n    fn add(&self, price: u8) {}\n}\n";
    project.write("cart.rs", format!("{code}mod tests {{\n{tests}}}\n"));
    let brief = project.call("outline", json!({ "path": "cart.rs" }));
    let (verdict, lines) = brief.text.split_once('\n').unwrap();
    assert!(verdict.starts_with("cart.rs: 15 declarations in 27 lines, without `types`"), "{verdict}");
    assert_eq!(lines, "1-4 struct Cart\n 2 size, tax\n5-7 impl Cart\n 6 add(price)\n8-27 mod tests: 9 declarations");
    assert_eq!(brief.data["declarations"]["items"].as_array().unwrap().len(), 15);
    let whole = project.ok("outline", json!({ "path": "cart.rs", "types": true }));
    assert!(whole.contains("fn add(&self, price: u8)") && whole.contains("fn case_8()"), "{whole}");
}

#[test]
fn a_cut_says_where_and_left_out_docs_take_one_line() {
    let project = Project::new("");
    let (docs, body) = ("    Prose.\n".repeat(30), "    step()\n".repeat(900));
    project.write("a.py", format!("def long():\n    \"\"\"\n{docs}    \"\"\"\n{body}\ndef short():\n    pass\n"));
    let cut = project.ok("find", json!({ "queries": ["long", "short"] }));
    assert!(cut.contains("… its lines 732-933 and 1 more declaration: continue="), "{cut}");
    let start = project.ok("find", json!({ "query": "long", "docs": false, "maxLines": 3 }));
    assert!(
        start.contains("def long():\n… docs at lines 2-33\n    step()\n… cut; the rest is lines 35-933"),
        "{start}"
    );
}

#[test]
fn one_call_brings_the_code_its_callers_and_the_nearest_test() {
    let project = Project::new(
        "
        //- shop.py
        def rate():
            return 2
        def tax():
            return rate()
        //- test_shop.py
        from shop import tax
        def test_long():
            assert tax() == 2, 'a longer test'
        def test_tax():
            assert tax()
        ",
    );
    let reply = project.ok("find", json!({ "query": "rate", "related": true }));
    let related = "    return 2\ncallers: shop.py:3 tax\nthe nearest test:\n== test_shop.py:4-5 test_tax (test)";
    assert!(reply.contains(related) && reply.ends_with("    assert tax()"), "{reply}");
}
