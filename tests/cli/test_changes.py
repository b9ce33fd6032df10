"""`whyred diagnose` with the pull request's diff, its source, and a passing run's versions."""

import json

import pytest

from bot.cli import main
from bot.cli.checkout import Checkout
from bot.cli.repository import MAX_DIFF_BYTES
from tests.diagnosis.logs import job_log, script, traceback
from tests.e2e.test_changes import FORMATTER, UGLY

SOURCE = (
    "def rate(order):\n" + "    step()\n" * 9 + "    order.clear()\n" + "    step(order)\n" * 30
)
DIFF = """\
--- a/shop/tax.py
+++ b/shop/tax.py
@@ -10,2 +10,3 @@
     step()
+    order.clear()
     step(order)
--- a/shop/names.py
+++ b/shop/names.py
@@ -1 +1 @@
-NAME = "Cafe"
+NAME = "Café"
"""


@pytest.fixture
def whyred(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/tax.py").write_text(SOURCE)
    (tmp_path / "pr.diff").write_text(DIFF)
    (tmp_path / "red.log").write_bytes(job_log(script("pytest", traceback(), fails=True)))

    def run(*args):
        status = main(["diagnose", "red.log", "--format", "json", *args])
        out, err = capsys.readouterr()
        result = json.loads(out)
        return result["findings"][0] if status == 0 else (status, err, result)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_change_is_named_however_the_files_were_saved(whyred, tmp_path, encoding):
    (tmp_path / "pr.diff").write_text(DIFF, encoding, newline="\r\n")
    (tmp_path / "shop/tax.py").write_text(SOURCE, encoding, newline="\r\n")
    change = whyred("--diff", "pr.diff", "--checkout", ".")["change"]
    assert change.items() >= {"path": "shop/tax.py", "line": 11, "reason": "frame"}.items()


def test_without_the_source_less_can_be_tied(whyred):
    assert whyred("--diff", "pr.diff")["change"] is None


def test_each_file_of_a_diff_may_have_its_own_encoding(whyred, tmp_path):
    source, diff = (text.replace("clear()", "clear('Zürich')") for text in (SOURCE, DIFF))
    (tmp_path / "shop/tax.py").write_text(source)
    japanese = "--- a/j.txt\n+++ b/j.txt\n@@ -1 +1 @@\n-a\n+税率、\n".encode("shift_jis")
    (tmp_path / "pr.diff").write_bytes(diff.encode().replace("é".encode(), b"\xe9") + japanese)
    hunk = whyred("--diff", "pr.diff", "--checkout", ".")["change"]["hunk"]
    assert "+    order.clear('Zürich')" in hunk


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"<html>Not Found</html>", "not a diff"),
        (bytes(range(256)) * 9, "not a diff"),
        (DIFF[:70].encode(), "damaged or cut short"),
        (b"x" * (MAX_DIFF_BYTES + 1), "larger than the limit of 20 MiB"),
    ],
    ids=["absent", "a page", "binary", "cut", "huge"],
)
def test_a_diff_that_cannot_be_read_does_not_cost_the_diagnosis(whyred, tmp_path, content, cause):
    if content:
        (tmp_path / "bad.diff").write_bytes(content)
    status, said, result = whyred("--diff", "bad.diff")
    assert (status, result["findings"][0]["headline"]) == (2, "KeyError: 'region'")
    assert said.startswith("whyred: bad.diff: ")
    assert cause in said
    assert cause in result["notes"][0]


def test_one_damaged_file_does_not_cost_the_others(whyred, tmp_path):
    text = DIFF.replace("@@ -1 +1 @@", "@@ -1,9 +1,9 @@")
    for path in ("shop/tax.py", "shop/names.py"):
        text = text.replace(f"--- a/{path}", f"diff --git a/{path} b/{path}\n--- a/{path}")
    (tmp_path / "pr.diff").write_text(text)
    _, said, result = whyred("--diff", "pr.diff", "--checkout", ".")
    assert result["findings"][0]["change"]["line"] == 11
    assert "shop/names.py is damaged" in said
    assert "shop/names.py is damaged" in result["notes"][0]


def test_a_checkout_that_cannot_be_read_does_not_cost_the_diagnosis(whyred):
    status, said, result = whyred("--diff", "pr.diff", "--checkout", "pr.diff")
    assert (status, result["verdict"]) == (2, "failed")
    assert "pr.diff: not a folder" in said


def test_nothing_outside_the_checkout_is_read(tmp_path):
    (inside := tmp_path / "checkout").mkdir()
    (tmp_path / "private.py").write_text("private = 1\n")
    (inside / "link.py").symlink_to(tmp_path / "private.py")
    (inside / "own.py").write_text("own = 1\n")
    paths = ["link.py", "../private.py", str(tmp_path / "private.py"), "own.py", "\0"]
    assert list(map(Checkout(str(inside)).read_file, paths)) == [
        None,
        None,
        None,
        b"own = 1\n",
        None,
    ]


def test_the_baseline_gives_the_versions_that_passed(whyred, tmp_path):
    old, new = (script("pip install .", f"Successfully installed numpy-{v}") for v in (1.26, 2.1))
    failure = traceback("AttributeError: module 'numpy' has no attribute 'float_'")
    (tmp_path / "green.log").write_bytes(job_log(old))
    (tmp_path / "red.log").write_bytes(job_log(new, script("pytest", failure, fails=True)))
    upgrades = whyred("--baseline", "green.log")["upgrades"]
    assert upgrades == [{"name": "numpy", "before": "1.26", "after": "2.1"}]


@pytest.mark.parametrize(("line_end", "is_offered"), [(b"\n", True), (b"\r\n", False)])
def test_a_patch_is_checked_against_the_checkout(tmp_path, capsys, line_end, is_offered):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/cart.py").write_bytes(UGLY["shop/cart.py"].encode().replace(b"\n", line_end))
    (tmp_path / "job.log").write_bytes(FORMATTER.log)

    main(["diagnose", f"{tmp_path}/job.log", "--checkout", str(tmp_path), "--format", "json"])

    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert (bool(finding["patch"]), finding["fix"]) == (is_offered, "ruff format")
