"""A test's section: a banner that names the test, and the report below it, or above it."""

from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from itertools import dropwhile

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back
from bot.diagnosis.parse.shapes.choice import is_place, is_value, lines_to_quote, offering, said_in
from bot.diagnosis.parse.shapes.documents import message_in, yaml_end
from bot.diagnosis.parse.shapes.frames import frame_in, is_frame, place_in
from bot.diagnosis.parse.shapes.snippets import is_quoted, is_ruler
from bot.diagnosis.parse.shapes.totals import counts_tests
from bot.diagnosis.parse.spans import in_order, is_callers, text_at
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.read.lines import Line, Lines

_TIME = r"(?: +[(\[]?(?:in |< )?[\d.]+ ?(?:m?s|sec|seconds)[)\]]?(?: \(\S+\))?)?"
_RESULTS = (
    rf"^not ok(?: \d+)?(?: -)? (.+?){_TIME}$",
    rf"^(?:--- FAIL:|\[ *(?:FAIL|FAILED| ERROR ) *\]|\(fail\)|FAIL! +:) +(\D.*?){_TIME}$",
    rf"^(?:test )?(.+?) ?(?:\.\.\. ?\*?|\| |\*\*\* ?)(?:FAIL|FAILED|ERROR|[Ff]ailed|Exception: \w+)"
    rf"[ |*]*{_TIME}$",
    r"^(?:FAILED|ERROR) (\S+::.+?) - .*",
    r"^FAIL \[.*s\] (?:\(\S+\) )?(.+)",
)
"""These say that a test failed. Its report may be below, above, or elsewhere."""
_TITLES = (
    r"^---- (.+) stdout ----$",
    r"^(?:FAIL|ERROR) in \(?([^()]+)\)? \(.*\)$",
    r"^[─-]* ?(?:Failure|Error) \(\S+:\d+\S*\): (.+?)[ ─-]*$",
    r'^FAIL  +(?:\S.*?  +)?"(.+)"$',
    r"^### (?:Failure|Error) in: +(.+)",
    r"^(?:FAIL|PANIC): \S+\.\w+:\d+: (\S+)$",
    r'^FAIL "?(.*?)"? ?at \(\S+:\d+\)$',
    r"^(?:(.*): )?(?:Test Failed|Error During Test) at \S+$",
)
"""These open a failed test's report."""
_POSSIBLE = (
    r"^(?:\d+\) )?(?:Failure|Error)(?::| (?:->|→) \S+ @ \d+)()$",
    r"^\d{1,4}\) (?:\[[\w -]+\] › |(?:Test )?(?:Failure|Failed|Error) : )?(\S.*?)[ ─:]*$",
    rf"^(?:FAIL|FAILED|ERROR):? +([^\s:]+(?:::\S+)*(?: \([a-zA-Z_]\S+\)| > .+| \[ .+)?){_TIME}$",
    r"^(\S+) (?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!$",
    rf"^(?:[✗✖×✘✕●❌]|\[[-✖]\]) +(?:\[fail\]: )?(.+?){_TIME}$",
    r"^Failed (.+) \[.*s\]$",
    r"^_+ (.*[^_ ].*?) _+$",
    rf"^([^>].*?):? +(?:FAIL|FAILED|\[E\]|\[FAIL\]|\[Failed\]){_TIME}$",
    r"^(?:TEST CASE|Scenario): +(.+?)(?: +# \S+)?$",
)
"""Lists and other tools' errors look like these too, so the report has to bear them out."""
_BANNERS = [Pattern(source) for source in (*_RESULTS, *_TITLES, *_POSSIBLE)]
_ANY_BANNER = PatternSet([pattern.source for pattern in _BANNERS])
TRIGGER = (
    r"^(?:not ok|\d+\) |[✗✖×✘✕●❌]|\[[-✖]\] |Failed |_+ |TEST CASE|Scenario:|---- |\(fail|ERROR)"
    r"|FAIL|(?:<<<|\.\.\.| ) ERROR|[*.][Ff]ailed|\*Exception|\[E\]$|\[Failed\]|Failures?\b"
    r"|^Error(?::$| [(→-])|Test Failed at|During Test at|^### Error in|^PANIC: |^Pending:"
)
_NO_TEST = Pattern(
    r"\W*(?:\d+ (?:problem|error|issue)|(?i:build|compilation) (?i:fail))"
    r"|(?i:result|status): |not ok.*# (?i:todo|skip)|[^\w\s]+ +Error(?::| in )"
    r"|(?:\[ *\w+ *\]|\W+) +\S+\.\w+:\d+: \S+ \S+ "
)
_REMARK = Pattern(r", where .*| # time=.*|^\d+/\d+ (?:\w+ +#\d+: )?|^\S+\.\w+ @ \d+: ")
"""What a banner holds besides the name: a count of progress, the test's place, its time."""
_STARTED = Pattern(r"\[ RUN +\] |=== (?:RUN|NAME|CONT) ")
_OVER = Pattern(
    r"ok \d|[✓✔√] |\[ +(?:OK|RUN|PASSED|SKIPPED) +\]|--- (?:PASS|SKIP)|=== RUN|PASS\b|\(pass\)"
    r"|\[\+\] "
    r"|.*(?:\.\.\. ok|\| PASS \|)$|Finished in |(?i:failures|failed (?:examples|tests)):$|1\.\.\d"
    r"|={3,} \w|Ran \d+ test|FAIL(?:\s|$)|\d+ FAILED TESTS?$|\[ +\w+ +\] \d+ "
)
_RUNNING = Pattern(
    r"(\S+\.py::\S+(?: .*\])?)$"
    r"|(?:=== RUN|\[ RUN +\]|Start +\d+:) +(\S+)$|test (\S+) has been running for"
    r"|(?:test )?(\w\S*)(?: \([\w.]+\))? \.\.\.$|Running ((?:\w+\.)+\w*(?:Test|IT|Spec)s?)$"
    r"|Test [Cc]ase '(.+)' started|(\S+\.py) [.sxFE]*$|(\S+ > .+) STARTED$"
)
_RESULT = Pattern(r"(?i)\b(?:ok|pass(?:ed)?|fail(?:ed)?|skip(?:ped)?|tests run)\b")
_CAPTURED = Pattern(r"(?i)-+ captured |captured logs:|standard (?:output|error) messages:")
_NAMES_ITS_PLACE = Pattern(r"\.\w+:\d+[\])]:?$")
_STEP = Pattern(r"(?:Given|When|Then|And|But) .* # \S+(?: [\d.]+s)?$")
_NUMBERED = Pattern(r"\d+\) ")
_THREW = Pattern(r"\bfailed\b|\w(?:Error|Exception)\b")
_TASK = Pattern(r"(?i)lint|build|compil|check|format|fmt|analy[sz]|^[>$] |\w[:#]\w|\brun\b| --?\w")
_ASSERTS = frozenset(("assertion", "exception"))
_COMPLAINS = frozenset(("absent", "cannot"))
_MAX_LINES = 300
_MAX_STRAYS = 6
_NEAR = 20
_SHOWN = 60


