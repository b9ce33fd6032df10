"""Tying a failure to a changed line. Python's failures come from really running the project."""

from dataclasses import replace

import pytest

from bot.diagnosis import Diagnosis, ProjectRules, files_wanted, with_changes
from tests.diagnosis.logs import ROOT, failing, traceback
from tests.diagnosis.shop import HARMLESS, SHOP, TAX, TEST, change_of, diff_of, edited, place, run


@pytest.mark.parametrize(
    ("edit", "line", "reason"),
    [
        ({'.get("region", "home")': '["region"]'}, 5, "line"),
        ({'"region", "home"': '"region", "abroad"'}, 5, "frame"),
        ({"def rounded": "def nearest"}, 10, "symbol"),
        ({'{"home": 20}': '{"base": 20}'}, 1, "symbol"),
        ({"+ 0.5": "+ 1.5"}, 11, "test"),
        ({": 20}": ": 50}"}, 1, "test"),
    ],
)
def test_the_harmful_line_is_found_among_harmless_ones(edit, line, reason):
    after = edited(SHOP, edit | HARMLESS)
    assert place(change_of(run(after), SHOP, after)) == ("tax.py", line, reason)


def test_the_hunk_is_shown_and_survives_being_stored():
    after = edited(SHOP, {"+ 0.5": "+ 1.5"})
    diagnosis = with_changes(run(after), diff_of(SHOP, after), after)
    assert diagnosis.findings[0].change.hunk[1:4] == (
        " def rounded(price):",
        "-    return int(price + 0.5)",
        "+    return int(price + 1.5)",
    )
    assert Diagnosis.from_json(diagnosis.to_json()) == diagnosis


def test_edits_that_lie_together_are_shown_together():
    before = edited(
        SHOP, {"    return int(": "    price += 0\n    pass\n    pass\n    return int("}
    )
    after = edited(before, {"+= 0": "+= 0.0", "+ 0.5": "+ 1.5"} | HARMLESS)
    added = [line for line in change_of(run(after), before, after).hunk if line[0] == "+"]
    assert added == ["+    price += 0.0", "+    return int(price + 1.5)"]


@pytest.mark.parametrize("name", ["test_one_item", "test_total"])
def test_two_edits_that_a_test_reaches_tie_however_near_one_is(name):
    before = edited(SHOP, {"test_one_item": name})
    after = edited(before, {"+ 0.5": "+ 1.5", "/ 100": "/ 100.0"})
    assert change_of(run(after), before, after) is None


@pytest.mark.parametrize(("line", "named"), [("RATES.update(home=50)", False), ("import os", True)])
def test_a_statement_outside_any_function_is_a_rival(line, named):
    after = edited(SHOP, {"+ 0.5": "+ 1.5", "def label": f"{line}\n\n\ndef label"})
    assert bool(change_of(run(after), SHOP, after)) == named


def test_a_tie_names_nothing():
    after = edited(SHOP, {"+ 0.5": "+ 1.5", '"] = True': '"] = False'})
    assert change_of(run(after), SHOP, after) is None


def changes_of(diagnosis, before, after):
    findings = with_changes(diagnosis, diff_of(before, after), after).findings
    return {one.test.rpartition(".")[2]: place(one.change) for one in findings}


def test_two_mistakes_are_each_named_for_their_own_test():
    more = "\n    def test_back(self):\n        self.assertTrue(refund(1) < 0)\n"
    before = SHOP | {"test_cart.py": TEST.replace("import total", "import refund, total") + more}
    after = edited(before, {"+ 0.5": "+ 1.5", "-price": "price"})
    assert changes_of(run(after), before, after) == {
        "test_one_item": ("tax.py", 11, "test"),
        "test_back": ("tax.py", 19, "test"),
    }


@pytest.mark.parametrize("types", [{"-> float": "-> int"}, {"[int]": "[float]"}])
def test_a_change_to_types_alone_is_no_rival(types):
    head = "from typing import Optional\nRate = Optional[int]\n\n"
    before = SHOP | {"tax.py": head + TAX.replace("total(order)", "total(order: Rate)")}
    before = edited(before, {"rounded(price):": "rounded(price) -> float:"})
    after = edited(before, types | {": 20}": ": 50}"})
    assert place(change_of(run(after), before, after)) == ("tax.py", 4, "test")


