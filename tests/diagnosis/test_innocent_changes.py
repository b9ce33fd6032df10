"""Edits that stand near a failure and did not cause it. None of them may be named."""

import pytest

from tests.diagnosis.logs import ROOT, failing, traceback
from tests.diagnosis.shop import SHOP, change_of, edited, run

LOAD = """\
SHELF = 100


def usable(width):
    return width - 8


def count(width: int, unit='cm'):
    room = usable(width)
    label = 'shelf'
    print(label)
    print(unit)
    print(width)
    return max(SHELF // room, len('cm'))
"""
KILN = {
    "load.py": LOAD,
    "test_load.py": "import unittest\nfrom load import count\nfrom sizes import WIDTH\n\n\n"
    "class Load(unittest.TestCase):\n    def test_count(self):\n        count(WIDTH)\n",
    "sizes.py": "WIDTH = 8\n",
}
FAILING_LINE = "    return max(SHELF // room, len('cm'))"


@pytest.mark.parametrize("edit", [{"+ 0.5": "+ 1.5"}, {"EUR": "euro"}])
def test_being_the_only_change_or_being_called_by_the_test_is_no_evidence(edit):
    before = edited(SHOP, {"), 12)": "), 99)"})
    after = edited(before, edit)
    assert change_of(run(after), before, after) is None


@pytest.mark.parametrize(
    "edit",
    [
        {"len('cm')": 'len("cm")'},
        {"SHELF // room,": "SHELF//room ,"},
        {FAILING_LINE: f"{FAILING_LINE}  # At least two."},
        {FAILING_LINE: "    return max(\n        SHELF // room,\n        len('cm'),\n    )"},
        {FAILING_LINE: f"    if True:\n    {FAILING_LINE}"},
        {"room = ": "space = ", "// room": "// space"},
        {"room = ": "room: int = "},
        {"width: int, ": "width: float, "},
        {"label = 'shelf'": "label = 'board'"},
        {"    print(width)": "    print(width, room)"},
        {FAILING_LINE: f"{FAILING_LINE}\n    room = 0"},
    ],
    ids=str,
)
def test_an_edit_in_the_failing_function_that_changes_nothing_for_the_failing_line(edit):
    after = edited(KILN, edit)
    assert change_of(run(after), KILN, after) is None


@pytest.mark.parametrize(
    "cause",
    [{"width - 8": "width - 9"}, {"usable(width)\n": "usable(width) - 1\n"}, {"(WIDTH)": "(8)"}],
    ids=["a function that it calls", "a line above", "the test's input"],
)
def test_a_rewritten_failing_line_is_not_named_when_what_feeds_it_changed_too(cause):
    before = KILN | {"sizes.py": "WIDTH = 9\n"}
    after = edited(before, cause | {"SHELF // room": "int(SHELF / room)"})
    assert change_of(run(after), before, after) is None


def test_an_edit_above_a_call_further_up_the_stack():
    before = edited(KILN, {"return width - 8": "return 1 // (width - 8)"})
    before = edited(before, {"    room = ": "    width = int(width)\n    room = "})
    after = edited(before, {"int(width)\n    room": "round(width)\n    room"})
    assert change_of(run(after), before, after) is None


def test_a_function_that_was_only_moved():
    before = KILN | {"old.py": LOAD, "load.py": "from old import count\n"}
    assert change_of(run(KILN), before, KILN) is None


CLIENT = "def fetch(path):\n    url = BASE + path\n    return send(url)\n"


@pytest.mark.parametrize("edit", [{"BASE + path": "join(BASE, path)"}, {"send(": "post("}])
@pytest.mark.parametrize(
    "message",
    [
        "urllib.error.HTTPError: HTTP Error 401: Unauthorized",
        "shop.ApiError: Error code: 403 - {'detail': 'no'}",
        "shop.ApiError: Bad credentials",
        "TimeoutError: timed out",
        "socket.gaierror: [Errno -2] Name or service not known",
        "shop.DatabaseError: could not connect to server",
        "PermissionError: [Errno 13] Permission denied: '/srv'",
        "OSError: [Errno 28] No space left on device",
        "ssl.SSLError: wrong version number",
    ],
)
def test_a_failure_from_outside_has_no_changed_line(message, edit):
    before = {"client.py": CLIENT}
    after = edited(before, edit)
    assert change_of(failing(traceback("ValueError: bad", f"{ROOT}/client.py", 3)), before, after)
    assert change_of(failing(traceback(message, f"{ROOT}/client.py", 3)), before, after) is None


