"""Jest's default reporter."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.odd_paths import as_printed
from bot.diagnosis.parse.spans import command, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import is_frame
from bot.diagnosis.tools.node.thrown import entries, failed_test, name_pattern, step_ended

_FILE = Pattern(r"^(FAIL|PASS) +(?:.+? +)??(\S+\.\w+)(?: \([\d.]+ ?m?s.*\))?$")
_CONSOLE = Pattern(
    r"^console\.(?:log|error|warn|info|debug|trace|dir|group\w*|time\w*)(?: \S+:\d+)?$"
)
_AFTER = (
    "PASS ",
    "FAIL ",
    "Test Suites: ",
    "Tests: ",
    "Summary of all failing",
    "Snapshot Summary",
)
_NOT_TESTS = ("● Console", "● Deprecation Warning", "● Validation Warning", "● Cannot log after")
_OWN_ERRORS = ("● Validation Error", "● Unrecognized CLI", "● Multiple configs", "● process.exit")
_WHOLE_FILE = "Test suite failed to run"
_RETRY = "LOGGING RETRY ERRORS"


def _is_title(line: Line) -> bool:
    return line.text.startswith("● ")


def _ends_file(line: Line) -> bool:
    return line.text.startswith(_AFTER) or step_ended(line)


@reads(r"^● \S")
def jest_failures(lines: Lines, at: int) -> Iterator[Block]:
    """The failures of one file. Other tools draw this bullet too, but with no blank line after."""
    if text_at(lines, at + 1) and not lines[at].text.startswith(_NOT_TESTS):
        return
    header = find_back(lines, at, lambda line: _is_title(line) or _ends_file(line), 1_000)
    found = None if header is None else _FILE.match(lines[header].text)
    path = found[2] if found and found[1] == "FAIL" else None
    for start, stop in entries(lines, at, _is_title, _ends_file):
        title = lines[start].text
        if title.startswith(_NOT_TESTS):
            yield Block(Role.NOISE, lines[start], range(start, _last_frame(lines, start, stop)))
        elif title.startswith(_OWN_ERRORS):
            block = failed_test(lines, range(start, start + 1), stop, "jest", None)
            exits = "process.exit" in title
            yield block._replace(headline=lines[start], message=None) if exits else block
        else:
            yield _failure(lines, start, stop, path)


def _failure(lines: Lines, start: int, stop: int, path: str | None) -> Block:
    name = lines[start].text[2:].strip()
    whole_file = name == _WHOLE_FILE
    test = path if whole_file else f"{path} › {name}" if path else name
    block = failed_test(lines, range(start, start + 1), stop, "jest", test)
    if not path:  # Open handles and other tools' lists look the same, outside any failed file.
        sure = whole_file or " › " in name or "expect" in block.headline.text
        return block if sure else block._replace(role=Role.ERROR, test=None)
    # Jest takes a bare path for a regular expression.
    is_literal = set("[(+$").isdisjoint(as_printed(path))
    reproduce = command("npx", "jest", *(() if is_literal else ("--runTestsByPath",)), then=path)
    if reproduce and not whole_file:
        reproduce += ("-t", name_pattern(name.replace(" › ", " ")))
    return block._replace(frames=[*block.frames, Frame(path)], reproduce=reproduce)


def _last_frame(lines: Lines, start: int, stop: int) -> int:
    frame = find_back(lines, stop, is_frame, stop - start)
    return min(stop, start + 2) if frame is None else frame + 1


@reads(r"^console\.\w+(?: \S+:\d+)?$")
def jest_console(lines: Lines, at: int) -> Iterator[Block]:
    """What a test printed: a message, and under it the frame that printed it."""
    if not _CONSOLE.match(lines[at].text):
        return
    indent = lines[at].indent

    def ends(line: Line) -> bool:
        outdented = bool(line.text) and line.indent < indent
        return outdented or _is_title(line) or _ends_file(line) or line.text.startswith("console.")

    stop = block_end(lines, at + 1, ends)
    yield Block(Role.NOISE, lines[at], range(at, stop if indent else _last_frame(lines, at, stop)))


@reads(rf"^{_RETRY} ")
def jest_retries(lines: Lines, at: int) -> Iterator[Block]:
    """Attempts that `jest.retryTimes` repeated. The file's failures, if any, come after them."""
    attempts = list(entries(lines, at, lambda line: line.text.startswith(_RETRY), _ends_file))
    after = attempts[-1][1]
    report = lines[after : block_end(lines, after + 1, lambda n: _ends_file(n) or _RETRY in n.text)]
    failed = {line.text[2:].replace(" › ", " ") for line in report if _is_title(line)}
    for start, stop in attempts:
        name = lines[start].text.removeprefix(_RETRY).strip()
        role = Role.NOISE if name in failed else Role.FLAKY
        title = range(start, min(skip_blank(lines, start + 2), stop))
        block = failed_test(lines, title, stop, "jest", name, role)
        yield block._replace(span=range(start, _last_frame(lines, start, stop)))
