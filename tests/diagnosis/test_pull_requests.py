"""Pull requests as people write them: several edits, in code and tests, of which most are right."""

import pytest

from tests.diagnosis.shop import HARMLESS, SHOP, TAX, TEST, change_of, edited, place, run

WRONG_ROUNDING = {"+ 0.5": "+ 1.5"}
DISCOUNT = "\n\ndef discount(price):\n    share = price / 10\n    return price - share\n"
ITS_TEST = "\n    def test_sale(self):\n        self.assertEqual(discount(100), 90)\n"
WITH_DISCOUNT = {
    "tax.py": TAX + DISCOUNT,
    "test_cart.py": TEST.replace("import total", "import discount, total") + ITS_TEST,
}


def named(after, before=SHOP):
    return place(change_of(run(after), before, after))


@pytest.mark.parametrize("mistake", [{"- share": "+ share"}, {"(100), 90": "(100), 80"}])
@pytest.mark.parametrize("file", ["test_cart.py", "test_tax.py"])
def test_a_new_function_and_its_new_test_tie(mistake, file):
    before, after = (
        {"tax.py": one["tax.py"], file: one["test_cart.py"]} for one in (SHOP, WITH_DISCOUNT)
    )
    assert named(edited(after, mistake), before) is None


def test_a_new_function_that_raises_is_named_and_not_its_new_test():
    assert named(edited(WITH_DISCOUNT, {"/ 10\n": "/ 0\n"})) == ("tax.py", 27, "line")


def test_a_new_test_of_code_that_did_not_change_is_named():
    more = '\n    def test_two(self):\n        self.assertEqual(total({"net": 20}), 25)\n'
    after = edited(SHOP, HARMLESS) | {"test_cart.py": TEST + more}
    assert named(after) == ("test_cart.py", 11, "line")


def test_a_new_test_is_not_blamed_for_the_changed_function_that_raises_in_it():
    more = '\n    def test_a(self):\n        total({"net": 20, "region": "Home"})\n'
    after = edited(SHOP, {'"home")\n': '"home").title()\n'}) | {"test_cart.py": TEST + more}
    assert named(after) == ("tax.py", 5, "frame")


def test_a_new_test_that_passes_does_not_hide_the_mistake():
    assert named(edited(WITH_DISCOUNT, WRONG_ROUNDING)) == ("tax.py", 11, "test")


def test_an_expected_value_that_was_edited():
    after = edited(SHOP, {"), 12)": "), 13)", "/ 100": "/ 100.0"})
    assert named(after) == ("test_cart.py", 8, "line")


def test_an_assertion_that_was_only_reworded_is_not_blamed_for_the_code():
    assert named(edited(SHOP, WRONG_ROUNDING | {'{"net": 10}': "dict(net=10)"})) is None


def test_an_edit_below_the_assertion_that_failed_did_not_run():
    after = edited(SHOP, WRONG_ROUNDING | {"), 12)\n": "), 12)\n        self.assertTrue(total)\n"})
    assert named(after) == ("tax.py", 11, "test")


def test_a_changed_set_up_is_a_rival():
    set_up = "    def setUp(self):\n        self.net = 10\n\n    def test_one"
    before = edited(SHOP, {'"net": 10': '"net": self.net', "    def test_one": set_up})
    assert named(edited(before, {"net = 10": "net = 20", "+ 0.5": "+ 0.50"}), before) is None


def test_a_rename_that_missed_a_caller():
    before = edited(SHOP, {"return -price": "return -rounded(price)"})
    after = edited(before, {"def rounded": "def nearest", "-rounded": "-nearest"})
    assert named(after, before) == ("tax.py", 10, "symbol")


def test_a_whole_rename_is_not_blamed_for_a_mistake_beside_it():
    after = {path: text.replace("total", "gross") for path, text in SHOP.items()}
    assert named(edited(after, {": 20}": ": 50}"})) in (None, ("tax.py", 1, "test"))


def test_a_function_that_was_rewritten():
    body = (
        "    whole = int(price)\n    if price - whole < 0.5:\n        whole += 1\n    return whole"
    )
    after = edited(SHOP, {"    return int(price + 0.5)": body} | HARMLESS)
    assert named(after) == ("tax.py", 11, "test")


def test_each_function_of_one_long_edit_counts():
    before = edited(SHOP, {"    return int(price + 0.5)": "    return round(price)"})
    helpers = "def unused():\n    return 0\n\n\ndef nearest(price):\n    return int(price + 1.5)\n"
    after = edited(before, {"round(price)\n": f"nearest(price)\n\n\n{helpers}"})
    after = edited(after, {"/ 100": "/ 100.0"})
    assert named(after, before) is None


def test_of_a_new_file_the_function_that_ran_is_shown():
    before = {"test_cart.py": TEST.replace('total({"net": 10})', "refund(1)")}
    before = edited(before, {"import total": "import refund"})
    assert named(before | {"tax.py": TAX}, before) == ("tax.py", 18, "test")


@pytest.mark.parametrize(
    "words",
    [
        {"Round.": "Round up."},
        {"To whole euros.": "To euros."},
        {"    To whole euros.\n": ""},
        {'    """Round.\n\n    To whole euros.\n    """\n': ""},
        {"price + 0.5)": "price + 0.5)  # Half up."},
        {"int(price + 0.5)": "int(\n        price + 0.5,\n    )"},
    ],
    ids=["summary", "body", "shorter", "removed", "comment", "layout"],
)
def test_words_and_layout_are_no_suspects(words):
    docstring = '    """Round.\n\n    To whole euros.\n    """\n    return int('
    before = edited(SHOP, {"    return int(": docstring})
    assert named(edited(before, words | {": 20}": ": 50}"}), before) == ("tax.py", 1, "test")


def test_a_long_string_that_is_no_docstring_is_code():
    before = edited(SHOP, {"int(price + 0.5)": 'int(price + float("""\n        0.5\n    """))'})
    assert named(edited(before, {"  0.5": "  1.5"} | HARMLESS), before) == ("tax.py", 12, "test")


def test_a_changed_file_that_the_code_opens_is_a_rival():
    before = edited(SHOP, {"RATES[region]": 'int(open("rate.txt").read())'}) | {"rate.txt": "20\n"}
    after = edited(before, {"+ 0.5": "+ 0.50"}) | {"rate.txt": "50\n"}
    assert named(after, before) is None


def test_an_unrelated_setting_is_no_rival():
    after = edited(SHOP, WRONG_ROUNDING) | {"lint.toml": "width = 100\n"}
    assert named(after) == ("tax.py", 11, "test")
