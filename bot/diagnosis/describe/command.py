"""Build POSIX shell commands, for the repository's root, that run as the failed step ran them."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence

from bot.diagnosis.describe.commands.allowed import effect_of, may_fix, may_reproduce
from bot.diagnosis.describe.commands.echoes import TaskEchoes
from bot.diagnosis.describe.commands.failed_call import failed_call, working_calls
from bot.diagnosis.describe.commands.fixing import fixing_calls
from bot.diagnosis.describe.commands.invocation import Invocation, invocations
from bot.diagnosis.describe.commands.narrowing import (
    behind_unread_launcher,
    covers,
    is_same_tool,
    narrowed,
    with_variables,
    without_folder,
)
from bot.diagnosis.describe.folders import WorkingFolders
from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.parse.spans import path_argument
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.signs import any_pattern, any_word, sign_table, signs
from bot.diagnosis.steps.shell import ShellCall, calls_in, is_literal, unquoted

MAX_SCRIPT = 5_000
_SHELL = Pattern(r"(?i)shell: .*\b(?:(?:ba|z|pw)?sh|powershell|cmd)\b")
_CHANGES_FOLDER = r"\bworkspaces?\b|--(?:filter|prefix|cwd|dir)| -[rwCF] "
_PRINTED_FROM_CWD = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".rb", ".php", ".rs")
_ABSOLUTE_FILE = Pattern(r"(?:/[^/][^\\]*|[A-Z]:[/\\].*)\.\w+(?::.*)?$")
_WINDOWS_PATH = Pattern(r"[\w.-][\w. -]*(?:\\[\w(\[][\w. ()\[\]-]*)+\.[a-z]+(?::\d+)?$")
_JOBS_PER_CORE_OPTION = Pattern(
    r""" (?:-[jn] ?|--(?:jobs|parallel)[ =])"?(?:\$\(|`)"""
    r"""(?:nproc(?: --all)?|sysctl -n hw\.\w+|getconf _NPROCESSORS_ONLN)[)`]"?(\s|$)"""
)
"""Matches an option such as `-j$(nproc)`, which is dropped.

It only changes the speed, and each system counts its cores with a different program.
"""
_ABSOLUTE_PATH_ARGUMENT = Pattern(r"(-[A-Za-z]|-[\w:-]+=|)(/[^/].*)$")


