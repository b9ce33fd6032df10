"""Find the call of a step's script that failed, if the script and the output leave no doubt."""

from collections.abc import Sequence

from bot.diagnosis.describe.commands.echoes import TaskEchoes
from bot.diagnosis.describe.commands.invocation import SCRIPT, Invocation, invocations, is_variable
from bot.diagnosis.describe.commands.names import effect_of_name
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.signs import sign_pattern, sign_table, signs
from bot.diagnosis.steps.shell import ShellCall, unquoted

_PREPARES = Pattern(
    r"(?:echo|printf|set|pwd|ls|cat|tee|true|:|export|unset|mkdir|chmod|ulimit|sleep|which|date)"
    r"(?: |$)|(?:source|\.) \S+/activate$|\S+ --version$"
)
_SHELL_ERROR = Pattern(r"\S*sh: (?:line )?\d+: (?:cd: |(\S+): )?")
"""Matches a shell's own error, such as `bash: line 3: tool: `, and captures the program."""


def working_calls(calls: Sequence[ShellCall]) -> list[ShellCall]:
    """Return the calls without those that only print, prepare, or react to another's failure."""
    return [call for call in calls if call.operator_before != "||" and not _prepares(call)]


def _prepares(call: ShellCall) -> bool:
    if "$(" in call.words:
        return False
    if all(map(is_variable, call.words)):
        return True
    text = " ".join(call.words)
    return bool(_PREPARES.match(text) or sign_pattern("prepares").match(text))


def _sets_up(words: Sequence[str]) -> bool:
    return bool(sign_pattern("sets_up").match(" ".join(words)))


def failed_call(
    calls: Sequence[ShellCall], failure: Candidate, echoes: TaskEchoes
) -> ShellCall | None:
    working = list(dict.fromkeys(working_calls(calls)))
    fallbacks = [call for call in calls if call.operator_before == "||" and not _prepares(call)]
    # In `a || b`, either call may have printed the failure.
    tried = {call.words for call in working}
    working += [call for call in fallbacks if call.words[0] != "exit" and call.words not in tried]
    if not working or _blames_preparation(failure.block.headline.text, calls, working):
        return None
    if len(working) > 1:
        working = (
            [call for call in working if _failure_points_to(call, failure, echoes)]
            or _last_announced(working, failure, echoes)
            or _after_setting_up(working, failure, echoes)
        )
    if len(working) != 1 or working[0].is_nested or working[0].operator_before in ("|", "|&", "||"):
        return None
    return working[0]


def _blames_preparation(
    headline: str, calls: Sequence[ShellCall], working: Sequence[ShellCall]
) -> bool:
    """Return whether the headline is an error of some call other than the `working` ones."""
    if shell_error := _SHELL_ERROR.match(headline):
        return not any(shell_error[1] in call.words for call in working)
    program = headline.partition(": ")[0]
    return any(call.words[0] == program for call in calls if call not in working)


def _failure_points_to(call: ShellCall, failure: Candidate, echoes: TaskEchoes) -> bool:
    """Return whether the failure comes from the call's tool, its script or its target."""
    return any(
        _failure_matches(invocation, failure, echoes) for invocation in invocations(call.words)
    )


def _failure_matches(call: Invocation, failure: Candidate, echoes: TaskEchoes) -> bool:
    if call.command is SCRIPT:
        path = "/" + unquoted(call.program).removeprefix("./")
        return any(f"/{frame.path}".endswith(path) for frame in failure.block.frames[-50:])
    if call.name in sign_table("failed_task"):
        return echoes.failed_task(call.name) in call.operands
    if call.name in signs("configurer") and not _sets_up((call.name, *call.subcommand)):
        return False
    # A package manager's name on an error does not say which of its calls printed it.
    if call.command.does == "task":
        return False
    return failure.block.tool in (call.name, *call.command.reports_as)


def _after_setting_up(
    calls: Sequence[ShellCall], failure: Candidate, echoes: TaskEchoes
) -> list[ShellCall]:
    """Return the only call after `./configure` or the like, if the output shows it was reached."""
    *before, last = calls
    others_set_up = all(_sets_up(call.words) for call in before)
    # A configure tool quotes the builds that it tries, which look like the call's own output.
    is_configuring = failure.block.tool in signs("configurer")
    is_reached = not is_configuring and bool(echoes.task_lines(last.words[0]))
    return [last] if others_set_up and is_reached and not _sets_up(last.words) else []


def _last_announced(
    calls: Sequence[ShellCall], failure: Candidate, echoes: TaskEchoes
) -> list[ShellCall]:
    """Return the last call whose task was announced, if that was before the failure.

    Some runners announce each task, so a task that is not announced was never reached.
    """
    for call in reversed(calls):
        task = _announcing_task(call)
        if task is None:
            break
        if task in echoes.announced_tasks:
            return [call] if echoes.announced_tasks[task] < failure.number else []
    return []


def _announcing_task(call: ShellCall) -> str | None:
    """Return the task that the call runs, if its runner would announce it."""
    for invocation in invocations(call.words):
        is_silent = not {"-s", "--silent"}.isdisjoint(call.words)
        announces = (
            invocation.name in signs("announces_tasks") and invocation.command.does == "task"
        )
        if announces and not is_silent:
            task = next(iter((*invocation.command.default, *invocation.operands)), None)
            # A built-in command such as `pnpm publish` is not a script, and announces nothing.
            return task if invocation.subcommand or (task and effect_of_name(task)) else None
    return None
