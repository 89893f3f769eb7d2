//! The page table, frames and prefetch.

use serde_json::{Value, json};

use super::{assert_has, configure};
use crate::harness::Project;

const SHOP: &str = "
    //- go.mod
    module shop
    //- cart/cart.go
    package cart

    const Limit = 10

    type Cart struct{ items []int }

    // Total sums the cart.
    func (c *Cart) Total(tax int, strict bool) int {
        return round(sum(c.items) + tax)
    }

    func sum(items []int) int { return first(items) }

    func first(items []int) int { return deepest(items[0]) }

    func deepest(item int) int { return item }

    func round(cents int) int { return cents }
    //- main.go
    package main

    import \"shop/cart\"

    func main() { new(cart.Cart).Total(1, true) }
    //- README.md
    # Shop
";

fn shop(memory: Value) -> Project {
    let project = Project::new(SHOP);
    configure(&project, memory);
    project.run(&["index"]);
    project
}

fn guesses(project: &Project, symbol: &str) -> Vec<String> {
    let next = project.call("page_in", json!({ "symbol": symbol })).data["next"].take();
    let name = |guess: &Value| guess["id"].as_str().unwrap().rsplit("::").next().unwrap().to_owned();
    next.as_array().unwrap().iter().map(name).collect()
}

#[test]
fn the_page_table_has_names_and_on_request_types() {
    let project = shop(json!({}));
    insta::assert_snapshot!(project.ok("get_page_table", json!({})), @r"
    8 symbols in 2 files [structural · tree-sitter · complete]
    ./
    main.go: main()
    cart/
    cart.go: Limit; sum(items); first(items); deepest(item); round(cents); Cart {Total(tax, strict)}
    ");
    insta::assert_snapshot!(project.ok("get_page_table", json!({ "path": "cart", "query": "total", "types": true })), @r"
    1 symbol in 1 file [structural · tree-sitter · complete]
    cart/
    cart.go: Cart {Total(tax int, strict bool) int}
    ");
    assert_has(&project.err("get_page_table", json!({ "path": "cart/cort.go" })), "Nearest: cart/cart.go");
}

#[test]
fn a_cut_page_table_starts_with_what_is_used_and_continues_to_the_end() {
    let project = Project::new("");
    let functions: String = (0..300).map(|number| format!("def step_{number}(value): pass\n")).collect();
    project.write("steps.py", functions);
    ["run.py", "walk.py"].iter().for_each(|user| project.write(user, "from steps import step_250\nstep_250(1)\n"));
    let mut reply = project.call("get_page_table", json!({ "budget": 200 }));
    assert_has(&reply.text, "of 300 symbols");
    assert_eq!(reply.data["symbols"]["items"][0]["name"], "step_250");
    let mut seen = reply.text.matches("(value)").count();
    while let Some(handle) = reply.data["symbols"]["continue"].as_str() {
        reply = project.call("get_page_table", json!({ "continue": handle, "budget": 900 }));
        seen += reply.text.matches("(value)").count();
    }
    assert_eq!(seen, 300);
}

#[test]
fn page_in_gives_the_body_its_callers_and_what_is_likely_next() {
    insta::assert_snapshot!(shop(json!({})).ok("page_in", json!({ "symbol": "Cart.Total" })), @r"
    1 symbol paged in [structural · tree-sitter · complete]
    cart/cart.go::Cart.Total 7-10
    // Total sums the cart.
    func (c *Cart) Total(tax int, strict bool) int {
        return round(sum(c.items) + tax)
    }
    callers: main.go::main
    likely next:
      cart/cart.go::round  func round(cents int) int
      cart/cart.go::sum  func sum(items []int) int
      cart/cart.go::Cart  type Cart struct
      main.go::main  func main()
      cart/cart.go::first  func first(items []int) int
    working set: 1 frame, 38 of 12000 tokens
    ");
}

#[test]
fn a_miss_among_several_symbols_is_named_and_the_rest_are_given() {
    let project = shop(json!({ "prefetchEnabled": false }));
    insta::assert_snapshot!(project.ok("page_in", json!({ "symbols": ["round", "rounds", "round"] })), @r"
    1 symbol paged in, 1 not [structural · tree-sitter · complete]
    no declaration `rounds`. Nearest: cart/cart.go::round
    cart/cart.go::round 18
    func round(cents int) int { return cents }
    callers: cart/cart.go::Cart.Total
    working set: 1 frame, 11 of 12000 tokens
    ");
    assert_has(&project.err("page_in", json!({ "symbol": "rounds" })), "Nearest: cart/cart.go::round");
    assert_has(&project.err("page_in", json!({})), "name a `symbol`");
}

#[test]
fn a_changed_symbol_is_read_afresh() {
    let project = shop(json!({}));
    project.ok("page_in", json!({ "symbols": ["round", "sum"] }));
    project.write("cart/cart.go", project.read("cart/cart.go").replace("return cents", "return cents / 5 * 5"));
    assert_eq!(project.status()["memory"]["stale"], json!(["cart/cart.go::round"]));
    let text = project.ok("page_in", json!({ "symbol": "round" }));
    assert_has(&text, "cents / 5 * 5");
    assert_has(&text, "cart/cart.go::round has changed since");
    assert_eq!(project.status()["memory"]["stale"], json!([]));
}

#[test]
fn a_long_body_is_cut_and_continued() {
    let project = Project::new("");
    project.write("long.py", format!("def long():\n{}    return 'end'\n", "    step()\n".repeat(900)));
    let first = project.call("page_in", json!({ "symbol": "long" }));
    assert!(
        first.text.lines().count() <= 768 && first.text.lines().next().unwrap().ends_with("cut]"),
        "{}",
        first.text
    );
    let second = project.ok("page_in", json!({ "continue": first.data["lines"]["continue"] }));
    assert_eq!((first.text + &second).matches("step()").count(), 900);
    assert_has(&second, "return 'end'");
}

#[test]
fn prefetch_follows_its_settings() {
    let project = shop(json!({}));
    let with = |memory| {
        configure(&project, memory);
        guesses(&project, "Cart.Total")
    };
    assert_eq!(with(json!({ "prefetchMaxHops": 1 })), ["round", "sum", "Cart", "main"]);
    assert_eq!(with(json!({ "prefetchMaxHops": 3, "prefetchAdaptive": false }))[4..], ["first", "deepest"]);
    assert_eq!(with(json!({ "prefetchDecay": 0, "prefetchAdaptive": false })).len(), 4);
    assert_eq!(with(json!({ "prefetchDepth": 1, "prefetchAdaptive": false })), ["round"]);
    assert_eq!(with(json!({ "prefetchBudgetTokens": 25 })), ["round"]);
    assert!(with(json!({ "prefetchEnabled": false })).is_empty());
}

#[test]
fn eager_prefetch_gives_bodies_and_their_frames() {
    let project = shop(json!({ "prefetchEager": true, "prefetchDepth": 1 }));
    assert_has(&project.ok("page_in", json!({ "symbol": "sum" })), "{ return deepest(items[0]) }");
    assert_eq!(project.status()["memory"]["frames"][1]["kind"], "prefetched");
}

#[test]
fn status_reports_savings_and_measured_precision() {
    let project = shop(json!({ "prefetchDepth": 1 }));
    assert_eq!(guesses(&project, "sum"), ["first"]);
    assert_eq!(guesses(&project, "first"), ["deepest"]);
    assert!(project.status()["memory"]["savedTokens"].as_u64() > Some(0));
    let status = project.run(&["status", "--verbose"]).stdout;
    for part in ["working set: 2 frames", "water marks: high 10200, low 7200", "precision 50% (1 of 2", "swap: 0 items"]
    {
        assert_has(&status, part);
    }
}

#[test]
fn a_note_outlives_its_frame_under_orvens_settings() {
    let project = Project::new(SHOP);
    project.write(".orven/config.json", r#"{ "l1TokenBudget": 40, "evictionGraceMs": 0, "daemonEnabled": true }"#);
    project.ok("orven_write_scratch", json!({ "name": "plan", "content": "Round before the tax." }));
    assert_has(&project.ok("page_in", json!({ "symbol": "Cart.Total" })), "evicted plan");
    assert_has(&project.ok("inspect_swap", json!({ "id": "plan" })), "Round before the tax.");
}

#[test]
fn frames_are_freed_by_name_by_share_or_all_and_nothing_is_lost() {
    let project = shop(json!({ "purgeTargetRatio": 0.5 }));
    project.ok("write_scratch", json!({ "name": "plan", "content": "Keep me." }));
    project.ok("page_in", json!({ "symbols": ["round", "sum", "first", "deepest"] }));
    assert_has(&project.ok("free_frame", json!({ "id": "round" })), "freed 1 frame");
    assert_has(&project.err("free_frame", json!({ "id": "round" })), "The working set holds plan, cart/cart.go::sum");
    assert_has(&project.err("free_frame", json!({})), "either the `id`");

    assert_has(&project.run(&["reset"]).stdout, "still in swap: plan");
    assert_eq!(project.status()["memory"]["frames"][0]["id"], "cart/cart.go::deepest");
    assert_has(&project.run(&["reset", "--all"]).stdout, "working set: 0 frames");
    assert_has(&project.ok("inspect_swap", json!({ "id": "plan" })), "Keep me.");
}

#[test]
fn a_long_line_is_one_line_on_its_page() {
    let line = format!("    return '{}'", "x".repeat(5000));
    let project = Project::new(&format!("//- a.py\ndef blob():\n{line}"));
    assert!(project.ok("page_in", json!({ "symbol": "blob" })).contains(&line));
    project.ok("write_scratch", json!({ "name": "note", "content": line }));
    let found = project.ok("inspect_swap", json!({ "query": "return" }));
    assert!(found.starts_with("1 line with") && found.contains(&line), "{found}");
}
