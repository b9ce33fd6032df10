"""The sections of pytest's report, and the ways in which a run ends without one."""

from collections.abc import Iterable, Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.python.exceptions import exception_block
from bot.diagnosis.formats.python.pytest_entry import is_explanation, read_entry
from bot.diagnosis.formats.python.pytest_progress import command, has_passed, verdict_in
from bot.diagnosis.formats.python.stack import FRAME, read_traceback, without_gutter
from bot.diagnosis.patterns import Pattern

_SECTIONS = {"FAILURES": Role.FAILURE, "ERRORS": Role.FAILURE, "RERUNS": Role.FLAKY}
_BANNER = Pattern(r"^_+ (.*[^_ ].*?) _+$")
_SECTION_END = Pattern(
    r"^=+ (?:[A-Z]+|warnings summary.*|short test summary info|tests coverage|slowest .*"
    r"|rerun test summary info|.*\b(?:passed|failed|errors?|rerun)\b.* in [\d.]+ ?s.*) =+$"
    r"|^-+ (?:coverage:|generated |benchmark|snapshot report)|^_+ (?:coverage:.*|summary) _+$"
    r"|^!+ .* !+$|^\d+ (?:failed|passed|errors?)\b.* in [\d.]+ ?s|^===Flaky Test Report"
)
_PHASE = Pattern(r"^(?:ERROR (?:at \w+ of|collecting) |\[doctest\] )")
_ONE_LINE = Pattern(r"^((?:[A-Za-z]:)?[^\s:]+):(\d{1,9}): (.+)")
_CRASHED = Pattern(r"crashed while running '(.+)'")
_INTERNAL = "INTERNALERROR>"
_SHORT_FRAME = Pattern(r"^\S+:\d+: in \S+$")


@reads(r"^=+ (?:FAILURES|ERRORS|RERUNS|XFAILURES|XPASSES|PASSES|warnings summary.*) =+$")
def pytest_section(lines: Lines, at: int) -> Iterator[Block]:
    header = lines[at]
    role = _SECTIONS.get(header.text.strip("= "), Role.NOISE)
    banners, end = _entries(lines, at + 1)
    if role is Role.NOISE:
        docs = block_end(lines, at, lambda line: line.text.startswith("-- Docs:"), end - at)
        yield Block(role, header, range(at, min(docs + 1, end)), tool="pytest")
        return
    first = banners[0] if banners else end
    one_liners = [] if banners else list(_one_line_style(lines, at + 1, first, role))
    yield Block(Role.NOISE, header, range(at, at + 1), tool="pytest")
    yield from one_liners
    if banners:
        # Each search stops at the next section of this name, so that no line is read twice.
        around = (range(end, len(lines)), range(at - 1, -1, -1))
        names = _node_ids(_up_to(lines, positions, header.text) for positions in around)
        yield from _failures(lines, banners, end, role, names)


@reads(r"^_+ [^_ ].* _+$|^_+ _\w.* _+$")
def pytest_entry(lines: Lines, at: int) -> Iterator[Block]:
    """Entries whose section's header is not in sight: a cut log, or `--instafail`."""
    first = block_end(lines, at + 1, lambda line: _is_banner(line) or _ends_section(line))
    if not _is_banner(lines[at]) or not read_entry(lines, at, first, Role.FAILURE):
        return
    banners, end = _entries(lines, at)
    after = lines[end : block_end(lines, end, _is_banner)]
    yield from _failures(lines, banners, end, Role.FAILURE, _node_ids([after]))


def _is_banner(line: Line) -> bool:
    return line.text.startswith("_") and bool(_BANNER.match(line.text))


def _ends_section(line: Line) -> bool:
    first = line.text[:1]
    if first in ("=", "-", "_", "!") or first.isdigit():
        return bool(_SECTION_END.match(line.text))
    return line.marked and line.text.startswith(("Process completed", "The operation was"))


def _entries(lines: Lines, start: int) -> tuple[list[int], int]:
    """Where the section's banners are, and where it ends."""
    banners = []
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


def _node_ids(places: Iterable[Iterable[Line]]) -> dict[str, list[str]]:
    """The full names of the tests that did not pass, by the short name that a banner has."""
    names: dict[str, dict[str, None]] = {}
    for lines in places:
        for line in lines:
            verdict = None if has_passed(line.text) else verdict_in(line.text)
            if verdict and verdict.role is not Role.NOISE:
                path, bracket, parameters = verdict.test.partition("::")[2].partition("[")
                short = path.replace("::()", "").replace("::", ".") + bracket + parameters
                names.setdefault(short, {})[verdict.test] = None
    return {short: list(tests) for short, tests in names.items()}


