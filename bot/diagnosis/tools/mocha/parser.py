"""Mocha's list of failures, which Cypress and Hardhat print too."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, block_end, reads
from bot.diagnosis.parse.spans import non_blank_lines, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.thrown import (
    NAMES_ERROR,
    failed_test_block,
    is_step_end,
    name_pattern,
)

_COUNT = Pattern(r"^\d+ (?:passing|failing)\b")
_CYPRESS = Pattern(r"CypressError|Timed out retrying|__cypress|Context\.eval|\bcy\.\w+\(")
_ATTEMPT = Pattern(r"^\(Attempt \d+ of \d+\) (.+)")


def _ends_report(line: Line) -> bool:
    is_totals = line.text[:1].isdigit() and bool(_COUNT.match(line.text))
    return (
        is_totals
        or line.text.startswith(("(Results)", "npm ERR!", "npm error"))
        or is_step_end(line)
    )


@reads(r"^\d+ failing$")
def mocha_failures(lines: Lines, index: int) -> Iterator[Block]:
    first = skip_blank(lines, index + 1)
    if not text_at(lines, first).startswith("1)"):
        return
    yield Block(Role.NOISE, lines[index], range(index, first), tool="mocha")
    for start, stop in _numbered_entries(lines, first):
        title_end = _title_end(lines, start, stop)
        title = " ".join(line.text for line in non_blank_lines(lines, start, title_end))
        test = title.partition(")")[2].strip().removesuffix(":")
        block = failed_test_block(lines, range(start, title_end), stop, "mocha", test or None)
        if any(_CYPRESS.search(line.text) for line in block.shown):
            yield block._replace(tool="cypress")
        elif test and '" hook' not in test and "Uncaught error outside" not in test:
            yield block._replace(reproduce=("npx", "mocha", "--grep", name_pattern(test)))
        else:
            yield block


def _numbered_entries(lines: Lines, index: int) -> Iterator[tuple[int, int]]:
    """Yield each entry's start and stop.

    Entries count up from 1, which tells them from a list in a message or a later run's progress.
    """
    count = 1
    while text_at(lines, index).startswith(f"{count})"):
        count += 1
        stop = _entry_end(lines, index, f"{count})")
        yield index, stop
        index = stop


def _entry_end(lines: Lines, start: int, next_label: str) -> int:
    return block_end(
        lines, start + 1, lambda line: line.text.startswith(next_label) or _ends_report(line)
    )


def _title_end(lines: Lines, start: int, stop: int) -> int:
    """Return the index after a title, which has a line for each suite and ends in a colon."""
    max_lines = min(stop - start, 12)
    error = block_end(
        lines, start + 1, lambda line: not line.text or NAMES_ERROR.match(line.text), max_lines - 1
    )
    if error < start + max_lines and lines[error].text and lines[error - 1].text.endswith(":"):
        return error
    for index in range(start, start + max_lines):
        text = lines[index].text
        if not text and index == start + 1 and lines[start].text.endswith(")"):
            continue  # Some reporters put the number on a line of its own.
        if not text or (index > start and NAMES_ERROR.match(text)):
            return index
        # A suite's own name may end in a colon. The first line's indent is that of its number.
        nested_indent = lines[index].indent + (5 if index == start else 2)
        if text.endswith(":") and not (
            index + 1 < stop and lines[index + 1].indent == nested_indent
        ):
            return index + 1
    return start + 1


@reads(r"^\(Attempt \d+ of \d+\) ")
def cypress_attempt(lines: Lines, index: int) -> Iterator[Block]:
    """Read a retried Cypress test, which is flaky if the line after its attempts is a pass."""
    end = block_end(lines, index, lambda line: not line.text.startswith("(Attempt "))
    if match := _ATTEMPT.match(lines[index].text):
        passed = text_at(lines, end).startswith((f"✓ {match[1]}", f"√ {match[1]}"))
        role = Role.FLAKY if passed else Role.NOISE
        yield Block(role, lines[index], range(index, end), (), "test", "cypress", match[1])