def test_calls_are_followed_through_the_file_that_the_tests_are_named_after():
    cart = "import tax\n\n\ndef bill(order):\n    return tax.total(order)\n"
    test = TEST.replace("from tax", "from cart").replace("total", "bill")
    before = SHOP | {"cart.py": cart, "test_cart.py": test}
    after = edited(before, {"+ 0.5": "+ 1.5"} | HARMLESS)
    assert place(change_of(run(after), before, after)) == ("tax.py", 11, "test")


def test_a_go_test_that_failed_in_a_helper_is_found_by_its_name():
    before = {
        "tax.go": "func Net() int {\n\treturn 1\n}\n\nfunc Gross() int {\n\treturn 2\n}\n",
        "tax_test.go": "func TestPrices(t *testing.T) {\n\tsame(t, Gross(), 2)\n}\n",
        "help_test.go": "func same(t *testing.T, a, b int) {\n\tt.Error(a, b)\n}\n",
    }
    after = edited(before, {"return 1": "return 3", "return 2": "return 4"})
    output = "--- FAIL: TestPrices (0.00s)\n    help_test.go:2: 4 2\nFAIL\nFAIL\tshop\t0.01s"
    assert place(change_of(failing(output), before, after)) == ("tax.go", 6, "test")


GO = {
    "tax.go": """\
func Total(text string) (int, error) {
\tscale := 1
loop:
\tfor _, digit := range text {
\t\tif digit == 0 {
\t\t\treturn 0, fmt.Errorf("no digit in place %d", 0)
\t\t}
\t}
\treturn region(text, scale)
}

func region(text string, scale int) (int, error) {
\tif len(text) == 0 {
\t\treturn 0, errors.New("region is empty")
\t}
\treturn 20 * scale, nil
}
""",
    "tax_test.go": 'func TestOne(t *testing.T) {\n\tt.Error(Total("1"))\n}\n',
}


@pytest.mark.parametrize(
    ("edits", "message", "line"),
    [
        ({"scale := 1": "scale := 2", "text) == 0": "text) != 0"}, "0 region is empty", 13),
        ({'%d", 0': '%d", 1', "20 * scale": "21 * scale"}, "21 <nil>", 16),
    ],
    ids=["they point at their function", "a message that is not seen is no suspect"],
)
def test_the_words_of_an_error_with_no_stack(edits, message, line):
    output = f"--- FAIL: TestOne (0.00s)\n    tax_test.go:2: {message}\nFAIL\nFAIL\tshop\t0.01s"
    assert place(change_of(failing(output), GO, edited(GO, edits))) == ("tax.go", line, "test")


def test_a_string_that_was_expected_and_the_one_in_its_place():
    test = TEST.replace('total({"net": 10}), 12', "currency(), 'EUR'").replace("total", "currency")
    tax = "def currency():\n    known = 1\n" + "    pass\n" * 9 + "    return 'EUR'\n"
    before = {"tax.py": tax, "test_cart.py": test}
    after = edited(before, {"known = 1": "known = 2", "return 'EUR'": "return 'USD'"})
    assert place(change_of(run(after), before, after)) == ("tax.py", 12, "symbol")


def test_a_failure_that_the_base_has_too_gets_no_change():
    after = edited(SHOP, {'.get("region", "home")': '["region"]'})
    diagnosis = run(after)
    assert change_of(diagnosis, SHOP, after, on_base={diagnosis.findings[0].fingerprint}) is None


def test_lines_that_the_merge_with_the_base_moved_are_found():
    after = edited(SHOP, {'.get("region", "home")': '["region"]'} | HARMLESS)
    merged = after | {"tax.py": "# From the base.\n" * 13 + after["tax.py"]}
    assert place(change_of(run(merged), SHOP, after, tested=merged)) == ("tax.py", 5, "line")


def test_the_diff_alone_ties_a_frame_to_its_function():
    after = edited(SHOP, {'"region", "home"': '"region", "abroad"'} | HARMLESS)
    assert place(change_of(run(after), SHOP, after, tested={})) == ("tax.py", 5, "frame")


def test_a_removed_module():
    after = {"test_cart.py": TEST}
    assert place(change_of(run(after), SHOP, after)) == ("tax.py", 1, "symbol")


ONE_EDIT = edited(SHOP, {"EUR": "euro"})
ELSEWHERE = traceback("ValueError: bad label", f"{ROOT}/app.py")


