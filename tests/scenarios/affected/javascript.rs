//! TypeScript and JavaScript.

use serde_json::json;

use super::{check, committed, replace, shallow};

const SHOP: &str = r#"
    //- package.json
    { "name": "shop", "devDependencies": { "vitest": "*" } }
    //- tsconfig.json
    { "compilerOptions": { "paths": { "@lib/*": ["./src/*"] } } } // with a comment
    //- src/index.ts
    export * from './tax.js';
    export { net as price } from './prices';
    export { default as Cart } from './cart';
    //- src/tax.ts
    export const RATE = 20;
    export function tax(net: number) { return net * RATE; }
    export function unused() { return 0; }
    //- src/prices.ts
    export const net = () => 100;
    export const gross = () => 120;
    //- src/cart.ts
    import { tax } from './tax';
    export interface Pricer { price(): number }
    export class Fixed { price() { return 5; } }
    class Cart {
      constructor(private pricer: Pricer) {}
      total() { return tax(this.pricer.price()); }
    }
    export default Cart;
    //- src/page.ts
    export function show() { return 'page'; }
    //- src/label.ts
    export function caption() { return 'label'; }
    //- src/Badge.vue
    <script setup>import { caption } from './label'</script>
    //- test/badge.test.ts
    import Badge from '../src/Badge.vue';
    test('badge', () => { mount(Badge); });
    //- src/legacy.js
    function old() { return 'old'; }
    function older() { return 'older'; }
    module.exports = { old, older };
    //- test/shop.test.ts
    import { describe, it, test, beforeEach } from 'vitest';
    import { Cart, price, tax } from '../src';
    import { Fixed } from '@lib/cart';

    test('price', () => { price(); });
    test('tax', () => { tax(1); });
    test('lazy', () => import('../src/page').then(page => page.show()));
    describe('Cart', () => {
      let cart;
      beforeEach(() => { cart = new Cart(new Fixed()); });
      it('totals', () => { cart.total(); });
      it('exists', () => {});
    });
    //- test/table.test.ts
    import { gross } from '../src/prices';
    test.each([1, 2])('gross %d', () => { gross(); });
    test('other', () => {});
    //- test/legacy.test.js
    const { old } = require('../src/legacy');
    const legacy = require('../src/legacy');
    test('old', () => { old(); });
    test('older', () => { legacy.older(); });
"#;

const COMPONENTS: &str = r#"
    //- svelte.config.js
    //- src/lib/words.ts
    export function label() { return 'label'; }
    export function title() { return 'title'; }
    export function hint() { return 'hint'; }
    export function spare() { return 'spare'; }
    //- src/Card.vue
    <script setup lang="ts">
    import { label } from './lib/words'
    const size = 1 // in rem
    </script>
    <template><p :title="label()" v-for="spare in size">{{ spare }}<base-icon /></p></template>
    //- src/base/icon.vue
    <template><i>icon</i></template>
    //- src/Menu.svelte
    <script>
      import * as words from '$lib/words';
    </script>
    <nav>{words.title()}</nav>
    //- src/Guide.mdx
    import { hint } from './lib/words'

    Try {hint()}.
    //- test/card.test.ts
    import Card from '../src/Card.vue';
    test('card', () => { mount(Card); });
    //- test/menu.test.ts
    import Menu from '../src/Menu.svelte';
    test('menu', () => { render(Menu); });
    //- test/guide.test.ts
    import Guide from '../src/Guide.mdx';
    test('guide', () => { render(Guide); });
"#;

#[test]
fn a_change_reaches_tests_through_components() {
    check(
        &committed(COMPONENTS),
        &[
            ("src/lib/words.ts", "'label'", "'new'", "test/card.test.ts"),
            ("src/lib/words.ts", "'title'", "'new'", "test/menu.test.ts"),
            ("src/lib/words.ts", "'hint'", "'new'", "test/guide.test.ts"),
            ("src/lib/words.ts", "'spare'", "'new'", ""),
            ("src/Card.vue", "size = 1", "size = 2", "test/card.test.ts"),
            ("src/Card.vue", "in rem", "in em", ""),
            ("src/base/icon.vue", ">icon<", ">image<", "test/card.test.ts"),
            ("src/Menu.svelte", "<nav>", "<nav hidden>", "test/menu.test.ts"),
            ("src/Menu.svelte", "", "", "test/menu.test.ts"),
            ("src/Guide.mdx", "Try", "Use", "test/guide.test.ts"),
        ],
    );
}