def _banner(text: str) -> tuple[str, int] | None:
    """The test's name, and the position of the banner's pattern."""
    for at in _ANY_BANNER.matching(text[:400]):
        if (found := _BANNERS[at].match(text)) and not (counts_tests(text) or _NO_TEST.match(text)):
            return _REMARK.sub("", found[1] or "").strip(" .:"), at
    return None


def is_result(line: Line) -> bool:
    """Whether it says, beyond doubt, that a test failed."""
    banner = _banner(line.text)
    return banner is not None and banner[1] < len(_RESULTS)


def is_runners(line: Line) -> bool:
    """Whether it is a test runner's own: a test's banner, or totals."""
    return bool(_banner(line.text)) or counts_tests(line.text)


def _ends(line: Line) -> bool:
    text = line.text
    return bool(is_callers(text) or _OVER.match(text) or is_runners(line))


def _ends_below(line: Line, banner: Line) -> bool:
    """A numbered list that a report quotes is indented more than a numbered banner."""
    quoted = line.indent > banner.indent and all(_NUMBERED.match(x.text) for x in (line, banner))
    return not quoted and _ends(line)


def places_of(lines: Lines) -> list[Frame]:
    """The stack in a report, or else the places that it names in passing."""
    frames = [frame for line in lines if (frame := frame_in(line))]
    named = filter(None, (place_in(line.text) for line in lines))
    # A logger's `file.cc:12]` says where the line was printed.
    return frames + [x.frame for x in named if x.trail[:2] != "] " or "[" in x.lead][:12]


def _report_end(lines: Lines, at: int, stop: int, inner: Sequence[Block]) -> int:
    """Past the last line that is plainly the report's, and the rest of that paragraph."""
    if lines[at].text.startswith("not ok") and text_at(lines, at + 1).startswith("#"):
        return block_end(lines, at + 1, lambda line: line.text[:1] != "#", stop - at - 1)
    end = max([at + 1, *(block.span.stop for block in inner)])
    strays = 0
    for position in range(end, stop):
        line = lines[position]
        if not line.text or is_ruler(line.text):
            continue
        evidence = is_quoted(line.text) or is_value(line.text) or place_in(line.text)
        if end in (position, at + 1) or line.indent > lines[at].indent or evidence:
            end, strays = position + 1, 0
        elif (strays := strays + 1) > _MAX_STRAYS:
            break
    return end


