"""Ruby's test runners: RSpec, minitest, test-unit and Cucumber."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.others.reading import (
    argument,
    capture,
    first,
    frame_of,
    noise,
    past,
    past_last,
    texts,
    until,
    without,
)
from bot.diagnosis.formats.others.ruby import FRAME, backtrace
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_EXAMPLE_STOP = Pattern(r"\d+\) |Finished in |Failures:$|An error occurred (?:while|in) |Top \d+ ")
_EXAMPLE_FRAME = Pattern(r"# \S+:\d+")
_EXAMPLE_BODY = ("Failure/Error:", "Got ", "Shared Example Group:")
_EXAMPLE_STATEMENT = Pattern(r"(?:\d+\.\d+\) )?Failure/Error:")
_BARE_CLASS = Pattern(r"(?:\d+\.\d+\) )?[A-Z]\w*(?:::\w+)*:$")
_EXAMPLE_ASIDE = Pattern(r"# |\(compared using |Shared Example Group:")


def _example(lines: Lines, at: int, test: str | None) -> Iterator[Block]:
    stop = until(lines, at + 1, _EXAMPLE_STOP, 1000)
    end = past_last(lines, at, stop, _EXAMPLE_FRAME) or stop
    body = lines[at + 1 : end]
    said = without(body, _EXAMPLE_ASIDE)
    statement = first(said, _EXAMPLE_STATEMENT)
    below = said[said.index(statement) + 1 :] if statement else said
    raised = first(below[:8], _BARE_CLASS)
    if raised and raised is not below[-1]:
        headline = below[below.index(raised) + 1]
        identity = [raised.text]
    else:
        explained = next((line for line in below if line.text.lower().startswith("expected")), None)
        headline = explained or (below or said or [lines[at]])[0]
        if statement and not statement.text.endswith(":") and headline.text.startswith("expected:"):
            headline = statement
        identity = texts(said)
    frames = backtrace(body)
    spec = next((frame for frame in frames[::-1] if frame.path.endswith("_spec.rb")), None)
    yield Block(
        Role.FAILURE,
        headline,
        range(at, end),
        kind="test" if test else "exception",
        tool="rspec",
        test=test,
        frames=frames,
        identity=identity,
        reproduce=("bundle", "exec", "rspec", f"{argument(spec.path)}:{spec.line}")
        if spec and test
        else (),
    )


@reads(r"^\d+\) \S")
def rspec_example(lines: Lines, at: int) -> Iterator[Block]:
    below = text_at(lines, at + 1)
    if below.startswith(_EXAMPLE_BODY) and (not below.startswith("Got ") or " failure" in below):
        yield from _example(lines, at, lines[at].text.partition(" ")[2])


@reads(r"^An error occurred (?:while loading |in an? `)")
def rspec_outside_examples(lines: Lines, at: int) -> Iterator[Block]:
    if first(lines[at + 1 : at + 7], _EXAMPLE_STATEMENT):
        yield from _example(lines, at, None)


_PENDING_STOP = Pattern(r"Failures:$|Finished in |Top \d+ |Pending:")


@reads(r"^Pending:(?:$| \(Failures listed here)")
def rspec_pending(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _PENDING_STOP, 2000)
    if _PENDING_STOP.match(text_at(lines, end)):
        yield noise(lines, at, end)


@reads(r"^(?:rspec|cucumber) (?:-p \S+ )?'?\S+[:\[][\d:]+\]?'? # ")
def rerun_command(lines: Lines, at: int) -> Iterator[Block]:
    command, _, name = lines[at].text.partition(" # ")
    tool, test = command.partition(" ")[0], name.removeprefix("Scenario: ")
    yield Block(Role.SUMMARY, lines[at], range(at, at + 1), (), "test", tool, test)


_FIRST_TRY = "1st Try error in "
_RETRY = "RSpec::Retry: 2nd try "
_TOTALS = Pattern(r"\d+ examples?, \d+ failures?")


def _is_totals(text: str) -> bool:
    return " example" in text and bool(_TOTALS.match(text))


@reads(r"^(?:1st Try error in |RSpec::Retry: 2nd try )\S+:\d+")
def rspec_retry(lines: Lines, at: int) -> Iterator[Block]:
    """An example that was tried again has passed, unless the list at the end holds it."""
    text = lines[at].text
    place = text.removeprefix(_FIRST_TRY).removeprefix(_RETRY).partition(" ")[0].rstrip(":")
    totals = block_end(lines, at + 1, lambda x: x.text == text or _is_totals(x.text))
    if not _is_totals(text_at(lines, totals)):
        return
    listed = [x.text for x in lines[totals : totals + 500] if x.text.startswith("rspec ")]
    # An example that is listed by its index cannot be told from one that is named by its line.
    failed = any(one.startswith(f"rspec {place} ") or "]" in one.split()[1] for one in listed)
    end = block_end(lines, at, lambda line: line.text.startswith(_RETRY), 12)
    end = end + 1 if text_at(lines, end).startswith(_RETRY) else at + 1
    headline = next((line for line in lines[at + 1 : end - 1] if line.text), lines[at])
    role = Role.NOISE if failed else Role.FLAKY
    yield Block(role, headline, range(at, end), kind="test", tool="rspec", test=place)


_CASE = Pattern(
    r"(?P<test>\w.*?#.+?|test_.+?\([\w:]+\))\s*(?:\[(?P<path>\S+):(?P<line>\d{1,9})\]:?|:)$"
)
_REPORTED_CASE = Pattern(r"(?:FAIL|ERROR)(?:\[.*\])? +(?P<test>\S*(?:#|test_).*?) \([\d.]+s\)$")
_CASE_STOP = Pattern(
    r"$|(?:\d+\) )?(?:Failure|Error|Skipped):$|(?:FAIL|ERROR)[ \[]|\d+ (?:runs|tests), "
)
_RAILS_RERUN = Pattern(r"((?:bin/)?rails test \S+:\d+)$")
_DIFF_HEAD = ("--- expected", "+++ actual", "@@ ", "Minitest::UnexpectedError:")


def _case(lines: Lines, at: int, named: int, pattern: Pattern) -> Iterator[Block]:
    if not (case := pattern.match(text_at(lines, named))):
        return
    end = until(lines, named + 1, _CASE_STOP, 300)
    if lines[at].text.endswith("Skipped:"):
        yield noise(lines, at, end)
        return
    body = lines[named + 1 : end]
    said = without(body, FRAME)
    telling = [line for line in said if not line.text.startswith(_DIFF_HEAD)]
    compared = said and said[0].text.startswith("--- ")
    changed = [line for line in telling if line.text.startswith(("-", "+"))] if compared else []
    frames = [frame_of(case)] if case.groupdict().get("path") else backtrace(body)
    raised = "rror" in lines[at].text.lower()[:12]
    rerun = capture(lines[end : end + 3], _RAILS_RERUN)
    yield Block(
        Role.FAILURE,
        (changed or telling or said or [lines[named]])[0],
        range(at, end),
        kind="test",
        tool="minitest",
        test=case["test"],
        frames=frames,
        identity=() if raised else [case["test"], *texts(said)],
        reproduce=("bin/rails", "test", argument(rerun.split()[2])) if rerun else (),
    )


@reads(r"^(?:\d+\) )?(?:Failure|Error|Skipped):$")
def minitest(lines: Lines, at: int) -> Iterator[Block]:
    return _case(lines, at, at + 1, _CASE)


@reads(r"^(?:FAIL|ERROR)[ \[].*s\)$")
def minitest_reporters(lines: Lines, at: int) -> Iterator[Block]:
    return _case(lines, at, at, _REPORTED_CASE)


_UNIT = Pattern(r"(?P<outcome>\w+): (?P<test>test.*?\([\w:]+\))(?:: (?P<message>.+))?")
_UNIT_STOP = Pattern(r"={20}|(?:Failure|Error): test")
_UNIT_SOURCE = Pattern(r"(?:=> +)?\d+:|\S+:\d+:in ")


@reads(r"^(?:Failure|Error|Omission|Pending): test")
def test_unit(lines: Lines, at: int) -> Iterator[Block]:
    found = _UNIT.match(lines[at].text)
    if not found or not text_at(lines, at - 1).startswith("====="):
        return
    end = until(lines, at + 1, _UNIT_STOP, 300)
    if found["outcome"] in ("Omission", "Pending"):
        yield noise(lines, at, end)
        return
    body = lines[at + 1 : end]
    said = [] if found["message"] else without(body, _UNIT_SOURCE)
    statement = [line for line in body if line.text.startswith("=>")]
    yield Block(
        Role.FAILURE,
        said[0] if said else lines[at],
        range(at, end),
        kind="test",
        tool="test-unit",
        test=found["test"],
        frames=backtrace(body),
        message=found["message"],
        identity=[
            *texts(said),
            *(line.text.partition(":")[2].strip() for line in statement if said),
        ],
    )


_STEP = Pattern(
    r"(?:Given|When|Then|And|But|\*) .* # \S+:\d+$|\(::\) failed steps|\S+\.feature:\d+"
)
_SCENARIO = Pattern(r"Scenario(?: Outline)?: (.*?)(?: +# \S+)?$")


@reads(r"^\S+\.feature:\d+(?::\d+)?:in [`']")
def cucumber(lines: Lines, at: int) -> Iterator[Block]:
    """A failed step's backtrace ends at the feature file; the message and the step are above."""
    step = find_back(lines, at, lambda line: _STEP.match(line.text), 60)
    if step is None or not (said := without(lines[step + 1 : at], FRAME)):
        return
    opening = find_back(lines, step, lambda line: line.text.startswith("Scenario"), 40)
    scenario = [] if opening is None else [lines[opening]]
    end = max(past(lines, at, FRAME, 5), at + 1)
    yield Block(
        Role.FAILURE,
        said[0],
        range(step + 1, end),
        [*scenario, *lines[step:end]],
        kind="test",
        tool="cucumber",
        test=capture(scenario, _SCENARIO),
        frames=backtrace(lines[step + 1 : end]),
        identity=texts(said),
    )


FORMATS = (
    test_unit,
    minitest,
    minitest_reporters,
    rspec_example,
    rspec_outside_examples,
    rspec_pending,
    rerun_command,
    rspec_retry,
    cucumber,
)
