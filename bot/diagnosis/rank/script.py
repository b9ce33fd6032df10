"""What a step's script does when one of its tools fails."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.steps.shell import ShellCall, calls_in, unquoted

_READ_CHARS = 20_000
_BRANCH_CALLS = 30
_JOINING_OPERATORS = ("|", "|&", "&&")
_PRINT_COMMANDS = ("echo", "printf")
_INSTALL_WORDS = ("install", "add", "i")
_STATUS_VARIABLES = ("$?", "pipestatus", "lastexitcode")


class OnFailure(IntEnum):
    """How a script reacts to a tool's failure. Of several calls, the highest value counts."""

    NOT_CALLED = 0
    IGNORES = 1
    """`|| true`, an `if` that only prints, or `set +e` with nothing that reads the status."""
    STOPS = 2
    COLLECTS = 3
    """The script keeps the status and goes on, to fail later."""


class Script:
    """A step's shell script, which is parsed on first use."""

    def __init__(self, command: str) -> None:
        self._command = command

    @cached_property
    def _calls(self) -> list[ShellCall]:
        return list(calls_in(self._command[:_READ_CHARS].lower()))

    @cached_property
    def _reactions(self) -> list[OnFailure]:
        return list(_reactions_to(self._calls))

    @cached_property
    def _tools(self) -> list[set[str]]:
        return list(map(_tools_run_by, self._calls))

    @property
    def fallback_messages(self) -> set[str]:
        """The messages, in lower case, that the script echoes when it ignores a failure."""
        if "echo" not in self._command or self.collects_statuses:
            return set()
        pairs = zip(self._reactions, self._calls[1:], strict=False)
        fallbacks = (call for reaction, call in pairs if reaction is OnFailure.IGNORES)
        echoes = (
            call
            for call in fallbacks
            if call.words[0] == "echo" and (call.operator_before == "||" or call.is_nested)
        )
        return {" ".join(map(unquoted, echo.words[1:])) for echo in echoes}

    @property
    def collects_statuses(self) -> bool:
        return OnFailure.COLLECTS in self._reactions

    def on_failure(self, tool: str | None) -> OnFailure:
        reactions = (self._reactions[index] for index in self._positions(tool))
        return max(reactions, default=OnFailure.NOT_CALLED)

    def shows_success(self, tool: str | None, later: str | None) -> bool:
        """Whether the script runs `later` only if `tool` succeeded, whatever `tool` printed."""
        tool_calls, later_calls = self._positions(tool), self._positions(later)
        if self.on_failure(tool) is not OnFailure.STOPS or not later_calls:
            return False
        return tool_calls[-1] < later_calls[0]

    def _positions(self, tool: str | None) -> list[int]:
        if not tool:
            return []
        name = tool.lower().partition(" ")[0]
        return [index for index, tools in enumerate(self._tools) if name in tools]


def _tools_run_by(call: ShellCall) -> set[str]:
    """Return the words that may name a program, and the names under which such programs report."""
    if call.words[0] in _PRINT_COMMANDS:
        return set()
    words = takewhile(lambda word: word not in _INSTALL_WORDS, map(unquoted, call.words))
    names = {word.rpartition("/")[2].partition("@")[0] for word in words}
    known = (command for name in names for _, command in catalogue().commands.get(name, ()))
    return names | {name for command in known for name in command.reports_as}


def _reactions_to(calls: Sequence[ShellCall]) -> Iterator[OnFailure]:
    has_trap = any(call.words[0] == "trap" for call in calls)
    errexit_is_off = False
    end = 0
    for index, call in enumerate(calls):
        if call.words[0] == "set" and call.words[1:] and "e" in call.words[1]:
            errexit_is_off = call.words[1].startswith("+")
        # The calls of a pipeline or an `&&` list share what follows the last of them.
        end = max(end, index + 1)
        while end < len(calls) and calls[end].operator_before in _JOINING_OPERATORS:
            end += 1
        following = calls[end : end + 10]
        fallbacks = list(takewhile(lambda later: later.operator_before == "||", following))
        handlers = (
            _calls_in_branches(calls[end : end + _BRANCH_CALLS]) if call.is_condition else fallbacks
        )
        if "--exit-zero" in call.words or (handlers and all(map(_does_nothing, handlers))):
            yield OnFailure.IGNORES
        elif fallbacks or call.is_condition or (following and following[0].operator_before == "&"):
            yield OnFailure.COLLECTS
        elif not errexit_is_off:
            yield OnFailure.STOPS
        elif has_trap or call.is_nested or not following or _reads_status(following[0]):
            yield OnFailure.COLLECTS
        else:
            yield OnFailure.IGNORES


def _calls_in_branches(following: Sequence[ShellCall]) -> list[ShellCall]:
    """Return the calls that a condition may lead to, or none if the `if` is too long to tell."""
    nested = list(takewhile(lambda call: call.is_nested, following))
    return [call for call in nested if not call.is_condition] if len(nested) < _BRANCH_CALLS else []


def _does_nothing(call: ShellCall) -> bool:
    """Whether a call has no effect. Writing to a file may record the failure for later."""
    return call.words[0] in ("true", ":", *_PRINT_COMMANDS) and ">" not in call.words


def _reads_status(call: ShellCall) -> bool:
    return any(status in word for word in call.words for status in _STATUS_VARIABLES)
