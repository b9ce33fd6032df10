"""Read a test's section: a banner that names the test, and the report below or above it."""

from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from itertools import dropwhile

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back
from bot.diagnosis.parse.shapes.banners import (
    is_runner_line,
    parse_banner,
)
from bot.diagnosis.parse.shapes.choice import (
    is_place,
    is_value,
    lines_to_quote,
    offering,
    prose_lines,
)
from bot.diagnosis.parse.shapes.documents import message_in, yaml_end
from bot.diagnosis.parse.shapes.frames import frame_in, is_frame, place_in
from bot.diagnosis.parse.shapes.snippets import is_quoted, is_ruler
from bot.diagnosis.parse.spans import in_log_order, is_caller_output, text_at
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

TRIGGER = (
    r"^(?:not ok|\d+\) |[✗✖×✘✕●❌]|\[[-✖]\] |Failed |_+ |TEST CASE|Scenario:|---- |\(fail|ERROR)"
    r"|FAIL|(?:<<<|\.\.\.| ) ERROR|[*.][Ff]ailed|\*Exception|\[E\]$|\[Failed\]|Failures?\b"
    r"|^Error(?::$| [(→-])|Test Failed at|During Test at|^### Error in|^PANIC: |^Pending:"
)
_STARTED = Pattern(r"\[ RUN +\] |=== (?:RUN|NAME|CONT) ")
_REPORT_IS_OVER = Pattern(
    r"ok \d|[✓✔√] |\[ +(?:OK|RUN|PASSED|SKIPPED) +\]|--- (?:PASS|SKIP)|=== RUN|PASS\b|\(pass\)"
    r"|\[\+\] "
    r"|.*(?:\.\.\. ok|\| PASS \|)$|Finished in |(?i:failures|failed (?:examples|tests)):$|1\.\.\d"
    r"|={3,} \w|Ran \d+ test|FAIL(?:\s|$)|\d+ FAILED TESTS?$|\[ +\w+ +\] \d+ "
)
_CAPTURED = Pattern(r"(?i)-+ captured |captured logs:|standard (?:output|error) messages:")
_NAMES_ITS_PLACE = Pattern(r"\.\w+:\d+[\])]:?$")
_SCENARIO_STEP = Pattern(r"(?:Given|When|Then|And|But) .* # \S+(?: [\d.]+s)?$")
_NUMBERED = Pattern(r"\d+\) ")
_THREW = Pattern(r"\bfailed\b|\w(?:Error|Exception)\b")
_TASK = Pattern(r"(?i)lint|build|compil|check|format|fmt|analy[sz]|^[>$] |\w[:#]\w|\brun\b| --?\w")
_FAILURE_WORDING = frozenset(("assertion", "exception"))
_COMPLAINT_WORDING = frozenset(("absent", "cannot"))
_MAX_LINES = 300
_MAX_STRAY_LINES = 6
_NEAR_LINES = 20
_MAX_SHOWN_LINES = 60


def _ends_report(line: Line) -> bool:
    text = line.text
    return bool(is_caller_output(text) or _REPORT_IS_OVER.match(text) or is_runner_line(line))


def _ends_report_below(line: Line, banner: Line) -> bool:
    # A numbered list that a report quotes looks like a numbered banner, but is indented more.
    if line.indent > banner.indent and _NUMBERED.match(line.text) and _NUMBERED.match(banner.text):
        return False
    return _ends_report(line)


def places_of(lines: Lines) -> list[Frame]:
    """Return the stack frames in a report, followed by the first few places that it mentions."""
    frames = [frame for line in lines if (frame := frame_in(line))]
    places = filter(None, (place_in(line.text) for line in lines))
    # A logger's `file.cc:12]` only says where the line was printed.
    mentioned = [
        place.frame for place in places if place.text_after[:2] != "] " or "[" in place.text_before
    ]
    return frames + mentioned[:12]


def _report_end(lines: Lines, index: int, stop: int, inner: Sequence[Block]) -> int:
    """Return the index after the report below the banner at `index`.

    The report ends with the paragraph of the last line that plainly belongs to it.
    """
    if lines[index].text.startswith("not ok") and text_at(lines, index + 1).startswith("#"):
        return block_end(lines, index + 1, lambda line: line.text[:1] != "#", stop - index - 1)
    end = max([index + 1, *(block.span.stop for block in inner)])
    stray_lines = 0
    for i in range(end, stop):
        line = lines[i]
        if not line.text or is_ruler(line.text):
            continue
        looks_like_report = is_quoted(line.text) or is_value(line.text) or place_in(line.text)
        continues_paragraph, is_first = end == i, end == index + 1
        if (
            continues_paragraph
            or is_first
            or line.indent > lines[index].indent
            or looks_like_report
        ):
            end, stray_lines = i + 1, 0
        else:
            stray_lines += 1
            if stray_lines > _MAX_STRAY_LINES:
                break
    return end


