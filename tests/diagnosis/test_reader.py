"""Logs as people have them, and logs too large to keep."""

import re

import pytest

from bot.diagnosis import (
    Diagnosis,
    LogReader,
    LogTooLargeError,
    NotALogError,
    PatternError,
    ProjectRules,
    Rule,
    diagnose,
    read_log,
)
from bot.diagnosis.read.reader import CHUNK_BYTES
from tests.diagnosis.logs import job_log, script, traceback

CLEAN = job_log(
    script("pip install ."), script("pytest", traceback("KeyError: 'région'"), fails=True)
)
TEXT = CLEAN.decode()
BOM = "\ufeff"
GH = re.sub(r"(?m)^(?=.)", "test\tUNKNOWN STEP\t", TEXT)
ODD = b"Complete job name: test"
SAVED = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "crlf twice": CLEAN.replace(b"\n", b"\r\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "a bom on every line": (BOM + TEXT.replace("\n", "\n" + BOM)).encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a bom": TEXT.encode("utf-16-le"),
    "utf-16 big-endian": (BOM + TEXT).encode("utf-16-be"),
    "windows-1252": TEXT.encode("cp1252"),
    "invalid bytes": CLEAN.replace(b"job name", b"\xff\xc3\x00 name"),
    "colour": CLEAN.replace(b"KeyError", b"\x1b[1;31mKeyError\x1b[0m"),
    "colour as text": CLEAN.replace(b"KeyError", b"^[[1;31mKeyError^[[0m"),
    "progress bar": CLEAN.replace(b"Traceback", b" 10%|#  |\r 99%|###|\r\x1b[KTraceback"),
    "no timestamps": re.sub(rb"(?m)^\S+Z ", b"", CLEAN),
    "no indentation": re.sub(rb"Z +", b"Z ", CLEAN),
    "no line breaks": b" ".join(CLEAN.split()),
    "no last line break": CLEAN.rstrip(),
    "trailing spaces": CLEAN.replace(b"\n", b"  \n"),
    "gh": re.sub(rb"(?m)^(?=.)", b"test (3.12)\tUNKNOWN STEP\t", CLEAN),
    "utf-32": TEXT.encode("utf-32"),
    "utf-32 with an emoji": TEXT.replace("Current", "📦 Current").encode("utf-32"),
    "utf-16 in Russian": TEXT.replace("Current runner", "Версия агента").encode("utf-16-le"),
    "utf-16 cut short": TEXT.encode("utf-16")[:-3],
    "utf-16 big-endian without a bom": TEXT.encode("utf-16-be"),
    "utf-16 in colour": TEXT.replace("Z ", "Z \x1b[1;31m\x1b[0m").encode("utf-16-le"),
    "cr but for one line": CLEAN.replace(b"\n", b"\r").replace(b"\r", b"\n", 1),
    "gh in utf-16": GH.encode("utf-16"),
    "gh with a symbol in the name": GH.replace("test\t", "≡ƒôª test\t").encode(),
    "gh after a prompt": ("PS> gh run view --log\n" + GH.partition("\n")[2]).encode(),
    **{
        f"gh through {page}": GH.replace("\t2026", f"\t{mark}026").encode("utf-8-sig")
        for page, mark in {"cp437": "∩╗┐2", "cp1252": "ï»¿2", "gbk": "锘?", "ascii": "???2"}.items()
    },
    "a bom through cp437": ("∩╗┐" + TEXT.replace("\n", "\n∩╗┐")).encode(),
    "a line of travis": CLEAN.replace(ODD, b"travis_fold:start:a").replace(b"Current", b"A"),
    "a line of gitlab": CLEAN.replace(ODD, b"Running with gitlab-runner 17"),
    "a line of gh": CLEAN.replace(ODD, b"a\tb\t2026-01-02T03:04:05.1234567Z c"),
    "a line of times": CLEAN.replace(ODD, b" 2026-01-02T03:04:05.1234567Z" * 200),
    "a line of binary": CLEAN.replace(ODD, bytes(range(14, 27)) * 50),
    "a line of nuls": CLEAN.replace(ODD, bytes(3_000)),
    "a line of html": b"<html>502</html>\n" + CLEAN.partition(b"\n")[2],
}


