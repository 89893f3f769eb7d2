//! Python and pytest.

use super::{check, committed};

const SHOP: &str = r#"
    //- src/shop/__init__.py
    from .cart import Cart
    from .rates import standard as rate
    //- src/shop/rates.py
    """Rates."""
    import math

    LIMIT = 10

    def standard():
        return 20

    def reduced():
        """The low one."""
        return math.floor(5.5)

    def logged(function):
        return function

    @logged
    def limit():
        return LIMIT
    //- src/shop/cart.py
    import json

    class Cart:
        def __init__(self):
            self.items = []

        def __add__(self, other):
            return "sum"

        def total(self):
            return self.fee()

        def fee(self):
            return 1

    class Express(Cart):
        def fee(self):
            return 9

    def express():
        return Express()

    class Encoder(json.JSONEncoder):
        def default(self, value):
            return "encoded"
    //- tests/conftest.py
    import pytest
    from shop import Cart

    @pytest.fixture
    def cart():
        return Cart()

    @pytest.fixture(name="seed")
    def make_seed():
        return 4
    //- tests/test_shop.py
    import json
    import pytest
    import shop
    from shop import rates
    from shop.cart import Encoder, Express

    def test_total(cart):
        assert cart.total()

    def test_express():
        assert Express().total()

    def test_rate():
        assert shop.rate()

    def test_reduced():
        assert rates.reduced()

    def test_limit():
        assert rates.limit()

    def test_encoder():
        json.dumps(object(), cls=Encoder)

    @pytest.mark.usefixtures("seed")
    def test_seeded():
        pass

    class Checks:
        def test_shared(self):
            assert "shared"

    class TestOne(Checks):
        def setup_method(self):
            self.value = 1

        def test_own(self):
            pass
    //- tests/slow/conftest.py
    import pytest

    @pytest.fixture(autouse=True)
    def patience():
        return 60
    //- tests/slow/test_slow.py
    def test_slow():
        pass
"#;

#[test]
fn python_follows_fixtures_special_methods_and_packages() {
    check(
        &committed(SHOP),
        &[
            ("src/shop/rates.py", "return 20", "return 21", "test_rate"),
            ("src/shop/rates.py", "The low one.", "The lower one.", ""),
            ("src/shop/rates.py", "\"\"\"Rates.\"\"\"", "\"\"\"Tax rates.\"\"\"\n# More.", ""),
            ("src/shop/rates.py", "import math\n", "", "test_reduced"),
            ("src/shop/rates.py", "LIMIT = 10", "LIMIT = 11", "test_limit"),
            ("src/shop/rates.py", "return function", "return print", "test_limit"),
            ("src/shop/__init__.py", "standard as", "reduced as", "test_rate"),
            ("src/shop/cart.py", "self.items = []", "self.items = ()", "test_express, test_total"),
            ("src/shop/cart.py", "\"sum\"", "\"all\"", "test_express, test_total"),
            ("src/shop/cart.py", "return 9", "return 8", "test_express"),
            ("src/shop/cart.py", "    def fee(self):\n        return 9", "    pass", "test_express"),
            ("src/shop/cart.py", "\"encoded\"", "\"coded\"", "test_encoder"),
            ("tests/conftest.py", "return Cart()", "return Cart() or 1", "test_total"),
            ("tests/conftest.py", "return 4", "return 5", "test_seeded"),
            ("tests/slow/conftest.py", "60", "90", "test_slow"),
            ("tests/test_shop.py", "\"shared\"", "\"common\"", "TestOne::test_shared"),
            ("tests/test_shop.py", "value = 1", "value = 2", "TestOne::test_own, TestOne::test_shared"),
        ],
    );
}

#[test]
fn a_decorator_that_registers_a_function_leads_to_the_registrys_users() {
    let project = committed(
        "
        //- rules.py
        RULES = []

        def rule(function):
            RULES.append(function)
            return function

        @rule
        def positive():
            return 1

        def run():
            return [check() for check in RULES]
        //- test_rules.py
        import rules

        def test_alone():
            rules.positive()

        def test_all():
            rules.run()

        def test_nothing():
            pass
        ",
    );
    check(&project, &[("rules.py", "return 1", "return 2", "test_all, test_alone")]);
}

#[test]
fn code_that_runs_on_import_selects_the_tests_that_load_it() {
    let project = committed(
        "
        //- plugins.py
        def register():
            return 1

        register()
        //- app.py
        import plugins
        //- test_app.py
        import app

        def test_app():
            pass
        //- test_other.py
        def test_other():
            pass
        ",
    );
    check(
        &project,
        &[
            ("plugins.py", "return 1", "return 2", "test_app"),
            ("plugins.py", "\nregister()", "\n", "test_app"),
            ("plugins.py", "", "", "test_app"),
            ("app.py", "import plugins", "# nothing", "test_app"),
        ],
    );
}

#[test]
fn the_order_and_the_blocks_of_a_modules_own_code_count() {
    let project = committed(
        "
        //- m.py
        import os
        import re
        RATE = 1
        RATE = 2
        items = []
        if not RATE:
            items.append(0)
            items.append(1)
        items.append(2)
        if not RATE:
            items.append(3)
        def last(): return 1
        //- test_m.py
        import m
        def test_m(): assert m.RATE == 2 and m.last()
        ",
    );
    check(
        &project,
        &[
            ("m.py", "RATE = 1\nRATE = 2", "RATE = 2\nRATE = 1", "test_m"),
            ("m.py", "\nitems.append(2)", "\n    items.append(2)", "test_m"),
            ("m.py", "\ndef last", "\n    def last", "test_m"),
            ("m.py", "RATE = 2\nitems = []", "items = []\nRATE = 2", "test_m"),
            ("m.py", "import os\nimport re", "import re\nimport os", ""),
            ("m.py", "import re\nRATE = 1", "RATE = 1\nimport re", "test_m"),
            ("m.py", "    items.append(3)", "  items.append(3)", ""),
        ],
    );
}