def _failures(
    lines: Lines, banners: list[int], end: int, role: Role, names: dict[str, list[str]]
) -> Iterator[Block]:
    for start, stop in zip(banners, [*banners[1:], end], strict=True):
        title = lines[start].text.partition(" ")[2].rpartition(" ")[0]
        block = read_entry(lines, start, stop, role) or _plain_entry(lines, start, stop, role)
        test = block.test or _test_name(title, block, names)
        yield block._replace(test=test, reproduce=command(test) if _is_node_id(test) else ())


def _is_node_id(test: str) -> bool:
    return "::" in test or test.endswith(".py")


def _test_name(title: str, block: Block, names: dict[str, list[str]]) -> str:
    short = _PHASE.sub("", title) or title
    paths = [frame.path.replace("\\", "/") for frame in block.frames]
    if known := names.get(short):
        in_file = (t for t in known[:50] if any(p.endswith(t.partition("::")[0]) for p in paths))
        return next(in_file, known[0])
    dotted, bracket, parameters = short.partition("[")
    function = dotted.rpartition(".")[2]
    for frame, path in zip(reversed(block.frames), reversed(paths), strict=True):
        if frame.function == function and not path.startswith(("/", "..")) and ":" not in path:
            return f"{path}::{dotted.replace('.', '::')}{bracket}{parameters}"
    return short


def _plain_entry(lines: Lines, start: int, stop: int, role: Role) -> Block:
    """No traceback: a strict xfail that passed, a crashed worker, a plug-in's own words."""
    body = [line for line in lines[start + 1 : stop][:40] if line.text and line.text[:3] != "[gw"][
        :10
    ]
    headline = body[0] if body and not body[0].text.startswith("--") else lines[start]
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


@reads(r"^(?:ImportError while loading conftest|E   +\S)")
def pytest_explanation(lines: Lines, at: int) -> Iterator[Block]:
    """A traceback in pytest's style with no banner: a broken `conftest.py`, or a cut log."""
    first = block_end(lines, at, lambda line: is_explanation(line.text) or line.marked, 200)
    if first > at and any(line.text == lines[at].text for line in lines[at + 1 : first]):
        return
    end = block_end(lines, first, lambda line: not is_explanation(line.text))
    place = block_end(lines, end, lambda line: line.text, 2)
    if place < len(lines) and _ONE_LINE.match(lines[place].text):
        end = place + 1
    start = at
    if first == at:
        source = find_back(lines, at, lambda n: n.text[:2] == "> " or _SHORT_FRAME.match(n.text), 4)
        if source is None:
            return
        start = source
    part = [lines[start], *lines[start:end]]  # There is no banner, so the first line stands in.
    if block := read_entry(part, 0, len(part), Role.FAILURE):
        yield block._replace(span=range(start, end))


@reads(rf"^{_INTERNAL}")
def pytest_internal_error(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at, lambda line: not line.text.startswith(_INTERNAL))
    part = without_gutter(lines[at:end], len(_INTERNAL))
    chain = read_traceback(part, 0, len(part)).complete
    if chain:
        yield exception_block(chain, Role.FAILURE, range(at, end), tool="pytest")
    else:
        yield Block(Role.ERROR, lines[end - 1], range(at, end), tool="pytest")


@reads(r"\+{5} Timeout \++$")
def pytest_timeout(lines: Lines, at: int) -> Iterator[Block]:
    """pytest-timeout's dump of every thread's stack, after which it ends the process."""
    closing = block_end(lines, at + 1, lambda line: "+ Timeout +" in line.text)
    end = min(closing + 1, len(lines))
    main = block_end(lines, at, lambda line: "Stack of MainThread" in line.text, end - at)
    stop = block_end(lines, main + 1, lambda line: line.text.startswith("~"), end - main - 1)
    frames = [
        Frame(found[1], int(found[2]), found[3], lines[n : n + 2], found[1].startswith("<"))
        for n in range(main, min(stop, end))
        if (found := FRAME.match(lines[n].text))
    ]
    running = next((n.text for n in lines[max(at - 1, 0) : at + 1] if ".py::" in n.text), "")
    test = running.partition(" ")[0] or None
    yield Block(
        Role.FAILURE if frames else Role.ERROR,
        lines[at],
        range(at, end if frames else at + 1),
        [lines[at], *(line for frame in frames[-12:] for line in frame.lines)],
        "timeout",
        "pytest",
        test,
        frames[::-1],
        reproduce=command(test) if test else (),
    )
