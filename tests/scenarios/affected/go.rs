//! Go.

use super::{check, committed, replace, shallow};

const SHOP: &str = r#"
    //- go.mod
    module example.com/shop
    //- money/money.go
    package money

    type Unit int

    const (
    	Euro Unit = iota
    	Pound
    )

    // Round rounds.
    func Round(cents int) int { return cents / 10 * 10 }

    type Amount struct{ cents int }

    func (a Amount) String() string { return "amount" }
    func (a Amount) Total() int { return a.cents + 0 }
    //- cart.go
    package shop

    import cash "example.com/shop/money"

    type Pricer interface{ Price() int }
    type Fixed struct{}
    type Sale struct{ Fixed }
    type Free struct{}

    func (Fixed) Price() int { return 100 }
    func (Free) Price() int { return 0 }

    type Cart struct{ pricer Pricer }

    func (c *Cart) Total() int { return cash.Round(c.pricer.Price()) }
    func Currency() cash.Unit { return cash.Pound }

    var steps = []func() int{step}

    func step() int { return 7 }
    func Steps() int { return len(steps) }
    //- cart_test.go
    package shop

    import (
    	"fmt"
    	"testing"

    	"example.com/shop/money"
    )

    func total(pricer Pricer) int { return (&Cart{pricer}).Total() }
    func TestFixed(t *testing.T) { total(Fixed{}) }
    func TestSale(t *testing.T) { total(Sale{}) }
    func TestFree(t *testing.T) { total(Free{}) }
    func TestCurrency(t *testing.T) { Currency() }
    func TestPrint(t *testing.T) { fmt.Sprint(money.Amount{}) }
    func TestSteps(t *testing.T) { Steps() }
    func BenchmarkFree(b *testing.B) { total(Free{}) }
    //- registry/registry.go
    package registry

    var count int

    func init() { count = start() }
    func start() int { return 1 }
    //- registry/registry_test.go
    package registry

    import "testing"

    func TestNothing(t *testing.T) {}
    //- cmd/till/main.go
    package main

    func main() { greet() }
    func greet() { println("hello") }
    //- cmd/till/main_test.go
    package main

    import (
    	"os/exec"
    	"testing"
    )

    func TestRuns(t *testing.T) { exec.Command("go", "run", ".").Run() }
    func TestIdle(t *testing.T) {}
"#;

#[test]
fn go_follows_interfaces_values_and_initialisers() {
    check(
        &committed(SHOP),
        &[
            ("money/money.go", "/ 10 * 10", "/ 5 * 5", "TestFixed, TestFree, TestSale"),
            ("money/money.go", "// Round rounds.", "// Round rounds\n// down.", ""),
            ("money/money.go", "{ return cents / 10 * 10 }", "{\n\treturn cents/10*10 // down\n}", ""),
            ("money/money.go", "\tPound", "\tYen\n\tPound", "TestCurrency"),
            ("money/money.go", "\"amount\"", "\"sum\"", "TestPrint"),
            ("cart.go", "return 100", "return 99", "TestFixed, TestSale"),
            ("cart.go", "return 7", "return 8", "TestSteps"),
            ("cart.go", "func Steps() int { return len(steps) }", "", "TestSteps"),
            ("cart_test.go", "{ Steps() }", "{ Steps(); Steps() }", "TestSteps"),
            ("cart_test.go", "func TestSteps(t *testing.T) { Steps() }", "", ""),
            ("new_test.go", "", "package shop\n\nimport \"testing\"\n\nfunc TestNew(t *testing.T) {}\n", "TestNew"),
            ("registry/registry.go", "return 1", "return 2", "TestNothing"),
            ("cmd/till/main.go", "hello", "bye", "TestRuns"),
        ],
    );
}

#[test]
fn go_leaves_out_what_is_never_built_or_linked_together() {
    let project = committed(&format!(
        r#"{SHOP}
    //- money/generate.go
    //go:build ignore

    package main

    func main() {{ println("tables") }}
    //- money/money_plan9.go
    package money

    func Native() int {{ return 9 }}
    //- other/other.go
    package other

    type Rival struct{{}}

    func (Rival) Price() int {{ return 3 }}
    //- other/other_test.go
    package other

    import "testing"

    func TestRival(t *testing.T) {{ Rival{{}}.Price() }}
"#
    ));
    check(
        &project,
        &[("money/generate.go", "tables", "more", ""), ("other/other.go", "return 3", "return 4", "TestRival")],
    );
    check(
        &project,
        &[(
            "money/money.go",
            "package money",
            "//go:build plan9\n\npackage money",
            "TestCurrency, TestFixed, TestFree, TestPrint, TestSale",
        )],
    );
    replace(&project, "money/money_plan9.go", "9", "10");
    let reason = &shallow(&project)["reasons"][0]["reason"];
    assert!(reason.as_str().unwrap().starts_with("not compiled for "), "{reason}");
}

#[test]
fn go_code_that_runs_as_a_package_loads_selects_all_that_links_it() {
    let chain = |link: usize| format!("    func step{link}() int {{ return step{}() }}\n", link + 1);
    let project = committed(&format!(
        r#"{SHOP}
    //- money/start.go
    package money

    func init() {{ step300() }}
    func First() int {{ return step0() }}
{}
    func step300() int {{ return 1 }}
"#,
        (0..300).map(chain).collect::<String>()
    ));
    let linked = "TestCurrency, TestFixed, TestFree, TestPrint, TestSale, TestSteps";
    check(&project, &[("money/start.go", "return 1", "return 2", linked)]);
}

#[test]
fn go_takes_every_holder_of_a_type_once_an_interface_call_has_a_thousand_callers() {
    let project_with = |links: usize| {
        let chain = |link: usize| format!("    func step{link}(p Priced) int {{ return step{}(p) }}\n", link + 1);
        committed(&format!(
            r#"
    //- go.mod
    module example.com/till
    //- till.go
    package till

    type Priced interface{{ Price() int }}
    type Apple struct{{}}
    type Pear struct{{}}

    func (Apple) Price() int {{ return 3 }}
    func (Pear) Price() int {{ return 5 }}
{}
    func step{links}(p Priced) int {{ return p.Price() }}
    //- till_test.go
    package till

    import "testing"

    func TestSellsApple(t *testing.T) {{ step0(Apple{{}}) }}
    func TestSellsPear(t *testing.T) {{ step0(Pear{{}}) }}
    func TestHoldsApple(t *testing.T) {{ t.Log(Apple{{}}) }}
"#,
            (0..links).map(chain).collect::<String>()
        ))
    };
    check(&project_with(900), &[("till.go", "return 3", "return 4", "TestSellsApple")]);
    check(&project_with(1200), &[("till.go", "return 3", "return 4", "TestHoldsApple, TestSellsApple")]);
}

#[test]
fn every_line_of_an_examples_output_is_code() {
    let project = committed(
        "//- go.mod\nmodule m\n//- a_test.go\npackage m\nfunc ExampleOne() {\n\tprintln(1)\n\t// Output:\n\t// one\n\t// two\n}
func TestTwo(t *testing.T) {\n\t// why\n}",
    );
    check(&project, &[("a_test.go", "// two", "// 2", "ExampleOne"), ("a_test.go", "// why", "// how", "")]);
}