def _start_of_report_above(lines: Lines, index: int, test: str, floor: int) -> int | None:
    """Return where a test's output begins, for runners that print the result after the output."""
    max_lines = min(index - floor, _MAX_LINES)
    if lines[index].text.startswith("(fail)"):
        previous = find_back(lines, index, _ends_report, max_lines)
        return index - max_lines if previous is None else previous + 1
    name = test.rpartition(" (")[0] or test
    started = find_back(
        lines, index, lambda line: _STARTED.match(line.text) and line.text.endswith(name), max_lines
    )
    return started if started != index - 1 else None


def read_section(
    lines: Lines, index: int, blocks: Sequence[Block], floor: int, *, known: bool = False
) -> Block | None:
    """Return the section whose banner is at `index`, if there is one.

    The section may take in some of `blocks`, which are in order, but no line above the index
    `floor`. A banner is `known` if a tool's format vouches for it; any report then confirms it.
    """
    line, banner_span = lines[index], range(index, index + 1)
    if not (banner := parse_banner(line.text)):
        return None
    test = banner.test
    next_banner = parse_banner(text_at(lines, index + 1))
    if next_banner and next_banner.test.startswith(f"{test}/"):  # Its subtest has the report.
        return Block(Role.WRAPPER, line, banner_span)
    if line.text.startswith(("FAILED ", "ERROR ")) and banner.is_result:
        return Block(Role.SUMMARY, line, banner_span, kind="test", test=test)
    if end := yaml_end(lines, index + 1):
        return _yaml_section(lines, range(index, end), test)

    start_above = _start_of_report_above(lines, index, test, floor) if banner.is_result else None
    start = index if start_above is None else start_above
    first_block = bisect_left(blocks, start, key=lambda block: block.span.start)
    nearby = blocks[first_block : first_block + _MAX_LINES]
    body_start = index + 1
    if not test and text_at(lines, body_start) and not banner.is_certain:
        # The test's name is on the line below a banner such as `1) Failure:`.
        name_text = lines[body_start].text
        if "exception" in wording_of(name_text):
            return None
        test = name_text.partition(" [")[0].removesuffix(":")
        body_start += 1
    if start_above is None:
        span, report, inner = _report_below(lines, index, body_start, nearby)
    else:
        span, report, inner = _report_above(lines, index, start_above, nearby)
    report = report[: block_end(report, 0, lambda below: _CAPTURED.match(below.text))]

    banner_lines = lines[index:body_start]
    if not (known or banner.is_certain) and _is_task(test, inner):
        return Block(Role.WRAPPER, line, banner_span)
    is_vouched_for = known and not banner.is_result and prose_lines(report)
    if is_vouched_for or _reads_as_report(
        banner_lines, report, inner, is_certain=banner.is_certain
    ):
        section = _section_block(banner_lines, test, span, report, inner)
        return section._replace(shown=in_log_order(banner_lines, report[:_MAX_SHOWN_LINES]))
    if banner.is_certain:
        return Block(Role.SUMMARY, line, banner_span, kind="test", test=test or None)
    return None


def _yaml_section(lines: Lines, span: range, test: str) -> Block:
    """Return the block for a span that holds a banner and then a YAML document."""
    report = lines[span.start + 1 : span.stop]
    headline, message = message_in(report) or (lines[span.start], None)
    return Block(
        Role.FAILURE,
        headline,
        span,
        kind="test",
        test=test,
        frames=places_of(report),
        message=message,
        identity=[line.text for line in report if is_value(line.text)][:8],
    )


def _report_below(
    lines: Lines, index: int, body_start: int, nearby: Sequence[Block]
) -> tuple[range, Lines, list[Block]]:
    """Return the span of the section that a banner opens, its report, and the blocks inside it."""
    # Another test's report, or a diagnostic that a tool's folder knows, is never swallowed.
    outside = (block.span.start for block in nearby if not _may_be_inside(block, lines, index))
    max_lines = min(next(outside, len(lines)) - body_start, _MAX_LINES)
    stop = block_end(
        lines, body_start, lambda line: _ends_report_below(line, lines[index]), max_lines
    )
    inner = [
        block for block in nearby if block.span.stop <= stop and block.role is not Role.WARNING
    ]
    end = max(_report_end(lines, index, stop, inner), body_start)
    inner = [block for block in inner if block.span.start < end]
    return range(index, end), lines[body_start:end], inner


def _report_above(
    lines: Lines, index: int, start: int, nearby: Sequence[Block]
) -> tuple[range, Lines, list[Block]]:
    """Return the span of the section that a banner closes, its report, and the blocks inside it."""
    report_start = start + 1 if _STARTED.match(lines[start].text) else start
    report = lines[report_start:index]
    # What the test printed before the runner first names a place is not part of the report.
    report = list(dropwhile(lambda line: not _opens_with_place(line), report)) or report
    inner = [block for block in nearby if block.span.stop <= index]
    return range(start, index + 1), report, inner


def _is_task(name: str, inner: Sequence[Block]) -> bool:
    """Return whether a banner names a task and not a test.

    A failed task is marked as a test is, but stands above a compiler's or a linter's report.
    """
    reports = [block for block in inner if block.role in (Role.FAILURE, Role.ERROR)]
    are_diagnostics = reports and all(block.kind in ("compile", "lint") for block in reports)
    return bool(are_diagnostics and _TASK.search(name))


