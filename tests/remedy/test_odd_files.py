"""However a file is written, a patch for it is what its tool writes, or is not offered."""

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.repository.patches import files_to_check, with_checked_patches
from tests.diagnosis.logs import EXIT, job_log, script
from tests.remedy.odd_files import PATHS, PYTHON, TOOLS, files_in, patches_as_given, run_tool
from tests.remedy.project import needs

FORMATS = {"json", "text", "agent", "markdown"}
ORDINARY = [
    *("plain, middle", "plain, first line", "plain, third line", "blank lines at the end", "tab"),
    *("trailing blanks", "non-ASCII", "NFD", "timestamp", "Markdown", "character class", *PATHS),
]
UNSEEN = ["form feed", "joined emoji", "non-breaking space", "zero-width space", "line separator"]
ONLY_THE_FILE_SHOWS = ["CRLF", "CRLF on the changed line"]
RUFF = ["ruff --diff", "ruff --check", "git diff", "git diff --color"]


def run_of(tool, trait):
    needs(TOOLS[tool].write.split()[0])
    return run_tool(TOOLS[tool], trait)


def exact_formats(run, diagnosis):
    """Those that offer a patch. It must make what the tool makes."""
    patches = patches_as_given(diagnosis)
    assert {run.result_of(patch) for patch in set(patches.values())} <= {run.after}
    return set(patches)


@pytest.mark.parametrize("tool", RUFF)
def test_an_offered_patch_is_exact_and_an_ordinary_file_has_one(tool):
    for trait in files_in(PYTHON):
        if not (run := run_of(tool, trait)):
            continue
        alone = diagnose(run.log)
        if trait not in ONLY_THE_FILE_SHOWS:
            offered = exact_formats(run, alone)
            assert offered == FORMATS or trait not in ORDINARY, trait
        files = {path: run.before for path in files_to_check(alone) if path == run.path}
        checked = with_checked_patches(alone, files)
        if trait in ONLY_THE_FILE_SHOWS:
            assert not patches_as_given(checked), trait
        else:
            assert checked == alone, trait
        assert checked.findings[0].hint, trait


@pytest.mark.parametrize("trait", [*UNSEEN, "BOM, first line"])
def test_json_keeps_the_characters_that_a_report_cannot_show(trait):
    run = run_of("ruff --diff", trait)
    assert exact_formats(run, diagnose(run.log)) == {"json"}


@pytest.mark.parametrize(
    ("tool", "trait"),
    [
        ("ruff --diff", "no final newline, last line"),
        ("ruff --diff", "long line"),
        ("ruff check", "BOM, third line"),
        ("diff -u", "path with spaces"),
        ("diff -u", "non-ASCII path"),
        ("black", "BOM, third line"),
        ("black --color", "BOM, middle"),
        ("rustfmt", "no final newline, middle"),
        ("rustfmt", "no final newline, last line"),
        ("rustfmt", "blank lines at the end"),
        ("yapf", "blank lines at the end"),
    ],
)
def test_a_patch_is_offered_where_the_log_holds_what_it_needs(tool, trait):
    run = run_of(tool, trait)
    assert "json" in exact_formats(run, diagnose(run.log))


@pytest.mark.parametrize(
    ("tool", "trait"),
    [
        ("black", "BOM, first line"),
        ("black", "runner's debug"),
        ("isort", "no final newline, last line"),
        ("autopep8", "CR in a line"),
        ("yapf", "no final newline, last line"),
        ("gofmt", "CRLF"),
        ("rustfmt", "CR in a line"),
        ("rustfmt", "runner's debug"),
        ("prettier", "Latin-1"),
    ],
)
def test_a_patch_is_withheld_where_the_log_leaves_it_in_doubt(tool, trait):
    diagnosis = diagnose(run_of(tool, trait).log)
    assert not patches_as_given(diagnosis)
    assert diagnosis.findings[0].hint


def test_a_log_that_keeps_the_files_returns_gives_an_exact_patch():
    run = run_of("ruff --diff", "CRLF")
    lines = run.output.decode().split("\n")[:-1]
    log = job_log([*script("ruff format --diff"), *lines, EXIT])
    assert exact_formats(run, diagnose(log)) == {"json"}


@pytest.mark.parametrize(
    "save",
    [
        lambda log: log.replace(b"\n", b"\r\n"),
        lambda log: log.decode().encode("utf-16"),
        lambda log: b"".join(b"\xef\xbb\xbf" + line for line in log.splitlines(True)),
        lambda log: b"".join(b"lint\tFormat\t" + line for line in log.splitlines(True)),
        lambda log: b"".join(line[29:] for line in log.splitlines(True)),
    ],
    ids=["CRLF", "UTF-16", "byte order marks", "gh run view", "no timestamps"],
)
@pytest.mark.parametrize("tool", ["ruff --diff", "ruff --check", "git diff --color"])
def test_how_the_log_was_saved_does_not_change_the_patch(tool, save):
    run = run_of(tool, "non-ASCII")
    assert exact_formats(run, diagnose(save(run.log))) == FORMATS