class CommandBuilder:
    """Builds commands for the failures of one step. It returns only what `allowed.py` accepts."""

    def __init__(
        self, gathered: GatheredStep, workspace: Workspace, folders: WorkingFolders
    ) -> None:
        step, self._workspace, self._folders = gathered.step, workspace, folders
        is_readable = len(step.command) <= MAX_SCRIPT and any(map(_SHELL.match, step.header))
        self._script = step.command if is_readable else ""
        self._calls = list(calls_in(_JOBS_PER_CORE_OPTION.sub(r"\1", self._script)))
        self._echoes = TaskEchoes(gathered.lines, self._calls)

    def tool_command(self, words: Sequence[str], failure: Candidate) -> str | None:
        """Return the command for one test or file, with the step's folder, launcher and options."""
        lines = (self._command_line([call]) for call in self._tool_calls(words, failure))
        return next((line for line in lines if line and may_reproduce(line)), None)

    def step_command(self, failure: Candidate) -> str | None:
        """Return the call in the step's script that failed."""
        call = failed_call(self._calls, failure, self._echoes)
        if not call or not any(invocations(call.words)) or self._does_more_than_check(call):
            return None
        folder = self.working_folder(self._printed_folder(failure, ()), call)
        line = self._command_line([self._in_folder(call, folder)])
        return line if line and may_reproduce(line) else None

    def fix_command(self, failure: Candidate) -> str | None:
        """Return the calls of the formatters and generators that make the step's printed diff."""
        calls = fixing_calls(self._calls)
        printed_folder = self._printed_folder(failure, ()) if len(calls) == 1 else ""
        line = self._command_line(
            [call._replace(folder=self.working_folder(printed_folder, call)) for call in calls]
        )
        return line if line and may_fix(line) and not self._echoes.shows_action else None

    def working_folder(self, printed: str, call: ShellCall | None = None) -> str:
        """Return the folder that a call ran in. The default is the script's last call.

        `printed` is the folder that the tool's output suggests. It is not where the step started
        if the script itself names that folder or changes folders.
        """
        if call is None and self._calls:
            call = self._calls[-1]
        if call and call.folder:
            return printed if printed.endswith(f"/{call.folder}") else call.folder
        changes_folder = pattern_of(rf"\b{any_word('changes_folder')}\b|{_CHANGES_FOLDER}")
        if changes_folder.search(self._script) or f" {printed}" in self._script.replace(" ./", " "):
            return ""
        return printed

    def _does_more_than_check(self, call: ShellCall) -> bool:
        return self._echoes.edited_files or self._task_does_more(call)

    def _task_does_more(self, call: ShellCall) -> bool:
        """Return whether the call may run a task, and the output shows a task with side effects."""
        runs_task = any(
            invocation.command.does not in ("check", "write")
            for invocation in invocations(call.words)
        )
        return runs_task and (self._echoes.shows_action or self._echoes.shows_writing)

    def _tool_calls(self, words: Sequence[str], failure: Candidate) -> Iterator[ShellCall]:
        """Yield the ways to run the tool, beginning with the one closest to the step's own call."""
        words = [word.replace("\\", "/") if _WINDOWS_PATH.match(word) else word for word in words]
        if not (tool := next(invocations([*map(shlex.quote, words)]), None)):
            return
        if tool.command.may_edit and self._echoes.edited_files:
            return

        module = words[-1].split(".") if tool.command.by_module else []
        files = [f"{'/'.join(module[:end])}.py" for end in range(len(module), 0, -1)]
        samples = sign_table("sample_path").get(words[0], ())
        printed_folder = self._printed_folder(failure, [*(files or tool.operands), *samples])
        in_script = _calls_of(tool, self._calls)
        # If the script runs the tool in several folders, only the output can say which one failed.
        if len({self.working_folder(printed_folder, call) for call, _ in in_script}) > 1:
            in_script = [
                (call, invocation)
                for call, invocation in in_script
                if printed_folder and call.folder == printed_folder
            ]
            if not in_script:
                return
        if in_script:
            first_call, _ = in_script[0]
            folder = self.working_folder(printed_folder, first_call)
        else:
            folder = printed_folder or self.working_folder("")
        if not (wanted := self._relative_invocation(words, tool, folder)):
            return

        if module:
            yield from self._module_calls(wanted, in_script, failure, printed_folder)
        elif not in_script and tool.command.in_environment:
            yield from self._session_calls(wanted, failure)

        echoed = [call for number, call in self._echoes.calls if number < failure.number]
        seen = in_script or _calls_of(tool, echoed)[-1:]
        if seen:
            calls = [call for call, _ in seen]
        else:
            calls = behind_unread_launcher(tool, working_calls(self._calls))
        moved = [self._in_folder(call, folder) for call in calls]
        given = [invocation for _, invocation in _calls_of(tool, moved)]
        if not in_script:
            given = [without_folder(invocation, folder) for invocation in given]
        command = narrowed(wanted, given, guarded=self._echoes.edited_files or not seen)
        if in_script:
            last_call, last_invocation = in_script[-1]
            if not (last_invocation.launcher and self._task_does_more(last_call)):
                yield ShellCall(folder, _started_as(command, last_invocation).words)
        if module[:1] != ["__main__"]:
            command = self._with_manager(command)
            if given:
                command = with_variables(command, given[-1])
            yield ShellCall(folder, command.words)

    def _in_folder(self, call: ShellCall, folder: str) -> ShellCall:
        """Return the call moved to `folder`, with absolute paths in the checkout made relative."""
        start = self._relative_path("", folder or ".")

        def relative(word: str) -> str:
            match = _ABSOLUTE_PATH_ARGUMENT.match(unquoted(word)) if "/" in word else None
            if not match or not start or not is_literal(word):
                return word
            option, absolute_path = match.groups()
            if not self._workspace.is_in_checkout(absolute_path):
                return word
            path = self._relative_path(start, absolute_path)
            return shlex.quote(option + path) if path else word

        return call._replace(folder=folder, words=(call.words[0], *map(relative, call.words[1:])))

    def _relative_invocation(
        self, words: Sequence[str], tool: Invocation, folder: str
    ) -> Invocation | None:
        """Return the tool's command with relative paths, or None if a path is not the user's."""
        paths = {
            path: self._relative_path(folder, path)
            for path in tool.operands
            if _ABSOLUTE_FILE.match(path)
        }
        if None in paths.values():
            return None
        return next(invocations([shlex.quote(paths.get(word) or word) for word in words]), None)

    def _with_manager(self, command: Invocation) -> Invocation:
        """Return the command as started through the first package manager that the script names."""
        environments, packages = signs("environment_launcher"), sign_table("own_package_launcher")
        names = any_pattern(rf"\Q{name}\E" for name in (*environments, *packages))
        match = pattern_of(rf"(?:^|\s)({names})(?:\s|$)").search(self._script)
        manager = match[1] if match else ""
        if manager in environments and command.command.in_environment:
            return command._replace(launcher=(*manager.split(), *command.launcher))
        # This manager would run a script of the formatter's name instead, and that may write files.
        may_be_script = manager in signs("prefers_scripts") and command.command.checks
        runs_package = " ".join(command.launcher) in signs("package_launcher")
        if manager in packages and runs_package and not may_be_script:
            return command._replace(launcher=packages[manager])
        return command

    def _session_calls(self, wanted: Invocation, failure: Candidate) -> Iterator[ShellCall]:
        """Yield a call through a runner such as tox, which has its own versions and options."""
        echoes, number = self._echoes, failure.number
        session = echoes.hook_before(number, wanted.name) or echoes.session_before(number)
        if not session or not (runner := next(invocations(session), None)):
            return
        for _, given in _calls_of(runner, self._calls)[-1:]:
            runner = _started_as(runner, given)
        tests = map(shlex.quote, wanted.operands)
        passed = ("--", *tests) if wanted.command.narrows_session else ()
        call = ShellCall(self.working_folder(""), (*runner.words, *passed))
        if not self._does_more_than_check(call):
            yield call

    def _module_calls(
        self,
        wanted: Invocation,
        in_script: Sequence[tuple[ShellCall, Invocation]],
        failure: Candidate,
        printed_folder: str,
    ) -> Iterator[ShellCall]:
        """Yield calls for a test that is named by its module.

        The module's name is relative to the folder that was searched for tests. If it is
        `__main__`, the test's file was run directly.
        """
        (test,) = wanted.operands
        if in_script:
            last_call, last_invocation = in_script[-1]
            start = _started_as(wanted, last_invocation)
            folder = self.working_folder(printed_folder, last_call)
        else:
            start = self._with_manager(wanted)
            folder = self.working_folder(printed_folder)
        if test.startswith("__main__."):
            name = test.rpartition(".")[2]
            paths = [frame.path for frame in failure.block.frames if frame.function == name]
            if paths and (path := self._relative_path(folder, paths[-1])):
                selected = map(shlex.quote, (path, test.removeprefix("__main__.")))
                yield ShellCall(folder, (*start.launcher[:-1], *selected))
            return
        if not in_script:
            for runner in signs("module_test_runner"):
                for other in invocations((*runner.split(), shlex.quote(test))):
                    for _, given in _calls_of(other, self._calls)[-1:]:
                        command = narrowed(other, [given], guarded=False)
                        yield ShellCall(folder, _started_as(command, given).words)
        elif printed_folder not in ("", folder):
            path = shlex.quote(posixpath.relpath(printed_folder, folder or "."))
            yield ShellCall(folder, (f"PYTHONPATH={path}", *start.words))

    def _command_line(self, calls: Sequence[ShellCall]) -> str | None:
        """Join the calls with `&&` and `cd`. Return None if one runs outside the repository."""
        parts: list[str] = []
        current = "."
        for call in calls:
            if not (target := self._relative_path("", call.folder or ".")):
                return None
            if target != current:
                parts.append(f"cd {shlex.quote(self._relative_path(current, target) or '')}")
            parts.append(" ".join(call.words))
            current = target
        return " && ".join(parts) or None

    def _relative_path(self, folder: str, path: str) -> str | None:
        """Return the relative path from `folder` to `path`, or None if it leaves the repository."""
        inside = self._workspace.relative(f"{path}/-")
        if not inside or is_absolute(inside) or posixpath.normpath(path).startswith(("..", "~")):
            return None
        return path_argument(posixpath.relpath(inside[:-1] or ".", folder or "."))

    def _printed_folder(self, failure: Candidate, words: Sequence[str]) -> str:
        """Return the folder that the tool printed its paths from, or an empty text.

        A log does not show `working-directory`. But a tool may announce its folder, or print the
        same file once with a relative and once with a complete path.
        """
        block = failure.block
        frames = [frame for frame in block.frames[:50] if self._workspace.is_user_code(frame)]
        paths = (*(word.partition(":")[0] for word in words), *(frame.path for frame in frames))
        tails = [path.removeprefix("./") for path in paths if path.endswith(_PRINTED_FROM_CWD)]
        from_root = [
            self._folders.path_from_root(tail, block.headline, failure.stream) for tail in tails[:2]
        ]
        from_root += [self._workspace.location(frame).path for frame in frames]
        for tail in tails:
            for path in from_root:
                if not path.startswith("/") and path.endswith(f"/{tail}"):
                    return path.removesuffix(f"/{tail}")
        return ""


def _calls_of(tool: Invocation, calls: Sequence[ShellCall]) -> list[tuple[ShellCall, Invocation]]:
    """Return the calls of a tool that can fail, each with its parsed form.

    Calls that were given the tool's file are preferred, and among those the calls that only check.
    """
    matching = [
        (call, invocation)
        for call in calls
        for invocation in invocations(call.words)
        if is_same_tool(invocation, tool) and "--exit-zero" not in call.words
    ]
    given_file = [
        (call, invocation)
        for call, invocation in matching
        if any(covers(path, tool) for path in invocation.operands or ["."])
    ]
    matching = given_file or matching
    checking = [
        (call, invocation)
        for call, invocation in matching
        if effect_of(call.words, call.folder) == "check"
    ]
    return checking or matching


def _started_as(command: Invocation, given: Invocation) -> Invocation:
    return command._replace(launcher=given.launcher, program=given.program)
