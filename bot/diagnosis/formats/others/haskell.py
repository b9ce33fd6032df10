"""Haskell: GHC, cabal's solver, stack, hspec, tasty and HLint."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import (
    BLANK,
    first,
    frame_of,
    places_in,
    texts,
    until,
    without,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r"(?P<path>[^\s(]+\.(?:l?hs|hsc)):\(?(?P<line>\d{1,9})")
_DIAGNOSTIC = Pattern(
    r"\S+?:[\d:,()-]+:(?: (?P<level>(?i:error|warning)|Suggestion):)?(?P<flags>(?: \[[^\]]*\])*) *"
    r"(?P<message>.*)"
)
_DIAGNOSTIC_STOP = Pattern(
    r"$|\S+\.(?:l?hs|hsc):[\d(]|\[ *\d+ of \d+\]|(?:Error: )?cabal: |Error: \["
)
_HSPEC_STOP = Pattern(
    r"To rerun use: |\S+\.l?hs:\d+:(?:\d+:)?$|\d+\) |Randomized with|Finished in "
)


@reads(r"^\S+\.l?hs:\d+:(?:\d+:)?$")
def hspec(lines: Lines, at: int) -> Iterator[Block]:
    number, _, test = text_at(lines, at + 1).partition(") ")
    if not number.isdigit():
        return
    stop = until(lines, at + 2, _HSPEC_STOP)
    said = [line for line in lines[at + 2 : stop] if line.text] or [lines[at + 1]]
    raised = said[0].text.startswith("uncaught exception") and len(said) > 1
    yield Block(
        Role.FAILURE,
        said[raised],
        range(at, stop + text_at(lines, stop).startswith("To rerun")),
        kind="test",
        tool="hspec",
        test=test,
        frames=places_in([*said, lines[at]] if raised else [lines[at]], _PLACE),
        identity=() if raised else [test, *texts(said)],
    )


@reads(r"^\S+\.(?:l?hs|hsc):[\d(][\d:,()-]*:(?: |$)")
def ghc(lines: Lines, at: int) -> Iterator[Block]:
    """GHC puts the message below the place. HLint has the same shape, and fails on any hint."""
    found, place = _DIAGNOSTIC.match(lines[at].text), _PLACE.match(lines[at].text)
    if not found or not place:
        return
    end = until(lines, at + 1, _DIAGNOSTIC_STOP, 60)
    hinted = text_at(lines, at + 1).startswith("Found")
    warned = (found["level"] or "").lower() == "warning" and "Werror" not in found["flags"]
    headline = lines[at + (not found["message"] and end > at + 1)]
    yield Block(
        Role.WARNING if warned and not hinted else Role.FAILURE,
        headline,
        range(at, end),
        lines[at : min(end, at + 15)],
        kind="lint" if hinted else "compile",
        tool="hlint" if hinted else "ghc",
        frames=[frame_of(place)],
        message=found["message"] or headline.text.removeprefix("• "),
    )


_TASTY = Pattern(r"(.+?): +FAIL(?: \([\d.]+s\))?$")
_TASTY_STOP = Pattern(r"$|Use -p '|.*: +(?:OK|FAIL|SKIP)(?: \(.*\))?$")
_ONLY_PLACE = Pattern(r"\S+\.l?hs:\d+:$")
_TASTY_SIGN = Pattern(r"\S+\.l?hs:\d+:$|\*\*\* Failed|Exception: |expected: |Test output was diff")


@reads(r": +FAIL(?: \([\d.]+s\))?$")
def tasty(lines: Lines, at: int) -> Iterator[Block]:
    test = _TASTY.match(lines[at].text)
    if not test or not _TASTY_SIGN.match(text_at(lines, at + 1)):
        return
    stop = until(lines, at + 1, _TASTY_STOP, 60)
    said = without(lines[at + 1 : stop], _ONLY_PLACE) or [lines[at]]
    yield Block(
        Role.FAILURE,
        said[0],
        range(at, stop + text_at(lines, stop).startswith("Use -p")),
        kind="test",
        tool="tasty",
        test=test[1],
        frames=places_in(lines[at:stop], _PLACE),
        identity=[test[1], *texts(said)],
    )


_SOLVER_STOP = Pattern(r"$|.*Could not resolve dependencies:$")
_REJECTION = Pattern(r"(?:\[[_\d]+\] )?(?:rejecting|unknown package): ")


@reads(r"^(?:(?:Error: )?cabal\S*: )?Could not resolve dependencies:$")
def cabal_solver(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _SOLVER_STOP, 60)
    if rejection := first(lines[at:end], _REJECTION):
        span = range(at - text_at(lines, at - 1).startswith("Error: [Cabal-"), end)
        yield Block(Role.FAILURE, rejection, span, kind="dependency", tool="cabal")


@reads(r"^In the dependencies for \S+:$")
def stack_plan(lines: Lines, at: int) -> Iterator[Block]:
    if text_at(lines, at + 1):
        span = range(at, until(lines, at + 1, BLANK, 30))
        yield Block(Role.FAILURE, lines[at + 1], span, kind="dependency", tool="stack")


FORMATS = (hspec, ghc, tasty, cabal_solver, stack_plan)
