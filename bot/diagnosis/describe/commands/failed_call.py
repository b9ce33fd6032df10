"""Which call of a step's script failed, where the script and the output leave no doubt."""

from collections.abc import Sequence

from bot.diagnosis.describe.commands.echoes import Echoes
from bot.diagnosis.describe.commands.invocation import SCRIPT, Invocation, invocations, is_variable
from bot.diagnosis.describe.commands.names import effect_of_name
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.steps.shell import Call, unquoted

_PREPARES = Pattern(
    r"(?:echo|printf|set|pwd|ls|cat|tee|true|:|export|unset|mkdir|chmod|ulimit|sleep|which|date"
    r"|(?:conda|mamba|micromamba) activate)(?: |$)|(?:source|\.) \S+/activate$|\S+ --version$"
)
_SETS_UP = Pattern(
    r"(?:\.\.?/(?:configure|autogen\.sh)|autoreconf|meson setup|yarn install|npm ci)(?: |$)"
    r"|yarn(?: --\S+)*$|cmake (?:-[BSDG]|--preset|\.)"
)
"""These can fail, but not in a task of the runner that follows them."""
_SHELLS_ERROR = Pattern(r"\S*sh: (?:line )?\d+: (?:cd: |(\S+): )?")


def working_calls(calls: Sequence[Call]) -> list[Call]:
    """Without those that only print or prepare, and those that react to another's failure."""
    return [call for call in calls if call.after != "||" and not _prepares(call)]


def _prepares(call: Call) -> bool:
    if "$(" in call.words:
        return False
    return all(map(is_variable, call.words)) or bool(_PREPARES.match(" ".join(call.words)))


def failed_call(calls: Sequence[Call], failure: Candidate, echoes: Echoes) -> Call | None:
    working = list(dict.fromkeys(working_calls(calls)))
    fallbacks = [call for call in calls if call.after == "||" and not _prepares(call)]
    # In `a || b` either may have printed the failure.
    tried = {call.words for call in working}
    working += [call for call in fallbacks if call.words[0] != "exit" and call.words not in tried]
    if not working or _blames_preparation(failure.block.headline.text, calls, working):
        return None
    if len(working) > 1:
        working = (
            [call for call in working if _is_named(call, failure, echoes)]
            or _last_announced(working, failure, echoes)
            or _after_setting_up(working, failure, echoes)
        )
    if len(working) != 1 or working[0].nested or working[0].after in ("|", "|&", "||"):
        return None
    return working[0]


def _blames_preparation(headline: str, calls: Sequence[Call], working: Sequence[Call]) -> bool:
    if shells := _SHELLS_ERROR.match(headline):
        return not any(shells[1] in call.words for call in working)
    speaker = headline.partition(": ")[0]
    return any(call.words[0] == speaker for call in calls if call not in working)


def _is_named(call: Call, failure: Candidate, echoes: Echoes) -> bool:
    """Whether the failure is in the words of the call's tool, or in its script, or its target."""
    return any(_names(found, failure, echoes) for found in invocations(call.words))


def _names(call: Invocation, failure: Candidate, echoes: Echoes) -> bool:
    if call.command is SCRIPT:
        path = "/" + unquoted(call.program).removeprefix("./")
        return any(f"/{frame.path}".endswith(path) for frame in failure.block.frames[-50:])
    if call.name == "make":
        return echoes.failed_target in call.operands
    # CMake's own errors are those of configuring.
    if call.subcommand == ("--build",):
        return False
    # A package manager's name on an error does not say which of its calls printed it.
    if call.command.does == "task":
        return False
    return failure.block.tool in (call.name, *call.command.reports_as)


def _after_setting_up(calls: Sequence[Call], failure: Candidate, echoes: Echoes) -> list[Call]:
    """The one call after `./configure` or the like, if the output shows that it was reached."""
    *before, last = calls
    is_alone = all(_SETS_UP.match(" ".join(call.words)) for call in before)
    # CMake quotes the builds that it tries while it configures.
    is_reached = failure.block.tool != "cmake" and last.words[0] in echoes.runners
    return [last] if is_alone and is_reached and not _SETS_UP.match(" ".join(last.words)) else []


def _last_announced(calls: Sequence[Call], failure: Candidate, echoes: Echoes) -> list[Call]:
    """npm and pnpm announce each script. One that is not announced was not reached."""
    for call in reversed(calls):
        task = _announcing_task(call)
        if task is None:
            break
        if task in echoes.announced:
            return [call] if echoes.announced[task] < failure.number else []
    return []


def _announcing_task(call: Call) -> str | None:
    for found in invocations(call.words):
        is_silent = not {"-s", "--silent"}.isdisjoint(call.words)
        if found.name in ("npm", "pnpm") and found.command.does == "task" and not is_silent:
            task = next(iter((*found.command.default, *found.operands)), None)
            # `pnpm publish` is no script, and announces nothing.
            return task if found.subcommand or (task and effect_of_name(task)) else None
    return None
