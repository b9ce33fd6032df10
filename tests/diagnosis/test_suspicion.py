"""What tells apart the edits that a failed test may have run."""

import pytest

from tests.diagnosis.logs import failing
from tests.diagnosis.shop import change_of, edited, place, run

CART = """\
class Cart:
    def __init__(self, items):
        self.items = items

    def size(self):
        return len(self.items) + 0

    def postage(self):
        return weigh(self.items) * 2


def weigh(items):
    size = sum(items)
    return size + 1


def describe(cart, style):
    if style == "brief":
        return "cart"
    return ordinary(cart)


def ordinary(cart):
    if not cart.items:
        raise ValueError("a cart is empty")
    return cart.postage()
"""


def project(check, name="test_it", code=CART):
    head = "import unittest\nfrom cart import *\n\n\nclass Shop(unittest.TestCase):\n"
    return {"cart.py": code, "test_shop.py": f"{head}    def {name}(self):\n        {check}\n"}


def line_named(before, edits):
    after = edited(before, edits)
    change = change_of(run(after), before, after)
    return change and change.line


POSTAGE = project("self.assertEqual(describe(Cart([1]), 'full'), 4)")
HEAVIER = {"size + 1": "size + 2"}


def test_a_variable_does_not_call_the_method_of_its_name():
    assert line_named(POSTAGE, HEAVIER | {"+ 0": "- 0"}) == 14


def test_a_word_in_a_string_calls_nothing():
    before = project("self.assertEqual(weigh([1]), 2, 'as in describe')")
    assert line_named(before, HEAVIER | {"ordinary(cart)\n\n": "ordinary(cart) + 0\n\n"}) == 14


@pytest.mark.parametrize("text", [{'"brief"': '"short"'}, {"a cart is": "the cart is"}])
def test_text_that_neither_the_test_nor_its_output_holds_is_a_weak_rival(text):
    assert line_named(POSTAGE, HEAVIER | text) == 14


def test_text_that_the_test_holds_points_at_its_edit():
    before = project("self.assertEqual(len(str(describe(Cart([1]), 'brief'))), 4)")
    assert line_named(before, {'"brief"': '"short"', "* 2": "* 2 * 1"}) == 18


def test_a_dropped_return_fits_a_result_of_none():
    assert line_named(POSTAGE, {"return cart.postage": "cart.postage", "* 2": "* 2 * 1"}) == 26


def test_a_call_deep_in_branches_is_a_weak_rival():
    rare = "    if len(items) > 5:\n        if size > 99:\n            size = bulk(size)\n"
    code = CART.replace("    return size + 1", f"{rare}    return size + 1")
    code += "\n\ndef bulk(size):\n    return size - 9\n"
    before = project("self.assertEqual(weigh([1]), 2)", code=code)
    assert line_named(before, HEAVIER | {"- 9": "- 8"}) == 17


def test_many_faint_rivals_outweigh_one_faint_suspect():
    code = CART + "".join(f"\n\ndef other{at}():\n    return {at} - 7\n" for at in range(40))
    before = project("self.assertEqual(describe(Cart([1]), 'full'), 4)", code=code)
    assert line_named(before, HEAVIER | {"- 7": "- 8"}) is None


def test_an_inherited_test_runs_what_its_class_sets_up():
    test = (
        "import unittest\nimport cart\n\n\nclass Checks:\n    def test_it(self):\n"
        "        self.assertEqual(self.subject([1]), 2)\n\n\n"
        "class Light(Checks, unittest.TestCase):\n    subject = staticmethod(cart.weigh)\n"
    )
    assert line_named({"cart.py": CART, "test_shop.py": test}, HEAVIER | {"+ 0": "- 0"}) == 14


def test_an_entry_of_a_table_that_the_message_names():
    code = "UNITS = {}\nadd = UNITS.setdefault\n\nadd('gram', 1)\n\n\n\n\nadd('ounce', 28)\n"
    before = project("self.assertIn('ounce', list(UNITS))", code=code)
    assert line_named(before, {"'gram', 1": "'gram', 1.0", "add('ounce'": "add('oz'"}) == 9


def test_a_test_title_calls_nothing():
    before = {
        "net.js": "function mask(a) {\n  return a & 255;\n}\n\nfunction address() {\n  return 1;\n}\n",
        "net.test.js": "it('keeps an address', () => {\n  expect(mask(255)).toBe(255);\n});\n",
    }
    after = edited(before, {"& 255": "& 254", "return 1": "return 2"})
    output = (
        "FAIL ./net.test.js\n  ● keeps an address\n\n    expect(received).toBe(expected)\n\n"
        "    Expected: 255\n    Received: 254\n\n      at Object.toBe (net.test.js:2:21)\n\n"
        "Tests:       1 failed, 1 total"
    )
    assert place(change_of(failing(output), before, after)) == ("net.js", 2, "test")
