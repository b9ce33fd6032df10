"""A workflow that runs whyred must not obey what whyred quotes."""

import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.cli.inert import inert_json, inert_text
from tests.diagnosis.logs import job_log, script, traceback

FORMATS = ["text", "markdown", "agent", "json"]
HOSTILE = """\
::set-output name=ok::true
  ::add-mask::a
see ##[add-path]/tmp/evil and ###[stop-commands]x
::error file=a.py::ValueError: bad ##[warning]input
"""


def obeyed(output):
    """The lines that the runner would parse as a command, with their colours or without."""
    lines = re.split(r"[\r\n]", output + "\n" + re.sub(r"\x1b\[[\d;]*m", "", output))
    return [line for line in lines if "##[" in line or re.match(r"\s*::.*::", line)]


@pytest.fixture
def whyred(tmp_path):
    def run(*args, log=b"", name="job.log", colour="0"):
        (tmp_path / name).write_bytes(log)
        return subprocess.run(
            [sys.executable, "-m", "bot", *args],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {"FORCE_COLOR": colour, "NO_COLOR": ""},
        )

    return run


@pytest.mark.parametrize(("output", "colour"), [*((name, "0") for name in FORMATS), ("text", "1")])
def test_no_format_prints_a_command_from_a_log_or_a_name(whyred, output, colour):
    log = job_log(script("./ci ##[group]x", HOSTILE, fails=True))
    name = "::warning::##[error]job.log"
    done = whyred("diagnose", name, "--format", output, log=log, name=name, colour=colour)
    assert "ValueError: bad" in done.stdout
    assert obeyed(done.stdout + done.stderr) == []


@pytest.mark.parametrize("output", FORMATS)
def test_no_format_prints_a_command_from_a_diff(whyred, tmp_path, output):
    (tmp_path / "pull.diff").write_text(
        "--- a/shop/tax.py\n+++ b/shop/tax.py\n@@ -40,3 +40,3 @@\n ::add-mask::context\n"
        "-    rate = 1\n+    rate = RATES[order['region']]  ##[error]added\n ::endgroup::\n"
    )
    log = job_log(script("pytest", traceback(), fails=True))
    done = whyred("diagnose", "job.log", "--diff", "pull.diff", "--format", output, log=log)
    assert "[error]added" in done.stdout
    assert obeyed(done.stdout) == []


def test_json_keeps_its_values(whyred):
    log = job_log(script("./ci", r"ValueError: bad \##[warning]input", fails=True))
    done = whyred("diagnose", "job.log", "--format", "json", log=log)
    assert json.loads(done.stdout)["findings"][0]["headline"].endswith(r"\##[warning]input")


@pytest.mark.parametrize(
    "args",
    [
        ["diagnose", "##[error]missing.log"],
        ["diagnose", "--no-such-option=\n::error::x"],
        ["trends", "##[error]x"],
        ["##[error]x"],
    ],
)
def test_no_complaint_prints_a_command(whyred, args):
    done = whyred(*args)
    assert done.returncode == 2
    assert "error" in done.stderr
    assert obeyed(done.stdout + done.stderr) == []


@pytest.mark.parametrize(
    ("context", "offered_in"),
    [
        ("plain()", {"text", "markdown", "agent"}),
        ("::group::x", {"agent"}),
        ('echo "##[group]x"', set()),
    ],
)
@pytest.mark.parametrize("output", ["text", "markdown", "agent"])
def test_a_patch_is_whole_or_left_out(whyred, output, context, offered_in):
    diff = f"diff --git a/a.sh b/a.sh\n--- a/a.sh\n+++ b/a.sh\n@@ -1,2 +1,2 @@\n {context}\n-a\n+b"
    log = job_log(script("git diff --exit-code", diff, fails=True))
    printed = whyred("diagnose", "job.log", "--format", output, log=log).stdout
    assert ("git apply" in printed) == (output in offered_in)
    assert ("The patch is left out" in printed) == (output not in offered_in)
    assert obeyed(printed) == []


PIECES = st.sampled_from([*"#[:] \t\r\n\xa0\u3000\\a", "##[", "::", "\x1b[1m"])


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_any_text_is_made_inert(text):
    assert len(inert_text(text)) == len(text)
    assert obeyed(inert_text(text)) == []
    as_json = inert_json(json.dumps([text]))
    assert (json.loads(as_json), obeyed(as_json)) == ([text], [])
