//! Go.

use super::{check, committed};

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
