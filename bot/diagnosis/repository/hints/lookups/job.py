"""What the job did up to its failure, as far as the workflow and the log show it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, pairwise
from posixpath import basename, join
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import code
from bot.diagnosis.repository.hints.lookups.folders import joined_folder
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.expressions import fill_expressions
from bot.diagnosis.repository.workflows.folders import working_directory_of
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    checkouts_before,
    is_a_step,
    is_in_action,
    steps_before,
    variables_of,
    with_composite_callers,
)
from bot.diagnosis.steps.shell import calls_in, tokens_in, unquoted

MAX_STEPS = 100
MAX_SCRIPT_CHARS = 10_000

_PREFIX = Pattern(r"^(?:\w+=|(?:sudo|time|env|exec|xvfb-run)$)")
_EXPRESSION = Pattern(r"\$\{\{[^}]*\}\}")
_LOGGED_ACTION = Pattern(r"^(?:[\w.-]+/[\w./-]+@\S+|\./\.github/\S+)$")
_SET_UP_ACTION = Pattern(
    r"^actions/(?:checkout|upload-)|/setup-[\w-]+@|/action-setup@|/login-action@|toolchain@"
    r"|/flutter-action@|/install-poetry@|/harden-runner@|/configure-"
)
_INSTALLING_INPUTS = ("run_install", "bundler-cache", "environment-file", "pip-install")
# This matches a command that may hide an install, such as `./setup.sh` or `make deps`.
_MAY_INSTALL = Pattern(
    r"^(?:\S*/|(?:ba|z)?sh |pwsh )|^(?:make|just|task|node|python[\d.]*|(?:npm|pnpm|yarn|bun) run)"
    r" (?:[^-]\S* )*[^ -]*(?:install|setup|bootstrap|dep|init|env|dev|\bci\b)|^make$"
)
_RUNS_ELSEWHERE = Pattern(
    r"^(?:(?:docker|podman)(?: \S+)*? (?:build|run|exec|up|bake)|docker-compose|ssh|kubectl exec)\b"
    r"|ssh[\w-]*@|/build-push-action@|/bake-action@|^docker://|/run-on-arch|^vmactions/|cibuildwheel"
)
_BUILD_OUTPUT = Pattern(r"did not complete successfully|returned a non-zero code")


class ScriptCommand(NamedTuple):
    """A command in a step's script."""

    words: tuple[str, ...]
    """The program and its arguments, without quotes or prefixes such as `sudo` and `CI=1`."""
    folder: str | None
    """The folder in which the command ran, or None if that is unknown."""
    line: int = 0
    """The line in the failed step's file, or 0 if the command is not known to be written there."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def program(self) -> str:
        return basename(self.words[0])

    def option_values(self, *options: str) -> list[str]:
        """Return the values of these options, written as `--file a` or as `--file=a`."""
        separate = [value for option, value in pairwise(self.words) if option in options]
        parts = (word.partition("=") for word in self.words)
        attached = [value for option, _, value in parts if value and option in options]
        return separate + attached


class ScriptLine(NamedTuple):
    """A line of a step's script as it is written, with the lines that continue it."""

    text: str
    path: str
    line: int

    @property
    def tokens(self) -> list[str]:
        return [token for token in tokens_in(self.text) if not token.startswith("#")]

    @property
    def output_file(self) -> str:
        """The file to which `>` or `>>` sends the output, or "" if it is not redirected."""
        tokens = ["", *tokens_in(self.text.replace(">>", ">"))]
        for before, sign, target in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if sign in (">", "&>") and before != "2":
                return unquoted(target)
        return ""

    @property
    def place(self) -> str:
        return code(f"{self.path}:{self.line}")


