"""What a step's output shows of the tasks that it ran. A task can do more than its name says."""

from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, islice, takewhile

from bot.diagnosis.describe.commands.allowed import is_harmless
from bot.diagnosis.describe.commands.invocation import Argument, invocations, is_listed, is_variable
from bot.diagnosis.describe.commands.names import acts, effect_of_name, words_in
from bot.diagnosis.parse.catalogue import KnownCommand, catalogue
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.steps.shell import Call, calls_in

MAX_ECHOES = 100
_ANNOUNCEMENT = Pattern(r"> (?:\S+@\S* )?([\w:.-]+)(?: (?:/|[A-Z]:\\).*)?$")
_ECHO = Pattern(
    r"(?:\$|nox >|task: \[\S+\]|[\w.-]+:? (?:run-test: )?commands\[\d+\](?:>| \|)) (.+)"
)
_SESSION = Pattern(r"(\w[\w.-]*):? (?:run-test: )?commands\[\d|nox > Running session (\w[\w.-]*)$")
_FAILED_TARGET = Pattern(r"make: \*\*\* \[(?:.*: )?([^\]]+)\] Error")
_RUNNERS_MARKS = {
    ("make: ***", "gmake: ***"): ("make", "gmake", "cmake"),
    ("ninja: build stopped",): ("ninja", "cmake", "meson"),
    ("yarn run v",): ("yarn",),
}
"""How a line begins that shows a task in progress, and the programs that may have started it."""
_EDITED = Pattern(r"files were modified by this hook|\([1-9]\d* fixed, |^\d+ files? reformatted")
_CLEARS_OUTPUT = Pattern(
    r"(?:rm|rimraf)(?: -\w+)*(?: (?:\./)?\.?(?:dist|build|out|lib|coverage|next|cache|tmp)\b\S*"
    r"| \S+\.(?:l?[oa]|so))+$"
)
_OTHER_PROGRAMS = (
    *("git", "rm", "cp", "mv", "sed", "sudo", "ssh", "scp", "rsync", "kubectl", "aws", "gcloud"),
    *("docker", "docker-compose", "psql", "mysql", "dropdb", "redis-cli"),
)
_DESTRUCTIVE = Pattern(
    r"(?:sudo|rm|rimraf|ssh|scp|rsync|vercel|netlify|gh-pages|semantic-release|lint-staged"
    r"|psql|mysql|dropdb|redis-cli) |(?:sed|perl) (?:\S+ )*-\w*i|docker.* down "
    r"|(?:cp|mv) .* (?:\S*/)?\.env\S* $"
)
_GIT_READS = Pattern(
    r"git (?:--no-pager )?(?:diff|status|log|show|describe|rev-parse|rev-list|ls-files|grep)\b"
)
_SOURCE_FOLDERS = ("", "src")
"""Without dots and slashes. A task may build into any other place."""


class Echoes:
    def __init__(self, lines: Lines, *, by_make: bool) -> None:
        self._lines, self._by_make = lines, by_make

    @cached_property
    def announced(self) -> dict[str, int]:
        """The scripts that npm or pnpm began, each with the number of the line that says so."""
        found = ((_ANNOUNCEMENT.match(x.text), x) for x in self._lines if x.text.startswith("> "))
        return {announcement[1]: line.number for announcement, line in found if announcement}

    @cached_property
    def failed_target(self) -> str | None:
        errors = (line.text for line in reversed(self._lines) if line.text.startswith("make: ***"))
        return next((found[1] for text in errors if (found := _FAILED_TARGET.match(text))), None)

    @cached_property
    def runners(self) -> set[str]:
        """The programs that may have been running a task."""
        return {
            program
            for marks, programs in _RUNNERS_MARKS.items()
            if any(line.text.startswith(marks) for line in self._lines)
            for program in programs
        }

    @cached_property
    def edited_files(self) -> bool:
        """Whether a tool says that it rewrote files."""
        texts = (line.text for line in self._lines)
        suspects = (x for x in texts if " fixed, " in x or "modified" in x or "reformatted" in x)
        return any(map(_EDITED.search, suspects))

    @cached_property
    def calls(self) -> list[tuple[int, Call]]:
        """The calls that task runners printed, each with its line's number."""
        scripts = islice(self._scripts(), MAX_ECHOES)
        return [(number, call) for number, script in scripts for call in calls_in(script)]

    @cached_property
    def shows_action(self) -> bool:
        """Whether a task is seen to do more than build, check, test or rewrite sources."""
        return any(_acts(call) for _, call in self.calls)

    @cached_property
    def shows_writing(self) -> bool:
        return self.edited_files or any(_writes(call) for _, call in self.calls)

    def session_before(self, number: int) -> tuple[str, str, str] | None:
        """tox's or nox's words for the environment that was running at a line."""
        for line in reversed(self._lines):
            marked = line.number < number and ("commands[" in line.text or "nox >" in line.text)
            if marked and (found := _SESSION.match(line.text)):
                return ("tox", "-e", found[1]) if found[1] else ("nox", "-s", found[2])
        return None

    def _scripts(self) -> Iterator[tuple[int, str]]:
        programs, announced = {*catalogue().commands, *_OTHER_PROGRAMS}, False
        for line in self._lines:
            text = line.text
            first = text.partition(" ")[0]
            if first == ">":
                if announced:
                    yield line.number, text[2:]
                announced = not announced and bool(_ANNOUNCEMENT.match(text))
                continue
            announced = False
            may_be_recipe = self._by_make and not line.indent
            if first in ("+", "++") or (may_be_recipe and (first in programs or "=" in first)):
                # make marks no recipe, and a diff's lines begin like those of `set -x`.
                script = text.lstrip("+ ")
                if next(dropwhile(is_variable, script.split(" ")), "") in programs:
                    yield line.number, script
            elif (first in ("$", "nox", "task:") or "commands[" in text) and (
                found := _ECHO.match(text)
            ):
                yield line.number, found[1]


def _acts(call: Call) -> bool:
    if any(map(acts, takewhile(is_variable, call.words))):
        return True
    text = " ".join(dropwhile(is_variable, call.words))
    if _CLEARS_OUTPUT.match(text) or text.partition(" ")[0] in ("echo", "printf"):
        return False
    if text.startswith("git "):
        return not _GIT_READS.match(text)
    if _DESTRUCTIVE.match(f"{text} "):
        return True
    if _writes(call):
        return False
    # A build may clear its own output and install what it needs.
    words = (word for word in call.words if not {"clean", "install", "exec"} & set(words_in(word)))
    names_tests = any(x.command.does == "check" for x in invocations(call.words))
    return not names_tests and any(map(acts, words))


def _writes(call: Call) -> bool:
    for found in invocations(call.words):
        command = found.command
        if command.does in ("task", "tasks", "script"):
            return any(effect_of_name(name) == "write" for name in found.operands)
        if command.does == "write" and not any(
            is_listed(x, command.checks) for x in found.arguments
        ):
            return True
        return any(_option_writes(argument, command) for argument in found.arguments)
    return False


def _option_writes(argument: Argument, command: KnownCommand) -> bool:
    if not argument.option or argument.option == "--clean" or argument.value == "false":
        return False
    if is_listed(argument, command.outputs):
        return argument.value.strip("./") in _SOURCE_FOLDERS
    option = argument._replace(value="")
    return is_listed(option, command.writes) or not is_harmless(option, command)
