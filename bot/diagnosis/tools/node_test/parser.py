"""The test runners that come with Node, Deno and Bun, and AVA."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import command, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import SOURCE_FILE, is_frame, is_source_row
from bot.diagnosis.tools.node.thrown import (
    NAMES_ERROR,
    entries,
    failed_test,
    name_pattern,
    read_thrown,
    step_ended,
)

_NODE_TITLE = Pattern(r"^✖ (.+) \([\d.]+ms\)(?: # (.*))?$")
_NODE_PLACE = Pattern(r"^test at (?:file://)?(.+):(\d{1,9}):\d+$")
_NODE_NEXT = ("✖ ", "✔ ", "▶ ", "ℹ ", "﹣ ", "test at ")
_DENO_TITLE = Pattern(rf"^(.+) => (?:\./)?(\S+{SOURCE_FILE}):(\d{{1,9}}):\d+$")
_BUN_TITLE = Pattern(r"^(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$")
_AVA_PLACE = Pattern(rf"^(\S+{SOURCE_FILE}):(\d{{1,9}})$")
_AVA_FAILED = ("✘ [fail]: ", "✖ ")


@reads(r"^✖ \S.* \([\d.]+ms\)")
def node_test(lines: Lines, at: int) -> Iterator[Block]:
    found = _NODE_TITLE.match(lines[at].text)
    if not found:
        return
    stop = block_end(lines, at + 1, lambda n: n.text.startswith(_NODE_NEXT) or step_ended(n))
    place = _NODE_PLACE.match(text_at(lines, at - 1))
    block = failed_test(lines, range(at, at + 1), stop, "node:test", found[1])
    if found[2]:  # A test that is marked as to do.
        block = block._replace(role=Role.NOISE)
    elif block.headline is lines[at] or block.headline.text == "'test failed'":
        # A suite or a file, or a test whose error is printed at the end.
        block = block._replace(role=Role.WRAPPER, headline=lines[at], message=None, test=None)
    if place:
        words = ("node", "--test", f"--test-name-pattern={name_pattern(found[1])}")
        # Older versions print each failure twice, and only the second says where the test is.
        has_place = any(not frame.library for frame in block.frames)
        block = block._replace(
            span=range(at - 1, block.span.stop),
            frames=block.frames if has_place else [Frame(place[1], int(place[2]))],
            reproduce=command(*words, then=place[1]),
        )
    yield block


@reads(r" => \S+\.[cm]?[jt]sx?:\d+:\d+$")
def deno_test(lines: Lines, at: int) -> Iterator[Block]:
    found = _DENO_TITLE.match(lines[at].text)
    if not found:
        return
    if not text_at(lines, at + 1).startswith("error: "):
        yield Block(Role.SUMMARY, lines[at], range(at, at + 1), (), "test", "deno", found[1])
        return
    stop = block_end(lines, at + 1, lambda line: line.text == "FAILURES" or _is_deno_title(line))
    block = failed_test(lines, range(at, at + 1), stop, "deno", found[1])
    # Deno's filter sees only tests, and not the steps within them.
    test = found[1].partition(" ... ")[0]
    yield block._replace(
        frames=[*block.frames, Frame(found[2], int(found[3]))],
        reproduce=command("deno", "test", f"--filter={test}", then=found[2]),
    )


def _is_deno_title(line: Line) -> bool:
    return " => " in line.text and bool(_DENO_TITLE.match(line.text))


@reads(r"^\(fail\) ")
def bun_test(lines: Lines, at: int) -> Iterator[Block]:
    """Bun names the test after its error."""
    found = _BUN_TITLE.match(lines[at].text)
    if not found:
        return
    start = find_back(lines, at, _begins_bun_error, 150)
    is_error = start is not None and not lines[start].text.startswith("(")
    thrown = read_thrown(lines, start, at) if start is not None and is_error else None
    if start is None or thrown is None:
        end = at + 1 + text_at(lines, at + 1).startswith("^ ")
        role = Role.FAILURE if end > at + 1 else Role.SUMMARY
        yield Block(role, lines[end - 1], range(at, end), (), "test", "bun", found[1])
        return
    source = find_back(lines, start - 1, lambda line: not is_source_row(line.text), 8)
    first = start - 1 if source is None else source + 1
    pointed = lines[start - 2 : start] if text_at(lines, start - 1) == "^" and start > 1 else ()
    block = thrown._replace(end=at + 1).block(
        Role.FAILURE, first if pointed else start, "bun", "test"
    )
    yield block._replace(
        test=found[1],
        shown=[*pointed, *block.shown, lines[at]],
        reproduce=("bun", "test", "-t", name_pattern(found[1].rpartition(" > ")[2])),
    )


def _begins_bun_error(line: Line) -> bool:
    starts = line.text.startswith(("error: ", "(pass)", "(fail)", "(skip)"))
    return starts or bool(NAMES_ERROR.match(line.text))


@reads(r"^─$")
def ava_failures(lines: Lines, at: int) -> Iterator[Block]:
    """Between two short rules, each failure under the title that the progress line gave it."""
    earlier = find_back(lines, at, lambda line: line.text == "─", 2_000)
    progress = lines[max(at - 2_000, 0) if earlier is None else earlier : at]
    titles: set[str] = set()
    for line in progress:
        if line.text.startswith(_AVA_FAILED):
            words = line.text.removeprefix(_AVA_FAILED[0]).removeprefix(_AVA_FAILED[1]).split(" ")
            titles.update(" ".join(words[:count]) for count in range(1, min(len(words), 40) + 1))

    def is_title(line: Line) -> bool:
        return line.text in titles

    for start, stop in entries(lines, skip_blank(lines, at + 1), is_title, lambda n: n.text == "─"):
        yield _ava_failure(lines, start, stop)


def _ava_failure(lines: Lines, start: int, stop: int) -> Block:
    body = [line for line in lines[start + 1 : stop] if line.text]
    place = next((found for line in body[:3] if (found := _AVA_PLACE.match(line.text))), None)
    named = (n for n in range(start + 1, stop) if NAMES_ERROR.match(lines[n].text))
    said = (
        n
        for n in range(start + 1, stop)
        if lines[n].text[:1].isalpha()
        and not (_AVA_PLACE.match(lines[n].text) or is_frame(lines[n]))
    )
    first = next(named, None) or next(said, stop)
    thrown = read_thrown(lines, first, stop)
    test = lines[start].text
    if thrown is None:
        return Block(Role.FAILURE, lines[start], range(start, stop), (), "test", "ava", test)
    block = thrown.block(Role.FAILURE, start, "ava", "test")
    frames = [*block.frames, *([Frame(place[1], int(place[2]))] if place else [])]
    return block._replace(
        test=test,
        shown=[lines[start], *block.shown],
        frames=frames,
        identity=[line.text for line in block.shown if line.text[:1] in "+-"][:6],
        reproduce=("npx", "ava", f"--match={test.rpartition(' › ')[2]}"),
    )
