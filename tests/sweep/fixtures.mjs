// A small project in each language, with the programs that a sweep of it needs.

export const FIXTURES = {
  go: {
    programs: ["go", "gopls"],
    files: {
      "go.mod": "module shop\n\ngo 1.21\n",
      "cart/cart.go": `package cart

const (
	Small = 1
	Large = 9
)

// Cart holds prices.
type Cart struct {
	Prices []int
}

func New() *Cart {
	return &Cart{Prices: []int{Small, Large}}
}

func (c *Cart) Total() int {
	return len(c.Prices)
}
`,
      "bill.go": 'package shop\n\nimport "shop/cart"\n\nfunc Bill(c *cart.Cart) int {\n\treturn c.Total() + c.Prices[0] + cart.Large\n}\n',
      "bill_test.go": 'package shop\n\nimport "shop/cart"\n\nfunc sampleBill() int {\n\treturn Bill(cart.New())\n}\n',
    },
  },

  typescript: {
    programs: ["tsc", "typescript-language-server"],
    files: {
      "tsconfig.json": '{ "compilerOptions": { "strict": true, "module": "preserve", "lib": ["es5"], "types": [], "skipLibCheck": true } }\n',
      "cart.ts": `export const LIMIT: number = 9;

/** Holds prices. */
export class Cart {
  prices: number[] = [LIMIT];

  total(): number {
    return this.prices.length;
  }
}
`,
      "bill.ts": 'import { Cart, LIMIT } from "./cart";\n\nexport function bill(cart: Cart): number {\n  return cart.total() + cart.prices[0] + LIMIT;\n}\n',
      "main.ts": 'import { bill } from "./bill";\nimport { Cart } from "./cart";\n\nbill(new Cart()).toFixed();\n',
    },
  },

  python: {
    programs: ["pyright", "pyright-langserver"],
    files: {
      "pyproject.toml": "[tool.pyright]\n",
      "cart.py": `LIMIT: int = 9


class Cart:
    """Holds prices."""

    prices: list[int] = [LIMIT]

    def total(self) -> int:
        return len(self.prices)
`,
      "bill.py": "from cart import LIMIT, Cart\n\n\ndef bill(cart: Cart) -> int:\n    return cart.total() + cart.prices[0] + LIMIT\n",
      "main.py": 'from bill import bill\nfrom cart import Cart\n\nold_error: int = ""\nprint(bill(Cart()) + 1)\n',
    },
  },

  rust: {
    programs: ["cargo", "rust-analyzer"],
    files: {
      ".gitignore": "/target\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/cart.rs": `pub const LIMIT: usize = 9;

/// Holds prices.
pub struct Cart {
    pub prices: usize,
}

impl Cart {
    pub fn total(&self) -> usize {
        self.prices + LIMIT
    }
}
`,
      "src/lib.rs": "pub mod cart;\n\npub fn bill(cart: &cart::Cart) -> usize {\n    cart.total() + cart.prices + cart::LIMIT\n}\n",
    },
  },

  // With a pom.xml, the server would first download Maven's plugins.
  java: {
    programs: ["javac", "jdtls"],
    files: {
      "src/shop/Cart.java": `package shop;

/** Holds prices. */
public class Cart {
    public int prices = 9;

    public int total() {
        return prices;
    }
}
`,
      "src/shop/Bill.java": "package shop;\n\npublic class Bill {\n    public int sum = new Cart().total() + new Cart().prices;\n}\n",
    },
  },
};
