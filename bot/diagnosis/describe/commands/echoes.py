"""Read what a step's output shows of its tasks, since a task can do more than its name says."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, islice, takewhile

from bot.diagnosis.describe.commands.allowed import is_harmless_argument
from bot.diagnosis.describe.commands.invocation import Argument, invocations, is_listed, is_variable
from bot.diagnosis.describe.commands.names import effect_of_name, names_action, words_in
from bot.diagnosis.parse.catalogue import KnownCommand, catalogue
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.signs import PatternTable, any_word, find_sign, sign_pattern, sign_table, signs
from bot.diagnosis.steps.shell import ShellCall, calls_in

MAX_ECHOES = 100
_ANNOUNCEMENT = Pattern(r"> (?:\S+@\S* )?([\w:.-]+)(?: (?:/|[A-Z]:\\).*)?$")
"""Matches a runner's line such as `> shop@1.0.0 test`, and captures the task's name."""
_ONLY_OUTPUT = (
    r"(?: -\w+)*(?: (?:\./)?\.?(?:dist|build|out|lib|coverage|next|cache|tmp)\b\S*"
    r"| \S+\.(?:l?[oa]|so))+$"
)
"""Matches the arguments of a call that removes only what a build wrote."""
_GIT_READS = Pattern(
    r"git (?:--no-pager )?(?:diff|status|log|show|describe|rev-parse|rev-list|ls-files|grep)\b"
)
_SOURCE_FOLDERS = ("", "src")
"""The source folders, without dots and slashes. A task may build into any other folder."""


class TaskEchoes:
    """The tasks and commands that task runners printed in one step's output."""

    def __init__(self, lines: Lines, step_calls: Sequence[ShellCall]) -> None:
        self._lines = lines
        runners = set(signs("echoes_unmarked"))
        self._has_unmarked_echoes = any(not runners.isdisjoint(call.words) for call in step_calls)
        self._task_lines: dict[str, list[str]] = {}

    @cached_property
    def announced_tasks(self) -> dict[str, int]:
        """The tasks that a runner started, each with the number of the line that says so."""
        return {
            match[1]: line.number
            for line in self._lines
            if line.text.startswith("> ") and (match := _ANNOUNCEMENT.match(line.text))
        }

    def task_lines(self, program: str) -> list[str]:
        """Return the lines which show that the program may have been running a task."""
        if program not in self._task_lines:
            starts = sign_table("task_in_progress").get(program, ())
            texts = (line.text for line in self._lines)
            self._task_lines[program] = [text for text in texts if text.startswith(starts)]
        return self._task_lines[program]

    def failed_task(self, program: str) -> str | None:
        """Return the last task that the program reports as failed."""
        for text in reversed(self.task_lines(program)):
            for source in sign_table("failed_task").get(program, ()):
                if match := pattern_of(source).match(text):
                    return match.groupdict().get("name")
        return None

    @cached_property
    def edited_files(self) -> bool:
        """Whether a tool says that it rewrote files."""
        return any(find_sign("edited_files", line.text) for line in self._lines)

    @cached_property
    def calls(self) -> list[tuple[int, ShellCall]]:
        """The calls that task runners printed, each with its line's number."""
        scripts = islice(self._scripts(), MAX_ECHOES)
        return [(number, call) for number, script in scripts for call in calls_in(script)]

    @cached_property
    def shows_action(self) -> bool:
        """Whether a task is seen to do more than build, check, test or rewrite sources."""
        return any(_has_side_effects(call) for _, call in self.calls)

    @cached_property
    def shows_writing(self) -> bool:
        return self.edited_files or any(_writes_sources(call) for _, call in self.calls)

    def session_before(self, number: int) -> tuple[str, ...] | None:
        """Return the runner's call for the environment that was running at line `number`."""
        return _last_before(number, self._sessions)

    def hook_before(self, number: int, tool: str) -> tuple[str, ...] | None:
        """Return the call for the last hook above line `number`.

        Nothing marks the end of a hook's output, so the hook's name must include the tool's.
        """
        call = _last_before(number, self._hooks)
        return call if call and tool in call[-1] else None

    @cached_property
    def _sessions(self) -> list[tuple[int, tuple[str, ...]]]:
        echoed = (line for line in self._lines if find_sign("echoed_command", line.text))
        return [(line.number, call) for line in echoed if (call := _call_in(line.text, "session"))]

    @cached_property
    def _hooks(self) -> list[tuple[int, tuple[str, ...]]]:
        named = (line for line in self._lines if "hook" in line.text)
        return [(line.number, call) for line in named if (call := _call_in(line.text, "hook"))]

    def _scripts(self) -> Iterator[tuple[int, str]]:
        """Yield each command that a task runner printed, with the number of its line."""
        programs = {*catalogue().commands, *signs("acting_program")}
        announced = False
        for line in self._lines:
            text = line.text
            first = text.partition(" ")[0]
            if first == ">":
                if announced:
                    yield line.number, text[2:]
                announced = not announced and bool(_ANNOUNCEMENT.match(text))
                continue
            announced = False
            may_be_recipe = self._has_unmarked_echoes and not line.indent
            if first in ("+", "++") or (may_be_recipe and (first in programs or "=" in first)):
                # make prints its recipes unmarked, and a diff's rows begin like the lines of
                # `set -x`. So the line counts only if it starts with a known program.
                script = text.lstrip("+ ")
                if next(dropwhile(is_variable, script.split(" ")), "") in programs:
                    yield line.number, script
            elif match := find_sign("echoed_command", text):
                yield line.number, match.groupdict().get("script") or ""


