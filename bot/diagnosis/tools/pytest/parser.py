"""The sections of pytest's report."""

from collections.abc import Iterator
from itertools import takewhile

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.snippets import is_ruler
from bot.diagnosis.parse.spans import in_log_order, non_blank_lines
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.pytest.entry import is_captured_heading, read_entry
from bot.diagnosis.tools.pytest.names import (
    failed_tests_in,
    full_name,
    is_node_id,
    listed_names_of,
    node_ids,
    with_names_from_summary,
)
from bot.diagnosis.tools.pytest.progress import reproduce_command

_SECTIONS = {"FAILURES": Role.FAILURE, "ERRORS": Role.FAILURE, "RERUNS": Role.FLAKY}
_BANNER = Pattern(r"^_+ .*[^_ ].* _+$|^―+ .+ ―+$")
_SECTION_END = Pattern(
    r"^=+ (?:[A-Z]+|warnings summary.*|short test summary info|tests coverage|slowest .*"
    r"|rerun test summary info|.*\b(?:passed|failed|errors?|rerun)\b.* in [\d.]+ ?s.*) =+$"
    r"|^-+ (?:coverage:|generated |benchmark|snapshot report)|^_+ (?:coverage:.*|summary) _+$"
    r"|^!+ .* !+$|^\d+ (?:failed|passed|errors?)\b.* in [\d.]+ ?s|^===Flaky Test Report"
)
_ONE_LINE = Pattern(r"^((?:[A-Za-z]:)?[^\s:]+):(\d{1,9}): (.+)")
_CRASHED = Pattern(r"crashed while running '(.+)'")


@reads(r"^=+ (?:FAILURES|ERRORS|RERUNS|XFAILURES|XPASSES|PASSES|warnings summary.*) =+$")
def pytest_section(lines: Lines, index: int) -> Iterator[Block]:
    header = lines[index]
    role = _SECTIONS.get(header.text.strip("= "), Role.NOISE)
    banners, end = _find_banners(lines, index + 1)
    if role is Role.NOISE:
        docs = block_end(lines, index, lambda line: line.text.startswith("-- Docs:"), end - index)
        yield Block(role, header, range(index, min(docs + 1, end)), tool="pytest")
        return
    yield Block(Role.NOISE, header, range(index, index + 1), tool="pytest")
    # Each search stops at the next section of this name, so that no line is read twice.
    after = list(_lines_until_section(lines, range(end, len(lines)), header.text))
    before = list(_lines_until_section(lines, range(index - 1, -1, -1), header.text))
    if not banners:
        yield from with_names_from_summary(
            list(_read_one_line_failures(lines, index + 1, end, role)), after
        )
        return
    failed = failed_tests_in(before) if role is Role.FLAKY else set()
    for block in _read_failures(lines, banners, end, role, node_ids([after, before])):
        yield block._replace(role=Role.NOISE) if block.test in failed else block


@reads(r"^_+ [^_ ].* _+$|^_+ _\w.* _+$|^―+ .+ ―+$")
def pytest_entry(lines: Lines, index: int) -> Iterator[Block]:
    """Read entries with no section header: from a truncated log, `--instafail` or pytest-sugar."""
    first = block_end(lines, index + 1, lambda line: _is_banner(line) or _ends_section(line))
    if not _is_banner(lines[index]) or not read_entry(lines, index, first, Role.FAILURE):
        return
    banners, end = _find_banners(lines, index)
    after = lines[end : block_end(lines, end, _is_banner)]
    yield from _read_failures(lines, banners, end, Role.FAILURE, node_ids([after]))


def _is_banner(line: Line) -> bool:
    return line.text.startswith(("_", "―")) and bool(_BANNER.match(line.text))


def _ends_section(line: Line) -> bool:
    first = line.text[:1]
    if "% █" in line.text:  # pytest-sugar goes on with its progress bar.
        return True
    if first in ("=", "-", "_", "!") or first.isdigit():
        return bool(_SECTION_END.match(line.text))
    return line.marked and line.text.startswith(("Process completed", "The operation was"))


def _find_banners(lines: Lines, start: int) -> tuple[list[int], int]:
    """Return the indexes of the section's banners, and the index at which it ends."""
    banners: list[int] = []
    index = start
    while True:
        index = block_end(lines, index, lambda line: _is_banner(line) or _ends_section(line))
        if index == len(lines) or _ends_section(lines[index]) or not _is_banner(lines[index]):
            return banners, index
        banners.append(index)
        index += 1


def _lines_until_section(lines: Lines, positions: range, header: str) -> Iterator[Line]:
    for index in positions:
        text = lines[index].text
        if text == header or (text.startswith("=") and " test session starts " in text):
            return
        yield lines[index]


def _read_failures(
    lines: Lines, banners: list[int], end: int, role: Role, names: dict[str, list[str]]
) -> Iterator[Block]:
    blocks, listed = [], [test for tests in names.values() for test in tests]
    for start, stop in zip(banners, [*banners[1:], end], strict=True):
        title = lines[start].text.partition(" ")[2].rpartition(" ")[0]
        block = read_entry(lines, start, stop, role) or _plain_entry(lines, start, stop, role)
        blocks.append(block._replace(test=block.test or full_name(title, block, names)))
    for block, test in zip(blocks, listed_names_of(blocks, listed), strict=True):
        yield block._replace(
            test=test, reproduce=reproduce_command(test) if is_node_id(test) else ()
        )


def _plain_entry(lines: Lines, start: int, stop: int, role: Role) -> Block:
    """Read an entry with no traceback: a passed strict xfail, a crashed worker, plug-in text."""
    uncaptured = takewhile(lambda line: not is_captured_heading(line), lines[start + 1 : stop][:80])
    message = [line for line in uncaptured if line.text and line.text[:3] != "[gw"]
    exceptions = (line for line in reversed(message) if "exception" in wording_of(line.text))
    with_words = (line for line in message if not is_ruler(line.text))
    headline = next(exceptions, None) or next(with_words, lines[start])
    body = in_log_order(
        message[:10] or non_blank_lines(lines, start + 1, min(stop, start + 11)), [headline]
    )
    crashed = _CRASHED.search(headline.text)
    test = crashed[1] if crashed else None
    return Block(role, headline, range(start, stop), [lines[start], *body], "test", "pytest", test)


def _read_one_line_failures(lines: Lines, start: int, end: int, role: Role) -> Iterator[Block]:
    for index in range(start, end):
        match = _ONE_LINE.match(lines[index].text)
        if match:
            frames = [Frame(match[1], int(match[2]))]
            span = range(start, index + 1)
            yield Block(
                role, lines[index], span, [lines[index]], "test", "pytest", None, frames, match[3]
            )
            start = index + 1