def essence(diagnosis):
    return diagnosis.verdict, [
        (one.headline, one.log_line, one.step, one.location, one.confidence, one.fingerprint)
        for one in diagnosis.findings
    ]


def padding(megabytes, text="test {} of the suite took a while and is fine"):
    return "\n".join(text.format(n) for n in range(megabytes * 13_000))


@pytest.mark.parametrize("form", SAVED)
def test_however_it_was_saved_the_finding_is_the_same(form):
    assert essence(diagnose(SAVED[form])) == essence(diagnose(CLEAN))


def test_a_pasted_traceback_gets_its_lines_back():
    text = traceback().replace("\nKey", '\n  File "b.py", line 2, in go\n    go()\nKey')
    assert essence(diagnose(" ".join(text.split()).encode())) == essence(diagnose(text.encode()))


def test_gh_output_names_the_step_and_each_failed_job_counts():
    def of(job, log):
        return re.sub(rb"(?m)^(?=.)", job + b"\tCheck\t", log)

    other = job_log(script("make", "a.c:1:1: error: expected ';'", fails=True))
    passed = job_log(script("npm ci"), script("npm test"))
    diagnosis = diagnose(of(b"a", CLEAN) + of(b"b", other) + of(b"c", passed))
    assert diagnosis.verdict == "failed"
    assert {(one.kind, one.step) for one in diagnosis.findings} == {
        ("exception", "Check"),
        ("compile", "Check"),
    }


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (bytes(range(256)) * 8, "binary"),
        (bytes(5_000), "binary"),
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"<!DOCTYPE html>\n<html><title>Sign in</title>", "web page"),
        (
            b'<?xml version="1.0"?><Error><Code>AuthenticationFailed</Code></Error>',
            "AuthenticationFailed",
        ),
        (b'{"message": "Not Found", "documentation_url": "x", "status": "404"}', "error page"),
    ],
)
def test_what_is_no_log_is_refused_with_the_reason(data, reason):
    with pytest.raises(NotALogError, match=reason):
        diagnose(data)


def test_a_log_past_the_limit_is_refused_as_soon_as_it_is():
    reader = LogReader(limit=1024)
    reader.feed(b"x\n" * 512)
    with pytest.raises(LogTooLargeError, match="limit of 1 KiB"):
        reader.feed(b"x")


def test_a_calmly_worded_cause_in_the_middle_of_a_long_step_is_kept():
    output = f"{padding(3)}\nshop/tax.py:1:8: F401 `os` imported but unused\n{padding(3)}"
    found = diagnose(job_log(script("./ci", output, fails=True))).findings[0]
    assert found.headline == "F401 `os` imported but unused"


@pytest.mark.parametrize("before", [0, 3, 6])
def test_a_cause_anywhere_in_a_long_step_is_found_at_its_line(before):
    log = job_log(
        script("pytest", f"{padding(before)}\n{traceback()}\n{padding(6 - before)}", fails=True)
    )
    diagnosis = diagnose(log)
    assert diagnosis.findings[0].headline == "KeyError: 'region'"
    assert log.split(b"\n")[diagnosis.findings[0].log_line - 1].endswith(b"KeyError: 'region'")
    assert "only skimmed" in diagnosis.notes[0]


@pytest.mark.parametrize("form", ["utf-16", "flattened"])
def test_the_size_of_the_pieces_fed_does_not_matter(form):
    clean = job_log(script("pytest", f"{padding(2)}\n{traceback()}", fails=True))
    log = clean.decode().encode("utf-16") if form == "utf-16" else b" ".join(clean.split())
    pieces = (log[at : at + 70_001] for at in range(0, len(log), 70_001))
    assert essence(diagnose(pieces)) == essence(diagnose(clean))


