"""`whyred diagnose`, run as a user runs it."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.diagnosis.logs import job_log, script, time_of, traceback

RED = job_log(script("pytest", traceback(), fails=True))
GREEN = job_log(script("pytest", "3 passed"))
PLAIN_ENVIRONMENT = {name: value for name, value in os.environ.items() if "COLOR" not in name}
COMMAND = [sys.executable, "-m", "bot", "diagnose"]


@pytest.fixture
def whyred(tmp_path):
    (tmp_path / "red.log").write_bytes(RED)

    def run(*args, stdin=b"", files=None):
        for name, data in (files or {}).items():
            (tmp_path / name).write_bytes(data)
        return subprocess.run(
            [*COMMAND, *args], input=stdin, capture_output=True, cwd=tmp_path, env=PLAIN_ENVIRONMENT
        )

    return run


def results(done):
    return [json.loads(row) for row in done.stdout.splitlines()]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def test_json_is_one_line_a_log_in_order(whyred):
    done = whyred("red.log", "--format", "json", "green.log", files={"green.log": GREEN})
    red, green = results(done)
    assert done.returncode == 0
    assert (red["schema"], red["source"], red["verdict"], red["flaky_tests"]) == (
        1,
        "red.log",
        "failed",
        [],
    )
    assert (green["source"], green["verdict"], green["findings"]) == ("green.log", "passed", [])
    assert (
        red["findings"][0].items()
        >= {
            "headline": "KeyError: 'region'",
            "origin": "log",
            "log_line": 10,
            "kind": "exception",
            "confidence": "high",
            "fatal": True,
            "step": "Run pytest",
            "test": None,
            "location": {"path": "shop/tax.py", "line": 41},
            "hint": None,
        }.items()
    )
    assert red["findings"][0]["excerpt"][-1] == {"log_line": 10, "text": "KeyError: 'region'"}


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (None, "No such file"),
        (b"", "the log is empty"),
        (gzip.compress(RED)[:-20], "cut short"),
        (b"\x1f\x8b" + b"nonsense" * 9, "damaged"),
        (zipped({"0_a.txt": RED})[:-30], "damaged"),
        (zipped({}), "holds no logs"),
    ],
    ids=["missing", "empty", "cut gzip", "bad gzip", "cut zip", "empty zip"],
)
def test_an_unreadable_source_is_named_and_the_rest_reported(whyred, data, reason):
    done = whyred("--format=json", "bad", "red.log", files={} if data is None else {"bad": data})
    assert done.returncode == 2
    assert done.stderr.decode().startswith("whyred: bad: ") and reason in done.stderr.decode()
    assert [one["source"] for one in results(done)] == ["red.log"]


def test_a_file_past_the_limit_is_refused_unread(whyred, tmp_path):
    with (tmp_path / "huge.log").open("wb") as file:
        file.truncate(5 << 30)
    assert b"larger than the limit of 4 GiB" in whyred("huge.log").stderr


@pytest.mark.parametrize(
    "data",
    [
        RED,
        gzip.compress(RED),
        gzip.compress(RED[:99]) + gzip.compress(RED[99:]),
        zipped({"0_test.txt": RED}),
    ],
    ids=["plain", "gzip", "two gzip members", "zip"],
)
def test_packed_and_piped_logs_give_the_same_findings(whyred, data):
    clean, saved, piped = results(
        whyred("--format=json", "red.log", "saved", "-", stdin=data, files={"saved": data})
    )
    assert clean["findings"] == saved["findings"] == piped["findings"]


def test_a_runs_archive_gives_each_job_once_with_its_own_verdict(whyred):
    archive = zipped(
        {"1_test.txt": RED, "0_lint.txt": GREEN, "test/2_Run.txt": RED, "test/system.txt": b"x"}
    )
    done = whyred("--format=json", "--conclusion=failure", "run.zip", files={"run.zip": archive})
    assert [(one["source"], one["verdict"]) for one in results(done)] == [
        ("run.zip:0_lint.txt", "passed"),
        ("run.zip:1_test.txt", "failed"),
    ]


def test_an_archive_of_step_files_is_joined_in_order(whyred):
    cut = RED.index(b"\n", 100) + 1
    archive = zipped({"test/10_Test.txt": RED[cut:], "test/1_Set up job.txt": RED[:cut]})
    clean, joined = results(
        whyred("--format=json", "red.log", "run.zip", files={"run.zip": archive})
    )
    assert joined["findings"] == clean["findings"]


def test_a_job_file_names_the_step(whyred):
    step = {
        "name": "Test",
        "number": 2,
        "conclusion": "failure",
        "started_at": time_of(1).isoformat(),
    }
    job = json.dumps({"conclusion": "failure", "steps": [step]}).encode("utf-16")
    done = whyred("--format=json", "--job=job.json", "red.log", files={"job.json": job})
    assert results(done)[0]["findings"][0]["step"] == "Test"


def test_a_config_is_applied(whyred):
    done = whyred("--config=c.yml", "red.log", files={"c.yml": b"redact:\n  - regi[o]n\n"})
    assert b"KeyError: '***'" in done.stdout and b"region" not in done.stdout


@pytest.mark.parametrize(
    ("flag", "data", "reason"),
    [
        ("--job", b"{", "not JSON"),
        ("--job", b'{"jobs": []}', "not one job"),
        ("--job", b'{"steps": [{"number": "x"}]}', "'number' must be int"),
        ("--config", b"comment: true\nredact: ['(']\n", "line 2"),
        ("--baseline", b"", "empty"),
    ],
)
def test_a_bad_option_file_stops_everything(whyred, flag, data, reason):
    done = whyred(flag, "given", "red.log", files={"given": data})
    assert (done.returncode, done.stdout) == (2, b"")
    assert reason in done.stderr.decode()


def test_an_option_for_saved_logs_is_refused_with_an_address(whyred):
    done = whyred("--conclusion=failure", "http://127.0.0.1:9/octo/shop/pull/1")
    assert done.returncode == 2 and b"--conclusion: is for saved logs" in done.stderr


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_output_in_a_pipe_is_plain(whyred, form):
    output = whyred("--format", form, stdin=RED).stdout
    assert b"KeyError: 'region'" in output and b"shop/tax.py:41" in output
    assert b"\x1b" not in output


def test_output_on_a_terminal_is_coloured():
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    try:
        subprocess.run(
            COMMAND, input=RED, stdout=theirs, env=PLAIN_ENVIRONMENT | {"TERM": "xterm"}, check=True
        )
        assert b"\x1b[" in os.read(ours, 4096)
    finally:
        os.close(ours)
        os.close(theirs)


def test_none_of_the_servers_dependencies_is_imported():
    argv = [sys.executable, "-X", "importtime", *COMMAND[1:]]
    report = subprocess.run(argv, input=RED, capture_output=True, check=True).stderr.decode()
    imported = {row.rpartition("|")[2].strip().partition(".")[0] for row in report.splitlines()}
    assert "re2" in imported
    assert not imported & {
        "aiohttp",
        "dbos",
        "githubkit",
        "pydantic",
        "rich",
        "sqlalchemy",
        "structlog",
        "yaml",
    }
