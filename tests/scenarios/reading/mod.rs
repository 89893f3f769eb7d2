//! The reading tools.

mod freshness;
mod paging;
mod ranges;
mod repository;
mod search;
mod symbols;

/// One small program in each of four languages.
const SHOP: &str = r#"
    //- go.mod
    module shop

    go 1.21
    //- cart.go
    package shop

    // Cart holds what is being bought.
    type Cart struct {
    	Prices []int
    }

    // Total adds the prices up.
    func (c *Cart) Total() int {
    	sum := 0
    	for _, price := range c.Prices {
    		sum += withTax(price)
    	}
    	return sum
    }

    func withTax(price int) int { return price * 120 / 100 }
    //- bill.go
    package shop

    func Bill(c *Cart) int {
    	if c.Total() > 100 {
    		return c.Total() - 10
    	}
    	return 0
    }
    //- cart_test.go
    package shop

    import "testing"

    func TestTotal(t *testing.T) {
    	if (&Cart{}).Total() != 0 {
    		t.Fail()
    	}
    }
    //- ui/basket.ts
    /** What the page shows. */
    export class Basket {
      items: string[] = [];

      size(): number {
        return this.items.length;
      }
    }
    //- tools/stock.py
    class Stock:
        @property
        def size(self):
            """How many are left."""
            return len(self.items)
    //- engine/src/shelf.rs
    pub struct Shelf(Vec<u8>);

    impl Shelf {
        /// How many it holds.
        #[inline]
        pub fn size(&self) -> usize {
            self.0.len()
        }
    }
    //- README.md
    # Shop

    ## Total

    The total includes tax.
"#;
