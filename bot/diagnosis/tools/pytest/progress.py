"""pytest's one-line results, in verbose progress and in the short summary."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_OUTCOMES = r"FAILED|ERROR|RERUN|PASSED|SKIPPED|XFAIL|XPASS|SUBFAIL(?:ED)?"
_NODE = r"[^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)"
_PREFIX = r"(?:\[gw\d+\] (?:\[ *\d+%\] )?|[(\[].*?[)\]] )?"
"""Before the outcome there may be an xdist worker and its progress, or a subtest's parameters."""
# The outcome comes first in the summary and under xdist, and last in verbose progress.
_OUTCOME_FIRST = Pattern(
    rf"^{_PREFIX}({_OUTCOMES})(?:[(\[].*?[)\]]|\S+)? (?:\[[\d.]+s\] )?"
    rf"((?:{_NODE}|[^\s:]+\.py)(?: - .*|$))"
)
_PARAMETERS_END = Pattern(r"\](?: - |$)")
_MESSAGE = Pattern(r"$| - (?:assert\b|[\w.]+(?:: |$))")
_OUTCOME_LAST = Pattern(rf"^({_NODE}) (?:<- \S+ )?(?:\(')?({_OUTCOMES})\b")
_MAX_DASHES = 20
_ROLES = {
    "FAILED": Role.SUMMARY,
    "ERROR": Role.SUMMARY,
    "SUBFAIL": Role.SUMMARY,
    "SUBFAILED": Role.SUMMARY,
    "RERUN": Role.FLAKY,
}


class PytestResult(NamedTuple):
    test: str
    role: Role
    message: str | None = None


def result_in(text: str) -> PytestResult | None:
    if "::" not in text and not text.startswith("ERROR "):
        return None
    if match := _OUTCOME_LAST.match(text):
        return PytestResult(match[1], _ROLES.get(match[2], Role.NOISE))
    if match := _OUTCOME_FIRST.match(text):
        test, message = _test_and_message(match[2])
        return PytestResult(test, _ROLES.get(match[1], Role.NOISE), message)
    return None


def _test_and_message(text: str) -> tuple[str, str | None]:
    """Split a summary line into the test's name and its message.

    A dash separates them, but parameters may hold dashes too: `test_ix[a[0] - c] - assert 0`.
    """
    test, _, message = text.partition(" - ")
    if "[" not in test.partition("::")[2]:
        return test, message or None
    ends = [match.start() + 1 for match in islice(_PARAMETERS_END.finditer(text), _MAX_DASHES)]
    closed = (end for end in ends if text.count("[", 0, end) <= text.count("]", 0, end))
    end = next(closed, ends[0] if ends else len(text))
    if not _MESSAGE.match(text[end:]):
        # In `test_ix[a] - b] - assert 0` the parameters hold a bracket that nothing opened.
        unopened = (
            index for index in ends if text.count("[", end, index) < text.count("]", end, index)
        )
        end = next((index for index in unopened if _MESSAGE.match(text[index:])), end)
    return text[:end], text[end:].removeprefix(" - ") or None


def has_passed(text: str) -> bool:
    """Whether a line reports a test that passed, was skipped or failed as expected.

    It uses no regular expression, because most lines of a verbose run are of this kind.
    """
    return "::" in text and (" PASSED" in text or " SKIPPED" in text or " XFAIL" in text)


def reproduce_command(test: str) -> tuple[str, ...]:
    file = with_odd_paths_restored(test.partition("::")[0])
    # pytest mistakes a bracket in a path for the start of parameters.
    return ("pytest", test) if "." in file and "[" not in file and test[0] not in "-@" else ()


@reads(
    rf"^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:{_OUTCOMES})\S* (?:\S+ )?\S+\.(?:py\b|\w+::)"
    r"|(?:^|[)\]] )SUBFAIL.* \S+\.py::"
    rf"|^[^\s:]+\.\w+::.* (?:\(')?(?:{_OUTCOMES})\b"
)
def pytest_verdict(lines: Lines, index: int) -> Iterator[Block]:
    result = result_in(lines[index].text)
    if not result:
        return
    if result.role is Role.NOISE:
        end = block_end(lines, index + 1, lambda line: not has_passed(line.text))
        yield Block(Role.NOISE, lines[index], range(index, end), tool="pytest")
        return
    yield Block(
        result.role,
        lines[index],
        range(index, index + 1),
        kind="test",
        tool="pytest",
        test=result.test,
        frames=[Frame(result.test.partition("::")[0])],
        message=result.message,
        reproduce=reproduce_command(result.test),
    )
