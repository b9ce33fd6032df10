"""What a step's script does when one of its tools fails."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.steps.shell import Call, calls_in, unquoted

_READ_CHARS = 20_000
_BRANCH_CALLS = 30
_JOINS = ("|", "|&", "&&")
_PRINTS = ("echo", "printf")
_INSTALLS = ("install", "add", "i")
_STATUSES = ("$?", "pipestatus", "lastexitcode")


class OnFailure(IntEnum):
    """Of a tool that is called several times, the highest counts."""

    NOT_CALLED = 0
    IGNORES = 1
    """`|| true`, an `if` that only prints, or `set +e` with nothing that reads the status."""
    STOPS = 2
    COLLECTS = 3
    """The script keeps the status and goes on, to fail later."""


class Script:
    """Read when it is first asked about a tool."""

    def __init__(self, command: str) -> None:
        self._command = command

    @cached_property
    def _calls(self) -> list[Call]:
        return list(calls_in(self._command[:_READ_CHARS].lower()))

    @cached_property
    def _reactions(self) -> list[OnFailure]:
        return list(_reactions_to(self._calls))

    @cached_property
    def _tools(self) -> list[set[str]]:
        return list(map(_tools_run_by, self._calls))

    @property
    def excuses(self) -> set[str]:
        """What it prints, in lower case, when it goes on from a failure that it ignores."""
        if "echo" not in self._command or self.collects:
            return set()
        pairs = zip(self._reactions, self._calls[1:], strict=False)
        after = (call for reaction, call in pairs if reaction is OnFailure.IGNORES)
        echoes = (x for x in after if x.words[0] == "echo" and (x.after == "||" or x.nested))
        return {" ".join(map(unquoted, echo.words[1:])) for echo in echoes}

    @property
    def collects(self) -> bool:
        return OnFailure.COLLECTS in self._reactions

    def on_failure(self, tool: str | None) -> OnFailure:
        reactions = (self._reactions[at] for at in self._positions(tool))
        return max(reactions, default=OnFailure.NOT_CALLED)

    def went_on(self, tool: str | None, later: str | None) -> bool:
        """Whether `later` ran only because `tool` had succeeded, whatever that printed."""
        first, second = self._positions(tool), self._positions(later)
        return self.on_failure(tool) is OnFailure.STOPS and bool(second) and first[-1] < second[0]

    def _positions(self, tool: str | None) -> list[int]:
        if not tool:
            return []
        name = tool.lower().partition(" ")[0]
        return [at for at, tools in enumerate(self._tools) if name in tools]


def _tools_run_by(call: Call) -> set[str]:
    """The words that may name a program, and the names under which those programs report."""
    if call.words[0] in _PRINTS:
        return set()
    words = takewhile(lambda word: word not in _INSTALLS, map(unquoted, call.words))
    names = {word.rpartition("/")[2].partition("@")[0] for word in words}
    known = (command for name in names for _, command in catalogue().commands.get(name, ()))
    return names | {name for command in known for name in command.reports_as}


def _reactions_to(calls: Sequence[Call]) -> Iterator[OnFailure]:
    has_trap = any(call.words[0] == "trap" for call in calls)
    goes_on = False
    end = 0
    for at, call in enumerate(calls):
        if call.words[0] == "set" and call.words[1:] and "e" in call.words[1]:
            goes_on = call.words[1].startswith("+")
        # The calls of a pipeline or an `&&` list share what follows the last of them.
        end = max(end, at + 1)
        while end < len(calls) and calls[end].after in _JOINS:
            end += 1
        following = calls[end : end + 10]
        fallbacks = list(takewhile(lambda later: later.after == "||", following))
        answers = _branches(calls[end : end + _BRANCH_CALLS]) if call.is_condition else fallbacks
        if "--exit-zero" in call.words or (answers and all(map(_does_nothing, answers))):
            yield OnFailure.IGNORES
        elif fallbacks or call.is_condition or (following and following[0].after == "&"):
            yield OnFailure.COLLECTS
        elif not goes_on:
            yield OnFailure.STOPS
        elif has_trap or call.nested or not following or _reads_status(following[0]):
            yield OnFailure.COLLECTS
        else:
            yield OnFailure.IGNORES


def _branches(following: Sequence[Call]) -> list[Call]:
    """All that a condition may lead to. Of a very long `if`, nothing is known."""
    nested = list(takewhile(lambda call: call.nested, following))
    return [call for call in nested if not call.is_condition] if len(nested) < _BRANCH_CALLS else []


def _does_nothing(call: Call) -> bool:
    """A fallback that writes to a file may leave word of the failure for later."""
    return call.words[0] in ("true", ":", *_PRINTS) and ">" not in call.words


def _reads_status(call: Call) -> bool:
    return any(status in word for word in call.words for status in _STATUSES)