def _report_above(lines: Lines, at: int, test: str, floor: int) -> int | None:
    """Where a test's output begins, for runners that give the result after it."""
    reach = min(at - floor, _MAX_LINES)
    if lines[at].text.startswith("(fail)"):
        previous = find_back(lines, at, _ends, reach)
        return at - reach if previous is None else previous + 1
    word = test.rpartition(" (")[0] or test
    started = find_back(
        lines, at, lambda x: _STARTED.match(x.text) and x.text.endswith(word), reach
    )
    return started if started != at - 1 else None


def read_section(
    lines: Lines, at: int, blocks: Sequence[Block], floor: int, *, known: bool = False
) -> Block | None:
    """The section whose banner is at `at`. `blocks`, in order, may be taken into it.

    A banner is `known` if a tool's folder vouches for it. Then any report will do.
    """
    if not (banner := _banner(lines[at].text)):
        return None
    test, form = banner
    child = _banner(text_at(lines, at + 1))
    if child and child[0].startswith(f"{test}/"):
        return Block(Role.WRAPPER, lines[at], range(at, at + 1))
    if lines[at].text.startswith(("FAILED ", "ERROR ")) and form < len(_RESULTS):
        return Block(Role.SUMMARY, lines[at], range(at, at + 1), (), "test", None, test)
    if end := yaml_end(lines, at + 1):
        report = lines[at + 1 : end]
        headline, message = message_in(report) or (lines[at], None)
        values = [line.text for line in report if is_value(line.text)][:8]
        frames, span = places_of(report), range(at, end)
        return Block(Role.FAILURE, headline, span, (), "test", None, test, frames, message, values)
    ends_test, clear = form < len(_RESULTS), form < len(_RESULTS) + len(_TITLES)
    above = _report_above(lines, at, test, floor) if ends_test else None
    first = bisect_left(blocks, at if above is None else above, key=lambda x: x.span.start)
    near = blocks[first : first + _MAX_LINES]
    body = at + 1
    if not test and text_at(lines, body) and not clear:
        if "exception" in wording_of(lines[body].text):
            return None
        test, body = lines[body].text.partition(" [")[0].removesuffix(":"), body + 1
    if above is None:
        # Another test's report, or a diagnostic that a tool's folder knows, is never swallowed.
        others = (one.span.start for one in near if not _may_be_inside(one, lines, at))
        reach = min(next(others, len(lines)) - body, _MAX_LINES)
        stop = block_end(lines, body, lambda line: _ends_below(line, lines[at]), reach)
        inner = [one for one in near if one.span.stop <= stop and one.role is not Role.WARNING]
        span = range(at, max(_report_end(lines, at, stop, inner), body))
        report = lines[body : span.stop]
        inner = [one for one in inner if one.span.start < span.stop]
    else:
        span, report = range(above, at + 1), lines[above + _is_start(lines[above]) : at]
        inner = [one for one in near if one.span.stop <= at]
        # What the test printed before the runner first names a place is no part of the report.
        report = list(dropwhile(lambda line: not _opens_with_place(line), report)) or report
    report = report[: block_end(report, 0, lambda line: _CAPTURED.match(line.text))]
    banners = lines[at:body]
    if not (known or clear) and _is_task(test, inner):
        return Block(Role.WRAPPER, lines[at], range(at, at + 1))
    if (known and not ends_test and said_in(report)) or _bears_out(
        banners, report, inner, clear=clear
    ):
        section = _section(banners, test, span, report, inner)
        return section._replace(shown=in_order(banners, report[:_SHOWN]))
    summary = Block(Role.SUMMARY, lines[at], range(at, at + 1), (), "test", None, test or None)
    return summary if clear else None


def _is_task(name: str, inner: Sequence[Block]) -> bool:
    """A failed task is marked as a test is, but above a compiler's or a linter's report."""
    reports = [block for block in inner if block.role in (Role.FAILURE, Role.ERROR)]
    checked = reports and all(block.kind in ("compile", "lint") for block in reports)
    return bool(checked and _TASK.search(name))


def _opens_with_place(line: Line) -> bool:
    placed = place_in(line.text)
    return bool(placed and not placed.lead and placed.trail.startswith(": "))