def test_the_only_change_to_code_is_named_beside_prose_and_comments():
    after = ONE_EDIT | {"README.md": "Prices\n", "other.py": "# A remark.\n"}
    assert place(change_of(failing(ELSEWHERE), SHOP, after)) == ("tax.py", 23, "only")


@pytest.mark.parametrize(
    ("output", "more"),
    [
        (traceback("ConnectionError: connection reset by peer", f"{ROOT}/app.py"), {}),
        ("./ci: line 3: helm: command not found", {}),
        ("src/a.ts(3,1): error TS2322: Type 'string' is not assignable to type 'number'.", {}),
        (ELSEWHERE, {"settings.toml": "debug = true\n"}),
        (ELSEWHERE, {"other.py": "DEBUG = True\n"}),
    ],
)
def test_being_the_only_change_is_too_weak_when(output, more):
    assert change_of(failing(output), SHOP, ONE_EDIT | more) is None


def test_no_change_is_the_only_one_in_a_partial_diff():
    diff = diff_of(SHOP, ONE_EDIT)._replace(partial=True)
    assert with_changes(failing(ELSEWHERE), diff).findings[0].change is None


def test_a_guess_at_the_cause_gets_no_change():
    diagnosis = failing(ELSEWHERE)
    guess = replace(diagnosis, findings=(replace(diagnosis.findings[0], confidence="low"),))
    assert change_of(guess, SHOP, ONE_EDIT) is None


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("requirements.txt", "six==1.16\nnumpy==1.26\n", 2),
        ("uv.lock", '[[package]]\nname = "numpy"\nversion = "1.26"\n', 3),
    ],
)
def test_the_entry_of_the_package_that_failed(path, text, line):
    before = SHOP | {path: text}
    after = edited(before, {"1.26": "2.1"} | HARMLESS)
    output = traceback("AttributeError: module 'numpy' has no attribute 'float_'", "app.py")
    assert place(change_of(failing(output), before, after)) == (path, line, "dependency")


@pytest.mark.parametrize(
    ("path", "head", "output"),
    [
        (
            "src/tax.js",
            "export const NAME = (order) => {",
            f"TypeError: rate is not iterable\n    at rate ({ROOT}/src/tax.js:4:9)",
        ),
        (
            "tax.go",
            "func (o *Order) NAME(at int) (int, error) {",
            "panic: runtime error: integer divide by zero\n\ngoroutine 1 [running]:\n"
            f"main.(*Order).rate(...)\n\t{ROOT}/tax.go:4 +0x1d",
        ),
        (
            "src/tax.rs",
            "pub(crate) fn NAME<T: Copy>(order: &T) -> u32 {",
            "thread 'main' panicked at src/tax.rs:4:5:\nattempt to divide by zero",
        ),
        (
            "src/main/java/shop/Tax.java",
            "public static int NAME(Order order) throws IOException {",
            'Exception in thread "main" java.lang.ArithmeticException: / by zero\n'
            "\tat shop.Tax.rate(Tax.java:4)",
        ),
    ],
)
def test_a_frame_in_the_changed_function_of_any_language(path, head, output):
    body = "\n  parts = 1;\n  check(parts);\n  return 100 / parts;\n}\n\n"
    before = {path: "".join(head.replace("NAME", name) + body for name in ("rate", "other"))}
    after = {path: before[path].replace("= 1;", "= 0;")}
    assert place(change_of(failing(output), before, after)) == (path, 2, "frame")


def test_hunks_are_redacted():
    token = "ghp_" + "a1B2" * 9
    after = edited(SHOP, {"EUR": f"{token} order-4711"})
    project = ProjectRules(redact=(r"order-\d+",))
    hunk = "\n".join(change_of(failing(ELSEWHERE), SHOP, after, project=project).hunk)
    assert "+    return" in hunk
    assert token not in hunk
    assert "4711" not in hunk


def test_a_long_edit_is_cut_around_the_failing_line():
    after = {"new.py": "".join(f"step({number})\n" for number in range(1, 100))}
    change = change_of(failing(traceback(path=f"{ROOT}/new.py")), {}, after)
    assert (change.line, len(change.hunk), change.hunk[6]) == (41, 12, "+step(41)")


def test_few_files_are_wanted_and_the_failing_one_first():
    after = {f"m{number}.py": "x = 1\n" for number in range(200)} | {"shop/tax.py": TAX}
    wanted = files_wanted(failing(traceback()), diff_of({}, after))
    assert wanted[0] == "shop/tax.py"
    assert len(wanted) <= 20
