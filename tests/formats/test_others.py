"""What the fixtures of scripts, linters and deployment tools cannot show: damaged logs, refusals."""

from pathlib import Path

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.blocks import Line, Role
from bot.diagnosis.formats.others import FORMATS
from bot.diagnosis.patterns import PatternSet
from bot.diagnosis.unwrap import unwrap
from tests.formats.test_compiled import CountedLines
from tests.formats.test_fixtures import as_job_log

TRIGGERS = PatternSet([one.trigger for one in FORMATS])


def lines_of(text):
    return unwrap(list(enumerate(text.split("\n"), 1)))[0]


def blocks_at(lines, at):
    asked = (list(FORMATS[index].parse(lines, at)) for index in TRIGGERS.matching(lines[at].text))
    return next(filter(None, asked), [])


def roles_in(lines):
    at, roles = 0, set()
    while at < len(lines):
        blocks = blocks_at(lines, at)
        roles.update(block.role for block in blocks)
        at = max([at + 1, *(block.span.stop for block in blocks)])
    return roles


@pytest.fixture(scope="module")
def triggered():
    """One example of each kind of line that triggers a format, in each tool's fixtures."""
    found = {}
    for log in sorted((Path(__file__).parent / "fixtures").glob("*/*.log")):
        text = log.read_text(encoding="utf-8", errors="replace")
        for lines in unwrap(list(enumerate(text.split("\n"), 1))):
            for at, line in enumerate(lines):
                if hits := TRIGGERS.matching(line.text):
                    found[log.parent.name, *hits, line.text[:4]] = (lines, at)
    assert len(found) > 100
    return list(found.values())


def test_a_log_cut_anywhere_gives_blocks_within_it(triggered):
    for whole, at in triggered:
        for start in {0, max(at - 1, 0), at}:
            for stop in range(at + 1, min(at + 12, len(whole) + 1)):
                lines = whole[start:stop]
                for block in blocks_at(lines, at - start):
                    assert 0 <= block.span.start < block.span.stop <= len(lines), whole[at]
                    assert block.headline.text, whole[at]


def test_a_line_lost_or_blanked_near_the_trigger_gives_blocks_within_the_log(triggered):
    for whole, at in triggered:
        for lost in {*range(max(at - 3, 0), min(at + 6, len(whole)))} - {at}:
            for instead in ([], [Line(whole[lost].number, "")]):
                lines = [*whole[:lost], *instead, *whole[lost + 1 :]]
                for block in blocks_at(lines, lines.index(whole[at])):
                    assert 0 <= block.span.start < block.span.stop <= len(lines), whole[at]
                    assert block.headline.text, whole[at]


@pytest.mark.parametrize("period", [1, 2])
def test_lines_repeated_without_end_are_read_a_bounded_number_of_times(triggered, period):
    for whole, at in triggered:
        repeated = whole[at : at + period] * (240 // period)
        lines = CountedLines([Line(n, line.text) for n, line in enumerate(repeated)])
        roles_in(lines)
        assert lines.reads < 100 * len(lines), whole[at]


@pytest.mark.parametrize(
    "text",
    [
        "1) Install the package\n2) Run the tests",
        "Error:\nthe cache is cold",
        "lib/cart.rb:3:in `total': warning: Object#=~ is deprecated",
        "PHP Deprecated:  Return type should be compatible in /app/src/Cart.php on line 3",
        "Use of uninitialized value $tax in addition (+) at lib/Cart.pm line 3.",
        "not ok 2 - applies coupons # TODO not built",
        "# Failed test paths are listed below",
        "./build.sh: line 3: 412 Terminated  sleep 100",
        "awk: line 2: missing } near end of file",
        "unknown key at settings.yml line 3.",
        "! Important: read the notes",
        "--- Expected\n+++ Actual\n@@ -1 +1 @@\n-3\n+2",
        "Total: 0 (HIGH: 0, CRITICAL: 0)",
        "src/Cart.hs:3:1: warning: [-Wunused-imports]\n    The import is redundant",
        'fatal: [web]: FAILED! => {"msg": "no such file"}\n...ignoring',
        "cart.yml\n  1:1  warning  missing document start  (document-start)",
        "git : Cloning into 'shop'...\nAt line:1 char:1\n+ git clone\n+ CategoryInfo : NotSpecified\n+ FullyQualifiedErrorId : NativeCommandError",
    ],
)
def test_what_a_job_survives_is_no_failure(text):
    assert roles_in(lines_of(text)) <= {Role.WARNING, Role.NOISE}


def test_an_error_after_a_diff_is_not_taken_for_its_content():
    log = b"diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n-a\n+b\n c\na.c:1:1: error: unknown type name"
    assert "unknown type" in diagnose(as_job_log(log), conclusion="failure").findings[0].headline


def test_a_path_from_the_log_does_not_pass_for_an_option():
    (block,) = blocks_at(lines_of("#   Failed test 'a'\n#   at --exec=x.t line 4."), 0)
    assert block.reproduce == ("prove", "-lv", "./--exec=x.t")
