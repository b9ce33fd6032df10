"""The sections of pytest's report."""

from collections.abc import Iterator
from itertools import takewhile

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.snippets import is_ruler
from bot.diagnosis.parse.spans import filled, in_order
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.pytest.entry import is_captured, read_entry
from bot.diagnosis.tools.pytest.names import (
    finally_failed,
    full_name,
    in_summary_order,
    is_node_id,
    node_ids,
    with_listed,
)
from bot.diagnosis.tools.pytest.progress import command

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
def pytest_section(lines: Lines, at: int) -> Iterator[Block]:
    header = lines[at]
    role = _SECTIONS.get(header.text.strip("= "), Role.NOISE)
    banners, end = _entries(lines, at + 1)
    if role is Role.NOISE:
        docs = block_end(lines, at, lambda line: line.text.startswith("-- Docs:"), end - at)
        yield Block(role, header, range(at, min(docs + 1, end)), tool="pytest")
        return
    yield Block(Role.NOISE, header, range(at, at + 1), tool="pytest")
    # Each search stops at the next section of this name, so that no line is read twice.
    after = list(_up_to(lines, range(end, len(lines)), header.text))
    before = list(_up_to(lines, range(at - 1, -1, -1), header.text))
    if not banners:
        yield from in_summary_order(list(_one_line_style(lines, at + 1, end, role)), after)
        return
    failed = finally_failed(before) if role is Role.FLAKY else set()
    for block in _failures(lines, banners, end, role, node_ids([after, before])):
        yield block._replace(role=Role.NOISE) if block.test in failed else block


@reads(r"^_+ [^_ ].* _+$|^_+ _\w.* _+$|^―+ .+ ―+$")
def pytest_entry(lines: Lines, at: int) -> Iterator[Block]:
    """Entries whose section's header is not in sight: a cut log, `--instafail`, pytest-sugar."""
    first = block_end(lines, at + 1, lambda line: _is_banner(line) or _ends_section(line))
    if not _is_banner(lines[at]) or not read_entry(lines, at, first, Role.FAILURE):
        return
    banners, end = _entries(lines, at)
    after = lines[end : block_end(lines, end, _is_banner)]
    yield from _failures(lines, banners, end, Role.FAILURE, node_ids([after]))


def _is_banner(line: Line) -> bool:
    return line.text.startswith(("_", "―")) and bool(_BANNER.match(line.text))


def _ends_section(line: Line) -> bool:
    first = line.text[:1]
    if "% █" in line.text:  # pytest-sugar goes on with its progress bar.
        return True
    if first in ("=", "-", "_", "!") or first.isdigit():
        return bool(_SECTION_END.match(line.text))
    return line.marked and line.text.startswith(("Process completed", "The operation was"))


def _entries(lines: Lines, start: int) -> tuple[list[int], int]:
    """Where the section's banners are, and where it ends."""
    banners: list[int] = []
    at = start
    while True:
        at = block_end(lines, at, lambda line: _is_banner(line) or _ends_section(line))
        if at == len(lines) or _ends_section(lines[at]) or not _is_banner(lines[at]):
            return banners, at
        banners.append(at)
        at += 1


def _up_to(lines: Lines, positions: range, header: str) -> Iterator[Line]:
    for at in positions:
        text = lines[at].text
        if text == header or (text.startswith("=") and " test session starts " in text):
            return
        yield lines[at]


def _failures(
    lines: Lines, banners: list[int], end: int, role: Role, names: dict[str, list[str]]
) -> Iterator[Block]:
    blocks, listed = [], [test for tests in names.values() for test in tests]
    for start, stop in zip(banners, [*banners[1:], end], strict=True):
        title = lines[start].text.partition(" ")[2].rpartition(" ")[0]
        block = read_entry(lines, start, stop, role) or _plain_entry(lines, start, stop, role)
        blocks.append(block._replace(test=block.test or full_name(title, block, names)))
    for block, test in zip(blocks, with_listed(blocks, listed), strict=True):
        yield block._replace(test=test, reproduce=command(test) if is_node_id(test) else ())


def _plain_entry(lines: Lines, start: int, stop: int, role: Role) -> Block:
    """No traceback: a strict xfail that passed, a crashed worker, a plug-in's own words."""
    own = takewhile(lambda line: not is_captured(line), lines[start + 1 : stop][:80])
    said = [line for line in own if line.text and line.text[:3] != "[gw"]
    raised = (line for line in reversed(said) if "exception" in wording_of(line.text))
    worded = (line for line in said if not is_ruler(line.text))
    headline = next(raised, None) or next(worded, lines[start])
    body = in_order(said[:10] or filled(lines, start + 1, min(stop, start + 11)), [headline])
    crashed = _CRASHED.search(headline.text)
    test = crashed[1] if crashed else None
    return Block(role, headline, range(start, stop), [lines[start], *body], "test", "pytest", test)


def _one_line_style(lines: Lines, start: int, end: int, role: Role) -> Iterator[Block]:
    for at in range(start, end):
        found = _ONE_LINE.match(lines[at].text)
        if found:
            frames = [Frame(found[1], int(found[2]))]
            span = range(start, at + 1)
            yield Block(
                role, lines[at], span, [lines[at]], "test", "pytest", None, frames, found[3]
            )
            start = at + 1
