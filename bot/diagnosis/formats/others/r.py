"""R: errors that halt a script, testthat, and the complaints of `R CMD check`."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import below, first, texts, until, without
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_BANNER = Pattern(
    r"(?:[─-]+ )?(?:\d+\. )?(?P<outcome>Failure|Error)(?: \('?(?P<path>[^:')]+):"
    r"(?P<line>\d{1,9})[^)]*\))?"
    r": (?P<test>.*?)(?: \(@(?P<old_path>[^#]+)#(?P<old_line>\d{1,9})\))?(?: +[─-]*)?$"
)
_TEST_STOP = Pattern(
    r"(?:[─-]+ )?(?:\d+\. )?(?:Failure|Error|Warning|Skip) \(|[─═=-]{2}|\[ FAIL \d"
    r"|testthat results|\* "
)
_PREAMBLE = Pattern(r"Error in `.*`:$|<\S+/error/condition>|Error:$")


@reads(r"^(?:(?:──|--) )?(?:\d+\. )?(?:Failure|Error)(?: \(\S+\.[rR]:\d|: .* \(@\S+#\d)")
def testthat(lines: Lines, at: int) -> Iterator[Block]:
    if not (banner := _BANNER.match(lines[at].text)):
        return
    end = until(lines, at + 1, _TEST_STOP, 100)
    said = without(lines[at + 1 : end], _PREAMBLE) or [lines[at]]
    path, line = banner["path"] or banner["old_path"], banner["line"] or banner["old_line"]
    if path and "/" not in path and path.startswith(("test", "helper")):
        path = f"tests/testthat/{path}"
    yield Block(
        Role.FAILURE,
        said[0],
        range(at, end),
        kind="test",
        tool="testthat",
        test=banner["test"],
        frames=[Frame(path, int(line))] if path else (),
        identity=texts(said, 3) if banner["outcome"] == "Failure" else (),
    )


_RAISED = Pattern(r"Error(?: in .*)? ?:|Execution halted$")
_TESTS_FAILED = Pattern(
    r"Error: (?:Test failures|testthat unit tests|R CMD check found|Tests? failed)"
)
_BULLET = Pattern(r"! ")


@reads(r"^Execution halted$")
def halted(lines: Lines, at: int) -> Iterator[Block]:
    start = find_back(lines, at, lambda line: _RAISED.match(line.text), 40)
    if start is None or lines[start].text == "Execution halted":
        return
    report = lines[start : at + 1]
    said = below(lines, start, at) if lines[start].text.endswith(":") else lines[start]
    wraps = (
        _TESTS_FAILED.match(lines[start].text) or text_at(lines, start + 1) == "! Test failures."
    )
    yield Block(
        Role.WRAPPER if wraps else Role.FAILURE,
        first(report[::-1], _BULLET) or said,
        range(start, at + 1),
        kind="exception",
        tool="R",
    )


_CHECK_STOP = Pattern(r"\* |[❯>] checking |\d+ errors? [✔✖]|Status: ")
_RUNS_CODE = ("checking tests", "checking examples", "can be installed", "vignette")


@reads(r"^[*❯>] checking .* \.\.\. .*(?:ERROR|WARNING|NOTE)$")
def failed_check(lines: Lines, at: int) -> Iterator[Block]:
    """A check that runs code is explained by that code's output, which is read as usual."""
    text = lines[at].text
    if any(words in text for words in _RUNS_CODE):
        yield Block(Role.SUMMARY, lines[at], range(at, at + 1), kind="test", tool="R CMD check")
        return
    end = until(lines, at + 1, _CHECK_STOP)
    # Most CI set-ups fail on a WARNING too, and none on a NOTE unless told to.
    role = {"R": Role.FAILURE, "G": Role.ERROR, "E": Role.WARNING}[text[-1]]
    said = [line for line in lines[at + 1 : end] if line.text] or [lines[at]]
    shown = lines[at : min(end, at + 12)]
    yield Block(
        role, said[0], range(at, end), shown, "lint", "R CMD check", identity=texts(shown, 3)
    )


FORMATS = (testthat, halted, failed_check)
