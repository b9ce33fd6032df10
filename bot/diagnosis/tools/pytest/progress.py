"""pytest's one-line verdicts: verbose progress and the short summary."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.odd_paths import as_printed
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_OUTCOMES = r"FAILED|ERROR|RERUN|PASSED|SKIPPED|XFAIL|XPASS|SUBFAIL(?:ED)?"
_NODE = r"[^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)"
_BEFORE = r"(?:\[gw\d+\] (?:\[ *\d+%\] )?|[(\[].*?[)\]] )?"
"""A worker and its progress, or a subtest's parameters."""
# The outcome comes first in the summary and under xdist, and last in verbose progress.
_OUTCOME_FIRST = Pattern(
    rf"^{_BEFORE}({_OUTCOMES})(?:[(\[].*?[)\]]|\S+)? (?:\[[\d.]+s\] )?"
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


class Verdict(NamedTuple):
    test: str
    role: Role
    message: str | None = None


def verdict_in(text: str) -> Verdict | None:
    if "::" not in text and not text.startswith("ERROR "):
        return None
    if found := _OUTCOME_LAST.match(text):
        return Verdict(found[1], _ROLES.get(found[2], Role.NOISE))
    if found := _OUTCOME_FIRST.match(text):
        test, message = _test_and_message(found[2])
        return Verdict(test, _ROLES.get(found[1], Role.NOISE), message)
    return None


def _test_and_message(text: str) -> tuple[str, str | None]:
    """A dash parts the two, but parameters may hold dashes too: `test_ix[a[0] - c] - assert 0`."""
    test, _, message = text.partition(" - ")
    if "[" not in test.partition("::")[2]:
        return test, message or None
    ends = [found.start() + 1 for found in islice(_PARAMETERS_END.finditer(text), _MAX_DASHES)]
    closed = (end for end in ends if text.count("[", 0, end) <= text.count("]", 0, end))
    end = next(closed, ends[0] if ends else len(text))
    if not _MESSAGE.match(text[end:]):
        # In `test_ix[a] - b] - assert 0` the parameters hold a bracket that nothing opened.
        unopened = (at for at in ends if text.count("[", end, at) < text.count("]", end, at))
        end = next((at for at in unopened if _MESSAGE.match(text[at:])), end)
    return text[:end], text[end:].removeprefix(" - ") or None


def has_passed(text: str) -> bool:
    """A quick test, since most lines of a verbose run are such."""
    return "::" in text and (" PASSED" in text or " SKIPPED" in text or " XFAIL" in text)


def command(test: str) -> tuple[str, ...]:
    file = as_printed(test.partition("::")[0])
    # pytest takes a bracket in a path for the start of parameters.
    return ("pytest", test) if "." in file and "[" not in file and test[0] not in "-@" else ()


@reads(
    rf"^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:{_OUTCOMES})\S* (?:\S+ )?\S+\.(?:py\b|\w+::)"
    r"|(?:^|[)\]] )SUBFAIL.* \S+\.py::"
    rf"|^[^\s:]+\.\w+::.* (?:\(')?(?:{_OUTCOMES})\b"
)
def pytest_verdict(lines: Lines, at: int) -> Iterator[Block]:
    verdict = verdict_in(lines[at].text)
    if not verdict:
        return
    if verdict.role is Role.NOISE:
        end = block_end(lines, at + 1, lambda line: not has_passed(line.text))
        yield Block(Role.NOISE, lines[at], range(at, end), tool="pytest")
        return
    yield Block(
        verdict.role,
        lines[at],
        range(at, at + 1),
        kind="test",
        tool="pytest",
        test=verdict.test,
        frames=[Frame(verdict.test.partition("::")[0])],
        message=verdict.message,
        reproduce=command(verdict.test),
    )
