"""`whyred diagnose` with the pull request's diff, its source, and a passing run's versions."""

import json

import pytest

from bot.cli import main
from bot.cli.changes import read_checkout
from tests.diagnosis.logs import job_log, script, traceback

SOURCE = "def rate(order):\n" + "    step()\n" * 9 + "    order.clear()\n" + "    step()\n" * 30
DIFF = """\
--- a/shop/tax.py
+++ b/shop/tax.py
@@ -10,2 +10,3 @@
     step()
+    order.clear()
     step()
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
        return json.loads(out)["findings"][0] if status == 0 else (status, err)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_change_is_named_however_the_files_were_saved(whyred, tmp_path, encoding):
    (tmp_path / "pr.diff").write_text(DIFF, encoding, newline="\r\n")
    (tmp_path / "shop/tax.py").write_text(SOURCE, encoding, newline="\r\n")
    change = whyred("--diff", "pr.diff", "--checkout", ".")["change"]
    assert change.items() >= {"path": "shop/tax.py", "line": 11, "reason": "frame"}.items()


def test_without_the_source_less_can_be_tied(whyred):
    assert whyred("--diff", "pr.diff")["change"] is None


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--diff", "none.diff"], "none.diff: No such file"),
        (["--diff", "red.log"], "red.log: not a diff"),
        (["--diff", "pr.diff", "--checkout", "pr.diff"], "pr.diff: not a folder"),
    ],
)
def test_bad_input_is_named(whyred, args, complaint):
    status, said = whyred(*args)
    assert status == 2
    assert complaint in said


def test_nothing_outside_the_checkout_is_read(tmp_path):
    (inside := tmp_path / "checkout").mkdir()
    (tmp_path / "private.py").write_text("private = 1\n")
    (inside / "link.py").symlink_to(tmp_path / "private.py")
    (inside / "own.py").write_text("own = 1\n")
    paths = ["link.py", "../private.py", str(tmp_path / "private.py"), "own.py", "\0"]
    assert read_checkout(inside, paths) == {"own.py": "own = 1\n"}


def test_the_baseline_gives_the_versions_that_passed(whyred, tmp_path):
    old, new = (script("pip install .", f"Successfully installed numpy-{v}") for v in (1.26, 2.1))
    failure = traceback("AttributeError: module 'numpy' has no attribute 'float_'")
    (tmp_path / "green.log").write_bytes(job_log(old))
    (tmp_path / "red.log").write_bytes(job_log(new, script("pytest", failure, fails=True)))
    upgrades = whyred("--baseline", "green.log")["upgrades"]
    assert upgrades == [{"name": "numpy", "before": "1.26", "after": "2.1"}]
