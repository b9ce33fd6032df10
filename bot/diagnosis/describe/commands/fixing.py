"""Find the calls that make the change which a step printed as a diff."""

from collections.abc import Sequence
from itertools import takewhile

from bot.diagnosis.describe.commands.allowed import effect_of
from bot.diagnosis.describe.commands.failed_call import working_calls
from bot.diagnosis.describe.commands.invocation import Argument, Invocation, invocations, is_listed
from bot.diagnosis.signs import sign_pattern
from bot.diagnosis.steps.shell import ShellCall


def fixing_calls(calls: Sequence[ShellCall]) -> list[ShellCall]:
    """Return the calls that wrote what `git diff` shows, or else the formatters in write mode."""
    before = list(takewhile(lambda call: not _is_git_diff(call), calls))
    if len(before) < len(calls):
        return _writing_calls(working_calls(before))
    rewritten = [
        (call, _in_write_mode(call)) for call in calls if call.operator_before not in ("|", "|&")
    ]
    return [call._replace(words=words) for call, words in rewritten if words]


def _is_git_diff(call: ShellCall) -> bool:
    return call.words[0] == "git" and "diff" in call.words[1:3]


def _writing_calls(calls: Sequence[ShellCall]) -> list[ShellCall]:
    """Return the calls that write files.

    Return none if an unknown or conditional call ran too, since it may have made the change.
    """
    leaves_sources = sign_pattern("leaves_sources")
    suspects = [call for call in calls if not leaves_sources.match(" ".join(call.words))]
    effects = [effect_of(call.words, call.folder) for call in suspects]
    if None in effects or any(call.is_nested for call in suspects):
        return []
    return [call for call, effect in zip(suspects, effects, strict=True) if effect == "write"]


def _in_write_mode(call: ShellCall) -> tuple[str, ...]:
    """Return the words of a formatter's check, changed so that it writes. Other calls give none."""
    for invocation in invocations(call.words):
        # A linter that can fix but was not asked for a diff did not print this one.
        if any(is_listed(argument, invocation.command.checks) for argument in invocation.arguments):
            return _writing_words(invocation)
    return ()


def _writing_words(call: Invocation) -> tuple[str, ...]:
    command = call.command
    unwanted = (*command.checks, *command.drops, *command.writes, command.guard)
    kept = [argument for argument in call.arguments if not is_listed(argument, unwanted)]
    writing = [Argument((option,), option) for option in command.writes[:1]]
    return call._replace(arguments=(*writing, *kept)).words
