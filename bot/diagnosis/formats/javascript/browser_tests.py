"""Jasmine, Karma and QUnit."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.javascript.frames import frame_in
from bot.diagnosis.formats.javascript.thrown import entries, failed_test, step_ended
from bot.diagnosis.formats.spans import filled, skip_blank, text_at
from bot.diagnosis.patterns import Pattern

_BROWSER = r"[A-Z][\w ]+ [\d.]+ \([^()]+\)"
_NUMBERED = Pattern(r"^(?:\d{1,6}\)|Suite error:) (.+)")
_JASMINE_END = Pattern(r"^\d+ specs?, \d+ failure|^Executed \d+ of \d+ spec|^Pending:$|^\*+$")
_KARMA = Pattern(rf"^{_BROWSER}(?::? (ERROR)| (.+) FAILED)$")
_ANY_BROWSER = Pattern(rf"^{_BROWSER}(?:[: ]|$)")
_QUNIT_FIELDS = (">> Message: ", ">> Actual: ", ">> Expected: ")


def _is_numbered(line: Line) -> bool:
    return bool(_NUMBERED.match(line.text))


def _ends_jasmine(line: Line) -> bool:
    return bool(_JASMINE_END.match(line.text)) or step_ended(line)


@reads(r"^Failures:$|^\* +Failures +\*$")
def jasmine_failures(lines: Lines, at: int) -> Iterator[Block]:
    """Jasmine's own reporter and jasmine-spec-reporter. RSpec has the same heading."""
    boxed = lines[at].text.startswith("*")
    first = skip_blank(lines, at + 1 + boxed)
    if not boxed and text_at(lines, first + 1) != "Message:":
        return
    for start, stop in entries(lines, first, _is_numbered, _ends_jasmine):
        below = min(stop, start + 1 + (not boxed))
        test = lines[start].text.partition(" ")[2]
        block = failed_test(lines, range(start, below), stop, "jasmine", test)
        shown = [line for line in block.shown if line.text not in ("Message:", "Stack:")]
        yield block._replace(shown=shown, message=(block.message or "").removeprefix("- ") or None)


@reads(r"^[A-Z][\w ]+ [\d.]+ \([^()]+\)(?: .* FAILED|:? ERROR)$")
def karma_failure(lines: Lines, at: int) -> Iterator[Block]:
    found = _KARMA.match(lines[at].text)
    if not found:
        return
    indent = lines[at].indent
    indented = at + 1 < len(lines) and lines[at + 1].indent > indent

    def ends(line: Line) -> bool:
        outdented = indented and bool(line.text) and line.indent <= indent
        return outdented or bool(_ANY_BROWSER.match(line.text)) or step_ended(line)

    stop = block_end(lines, at + 1, ends)
    block = failed_test(lines, range(at, at + 1), stop, "karma", found[2])
    yield block._replace(span=range(at, stop)) if indented else block


@reads(r"^FAILED TESTS:$")
def karma_mocha_summary(lines: Lines, at: int) -> Iterator[Block]:
    """karma-mocha-reporter: suites, a crossed test, the browsers, and the error."""

    def is_test(line: Line) -> bool:
        return line.text.startswith(("✖ ", "× ", "✗ "))

    def ends(line: Line) -> bool:
        return line.text.startswith(("=====", "npm ", "FAILED TESTS:")) or step_ended(line)

    first = block_end(lines, at + 1, lambda line: is_test(line) or ends(line), 12)
    for start, stop in entries(lines, first, is_test, ends):
        below = block_end(
            lines, start + 1, lambda n: not _ANY_BROWSER.match(n.text), stop - start - 1
        )
        yield failed_test(lines, range(start, below), stop, "karma", lines[start].text[2:])


@reads(r"^>> Message: ")
def qunit_failure(lines: Lines, at: int) -> Iterator[Block]:
    """grunt-contrib-qunit: the test's name, then the assertion's fields and its stack."""
    if not text_at(lines, at - 1).startswith(">> "):
        return
    end = block_end(lines, at + 1, lambda line: not line.text.startswith(">> "), 60)
    body = filled(lines, at, end)
    found = (frame_in(Line(line.number, line.text[2:].strip())) for line in body)
    frames = [frame._replace(lines=()) for frame in found if frame]
    fields = [line for line in body if line.text.startswith(_QUNIT_FIELDS)]
    unnamed = lines[at].text.endswith((": null", ": undefined"))
    yield Block(
        Role.FAILURE,
        lines[at - 1] if unnamed else lines[at],
        range(at - 1, end),
        [lines[at - 1], *fields],
        "test",
        "qunit",
        lines[at - 1].text[3:],
        frames,
        identity=[line.text for line in fields[1:]],
    )


FORMATS = (jasmine_failures, karma_failure, karma_mocha_summary, qunit_failure)
