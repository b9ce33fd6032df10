"""A small project to change, run and diagnose."""

import difflib
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.diagnosis import files_wanted, parse_diff, with_changes
from tests.diagnosis.logs import ROOT, failing

TAX = """\
RATES = {"home": 20}


def rate_for(order):
    region = order.get("region", "home")
    order["seen"] = True
    return RATES[region]


def rounded(price):
    return int(price + 0.5)


def total(order):
    return rounded(order["net"] * (1 + rate_for(order) / 100))


def refund(price):
    return -price


def label(price):
    return f"{price} EUR"
"""
TEST = """\
import unittest

from tax import total


class Cart(unittest.TestCase):
    def test_one_item(self):
        self.assertEqual(total({"net": 10}), 12)
"""
SHOP = {"tax.py": TAX, "test_cart.py": TEST}
HARMLESS = {"-price": "0 - price", "EUR": "euro"}


def edited(files, edits):
    after = dict(files)
    for old, new in edits.items():
        (path,) = [path for path, text in files.items() if old in text]
        after[path] = after[path].replace(old, new)
    return after


def diff_of(before, after):
    lines = []
    for path in before | after:
        sides = [files.get(path, "").splitlines(keepends=True) for files in (before, after)]
        names = [f"{x}/{path}" if sides[at] else "/dev/null" for at, x in enumerate("ab")]
        lines += difflib.unified_diff(*sides, *names)
    return parse_diff("".join(lines))


def change_of(diagnosis, before, after, *, tested=None, **options):
    diff, tested = diff_of(before, after), after if tested is None else tested
    sources = {path: tested[path] for path in files_wanted(diagnosis, diff) if path in tested}
    return with_changes(diagnosis, diff, sources, **options).findings[0].change


def place(change):
    return change and (change.path, change.line, change.reason)


def run(files):
    """The diagnosis of really running the project's tests, which must fail."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for path, text in files.items():
            (folder / path).write_text(text)
        argv = [sys.executable, "-BS", "-m", "unittest"]
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    assert done.returncode
    return failing(done.stderr.replace(str(folder), ROOT), "python -m unittest")
