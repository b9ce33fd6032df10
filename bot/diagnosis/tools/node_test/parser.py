"""The test runners that come with Node, Deno and Bun, and AVA."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import command_ending_in, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import SOURCE_FILE, is_frame, is_source_row
from bot.diagnosis.tools.node.thrown import (
    NAMES_ERROR,
    failed_test_block,
    is_step_end,
    name_pattern,
    read_thrown,
    report_entries,
)

_NODE_TITLE = Pattern(r"^✖ (.+) \([\d.]+ms\)(?: # (.*))?$")
_NODE_PLACE = Pattern(r"^test at (?:file://)?(.+):(\d{1,9}):\d+$")
_NODE_NEXT = ("✖ ", "✔ ", "▶ ", "ℹ ", "﹣ ", "test at ")
_DENO_TITLE = Pattern(rf"^(.+) => (?:\./)?(\S+{SOURCE_FILE}):(\d{{1,9}}):\d+$")
_BUN_TITLE = Pattern(r"^(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$")
_AVA_PLACE = Pattern(rf"^(\S+{SOURCE_FILE}):(\d{{1,9}})$")
_AVA_FAILED = ("✘ [fail]: ", "✖ ")


@reads(r"^✖ \S.* \([\d.]+ms\)")
def node_test(lines: Lines, index: int) -> Iterator[Block]:
    match = _NODE_TITLE.match(lines[index].text)
    if not match:
        return
    stop = block_end(
        lines, index + 1, lambda line: line.text.startswith(_NODE_NEXT) or is_step_end(line)
    )
    place = _NODE_PLACE.match(text_at(lines, index - 1))
    block = failed_test_block(lines, range(index, index + 1), stop, "node:test", match[1])
    if match[2]:  # The test is marked as "todo", so its failure does not count.
        block = block._replace(role=Role.NOISE)
    elif block.headline is lines[index] or block.headline.text == "'test failed'":
        # This is a suite, a file, or a test whose error is printed at the end of the run.
        block = block._replace(role=Role.WRAPPER, headline=lines[index], message=None, test=None)
    if place:
        words = ("node", "--test", f"--test-name-pattern={name_pattern(match[1])}")
        # Older versions print each failure twice, and only the second says where the test is.
        has_place = any(not frame.library for frame in block.frames)
        block = block._replace(
            span=range(index - 1, block.span.stop),
            frames=block.frames if has_place else [Frame(place[1], int(place[2]))],
            reproduce=command_ending_in(*words, then=place[1]),
        )
    yield block


@reads(r" => \S+\.[cm]?[jt]sx?:\d+:\d+$")
def deno_test(lines: Lines, index: int) -> Iterator[Block]:
    match = _DENO_TITLE.match(lines[index].text)
    if not match:
        return
    if not text_at(lines, index + 1).startswith("error: "):
        yield Block(
            Role.SUMMARY, lines[index], range(index, index + 1), (), "test", "deno", match[1]
        )
        return
    stop = block_end(lines, index + 1, lambda line: line.text == "FAILURES" or _is_deno_title(line))
    block = failed_test_block(lines, range(index, index + 1), stop, "deno", match[1])
    # Deno's filter sees only tests, and not the steps within them.
    test = match[1].partition(" ... ")[0]
    yield block._replace(
        frames=[*block.frames, Frame(match[2], int(match[3]))],
        reproduce=command_ending_in("deno", "test", f"--filter={test}", then=match[2]),
    )


def _is_deno_title(line: Line) -> bool:
    return " => " in line.text and bool(_DENO_TITLE.match(line.text))


@reads(r"^\(fail\) ")
def bun_test(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failed Bun test. Bun prints the test's name below its error."""
    match = _BUN_TITLE.match(lines[index].text)
    if not match:
        return
    start = find_back(lines, index, _begins_bun_error, 150)
    thrown = None
    if start is not None and not lines[start].text.startswith("("):
        thrown = read_thrown(lines, start, index)
    if start is None or thrown is None:
        if text_at(lines, index + 1).startswith("^ "):
            role, end = Role.FAILURE, index + 2
        else:
            role, end = Role.SUMMARY, index + 1
        yield Block(role, lines[end - 1], range(index, end), (), "test", "bun", match[1])
        return
    above_source = find_back(lines, start - 1, lambda line: not is_source_row(line.text), 8)
    source_start = start - 1 if above_source is None else above_source + 1
    has_caret = text_at(lines, start - 1) == "^" and start > 1
    pointed = lines[start - 2 : start] if has_caret else ()
    block = thrown._replace(end=index + 1).to_block(
        Role.FAILURE, source_start if pointed else start, "bun", "test"
    )
    yield block._replace(
        test=match[1],
        shown=[*pointed, *block.shown, lines[index]],
        reproduce=("bun", "test", "-t", name_pattern(match[1].rpartition(" > ")[2])),
    )


def _begins_bun_error(line: Line) -> bool:
    starts = line.text.startswith(("error: ", "(pass)", "(fail)", "(skip)"))
    return starts or bool(NAMES_ERROR.match(line.text))


@reads(r"^─$")
def ava_failures(lines: Lines, index: int) -> Iterator[Block]:
    """Read AVA's failures, which stand between two `─` lines under their progress lines' titles."""
    earlier = find_back(lines, index, lambda line: line.text == "─", 2_000)
    progress = lines[max(index - 2_000, 0) if earlier is None else earlier : index]
    titles: set[str] = set()
    for line in progress:
        if line.text.startswith(_AVA_FAILED):
            words = line.text.removeprefix(_AVA_FAILED[0]).removeprefix(_AVA_FAILED[1]).split(" ")
            titles.update(" ".join(words[:count]) for count in range(1, min(len(words), 40) + 1))

    def is_title(line: Line) -> bool:
        return line.text in titles

    for start, stop in report_entries(
        lines, skip_blank(lines, index + 1), is_title, lambda line: line.text == "─"
    ):
        yield _ava_failure(lines, start, stop)


def _ava_failure(lines: Lines, start: int, stop: int) -> Block:
    body = [line for line in lines[start + 1 : stop] if line.text]
    place = next((match for line in body[:3] if (match := _AVA_PLACE.match(line.text))), None)
    indexes = range(start + 1, stop)
    error_lines = (i for i in indexes if NAMES_ERROR.match(lines[i].text))
    prose_lines = (
        i
        for i in indexes
        if lines[i].text[:1].isalpha()
        and not (_AVA_PLACE.match(lines[i].text) or is_frame(lines[i]))
    )
    first = next(error_lines, None) or next(prose_lines, stop)
    thrown = read_thrown(lines, first, stop)
    test = lines[start].text
    if thrown is None:
        return Block(Role.FAILURE, lines[start], range(start, stop), (), "test", "ava", test)
    block = thrown.to_block(Role.FAILURE, start, "ava", "test")
    frames = list(block.frames)
    if place:
        frames.append(Frame(place[1], int(place[2])))
    return block._replace(
        test=test,
        shown=[lines[start], *block.shown],
        frames=frames,
        identity=[line.text for line in block.shown if line.text[:1] in "+-"][:6],
        reproduce=("npx", "ava", f"--match={test.rpartition(' › ')[2]}"),
    )
