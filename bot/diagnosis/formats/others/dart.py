"""Dart and Flutter: uncaught exceptions, the test runner and the analyser."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import (
    BLANK,
    below,
    diagnostic,
    frames_in,
    past,
    texts,
    until,
    without,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_FRAME = Pattern(
    r"(?:#\d+ +.*? \()?(?:file://)?(?P<path>(?:dart:|package:)[^\s:]+|\S+\.dart)"
    r"(?:[: ](?P<line>\d{1,9}))?"
)
_STACK = Pattern(r"#\d+ |<asynchronous suspension>")


def _stack(lines: Lines) -> list[Frame]:
    """`package:` names no file of the repository, even when the package is the user's."""
    return [
        frame._replace(library=frame.path.startswith(("dart:", "package:")))
        for frame in frames_in(lines, _FRAME)
    ]


_UNCAUGHT_STOP = Pattern(r"#0 |Unhandled exception:$")


@reads(r"^Unhandled exception:$")
def uncaught(lines: Lines, at: int) -> Iterator[Block]:
    stack = until(lines, at + 1, _UNCAUGHT_STOP, 20)
    if stack > at + 1 and text_at(lines, stack).startswith("#0 "):
        end = past(lines, stack, _STACK)
        frames = _stack(lines[stack:end])
        yield Block(
            Role.FAILURE,
            below(lines, at, stack),
            range(at, end),
            (),
            "exception",
            "dart",
            frames=frames,
        )


_FAILED = Pattern(r"(?:\d+:\d\d )?\+\d+(?: ~\d+)? -\d+: (.*) \[E\]$|❌ (.*) \(failed\)$")
_TEST_STOP = Pattern(
    r"(?:\d+:\d\d )?\+\d+[ :]|✅|❌|To run this test again|Consider enabling|\d+ tests? passed"
)


@reads(r"\+\d+(?: ~\d+)? -\d+: .* \[E\]$|^❌ .* \(failed\)$")
def failed_test(lines: Lines, at: int) -> Iterator[Block]:
    if not (test := _FAILED.match(lines[at].text)):
        return
    end = until(lines, at + 1, _TEST_STOP)
    said = without(lines[at + 1 : end], _FRAME) or [lines[at]]
    elsewhere = said[0].text.startswith("Test failed. See exception logs above")
    yield Block(
        Role.SUMMARY if elsewhere else Role.FAILURE,
        said[0],
        range(at, end),
        kind="test",
        tool="dart test",
        test=test[1] or test[2],
        frames=_stack(lines[at + 1 : end]),
        identity=[test[1] or test[2], *texts(said)] if said[0].text.startswith("Expected") else (),
    )


_CAUGHT_STOP = Pattern(r"══")


@reads(r"^══╡ EXCEPTION CAUGHT BY ")
def flutter_exception(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _CAUGHT_STOP, 500)
    said = next(
        (n + 1 for n in range(at + 1, min(at + 5, end - 1)) if lines[n].text.endswith(":")), None
    )
    if said is not None:
        stack = [line for line in lines[said:end] if line.text.startswith("#")]
        shown = [*lines[at + 1 : until(lines, said, BLANK, 8)], *stack]
        span = range(at, end)
        yield Block(
            Role.FAILURE,
            below(lines, said - 1, end),
            span,
            shown,
            "test",
            "flutter",
            frames=_stack(stack),
        )


analyser = diagnostic(
    r"^(?:error|warning|info) - \S+\.dart:\d",
    r"(?:error|warning|(?P<warning>info)) - (?P<path>\S+):(?P<line>\d{1,9}):\d+ - (?P<message>.+)",
    "dart analyze",
)
_ISSUE = r"\w+ • (?P<message>.+) • (?P<path>\S+):(?P<line>\d{1,9}):\d+ • "
flutter_analyser = diagnostic(r"^(?:error|warning) • ", _ISSUE, "flutter analyze")
# It fails the run too by default, but is to be read after the errors.
flutter_remark = diagnostic(r"^info • ", _ISSUE, "flutter analyze", role=Role.SUMMARY)

FORMATS = (uncaught, failed_test, flutter_exception, analyser, flutter_analyser, flutter_remark)
