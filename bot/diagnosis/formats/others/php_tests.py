"""PHP's test runners: PHPUnit, Pest and artisan (through Collision), Codeception, Behat, phpt."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Line, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.php import FRAME, THROWN
from bot.diagnosis.formats.others.reading import (
    BLANK,
    below,
    diagnostic,
    first,
    frames_in,
    noise,
    past,
    past_last,
    places_in,
    texts,
    until,
    without,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_DEFECT = Pattern(r"\d+\) ([\w\\]+::\w+)(.*)")
_DEFECT_STOP = Pattern(
    r"\d+\) [\w\\]+::|--$|(?:FAILURES|ERRORS|WARNINGS)!|OK, but|There (?:was|were) \d+ |Tests: \d"
)
_SECTION_STOP = Pattern(r"--$|(?:FAILURES|ERRORS|WARNINGS)!|OK\b|There (?:was|were) \d+ |Tests: \d")
_CAUSE = Pattern(r"[\w\\]+(?:Exception|Error): .* in \S+:\d+$")


def _root(said: Lines) -> Line:
    """The exception behind a failure, where one is shown below it, or else its first line."""
    causes = [line for n, line in enumerate(said[1:]) if said[n].text == "Caused by"]
    return causes[-1] if causes else first(said, _CAUSE) or said[0]


def _is_assertion(said: Lines) -> bool:
    return any(line.text.startswith(("Failed asserting", "Expect")) for line in said[:4])


@reads(r"^\d+\) [\w\\]+::\w")
def phpunit(lines: Lines, at: int) -> Iterator[Block]:
    stop = until(lines, at + 1, _DEFECT_STOP, 500)
    found = _DEFECT.match(lines[at].text)
    end = past_last(lines, at + 1, stop, FRAME)
    if end is None and find_back(lines, at, lambda line: line.text.startswith("There w"), 2):
        end = until(lines, at + 1, BLANK, stop - at - 1)
    if not found or end is None:
        return
    body = lines[at + 1 : end]
    said = without(body, FRAME) or [lines[at]]
    yield Block(
        Role.FAILURE,
        _root(said),
        range(at, end),
        kind="test",
        tool="phpunit",
        test=found[1] + found[2].partition(" (")[0],
        frames=frames_in(body, FRAME),
        identity=[found[1], *texts(said)] if _is_assertion(said) else (),
        reproduce=("vendor/bin/phpunit", "--filter", found[1].rpartition("\\")[2]),
    )


@reads(r"^There (?:was|were) \d+ (?:skipped|incomplete) test")
def phpunit_skipped(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, until(lines, at + 1, _SECTION_STOP, 2000))


_NUMBERED = Pattern(r"\d+\) ")


@reads(r"^(?:There (?:was|were) \d+ (?:risky|warning|PHPUnit)|\d+ tests? triggered \d)")
def phpunit_issues(lines: Lines, at: int) -> Iterator[Block]:
    """Risky tests, warnings and deprecations fail a run only where it is configured so."""
    end = until(lines, at + 1, _SECTION_STOP, 2000)
    said = without(lines[at + 1 : min(end, at + 6)], _NUMBERED) or lines[at : at + 1]
    shown = lines[at : min(end, at + 8)]
    frames = frames_in(shown, FRAME)
    yield Block(Role.ERROR, said[0], range(at, end), shown, "test", "phpunit", frames=frames)


_GUTTER = Pattern(r"[│├┐┴]")
_GUTTER_PLACE = Pattern(r"^│ (?P<path>\S+\.php):(?P<line>\d{1,9})$")


@reads(r"^✘ ")
def testdox(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _GUTTER)
    said = [line for line in lines[at + 1 : end] if len(line.text) > 2]
    if frames := places_in(said, _GUTTER_PLACE):
        test = lines[at].text[2:]
        yield Block(
            Role.FAILURE,
            said[0],
            range(at, end),
            [lines[at], *said],
            kind="test",
            tool="phpunit",
            test=test,
            frames=frames,
            message=said[0].text[2:],
            identity=[test, *texts(said[:-1])] if "Failed asserting" in said[0].text else (),
        )


_COLLISION = Pattern(r"(?:FAILED|•) +(\S+ > .*?)(?:  +[\w\\]+)?$")
_COLLISION_STOP = Pattern(r"─{8}|(?:FAILED|•) +\S+ > |Tests: +\d")
_COLLISION_PLACE = Pattern(r"^at (?P<path>\S+\.php):(?P<line>\d{1,9})$")
_COLLISION_ASIDE = Pattern(r"#\d+ |Stack trace:|Next \S+: |-{8}|\d+▕|\+\d+ vendor frames")


@reads(r"^(?:FAILED|•) +\S+\\\S+ > ")
def collision(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _COLLISION.match(lines[at].text)):
        return
    end = until(lines, at + 1, _COLLISION_STOP, 1000)
    shown = without(lines[at:end], _COLLISION_ASIDE)
    said = shown[1:] or shown
    headline = _root(said)
    thrown = THROWN.match(headline.text)
    yield Block(
        Role.FAILURE,
        headline,
        range(at, end),
        shown,
        kind="test",
        tool="pest",
        test=found[1],
        frames=[*places_in(said, _COLLISION_PLACE), *frames_in(said, FRAME)],
        message=thrown["message"] if thrown else None,
        identity=[line.text.partition("▕")[2].strip() for line in said if line.text[0] == "➜"],
    )


_CEST = Pattern(r"Test +(\S+\.php:\w+)")
_CEST_STOP = Pattern(r"\d+\) |(?:FAILURES|ERRORS)!|-{8}|There (?:was|were) \d")
_CEST_STEP = Pattern(r" at (?P<path>\S+\.php):(?P<line>\d{1,9})$")
_CEST_SAID = Pattern(r"Fail +|\[\S+\] |Failed asserting")


@reads(r"^\d+\) \w+(?:Cest|Cept|Test): ")
def codeception(lines: Lines, at: int) -> Iterator[Block]:
    if test := _CEST.match(text_at(lines, at + 1)):
        end = until(lines, at + 2, _CEST_STOP)
        body = lines[at + 2 : end]
        yield Block(
            Role.FAILURE,
            first(body, _CEST_SAID) or below(lines, at + 1, end),
            range(at, end),
            kind="test",
            tool="codeception",
            test=test[1],
            frames=frames_in(body, FRAME) or places_in(body, _CEST_STEP),
            reproduce=("vendor/bin/codecept", "run", "--", test[1]),
        )


_SCENARIO = Pattern(r"\d+ (?:Scenario|Example): (.*?) +# \S+$")
_FAILED_STEP = Pattern(r"# (?P<path>\S+\.feature):(?P<line>\d{1,9})$")
_SCENARIO_STOP = Pattern(r"$|\d+ (?:Scenario|Example): ")


@reads(r"^\d\d\d (?:Scenario|Example): ")
def behat(lines: Lines, at: int) -> Iterator[Block]:
    """The list of failed steps: the scenario, the step, and the message."""
    end = until(lines, at + 1, _SCENARIO_STOP, 60)
    if (scenario := _SCENARIO.match(lines[at].text)) and end > at + 2:
        frames = places_in(lines[at + 1 : at + 2], _FAILED_STEP)
        yield Block(
            Role.FAILURE, lines[at + 2], range(at, end), (), "test", "behat", scenario[1], frames
        )


phpt = diagnostic(
    r"^(?:TEST \S+ .*)?FAIL .*\.phpt\]",
    r".*?FAIL (?P<test>.*) \[(?P<path>\S+\.phpt)\]",
    "phpt",
    "test",
)

FORMATS = (phpunit, phpunit_skipped, phpunit_issues, testdox, collision, codeception, behat, phpt)
