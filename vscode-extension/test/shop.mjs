// The project that the tests and the pictures open.
export const SHOP = {
  "tsconfig.json":
    '{ "compilerOptions": { "strict": true, "module": "preserve", "lib": ["es2022"], "types": [] }, "include": ["src"] }\n',
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  ".pillion/project.json": '{ "areas": [{ "path": ".", "language": "typescript", "build": "echo built" }] }\n',
  "src/price.ts": `export interface Priced {
  cents(): number;
}

/** What a number of items costs, in cents. */
export function price(count: number) {
  return count * 250;
}
`,
  "src/cart.ts": `import { price, type Priced } from "./price";

export class Cart implements Priced {
  private counts: number[] = [];

  add(count: number): void {
    this.counts.push(count);
  }

  cents(): number {
    return this.counts.reduce((sum, count) => sum + price(count), 0);
  }
}
`,
  "src/report.ts": '\ufeffimport { price } from "./price";\r\n\r\nexport const dozen = price(12);',
  "lib/tax.js": "export function tax(cents) {\n  return cents / 10;\n}\n",
  "lib/tax.test.js": `import assert from "node:assert";
import test from "node:test";
import { tax } from "./tax.js";

test("nothing is free", () => assert.equal(tax(0), 0));
test("a tenth is due", () => assert.equal(tax(50), 5));
`,
  "tools/stock.py": "def count_stock():\n    return 3\n",
  "tools/audit.py": "first = count_stock()\nsecond = count_stock()\n",
};