class JobActivity:
    """The steps, actions and commands of a job, up to and including the failed step.

    Without the workflow file, only the first line of each earlier script is known.
    """

    def __init__(self, subject: FailureInContext) -> None:
        self._subject = subject
        # These are the job's own step, then the steps of composite actions down to the failed one.
        self._levels = list(with_composite_callers(subject.step))[::-1] if subject.step else []
        self._earlier = [
            level._replace(node=node)
            for level in self._levels
            for node in steps_before(level)[:MAX_STEPS]
        ]
        self.earlier_steps = [step.node for step in self._earlier]

    @cached_property
    def actions(self) -> list[str]:
        written = [node["uses"].text for node in self.earlier_steps if node["uses"]]
        return written + list(filter(_LOGGED_ACTION.match, self._titles))

    @cached_property
    def earlier_commands(self) -> list[ScriptCommand]:
        if not self._levels:
            scripts = (title for title in self._titles if not _LOGGED_ACTION.match(title))
            return [command for script in scripts for command in _commands_in(script, None)]
        return [
            command._replace(line=command.line if step.path == self._levels[-1].path else 0)
            for step in self._earlier
            for command in _commands_of(step)
        ]

    @cached_property
    def step_commands(self) -> list[ScriptCommand]:
        """The commands of the failed step."""
        step = self._subject.step
        folder = step.working_directory if step else ""
        return list(_commands_in(self._subject.script, folder, step.node["run"] if step else None))

    @property
    def commands(self) -> list[ScriptCommand]:
        return self.earlier_commands + self.step_commands

    @cached_property
    def earlier_lines(self) -> list[ScriptLine]:
        return [line for step in self._earlier for line in _lines_of(step)]

    @cached_property
    def step_lines(self) -> list[ScriptLine]:
        return list(_lines_of(self._subject.step)) if self._subject.step else []

    def ran(self, word: str) -> bool:
        """Return whether any command up to the failure has this word."""
        return any(word in command.words for command in self.commands)

    def command_with(self, word: str) -> ScriptCommand | None:
        """Return the failed step's first command that has this word, or a path that ends in it."""
        suffixes = (f"/{word}", f"={word}")
        for command in self.step_commands:
            if any(argument == word or argument.endswith(suffixes) for argument in command.words):
                return command
        return None

    def folder_for(self, *words: str) -> str | None:
        """Return the folder of the command with one of these words, or else that of the step.

        Return None if the folder is unknown.
        """
        if command := next(filter(None, map(self.command_with, words)), None):
            return command.folder
        folders = {command.folder for command in self.step_commands}
        return None if None in folders else self._subject.folder

    @cached_property
    def checkouts(self) -> list[Node]:
        return [node for level in self._levels for node in checkouts_before(level)]

    @property
    def has_known_steps(self) -> bool:
        """Whether all earlier steps are known, so that none is hidden in a local action."""
        if not self._levels:
            return False
        outermost = self._levels[0]
        if not is_a_step(outermost) or is_in_action(outermost):
            return False
        return not any(node["uses"].text.startswith("./") for node in self.earlier_steps)

    @cached_property
    def has_known_installs(self) -> bool:
        """Whether the earlier steps can have installed only what their own commands show."""
        return (
            self.has_known_steps
            and all(
                _SET_UP_ACTION.search(node["uses"].text)
                for node in self.earlier_steps
                if node["uses"]
            )
            and not any(
                node["with"][name] for node in self.earlier_steps for name in _INSTALLING_INPUTS
            )
            and not any(_MAY_INSTALL.match(command.text) for command in self.earlier_commands)
        )

    @cached_property
    def runs_elsewhere(self) -> bool:
        """Whether the failed step works on other files, in a container or on another machine."""
        logged = self._subject.logged_step
        commands = [command.text for command in self.step_commands]
        if logged:
            commands.append(logged.title)
        if any(map(_RUNS_ELSEWHERE.search, commands)):
            return True
        return any(_BUILD_OUTPUT.search(row.text) for row in self._subject.finding.excerpt)

    def variable(self, name: str) -> str:
        """Return the value that the workflow gives this variable in the failed step, or ""."""
        step = self._subject.step
        setting = variables_of(step).get(name) if step else None
        return setting.node.text if setting else ""

    @cached_property
    def _titles(self) -> list[str]:
        """The titles in the log of the steps before the failed one."""
        failed = self._subject.logged_step
        steps = self._subject.job.steps
        return [step.title for step in steps if failed and step.log_line < failed.log_line]


def _lines_of(step: WorkflowStep) -> Iterator[ScriptLine]:
    script = step.node["run"]
    text = _EXPRESSION.sub(
        "$EXPRESSION", fill_expressions(script.text[:MAX_SCRIPT_CHARS], step.values)
    )
    parts: list[str] = []
    for index, line in enumerate(text.split("\n")):
        parts.append(line.strip().removesuffix("\\"))
        if not line.endswith("\\"):
            first = index + 1 - len(parts) if script.keeps_lines else 0
            yield ScriptLine(" ".join(parts), step.path, script.text_line + first)
            parts = []


def _commands_of(step: WorkflowStep) -> Iterator[ScriptCommand]:
    script = fill_expressions(step.node["run"].text[:MAX_SCRIPT_CHARS], step.values)
    return _commands_in(script, working_directory_of(step), step.node["run"])


def _commands_in(
    script: str, folder: str | None, run_node: Node | None = None
) -> Iterator[ScriptCommand]:
    """Yield the commands of a script that starts in `folder`.

    `run_node` is the script as the workflow has it, from which the line numbers are taken.
    """
    script = _EXPRESSION.sub("$EXPRESSION", script[:MAX_SCRIPT_CHARS])
    lines = run_node.text[:MAX_SCRIPT_CHARS].split("\n") if run_node else []
    index = 0
    for call in calls_in(script):
        words = tuple(dropwhile(_PREFIX.match, map(unquoted, call.words)))
        if not words:
            continue
        start = " ".join(call.words[:4])
        index = next((i for i in range(index, len(lines)) if start in lines[i]), index)
        if not run_node:
            line = 0
        elif run_node.keeps_lines:
            line = run_node.text_line + index
        else:
            line = run_node.text_line
        call_folder = None if folder is None else joined_folder("", join(folder, call.folder))
        yield ScriptCommand(words, call_folder, line)
