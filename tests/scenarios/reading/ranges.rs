//! `read_range`.

use insta::assert_snapshot;
use serde_json::json;

use super::SHOP;
use crate::harness::Project;

#[test]
fn every_way_to_name_lines_reads_the_same() {
    let project = Project::new(SHOP);
    let reply = project.ok("read_range", json!({ "path": "bill.go", "lines": "3-5" }));
    assert_snapshot!(reply, @r"
    bill.go:3-5 of 8 #a0efa74d r1 [exact · disk · complete]
    func Bill(c *Cart) int {
    	if c.Total() > 100 {
    		return c.Total() - 10
    ");
    let ways = [
        json!({ "path": "bill.go", "startLine": 3, "endLine": "5" }),
        json!({ "path": "./bill.go:3-5" }),
        json!({ "path": project.path("bill.go"), "lines": "3,5" }),
        json!({ "ranges": ["bill.go#L3-L5"] }),
        json!({ "path": "bill.go", "ranges": ["3-5"] }),
        json!({ "ranges": [{ "path": "bill.go", "lines": "3-5" }] }),
    ];
    for arguments in ways {
        assert_eq!(project.ok("read_range", arguments), reply);
    }
}

#[test]
fn a_batch_gives_what_it_can_and_says_what_it_could_not() {
    let project = Project::new(SHOP);
    project.write("empty.txt", "");
    let ranges = ["bill.go:7-", "basket.ts", "cart.go:900", "empty.txt", "cart.go:9-3", "go.mod:1"];
    assert_snapshot!(project.ok("read_range", json!({ "ranges": ranges })), @r"
    3 of 6 ranges r1 [exact · disk · complete]
    == bill.go:7-8 #a0efa74d
    	return 0
    }
    == error: basket.ts does not exist. Nearest: ui/basket.ts
    == error: cart.go has 17 lines, so there is no line 900.
    == empty.txt (empty) #af1349b9
    == error: lines 9-3 run backwards. Put the lower number first.
    == go.mod:1 #b29ef0e0
    module shop
    ");
}