def _opens_with_place(line: Line) -> bool:
    place = place_in(line.text)
    return bool(place and not place.text_before and place.text_after.startswith(": "))


def _may_be_inside(block: Block, lines: Lines, banner_index: int) -> bool:
    """Return whether a block may be part of the report below a banner."""
    if block.test:
        return False
    if block.kind == "exception" or is_frame(block.headline):
        return True
    is_indented = lines[block.span.start].indent > lines[banner_index].indent
    return not block.folder and (is_indented or block.span.start - banner_index <= _NEAR_LINES)


def _first_error(inner: Sequence[Block]) -> Block | None:
    """Return the first block that has a place, or is an exception read by a tool's folder."""
    for block in inner:
        is_specific = block.frames or (block.folder and block.kind == "exception")
        if is_specific and block.role not in (Role.NOISE, Role.WRAPPER):
            return block
    return None


def _reads_as_report(
    banner: Lines, report: Lines, inner: Sequence[Block], *, is_certain: bool
) -> bool:
    """Return whether the lines that come with a banner read as a failed test's report."""
    error, prose = _first_error(inner), prose_lines(report)[:8]
    # A script puts a cross before its own complaint too, and gives the details below.
    is_complaint = not _COMPLAINT_WORDING.isdisjoint(wording_of(banner[0].text))
    if is_complaint and not (is_certain or error or places_of(report)):
        return False
    if any(is_value(line.text) for line in prose):
        return True
    wordings = [set(wording_of(line.text)) for line in prose]
    has_place = error or places_of([*report, *banner])
    if error:
        shows_code = error.kind == "exception"
    else:
        # A row of a scenario's table only looks like quoted source.
        shows_code = any(is_quoted(line.text) and not line.text.endswith(" |") for line in report)
    has_failure_wording = any(wording & _FAILURE_WORDING for wording in wordings)
    says_failed = has_failure_wording or any(map(_mentions_failure, prose))
    # A test's own message may not sound alarming, but a list's entries do not end with a place.
    ends_with_place = prose and (
        is_place(report[-1].text) or _NAMES_ITS_PLACE.search(banner[-1].text)
    )
    if has_place and (shows_code or says_failed or ends_with_place):
        return True
    if not is_certain or not prose:
        return False
    if has_place or prose[0].indent > banner[0].indent:
        return True
    return any(
        wording & ALARMING and wording.isdisjoint(("count", "only failed")) for wording in wordings
    )


def _without_passed_steps(report: Lines) -> Lines:
    """Return a report without the steps of a scenario that passed.

    Each step names the place of its code, and only the step that failed has a message below it.
    """
    texts_below = [*(line.text for line in report[1:]), ""]
    return [
        line
        for line, below in zip(report, texts_below, strict=False)
        if not _SCENARIO_STEP.match(line.text)
        or (below and below[0] != "|" and not _SCENARIO_STEP.match(below))
    ]


def _section_block(
    banner: Lines, test: str, span: range, report: Lines, inner: Sequence[Block]
) -> Block:
    error, prose = _first_error(inner), prose_lines(report)
    frames = [
        *(error.frames if error else ()),
        *places_of([*_without_passed_steps(report), *banner[::-1]]),
    ]
    values = [line.text for line in prose[:8] if is_value(line.text)]
    block = Block(
        Role.FAILURE,
        banner[0],
        span,
        kind="test",
        test=test or None,
        frames=frames,
        identity=values,
    )
    if error and error.kind == "exception" and _headline_is_message(error, prose):
        return block._replace(headline=error.headline, message=error.message, choices=error.choices)
    return offering(block, lines_to_quote(report))


def _headline_is_message(exception: Block, prose: Lines) -> bool:
    """Return whether an exception's headline is the test's message.

    The line above a stack may instead be a compared value, or only the end of a long message.
    """
    headline = exception.headline
    deepest_frame_lines = exception.frames[0].lines if exception.frames else ()
    if any(line.number < headline.number for line in deepest_frame_lines):
        return True
    if headline not in prose or is_value(headline.text):
        return False
    return headline == prose[0] or not ALARMING.isdisjoint(wording_of(headline.text))


def _mentions_failure(line: Line) -> bool:
    return line.text.startswith("E  ") or bool(_THREW.search(line.text))


def sections(
    lines: Lines, banners: Sequence[int], blocks: Sequence[Block], known: Container[int]
) -> Iterator[Block]:
    """Yield the sections at the indexes `banners`. A tool's format vouches for those in `known`."""
    previous_end, in_pending_list = 0, False
    for index in banners:
        # Tests that are expected to fail are numbered like the others, under `Pending:`.
        text = lines[index].text
        in_pending_list = text.startswith("Pending:") or (in_pending_list and text[0].isdigit())
        if index < previous_end or in_pending_list:
            continue
        if section := read_section(lines, index, blocks, previous_end, known=index in known):
            previous_end = section.span.stop
            yield section
