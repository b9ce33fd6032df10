"""The calls that make the change which a step printed as a diff."""

from collections.abc import Sequence
from itertools import takewhile

from bot.diagnosis.describe.commands.allowed import effect_of
from bot.diagnosis.describe.commands.failed_call import working_calls
from bot.diagnosis.describe.commands.invocation import Argument, Invocation, invocations, is_listed
from bot.diagnosis.signs import sign_pattern
from bot.diagnosis.steps.shell import Call


def fixing_calls(calls: Sequence[Call]) -> list[Call]:
    """What wrote the files that `git diff` shows, or else the step's formatter, told to write."""
    before = list(takewhile(lambda call: not _is_git_diff(call), calls))
    if len(before) < len(calls):
        return _writers(working_calls(before))
    told = [(call, _told_to_write(call)) for call in calls if call.after not in ("|", "|&")]
    return [call._replace(words=words) for call, words in told if words]


def _is_git_diff(call: Call) -> bool:
    return call.words[0] == "git" and "diff" in call.words[1:3]


def _writers(calls: Sequence[Call]) -> list[Call]:
    """None, if an unknown call ran beside them: the change may be that call's."""
    leaves_sources = sign_pattern("leaves_sources")
    suspects = [call for call in calls if not leaves_sources.match(" ".join(call.words))]
    effects = [effect_of(call.words, call.folder) for call in suspects]
    if None in effects or any(call.nested for call in suspects):
        return []
    return [call for call, effect in zip(suspects, effects, strict=True) if effect == "write"]


def _told_to_write(call: Call) -> tuple[str, ...]:
    for found in invocations(call.words):
        # A linter that can fix, but was not asked for a diff, did not print this one.
        if any(is_listed(argument, found.command.checks) for argument in found.arguments):
            return _writing_words(found)
    return ()


def _writing_words(call: Invocation) -> tuple[str, ...]:
    command = call.command
    unwanted = (*command.checks, *command.drops, *command.writes, command.guard)
    kept = [argument for argument in call.arguments if not is_listed(argument, unwanted)]
    writing = [Argument((option,), option) for option in command.writes[:1]]
    return call._replace(arguments=(*writing, *kept)).words
