"""Mocha's list of failures, which Cypress and Hardhat print too."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, block_end, reads
from bot.diagnosis.parse.spans import filled, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.thrown import (
    NAMES_ERROR,
    failed_test,
    name_pattern,
    step_ended,
)

_COUNT = Pattern(r"^\d+ (?:passing|failing)\b")
_CYPRESS = Pattern(r"CypressError|Timed out retrying|__cypress|Context\.eval|\bcy\.\w+\(")
_ATTEMPT = Pattern(r"^\(Attempt \d+ of \d+\) (.+)")


def _ends_report(line: Line) -> bool:
    counts = line.text[:1].isdigit() and bool(_COUNT.match(line.text))
    return (
        counts or line.text.startswith(("(Results)", "npm ERR!", "npm error")) or step_ended(line)
    )


@reads(r"^\d+ failing$")
def mocha_failures(lines: Lines, at: int) -> Iterator[Block]:
    first = skip_blank(lines, at + 1)
    if not text_at(lines, first).startswith("1)"):
        return
    yield Block(Role.NOISE, lines[at], range(at, first), tool="mocha")
    for start, stop in _numbered(lines, first):
        below = _title_end(lines, start, stop)
        words = " ".join(line.text for line in filled(lines, start, below))
        test = words.partition(")")[2].strip().removesuffix(":")
        block = failed_test(lines, range(start, below), stop, "mocha", test or None)
        if any(_CYPRESS.search(line.text) for line in block.shown):
            yield block._replace(tool="cypress")
        elif test and '" hook' not in test and "Uncaught error outside" not in test:
            yield block._replace(reproduce=("npx", "mocha", "--grep", name_pattern(test)))
        else:
            yield block


def _numbered(lines: Lines, at: int) -> Iterator[tuple[int, int]]:
    """Entries count up from 1, unlike a list in a message or a later run's progress."""
    count = 1
    while text_at(lines, at).startswith(f"{count})"):
        count += 1
        stop = _entry_end(lines, at, f"{count})")
        yield at, stop
        at = stop


def _entry_end(lines: Lines, start: int, following: str) -> int:
    return block_end(lines, start + 1, lambda n: n.text.startswith(following) or _ends_report(n))


def _title_end(lines: Lines, start: int, stop: int) -> int:
    """The title has a line for each suite, and its last ends in a colon."""
    reach = min(stop - start, 12)
    error = block_end(
        lines, start + 1, lambda n: not n.text or NAMES_ERROR.match(n.text), reach - 1
    )
    if error < start + reach and lines[error].text and lines[error - 1].text.endswith(":"):
        return error
    for at in range(start, start + reach):
        text = lines[at].text
        if not text and at == start + 1 and lines[start].text.endswith(")"):
            continue  # Some reporters put the number on a line of its own.
        if not text or (at > start and NAMES_ERROR.match(text)):
            return at
        # A suite's own name may end in a colon. The first line's indent is that of its number.
        deeper = lines[at].indent + (5 if at == start else 2)
        if text.endswith(":") and not (at + 1 < stop and lines[at + 1].indent == deeper):
            return at + 1
    return start + 1


@reads(r"^\(Attempt \d+ of \d+\) ")
def cypress_attempt(lines: Lines, at: int) -> Iterator[Block]:
    """A test that Cypress ran again is flaky if the line after its attempts is a pass."""
    end = block_end(lines, at, lambda line: not line.text.startswith("(Attempt "))
    if found := _ATTEMPT.match(lines[at].text):
        passed = text_at(lines, end).startswith((f"✓ {found[1]}", f"√ {found[1]}"))
        role = Role.FLAKY if passed else Role.NOISE
        yield Block(role, lines[at], range(at, end), (), "test", "cypress", found[1])
