"""RSpec."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, block_end, reads
from bot.diagnosis.parse.shapes.frames import frame_in
from bot.diagnosis.parse.spans import (
    argument,
    first,
    noise,
    past_last,
    text_at,
    texts,
    until,
    without,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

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
        identity = texts(said[:6])
    frames = [frame for line in body if (frame := frame_in(line))]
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


@reads(r"^\d+\) (?:\S+ |[^\s:]+$|\S+::)")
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
