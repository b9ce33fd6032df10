"""Vim script: errors in a script, and the test runners Vader, themis and Vim's own."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import first, past, texts, until, without
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_SCRIPT = Pattern(
    r"(?:processing |script )(?P<path>[^\s\[:]+\.(?:vim|lua))(?:\[(?P<line>\d{1,9})\])?"
)
_DETAIL = Pattern(r"line +\d+:$|E\d+: ")
_LINE = Pattern(r"line +(\d{1,9}):$")
_CODE = Pattern(r"E\d+: ")


@reads(r"^Error detected while processing ")
def script_error(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _DETAIL, 30)
    if not (said := first(lines[at:end], _CODE)):
        return
    below = _LINE.match(text_at(lines, at + 1))
    frames = [
        Frame(script["path"], int(script["line"] or (below[1] if below else 0)) or None)
        for script in _SCRIPT.finditer(lines[at].text)
    ]
    yield Block(Role.ERROR, said, range(at, end), (), "exception", "vim", frames=frames[::-1])


_CASE = Pattern(r"\( *\d+/\d+\) \[ *[A-Z]+\] (?:\(X\) )?(.*)")
_VADER_STOP = Pattern(r"\( *\d+/\d+\) |Success/Total|Starting Vader")


@reads(r"^\( *\d+/\d+\) \[ *[A-Z]+\] \(X\)")
def vader(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _VADER_STOP, 60)
    named = find_back(lines, at, lambda line: line.text.startswith("("), 30)
    case = None if named is None else _CASE.match(lines[named].text)
    message = lines[at].text.partition("(X)")[2].strip()
    suite = find_back(
        lines, at, lambda line: line.text.startswith(("Starting Vader: ", "Success/")), 80
    )
    path = "" if suite is None else lines[suite].text.partition("Vader: ")[2]
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        [*([] if named is None else [lines[named]]), *lines[at:end]],
        kind="test",
        tool="vader",
        test=case[1] or None if case else None,
        frames=[Frame(path)] if path.endswith(".vader") else (),
        message=message or None,
        identity=texts(lines[at + 1 : end]),
    )


_THEMIS_STOP = Pattern(r"\[[✓✖-]\] |$|tests \d")
_THEMIS_ASIDE = Pattern(r"function .*Line:|\d+: ")


@reads(r"^\[✖\] \S+ ")
def themis(lines: Lines, at: int) -> Iterator[Block]:
    """Its spec reporter. Its default one speaks TAP."""
    if not text_at(lines, at + 1).startswith(("function ", "The ")):
        return
    end = until(lines, at + 1, _THEMIS_STOP, 30)
    if text_at(lines, end + 1).startswith(("expected:", "The ")):
        end = until(lines, end + 1, _THEMIS_STOP, 30)
    if said := without(lines[at + 1 : end], _THEMIS_ASIDE):
        test = lines[at].text[4:]
        yield Block(
            Role.FAILURE, said[0], range(at, end), (), "test", "themis", test, identity=texts(said)
        )


_FOUND_STOP = Pattern(r"$|Found errors in |From test_|TEST FAILURE|SKIPPED ")


@reads(r"^Found errors in Test_\w+\(\):$")
def runtest(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _FOUND_STOP, 60)
    if end > at + 1:
        test = lines[at].text.removeprefix("Found errors in ").removesuffix("():")
        message = lines[at + 1].text.partition(": ")[2] or None
        yield Block(
            Role.FAILURE, lines[at + 1], range(at, end), (), "test", "vim", test, (), message
        )


FORMATS = (script_error, vader, themis, runtest)