#[test]
fn javascript_follows_barrels_aliases_and_hooks() {
    check(
        &committed(SHOP),
        &[
            ("src/prices.ts", "100", "101", "price"),
            ("src/tax.ts", "20", "21", "tax, totals"),
            ("src/tax.ts", "return 0", "return 1", ""),
            ("src/tax.ts", "export const RATE", "/** Percent. */\nexport const RATE", ""),
            ("src/index.ts", "net as price", "gross as price", "price"),
            ("src/cart.ts", "import { tax } from './tax';\n", "", "totals"),
            ("src/cart.ts", "return 5", "return 6", "totals"),
            ("src/cart.ts", "Pricer) {}", "Pricer) { void 0; }", "exists, totals"),
            ("src/label.ts", "'label'", "'tag'", "test/badge.test.ts"),
            ("src/page.ts", "'page'", "'view'", "lazy"),
            ("src/prices.ts", "120", "121", "test/table.test.ts"),
            ("src/legacy.js", "'old'", "'aged'", "old"),
            ("src/legacy.js", "'older'", "'aged'", "older"),
            ("test/shop.test.ts", "cart = new", "cart = await new", "exists, totals"),
            ("test/shop.test.ts", "tax(1)", "tax(2)", "tax"),
            ("test/shop.test.ts", "'vitest';", "'vitest';\nprocess.env.TZ = 'UTC';", "test/shop.test.ts"),
        ],
    );
}

#[test]
fn a_test_comes_with_the_titles_of_its_suites() {
    let project = committed(SHOP);
    replace(&project, "src/cart.ts", "return 5", "return 6");
    assert_eq!(shallow(&project)["tests"][0]["scopes"], json!(["Cart"]));
}

#[test]
fn ruby_and_scala_are_selected_by_file() {
    let project = committed(
        r#"
        //- lib/cart.rb
        class Cart
          def total
            1
          end
        end
        //- spec/cart_spec.rb
        RSpec.describe Cart do
          it "totals" do
            Cart.new.total
          end
        end
        //- spec/other_spec.rb
        RSpec.describe "other" do
          it "passes" do
          end
        end
        //- src/main/scala/Tax.scala
        object Tax {
          def rate(): Int = 20
        }
        //- src/test/scala/TaxSpec.scala
        class TaxSpec extends AnyFlatSpec {
          "Tax" should "have a rate" in { assert(Tax.rate() > 0) }
        }
        //- src/test/scala/OtherSpec.scala
        class OtherSpec extends AnyFlatSpec {}
        "#,
    );
    check(
        &project,
        &[
            ("lib/cart.rb", "1", "2", "spec/cart_spec.rb"),
            ("src/main/scala/Tax.scala", "20", "21", "src/test/scala/TaxSpec.scala"),
        ],
    );
}

#[test]
fn values_among_exports_and_the_order_of_imports_count() {
    let project = committed(
        "
        //- package.json
        { \"scripts\": { \"test\": \"node --test\" } }
        //- m.js
        require('./x.js');
        require('./y.js');
        const log = require('debug')('shop');
        function add() { log(); }
        module.exports = { add, limit: 5 };
        //- x.js
        global.unit = 1;
        //- y.js
        global.unit = 2;
        //- m.test.js
        const m = require('./m.js');
        test('m', () => m.add(m.limit));
        ",
    );
    let swapped = ("m.js", "x.js');\nrequire('./y", "y.js');\nrequire('./x", "m.test.js");
    check(&project, &[("m.js", "limit: 5", "limit: 6", "m.test.js"), swapped]);
}

#[test]
fn a_computed_import_may_load_any_file_that_starts_so() {
    let project = committed(
        r#"
        //- locales/en.js
        export default () => "hello"
        //- other.js
        export const size = 1
        //- greet.js
        export async function greet(name) { return (await import(`./locales/${name}.js`)).default() }
        //- old.js
        export function wave(name) { return require("./locales/" + name) }
        //- greet.test.js
        import { greet } from "./greet.js"
        import { wave } from "./old.js"
        test("greets", () => greet("en"))
        test("waves", () => wave("en"))
        "#,
    );
    let reply = || project.ok("get_affected_tests", json!({ "scope": "shallow" }));
    project.write("other.js", "export const size = 2\n");
    assert!(!reply().contains("greet.test.js"), "{}", reply());
    project.write("locales/en.js", "export default () => 'bye'\n");
    assert!(reply().contains("greet.test.js"), "{}", reply());
}
