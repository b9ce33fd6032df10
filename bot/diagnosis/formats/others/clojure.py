"""Clojure: clojure.test, the compiler's and the runtime's reports, and Leiningen's resolver."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import capture, first, past, places_in, texts, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_RESULT = Pattern(r"(?:FAIL|ERROR) in \(?(?P<test>[^()]*?)\)? \((?:[^()]*)\)")
_PLACE = Pattern(r"\((?P<path>[^\s():]+\.clj[sc]?):(?P<line>\d{1,9})")
_FRAME = Pattern(
    r"(?:at )?(?P<function>[\w.$/<>!?*+-]+) ?\((?P<path>[^():]*):(?P<line>-?\d{0,9})\)$"
)
_STOP = Pattern(r"$|(?:FAIL|ERROR) in |lein test |Ran \d+ tests|Testing \S+$")
_EXPECTED = Pattern(r"expected: ")
_ACTUAL = Pattern(r"actual: |Caused by: ")
_ONLY = Pattern(r"lein test :only (\w\S*)$")


def _stack(lines: Lines) -> list[Frame]:
    return [
        Frame(
            found["path"],
            int(found["line"]) if found["line"].isdigit() else None,
            found["function"],
            [line],
            library=found["function"].startswith(("clojure.", "java.", "leiningen."))
            or ".clj" not in found["path"],
        )
        for line in lines
        if (found := _FRAME.match(line.text))
    ]


@reads(r"^(?:FAIL|ERROR) in \S.* \(.*\)$")
def clojure_test(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _STOP, 1000)
    body = lines[at + 1 : end]
    result, expected = _RESULT.match(lines[at].text), first(body, _EXPECTED)
    if not result or not body:
        return
    raised = lines[at].text.startswith("ERROR")
    headline = (first(body[::-1], _ACTUAL) if raised else expected) or body[0]
    only = capture(lines[max(at - 2, 0) : at], _ONLY)
    yield Block(
        Role.FAILURE,
        headline,
        range(at, end),
        kind="test",
        tool="clojure.test",
        test=only or result["test"],
        frames=[*_stack(body), *places_in(lines[at : at + 1], _PLACE)],
        message=headline.text.removeprefix("actual: "),
        identity=() if raised else texts(body),
        reproduce=("lein", "test", ":only", only) if only else (),
    )


@reads(r"^(?:Syntax|Execution|Unexpected) error .*\(.*\)\.$")
def report(lines: Lines, at: int) -> Iterator[Block]:
    """Since Clojure 1.10: the phase and the place, then the message."""
    if text_at(lines, at + 1):
        yield Block(
            Role.FAILURE,
            lines[at + 1],
            range(at, at + 2),
            kind="exception" if lines[at].text.startswith("Execution") else "compile",
            tool="clojure",
            frames=places_in(lines[at : at + 1], _PLACE),
        )


_RESOLVER = Pattern(
    r"Could not (?:find|transfer) artifact |This could be due to a typo|If you are behind a proxy"
)
_TRANSFER = Pattern(r"Could not transfer")


@reads(r"^Could not (?:find|transfer) artifact \S+ (?:in|from/to) ")
def leiningen_resolver(lines: Lines, at: int) -> Iterator[Block]:
    """Every repository is asked. One that could not be reached matters more than a "not here"."""
    end = past(lines, at + 1, _RESOLVER)
    advised = lines[end - 1].text.startswith(("This could", "If you are"))
    yield Block(
        Role.FAILURE if advised else Role.ERROR,
        first(lines[at:end], _TRANSFER) or lines[at],
        range(at, end),
        kind="dependency",
        tool="leiningen" if advised else None,
    )


FORMATS = (clojure_test, report, leiningen_resolver)