def test_a_header_that_a_chunk_ends_in_is_read_whole():
    log = job_log(script("npm ci", "FILL"), script("pytest", traceback(), fails=True))
    room = CHUNK_BYTES - log.rindex(b"shell: ")
    finding = diagnose(log.replace(b"FILL", b"ok \n" * (room // 4))).findings[0]
    assert (finding.headline, finding.step) == ("KeyError: 'region'", "Run pytest")


def test_what_is_kept_is_bounded():
    step = script(
        "make", padding(1, "a{0}.c:1:1: error: unknown type name 'kind' in this file"), fails=True
    )
    log = read_log([job_log(step).replace(b"Cleaning up", b"")] * 40)
    assert sum(len(piece.data) for one in log.steps for piece in one.pieces()) < 14 << 20


def test_harmless_errors_that_a_huge_step_repeats_do_not_push_its_cause_out():
    calm = "\n".join(["a line of the build that says nothing, at some length " * 4] * 50)
    noise = "".join(
        f"probe error: no {letter}\n{calm}\n" for letter in "abcdefghijklmnopqrstuvwxyz"
    )
    log = job_log(script("make", f"NOISE\n{traceback()}\nMORE", fails=True))
    log = log.replace(b"NOISE", noise.encode() * 10).replace(b"MORE", noise.encode() * 130)
    findings = diagnose(read_log(log, ProjectRules(ignore=("^probe",)))).findings
    assert findings[0].headline == "KeyError: 'region'"


def test_a_huge_log_keeps_the_errors_of_the_steps_that_it_survived():
    calm = "\n".join(["a line of the build that says nothing"] * 6_000)
    survived = script("make lint", f"{calm}\n{traceback('OSError: gone')}\n{calm}", fails=True)
    fatal = script("pytest", traceback(), fails=True)
    log = job_log(script("make docs", fails=True), survived, script("make", "FILL"), fatal)
    findings = diagnose(log.replace(b"FILL", calm.encode() * 160)).findings
    assert findings[0].headline == "KeyError: 'region'"
    survivor = next(finding for finding in findings if finding.headline == "OSError: gone")
    assert survivor.log_line == log.count(b"\n", 0, log.index(b"OSError: gone")) + 1


def test_thousands_of_steps_do_not_hide_the_failure():
    log = job_log(
        *[script("echo hello", "hello " * 400)] * 4_000, script("pytest", traceback(), fails=True)
    )
    assert diagnose(log).findings[0].headline == "KeyError: 'region'"


def test_a_cause_among_many_groups_that_look_like_steps_is_found():
    groups = "\n".join(f"##[group]Run part {n}\n" + "fine so far\n" * 300 for n in range(150))
    diagnosis = diagnose(job_log(script("./ci", f"{groups}\n{traceback()}\n{groups}", fails=True)))
    assert diagnosis.findings[0].headline == "KeyError: 'region'"
    assert "only skimmed" in diagnosis.notes[0]


def test_a_line_of_megabytes_is_one_line():
    finding = diagnose(
        job_log(script("./ci", "x " * 2_000_000 + "\n" + traceback(), fails=True))
    ).findings[0]
    assert (finding.headline, finding.log_line) == ("KeyError: 'region'", 11)


def test_a_repositorys_rule_wins_even_in_the_middle_of_a_long_step():
    project = ProjectRules(
        rules=(Rule(id="drift", pattern="^schema drift in", kind="policy", hint="Migrate."),)
    )
    log = job_log(
        script(
            "./ci", f"{padding(2)}\nschema drift in orders\n{padding(2)}\n{traceback()}", fails=True
        )
    )
    finding = diagnose(read_log(log, project)).findings[0]
    assert (finding.rule, finding.kind, finding.hint) == ("drift", "policy", "Migrate.")


def test_a_repository_can_ignore_and_redact():
    project = ProjectRules(ignore=("ValueError: cold",), redact=(r"cust-\d+",))
    log = job_log(
        script(
            "./ci",
            f"{traceback('KeyError: cust-991')}\n{traceback('ValueError: cold')}",
            fails=True,
        )
    )
    assert [one.headline for one in diagnose(read_log(log, project)).findings] == ["KeyError: ***"]


@pytest.mark.parametrize("pattern", ["(", "a(?=b)", "x*", "a" * 501, r"\pL{900}"])
def test_an_unfit_pattern_is_refused(pattern):
    with pytest.raises(PatternError):
        ProjectRules(ignore=(pattern,))


def test_a_diagnosis_survives_json():
    diagnosis = diagnose(CLEAN)
    assert Diagnosis.from_json(diagnosis.to_json()) == diagnosis