def _last_before(number: int, calls: list[tuple[int, tuple[str, ...]]]) -> tuple[str, ...] | None:
    return next((call for start, call in reversed(calls) if start < number), None)


def _call_in(text: str, table: PatternTable) -> tuple[str, ...] | None:
    for call, sources in sign_table(table).items():
        for source in sources:
            match = pattern_of(source).match(text)
            if match and (name := match.groupdict().get("name")):
                return (*call.split(), name)
    return None


def _has_side_effects(call: ShellCall) -> bool:
    """Return whether a call does more than build, check, test or rewrite sources."""
    if any(map(names_action, takewhile(is_variable, call.words))):
        return True
    text = " ".join(dropwhile(is_variable, call.words))
    clears_output = pattern_of(any_word("remover") + _ONLY_OUTPUT).match(text)
    if clears_output or text.partition(" ")[0] in ("echo", "printf"):
        return False
    if text.startswith("git "):
        return not _GIT_READS.match(text)
    if sign_pattern("destructive").match(f"{text} "):
        return True
    if _writes_sources(call):
        return False
    # A build may clear its own output and install what it needs.
    words = (word for word in call.words if not {"clean", "install", "exec"} & set(words_in(word)))
    names_tests = any(invocation.command.does == "check" for invocation in invocations(call.words))
    return not names_tests and any(map(names_action, words))


def _writes_sources(call: ShellCall) -> bool:
    invocation = next(invocations(call.words), None)
    if not invocation:
        return False
    command, arguments = invocation.command, invocation.arguments
    if command.does in ("task", "tasks", "script"):
        return any(effect_of_name(name) == "write" for name in invocation.operands)
    if command.does == "write":
        only_checks = any(is_listed(argument, command.checks) for argument in arguments)
        if not only_checks:
            return True
    return any(_option_writes(argument, command) for argument in arguments)


def _option_writes(argument: Argument, command: KnownCommand) -> bool:
    if not argument.option or argument.option == "--clean" or argument.value == "false":
        return False
    if is_listed(argument, command.outputs):
        return argument.value.strip("./") in _SOURCE_FOLDERS
    option = argument._replace(value="")
    return is_listed(option, command.writes) or not is_harmless_argument(option, command)
