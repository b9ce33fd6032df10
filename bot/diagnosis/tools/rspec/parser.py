"""RSpec's failed, pending and retried examples, and its list of commands to rerun them."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, block_end, reads
from bot.diagnosis.parse.shapes.frames import frame_in
from bot.diagnosis.parse.spans import (
    first_matching_line,
    index_after_last_match,
    index_of_ending,
    line_texts,
    lines_not_matching,
    noise_block,
    path_argument,
    text_at,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_EXAMPLE_STOP = Pattern(r"\d+\) |Finished in |Failures:$|An error occurred (?:while|in) |Top \d+ ")
_EXAMPLE_FRAME = Pattern(r"# \S+:\d+")
_EXAMPLE_BODY = ("Failure/Error:", "Got ", "Shared Example Group:")
_EXAMPLE_STATEMENT = Pattern(r"(?:\d+\.\d+\) )?Failure/Error:")
_BARE_CLASS = Pattern(r"(?:\d+\.\d+\) )?[A-Z]\w*(?:::\w+)*:$")
_EXAMPLE_ASIDE = Pattern(r"# |\(compared using |Shared Example Group:")


def _read_example(lines: Lines, index: int, test: str | None) -> Iterator[Block]:
    stop = index_of_ending(lines, index + 1, _EXAMPLE_STOP, 1000)
    end = index_after_last_match(lines, index, stop, _EXAMPLE_FRAME) or stop
    body = lines[index + 1 : end]
    message = lines_not_matching(body, _EXAMPLE_ASIDE)
    statement = first_matching_line(message, _EXAMPLE_STATEMENT)
    below = message[message.index(statement) + 1 :] if statement else message
    raised = first_matching_line(below[:8], _BARE_CLASS)
    if raised and raised is not below[-1]:
        headline = below[below.index(raised) + 1]
        identity = [raised.text]
    else:
        expectation = next(
            (line for line in below if line.text.lower().startswith("expected")), None
        )
        headline = expectation or (below or message or [lines[index]])[0]
        if statement and not statement.text.endswith(":") and headline.text.startswith("expected:"):
            headline = statement
        identity = line_texts(message[:6])
    frames = [frame for line in body if (frame := frame_in(line))]
    spec = next((frame for frame in frames[::-1] if frame.path.endswith("_spec.rb")), None)
    reproduce: tuple[str, ...] = ()
    if spec and test:
        reproduce = ("bundle", "exec", "rspec", f"{path_argument(spec.path)}:{spec.line}")
    yield Block(
        Role.FAILURE,
        headline,
        range(index, end),
        kind="test" if test else "exception",
        tool="rspec",
        test=test,
        frames=frames,
        identity=identity,
        reproduce=reproduce,
    )


@reads(r"^\d+\) (?:\S+ |[^\s:]+$|\S+::)")
def rspec_example(lines: Lines, index: int) -> Iterator[Block]:
    below = text_at(lines, index + 1)
    if below.startswith(_EXAMPLE_BODY) and (not below.startswith("Got ") or " failure" in below):
        yield from _read_example(lines, index, lines[index].text.partition(" ")[2])


@reads(r"^An error occurred (?:while loading |in an? `)")
def rspec_outside_examples(lines: Lines, index: int) -> Iterator[Block]:
    if first_matching_line(lines[index + 1 : index + 7], _EXAMPLE_STATEMENT):
        yield from _read_example(lines, index, None)


_PENDING_STOP = Pattern(r"Failures:$|Finished in |Top \d+ |Pending:")


@reads(r"^Pending:(?:$| \(Failures listed here)")
def rspec_pending(lines: Lines, index: int) -> Iterator[Block]:
    end = index_of_ending(lines, index + 1, _PENDING_STOP, 2000)
    if _PENDING_STOP.match(text_at(lines, end)):
        yield noise_block(lines, index, end)


@reads(r"^(?:rspec|cucumber) (?:-p \S+ )?'?\S+[:\[][\d:]+\]?'? # ")
def rerun_command(lines: Lines, index: int) -> Iterator[Block]:
    command, _, name = lines[index].text.partition(" # ")
    tool, test = command.partition(" ")[0], name.removeprefix("Scenario: ")
    yield Block(Role.SUMMARY, lines[index], range(index, index + 1), (), "test", tool, test)


_FIRST_TRY = "1st Try error in "
_RETRY = "RSpec::Retry: 2nd try "
_TOTALS = Pattern(r"\d+ examples?, \d+ failures?")


def _is_totals(text: str) -> bool:
    return " example" in text and bool(_TOTALS.match(text))


@reads(r"^(?:1st Try error in |RSpec::Retry: 2nd try )\S+:\d+")
def rspec_retry(lines: Lines, index: int) -> Iterator[Block]:
    """Read a retried example, which passed unless the list of failures at the end holds it."""
    text = lines[index].text
    place = text.removeprefix(_FIRST_TRY).removeprefix(_RETRY).partition(" ")[0].rstrip(":")
    totals = block_end(lines, index + 1, lambda line: line.text == text or _is_totals(line.text))
    if not _is_totals(text_at(lines, totals)):
        return
    listed = [line.text for line in lines[totals : totals + 500] if line.text.startswith("rspec ")]
    # An example that is listed by index (`spec.rb[1:2]`) may be this one, which is named by line.
    failed = any(row.startswith(f"rspec {place} ") or "]" in row.split()[1] for row in listed)
    end = block_end(lines, index, lambda line: line.text.startswith(_RETRY), 12)
    end = end + 1 if text_at(lines, end).startswith(_RETRY) else index + 1
    headline = next((line for line in lines[index + 1 : end - 1] if line.text), lines[index])
    role = Role.NOISE if failed else Role.FLAKY
    yield Block(role, headline, range(index, end), kind="test", tool="rspec", test=place)
