"""Jest's default reporter."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored
from bot.diagnosis.parse.spans import command_ending_in, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import is_frame
from bot.diagnosis.tools.node.thrown import (
    failed_test_block,
    is_step_end,
    name_pattern,
    report_entries,
)

_FILE = Pattern(r"^(FAIL|PASS) +(?:.+? +)??(\S+\.\w+)(?: \([\d.]+ ?m?s.*\))?$")
_CONSOLE = Pattern(
    r"^console\.(?:log|error|warn|info|debug|trace|dir|group\w*|time\w*)(?: \S+:\d+)?$"
)
_FILE_REPORT_ENDS = (
    "PASS ",
    "FAIL ",
    "Test Suites: ",
    "Tests: ",
    "Summary of all failing",
    "Snapshot Summary",
)
_NOT_TESTS = ("● Console", "● Deprecation Warning", "● Validation Warning", "● Cannot log after")
_JEST_ERRORS = ("● Validation Error", "● Unrecognized CLI", "● Multiple configs", "● process.exit")
_WHOLE_FILE = "Test suite failed to run"
_RETRY = "LOGGING RETRY ERRORS"


def _is_title(line: Line) -> bool:
    return line.text.startswith("● ")


def _ends_file(line: Line) -> bool:
    return line.text.startswith(_FILE_REPORT_ENDS) or is_step_end(line)


@reads(r"^● \S")
def jest_failures(lines: Lines, index: int) -> Iterator[Block]:
    """Read the failures of one file. Other tools print `●` too, but with no blank line after it."""
    if text_at(lines, index + 1) and not lines[index].text.startswith(_NOT_TESTS):
        return
    header = find_back(lines, index, lambda line: _is_title(line) or _ends_file(line), 1_000)
    match = None if header is None else _FILE.match(lines[header].text)
    path = match[2] if match and match[1] == "FAIL" else None
    for start, stop in report_entries(lines, index, _is_title, _ends_file):
        title = lines[start].text
        if title.startswith(_NOT_TESTS):
            yield Block(Role.NOISE, lines[start], range(start, _end_of_frames(lines, start, stop)))
        elif title.startswith(_JEST_ERRORS):
            block = failed_test_block(lines, range(start, start + 1), stop, "jest", None)
            if "process.exit" in title:
                block = block._replace(headline=lines[start], message=None)
            yield block
        else:
            yield _failure_block(lines, start, stop, path)


def _failure_block(lines: Lines, start: int, stop: int, path: str | None) -> Block:
    name = lines[start].text[2:].strip()
    whole_file = name == _WHOLE_FILE
    if whole_file:
        test = path
    elif path:
        test = f"{path} › {name}"
    else:
        test = name
    block = failed_test_block(lines, range(start, start + 1), stop, "jest", test)
    if not path:  # Open handles and other tools' lists look the same, outside any failed file.
        is_test = whole_file or " › " in name or "expect" in block.headline.text
        return block if is_test else block._replace(role=Role.ERROR, test=None)
    # Jest treats a bare path as a regular expression.
    is_literal = set("[(+$").isdisjoint(with_odd_paths_restored(path))
    options = () if is_literal else ("--runTestsByPath",)
    reproduce = command_ending_in("npx", "jest", *options, then=path)
    if reproduce and not whole_file:
        reproduce += ("-t", name_pattern(name.replace(" › ", " ")))
    return block._replace(frames=[*block.frames, Frame(path)], reproduce=reproduce)


def _end_of_frames(lines: Lines, start: int, stop: int) -> int:
    frame = find_back(lines, stop, is_frame, stop - start)
    return min(stop, start + 2) if frame is None else frame + 1


@reads(r"^console\.\w+(?: \S+:\d+)?$")
def jest_console(lines: Lines, index: int) -> Iterator[Block]:
    """Mark a test's console output as noise: a message, and under it the frame that printed it."""
    if not _CONSOLE.match(lines[index].text):
        return
    indent = lines[index].indent

    def ends(line: Line) -> bool:
        outdented = bool(line.text) and line.indent < indent
        return outdented or _is_title(line) or _ends_file(line) or line.text.startswith("console.")

    stop = block_end(lines, index + 1, ends)
    yield Block(
        Role.NOISE,
        lines[index],
        range(index, stop if indent else _end_of_frames(lines, index, stop)),
    )


@reads(rf"^{_RETRY} ")
def jest_retries(lines: Lines, index: int) -> Iterator[Block]:
    """Read the attempts that `jest.retryTimes` repeated. The file's failures follow them."""
    attempts = list(
        report_entries(lines, index, lambda line: line.text.startswith(_RETRY), _ends_file)
    )
    after = attempts[-1][1]
    report_end = block_end(lines, after + 1, lambda line: _ends_file(line) or _RETRY in line.text)
    report = lines[after:report_end]
    failed = {line.text[2:].replace(" › ", " ") for line in report if _is_title(line)}
    for start, stop in attempts:
        name = lines[start].text.removeprefix(_RETRY).strip()
        role = Role.NOISE if name in failed else Role.FLAKY
        title = range(start, min(skip_blank(lines, start + 2), stop))
        block = failed_test_block(lines, title, stop, "jest", name, role)
        yield block._replace(span=range(start, _end_of_frames(lines, start, stop)))