@pytest.mark.parametrize(
    ("path", "output"),
    [
        ("tax.ts", "tax.ts(3,10): error TS2322: Type 'string' is not assignable to type 'number'."),
        ("tax.c", "tax.c:3:10: error: invalid operands to binary expression"),
        ("tax.py", "tax.py:3:5: E501 line too long (120 > 100 characters)"),
    ],
)
def test_a_compiler_or_a_linter_has_no_stack(path, output):
    before = {path: "function rate() {\n  parts = 1;\n  return 100 / parts;\n}\n"}
    assert change_of(failing(output), before, edited(before, {"= 1;": "= 2;"})) is None


@pytest.mark.parametrize(
    ("message", "path", "old"),
    [
        ("KeyError: 'region'", "other.py", "print(order['region'])\n"),
        ("KeyError: 'region'", "shop/tax.py", "region = 1\n"),
        ("KeyError: 'region'", "deploy.yml", "region: eu\n"),
        ("KeyError: 'region'", "other.py", "LABELS = {'region': 1}\n"),
        ("TypeError: send() got an unexpected keyword argument 'to'", "a.py", "def post(to):\n"),
        ("NameError: name 'RATES' is not defined", "other.py", "RATES = {}\n"),
        ("AttributeError: 'NoneType' object has no attribute 'get'", "other.py", "def get():\n"),
        ("AttributeError: 'Order' object has no attribute 'close'", "cart.py", "def close():\n"),
        ("AttributeError: 'Order' object has no attribute 'close'", "order.go", "func close() {\n"),
        ("ModuleNotFoundError: No module named 'redis'", "package.json", '"redis": "^4.0.0",\n'),
        ("ModuleNotFoundError: No module named 'ruff'", "pyproject.toml", 'lint = "ruff check"\n'),
    ],
)
def test_a_namesake_of_what_is_missing(message, path, old):
    assert change_of(failing(traceback(message)), {path: f"\n{old}"}, {path: "\n"}) is None


@pytest.mark.parametrize("old", ["import ui.title", "        title = Text(name),"])
def test_a_name_that_another_file_only_had_for_itself(old):
    output = f"e: file://{ROOT}/ui/Settings.kt:15:9 Unresolved reference 'title'."
    before, after = {"ui/Profile.kt": f"\n{old}\n"}, {"ui/Profile.kt": "\n"}
    assert change_of(failing(output), before, after) is None
    assert change_of(failing(output), {"ui/Profile.kt": "\nfun title() {\n"}, after)


def test_a_removed_module_of_another_language():
    output = traceback("ModuleNotFoundError: No module named 'redis'")
    assert change_of(failing(output), {"web/redis.ts": "connect();\n"}, {}) is None


def test_an_entry_that_only_gained_a_comma():
    before = {"package.json": '{\n  "left-pad": "1.0.0"\n}\n'}
    after = {"package.json": '{\n  "left-pad": "1.0.0",\n  "zod": "3.0.0"\n}\n'}
    output = f"Error: Cannot find module 'left-pad'\n    at load ({ROOT}/src/a.js:4:9)"
    assert change_of(failing(output), before, after) is None
    assert change_of(failing(output.replace("left-pad", "zod")), before, after).line == 3


def test_a_changed_file_whose_path_only_ends_like_the_failing_one():
    before = KILN | {"old/load.py": LOAD}
    after = before | {"old/load.py": LOAD.replace("SHELF // room", "room // 0")}
    assert change_of(run(KILN), before, after) is None


def test_an_edit_that_the_tested_source_does_not_hold():
    after = edited(KILN, {"SHELF // room": "room // 0"})
    assert change_of(run(KILN), KILN, after, tested=KILN) is None
