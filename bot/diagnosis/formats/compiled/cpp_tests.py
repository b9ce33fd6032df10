"""The test frameworks of C and C++: GoogleTest, Catch2, doctest, Boost.Test, Qt Test, Unity."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.spans import filled, in_order, text_at, texts
from bot.diagnosis.patterns import Pattern

_PLACE = r"(.+?)(?::(\d{1,9})|\((\d{1,9})\))"
_GTEST = Pattern(rf"(?:unknown file|{_PLACE}): (?:Failure$|error: ?(.*))")
_GTEST_FAILED = Pattern(r"\[  FAILED  \] ([^\s,]+\.[^\s,]+)")
_GTEST_MARKS = ("[ RUN      ]", "[       OK ]", "[  FAILED  ]", "[  SKIPPED ]", "[----------]")
_CATCH = Pattern(rf"{_PLACE}: (?:FAILED|failed):")
_DOCTEST = Pattern(rf"{_PLACE}: (?:FATAL )?ERROR: (.*)")
_BOOST = Pattern(rf'{_PLACE}: (?:fatal )?error:? in "([^"]+)": (.*)')
_QT = Pattern(r"FAIL! +: (\S+?)\((?:.*?)\) (.*)")
_QT_PLACE = Pattern(r"Loc: \[(.+)\((\d{1,9})\)\]")
_UNITY = Pattern(r"(.+?):(\d{1,9}):(\w+):FAIL(?::? *(.+))?")
_RULERS = ("-" * 40, "=" * 40, "." * 40)
_SHOWN = 12


def _frames(path: str | None, *numbers: str | None) -> list[Frame]:
    return [Frame(path, int(line)) for line in numbers if path and line and int(line)]


def _is_gtest_mark(line: Line) -> bool:
    return line.text.startswith(_GTEST_MARKS)


@reads(r"(?::\d+|^unknown file): Failure$|(?:\(\d+\)|^unknown file): error: ")
def googletest(lines: Lines, at: int) -> Iterator[Block]:
    """A test's first failure. On Windows it reads like a compiler's error."""
    if not (found := _GTEST.match(lines[at].text)):
        return
    mark = block_end(lines, at + 1, _is_gtest_mark, 40 if found[4] is not None else 300)
    failed = _GTEST_FAILED.match(text_at(lines, mark))
    if not failed and found[4] is not None:
        return
    last = block_end(lines, at + 1, lambda x: not x.text or _GTEST.match(x.text), mark - at - 1)
    said = lines[at + (not found[4]) : last][:_SHOWN]
    if len(said) > 1 and said[0].text == "Failed":
        said = said[1:]
    run = find_back(lines, at, _is_gtest_mark, 300) if failed else None
    if not failed:  # The test crashed or the log was cut: its later failures go with the first.
        later = find_back(lines, mark, lambda line: line.text.endswith(": Failure"), mark - last)
        last = last if later is None else later + 1
    start = run if run is not None and lines[run].text.startswith("[ RUN") else at
    yield Block(
        Role.FAILURE,
        said[0] if said else lines[at],
        range(start, mark + 1 if failed else last),
        in_order([lines[at]], said, [lines[mark]] if failed else []),
        "test",
        "googletest",
        failed[1] if failed else None,
        _frames(found[1], found[2], found[3]),
        found[4] or None,
        texts(said[1:5]),
    )


@reads(r"^\[(?:       OK |  FAILED  )\] ")
def googletest_result(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    if failed := _GTEST_FAILED.match(line.text):
        yield Block(Role.SUMMARY, line, range(at, at + 1), (), "test", "googletest", failed[1])
    elif "OK ]" in line.text[:12]:
        run = find_back(lines, at, _is_gtest_mark, 1000)
        start = run if run is not None and lines[run].text.startswith("[ RUN") else at
        yield Block(Role.NOISE, line, range(start, at + 1))


def _is_ruler(line: Line) -> bool:
    return line.text.startswith(_RULERS)


def _catch_titles(lines: Lines, at: int) -> list[Line]:
    """The test case and its sections stand between two rulers."""
    lower = find_back(lines, at, lambda line: line.text.startswith(_RULERS[0]), 40)
    upper = None if lower is None else find_back(lines, lower, _is_ruler, 12)
    return [] if lower is None or upper is None else filled(lines, upper + 1, lower)


@reads(r"(?::\d+|\(\d+\)): FAILED:$")
def catch2(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _CATCH.match(lines[at].text)):
        return
    # A doubled line end, as on Windows, puts a blank line after every line.
    gap = 2 if not text_at(lines, at + 1) else 1
    end = at + gap
    while end - at < 60 and text_at(lines, end) and not _is_ruler(lines[end]):
        end += gap
    said = filled(lines, at + 1, end)[:_SHOWN]
    thrown = [
        p for p, line in enumerate(said[:-1]) if line.text.startswith(("due to", "explicitly"))
    ]
    headline = said[thrown[0] + 1] if thrown else (said or [lines[at]])[0]
    if len(headline.text) < 8:
        headline = lines[at]
    titles = _catch_titles(lines, at)
    yield Block(
        Role.FAILURE,
        headline,
        range(at, min(end, len(lines))),
        [*titles, lines[at], *said],
        "test",
        "catch2",
        " / ".join(texts(titles)) or None,
        _frames(found[1], found[2], found[3]),
        identity=texts(said[:4]),
    )


@reads(r"(?::\d+|\(\d+\)): (?:FATAL )?ERROR: ")
def doctest(lines: Lines, at: int) -> Iterator[Block]:
    found = _DOCTEST.match(lines[at].text)
    title = find_back(lines, at, lambda line: line.text.startswith(("TEST CASE:", "Scenario:")), 30)
    if not found or title is None:
        return
    end = block_end(
        lines, at + 1, lambda x: not x.text or _is_ruler(x) or "ERROR: " in x.text, _SHOWN
    )
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        [lines[title], *lines[at:end]],
        "test",
        "doctest",
        lines[title].text.partition(":")[2].strip(),
        _frames(found[1], found[2], found[3]),
        found[4],
        texts(lines[at + 1 : end][:1]),
    )


@reads(r'\): (?:fatal )?error:? in "')
def boost(lines: Lines, at: int) -> Iterator[Block]:
    if found := _BOOST.match(lines[at].text):
        span, frames = range(at, at + 1), _frames(found[1], found[2], found[3])
        yield Block(
            Role.FAILURE, lines[at], span, (), "test", "boost-test", found[4], frames, found[5]
        )


@reads(r"^FAIL! +: ")
def qt(lines: Lines, at: int) -> Iterator[Block]:
    if found := _QT.match(lines[at].text):
        last = block_end(lines, at + 1, lambda x: x.text.startswith(("Loc: ", "FAIL!", "PASS ")), 6)
        place = _QT_PLACE.match(text_at(lines, last))
        span = range(at, last + 1 if place else at + 1)
        frames = _frames(place[1], place[2]) if place else []
        yield Block(Role.FAILURE, lines[at], span, (), "test", "qtest", found[1], frames, found[2])


@reads(r":\d+:\w+:FAIL")
def unity(lines: Lines, at: int) -> Iterator[Block]:
    if found := _UNITY.match(lines[at].text):
        span, frames = range(at, at + 1), _frames(found[1], found[2])
        yield Block(Role.FAILURE, lines[at], span, (), "test", "unity", found[3], frames, found[4])


FORMATS = (unity, boost, googletest, googletest_result, catch2, doctest, qt)
