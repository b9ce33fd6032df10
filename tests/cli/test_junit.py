"""`whyred diagnose --junit`, run as a user runs it."""

import json
import subprocess
import sys

import pytest

from tests.diagnosis.logs import job_log, script, traceback
from tests.junit.reports import SILENT, case, suite, thrown, zipped

REPORT = suite(case("total", thrown("the cart is locked")), case("empty"))
OTHER = suite(case("rate", thrown("no rate", "rate", 20)))


@pytest.fixture
def whyred(tmp_path):
    def run(*args, files=(), stdin=b"", python=()):
        for name, data in {"job.log": SILENT, "a.xml": REPORT, **dict(files)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)
        command = [sys.executable, *python, "-m", "bot", "diagnose", "--format", "json", *args]
        return subprocess.run(command, input=stdin, capture_output=True, cwd=tmp_path)

    return run


def names_in(done):
    results = map(json.loads, done.stdout.splitlines())
    return [[finding["test"] for finding in result["findings"]] for result in results]


def test_files_folders_and_archives_are_read_together(whyred):
    files = {
        "build/deep/b.xml": OTHER,
        "build/pom.xml": b"<project/>",
        "c.zip": zipped({"a.xml": REPORT}),
    }
    done = whyred(
        "job.log", "--junit", "a.xml", "--junit", "build", "--junit", "c.zip", files=files
    )

    assert (done.returncode, done.stderr) == (0, b"")
    assert names_in(done) == [["CartTest.total", "CartTest.rate"]]
    assert json.loads(done.stdout)["tests"] == {"failed": 2, "passed": 1}


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("gone.xml", "No such file or directory"),
        ("job.log", "not JUnit XML"),
        ("site", "it holds no JUnit XML"),
    ],
)
def test_an_unreadable_path_is_named_and_the_log_is_still_reported(whyred, path, reason):
    done = whyred("job.log", "--junit", path, files={"site/index.html": b"<html>"})

    assert (done.returncode, done.stderr.decode()) == (2, f"whyred: {path}: {reason}\n")
    assert names_in(done) == [[None]]


def test_a_damaged_file_in_a_folder_is_named_and_the_rest_is_used(whyred):
    done = whyred("job.log", "--junit", "out", files={"out/a.xml": REPORT[:-9], "out/b.xml": OTHER})

    assert done.returncode == 2 and b"a.xml: the XML is damaged" in done.stderr
    assert names_in(done) == [["CartTest.rate"]]


def test_no_link_in_a_folder_is_followed(whyred, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/link.xml").symlink_to(tmp_path / "a.xml")
    (tmp_path / "out/loop").symlink_to(tmp_path)

    assert names_in(whyred("job.log", "--junit", "out", files={"out/b.xml": OTHER})) == [
        ["CartTest.rate"]
    ]


def test_of_several_logs_only_those_that_lack_details_get_the_reports(whyred):
    files = {"other.log": job_log(script("./deploy", traceback(), fails=True))}

    assert names_in(whyred("job.log", "other.log", "--junit", "a.xml", files=files)) == [
        ["CartTest.total"],
        [None],
    ]


@pytest.mark.parametrize(
    ("stdin", "source"), [(b"", "a.xml"), (SILENT, "-")], ids=["none", "piped"]
)
def test_the_log_may_be_piped_or_left_out(whyred, stdin, source):
    result = json.loads(whyred("--junit", "a.xml", stdin=stdin).stdout)

    assert (result["source"], result["verdict"], result["findings"][0]["origin"]) == (
        source,
        "failed",
        "junit",
    )


def test_an_address_is_refused(whyred):
    done = whyred("http://127.0.0.1/acme/shop/pull/1", "--junit", "a.xml")

    assert done.returncode == 2 and b"--junit: is for saved logs" in done.stderr


@pytest.mark.parametrize("output_format", ["text", "markdown", "agent"])
def test_every_format_shows_the_reports_failure(whyred, output_format):
    text = whyred("job.log", "--junit", "a.xml", "--format", output_format).stdout.decode()

    assert "the cart is locked" in text and "shop/CartTest.java:12" in text


def test_a_reports_place_is_tied_to_the_diff(whyred):
    path = "src/test/java/shop/CartTest.java"
    source = "\n" * 11 + "cart.lock();\n"
    diff = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -12 +12 @@\n-cart.open();\n+cart.lock();\n"
    files = {f"code/{path}": source.encode(), "pull.diff": diff.encode()}
    done = whyred(
        "job.log", "--junit", "a.xml", "--diff", "pull.diff", "--checkout", "code", files=files
    )

    (finding,) = json.loads(done.stdout)["findings"]
    assert finding["location"] == {"path": path, "line": 12}
    assert (finding["change"]["path"], finding["change"]["line"]) == (path, 12)


def test_a_log_alone_loads_no_xml_library(whyred):
    imports = whyred("job.log", python=("-X", "importtime")).stderr.decode()

    assert "bot.diagnosis" in imports
    assert not any(library in imports for library in ("junitparser", "defusedxml", "xml.etree"))