def _is_start(line: Line) -> bool:
    return bool(_STARTED.match(line.text))


def _may_be_inside(block: Block, lines: Lines, banner: int) -> bool:
    if block.test:
        return False
    if block.kind == "exception" or is_frame(block.headline):
        return True
    indented = lines[block.span.start].indent > lines[banner].indent
    return not block.folder and (indented or block.span.start - banner <= _NEAR)


def _thrown(inner: Sequence[Block]) -> Block | None:
    known = (one for one in inner if one.frames or (one.folder and one.kind == "exception"))
    return next((one for one in known if one.role not in (Role.NOISE, Role.WRAPPER)), None)


def _bears_out(banner: Lines, report: Lines, inner: Sequence[Block], *, clear: bool) -> bool:
    """Whether the lines below a banner read as a failed test's report."""
    thrown, said = _thrown(inner), said_in(report)[:8]
    # A script puts a cross before its own complaint too, and explains it below.
    complains = not _COMPLAINS.isdisjoint(wording_of(banner[0].text))
    if complains and not (clear or thrown or places_of(report)):
        return False
    if any(is_value(line.text) for line in said):
        return True
    each = [set(wording_of(line.text)) for line in said]
    placed = thrown or places_of([*report, *banner])
    # A row of a table, as a scenario has them, only looks like quoted source.
    quotes = (is_quoted(line.text) and not line.text.endswith(" |") for line in report)
    shown = thrown.kind == "exception" if thrown else any(quotes)
    fails = any(one & _ASSERTS for one in each) or any(map(_tells, said))
    # A test's own words may be calm, but a list's entries are not each closed by their place.
    closed = said and (is_place(report[-1].text) or _NAMES_ITS_PLACE.search(banner[-1].text))
    if placed and (shown or fails or closed):
        return True
    indented = said and said[0].indent > banner[0].indent
    alarms = any(one & ALARMING and one.isdisjoint(("count", "only failed")) for one in each)
    return clear and bool((placed and said) or indented or alarms)


def _without_passed_steps(report: Lines) -> Lines:
    """Each step of a scenario names its code, and the message stands below the one that failed."""
    below = [*(line.text for line in report[1:]), ""]
    return [
        line
        for line, text in zip(report, below, strict=False)
        if not _STEP.match(line.text) or (text and text[0] != "|" and not _STEP.match(text))
    ]


def _section(banner: Lines, test: str, span: range, report: Lines, inner: Sequence[Block]) -> Block:
    thrown, said = _thrown(inner), said_in(report)
    frames = [
        *(thrown.frames if thrown else ()),
        *places_of([*_without_passed_steps(report), *banner[::-1]]),
    ]
    values = [line.text for line in said[:8] if is_value(line.text)]
    raised = thrown if thrown and thrown.kind == "exception" else None
    block = Block(Role.FAILURE, banner[0], span, (), "test", None, test or None, frames)
    block = block._replace(identity=values)
    if raised and _is_message(raised, said):
        return block._replace(
            headline=raised.headline, message=raised.message, choices=raised.choices
        )
    return offering(block, lines_to_quote(report))


def _is_message(raised: Block, said: Lines) -> bool:
    """The line above a stack may be a value, or only the end of a long message."""
    line = raised.headline
    if any(one.number < line.number for frame in raised.frames[:1] for one in frame.lines):
        return True
    if line not in said or is_value(line.text):
        return False
    return line == said[0] or not ALARMING.isdisjoint(wording_of(line.text))


def _tells(line: Line) -> bool:
    return line.text.startswith("E  ") or bool(_THREW.search(line.text))


def sections(
    lines: Lines, banners: Sequence[int], blocks: Sequence[Block], known: Container[int]
) -> Iterator[Block]:
    floor, pending = 0, False
    for at in banners:
        # Tests that are expected to fail are listed like the others, under their own heading.
        text = lines[at].text
        pending = text.startswith("Pending:") or (pending and text[0].isdigit())
        if at < floor or pending:
            continue
        if section := read_section(lines, at, blocks, floor, known=at in known):
            floor = section.span.stop
            yield section


def running_test(lines: Lines, before: int) -> str | None:
    """The test that had begun, and not ended, when the step was stopped at a position."""
    ended: list[str] = []
    for line in reversed(lines[max(before - _MAX_LINES, 0) : before]):
        if found := _RUNNING.match(line.text):
            test: str = next(filter(None, found.groups()))
            if not any(test in text for text in ended):
                return test
        elif counts_tests(line.text):
            break
        elif _RESULT.search(line.text):
            ended.append(line.text)
    return None
