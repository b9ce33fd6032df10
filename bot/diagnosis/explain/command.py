"""Commands for a POSIX shell in the repository's root, made to run as the failed step ran them."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from bot.diagnosis.locate.folders import Folders
from bot.diagnosis.locate.paths import Workspace, is_absolute
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.shapes.spans import argument
from bot.diagnosis.steps.step import Step

MAX_SCRIPT = 5_000
_TOKEN = Pattern(r"""#.*|2>&1|(?:[^\s'"\\&|;<>()]|'[^']*'|"[^"]*"|\\.)+|&&|\|\||\n|\S""")
_PLAIN = Pattern(r"""(?:[^\s'"\\&|;<>()$`]|'[^']*'|"[^"$`\\]*"|\\\W)+$""")
"""A word that runs nothing, and needs none of the job's variables."""
_NOT_AGAIN = Pattern(
    r"(?:^| )(?:sudo|rm|ssh|scp|rsync|curl|wget|gh|aws|gcloud|az|kubectl|eval|exit|false|if|for"
    r"|while|until|case|[{\[]+|git (?:commit|reset|clean|checkout|config|tag|stash))(?: |$)"
    r"|(?i:publish|deploy|upload|\b(?:push|login|destroy|apply|bump)\b)|[^-][ :]release\b|release\."
)
"""Acts on more than the checkout, discards work in it, or is more than a list of commands."""
_LAUNCHER = Pattern(
    r"(?:[A-Z_]+=\S* )*(?:xvfb-run (?:-\S+ )*)?(?:(?:uv|poetry|pdm|pipenv|hatch|pixi|rye|conda) run"
    r"(?: \S+)* |uvx (?:\S+ )*|(?:npx|bunx|bundle exec|(?:pnpm|yarn)(?: \S+)* exec|pnpm|yarn) )?"
    r"(?:(?:\S*python[\d.]*|coverage run)(?: \S+)*? (?:-m )?)?$"
)
_MANAGER = Pattern(r"(?:^|\s)(?:((?:uv|poetry|pdm|pipenv|pixi) run)|(pnpm|yarn|bun))(?:\s|$)")
_EXECUTES = {"pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bunx"}
_SESSION = Pattern(r"(\w[\w.-]*):? (?:run-test: )?commands\[\d|nox > Running session (\w[\w.-]*)$")
_PYTHONS = ("pytest", "unittest", "mypy", "ruff", "black", "isort", "flake8", "pylint", "pyright")
_SAME = {"mvnw": "mvn", "gradlew": "gradle", "py.test": "pytest", "_mocha": "mocha"}
_BY_NAME = ("mocha", "cargo", "ctest", "dotnet")  # Only the step's arguments say where a test is.
_PICKS = frozenset(("--filter", "--grep", "-g", "-R", "--doc"))
_SETTING = Pattern(
    r"(--?(?:c|config|config-file|project|tags|settings|ds|import-mode|profile|line-length|pl|P))"
    r"(=.*)?$|-race$|-P\w|--doctest-modules$"
)
_MOVES = Pattern(r"\b(?:make|turbo|lerna|nx|workspaces?)\b|--(?:filter|prefix|cwd|dir)| -[rwCF] ")
_PRINTED_FROM_CWD = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".rb", ".php", ".rs")
_WHOLE = Pattern(r"(?:/[^/][^\\]*|[A-Z]:[/\\].*)\.\w+(?::.*)?$")
_WINDOWS_PATH = Pattern(r"[\w.-]+(?:\\\w[\w.-]*)+\.[a-z]+(?::\d+)?$")
_POSIX_SHELL = Pattern(r"\b(?:ba)?sh\b")
_PROBES = {"cargo": "src/-.rs", "npx": "-/-.js", "pytest": "-/-.py"}
_FORMATTER = Pattern(
    r"\b(?:(gofmt|gofumpt|goimports|shfmt)|(yapf|autopep8)|(ruff check)"
    r"|ruff format|black|isort|rustfmt|(?:cargo(?: \+\S+)?|terraform|tofu) fmt|go mod tidy)\b"
)
_CHECKS = frozenset(("--check", "--check-only", "--diff", "--exit-code", "-check", "-diff", "-d"))


class Call(NamedTuple):
    folder: str
    words: list[str]  # As written, with their quotes.


def calls_in(script: str) -> Iterator[Call]:
    folder, words = "", list[str]()
    for token in (*(found[0] for found in _TOKEN.finditer(script.replace("\\\n", " "))), "\n"):
        if token not in ("\n", "&&", ";"):
            words += [token] * (token[0] != "#")
            continue
        if words[:1] in (["cd"], ["pushd"], ["popd"]):
            known = len(words) == 2 and words[1] != "-" and _PLAIN.match(words[1])
            folder = posixpath.join(folder, shlex.split(words[1])[0] if known else "/")
        elif words and words[0] not in ("echo", "printf", "set", "pwd", "ls"):
            yield Call(folder, words[:-3] if words[-3:-1] == ["|", "tee"] else words)
        words = []


class Commands:
    """For the failures of one step."""

    def __init__(self, step: Step, workspace: Workspace, folders: Folders) -> None:
        self._step, self._workspace, self._folders = step, workspace, folders
        self._script = step.command if step.runs_script and len(step.command) <= MAX_SCRIPT else ""
        self._calls = list(calls_in(self._script))

    def of_tool(self, words: Sequence[str], one: Candidate) -> str | None:
        """The tool's own command, with the step's folder, launcher and settings."""
        size = 3 if "-m" in words[1:2] else 2 if words[0] == "npx" else 1
        start, arguments, program = [*words[:size]], [*words[size:]], _program(words[size - 1])
        module = arguments[-1].split(".") if program == "unittest" else []
        files = [f"{'/'.join(module[:end])}.py" for end in range(len(module), 0, -1)]
        home = self._printed_folder(one, [*(files or arguments), _PROBES.get(words[0], "")])
        call, at = _call_of(program, self._calls)
        folder = self.folder(home, call)
        before = [line.text for line in one.stream[: one.block.span.start]]
        if call:
            start = call.words[: at + 1]
        elif module and (django := _call_of("manage.py", self._calls)[0]):
            start = [*takewhile(lambda word: word != "test", django.words), "test"]
        elif program in _PYTHONS and (session := self._session(before)):
            start, folder = session, self.folder("")
            arguments = ["--", *arguments] if program == "pytest" else []
        else:
            # npm, pnpm and yarn print the script that they run.
            scripts = [text[2:] for text in before if text[:2] in ("> ", "$ ") and program in text]
            call, at = _call_of(program, list(calls_in("".join(scripts[-1:]))))
            folder, manager = home or self.folder(""), _MANAGER.search(self._script)
            if manager and manager[1] and program in _PYTHONS:
                start.insert(0, manager[1])
            elif manager and manager[2] and start[0] == "npx":
                start[0] = _EXECUTES[manager[2]]
        if module[:1] == ["__main__"]:
            own = [frame.path for frame in one.block.frames if frame.function == module[-1]]
            start, arguments = start[:-2], [(own or ["/-.py"])[-1], ".".join(module[1:])]
        elif module and home not in ("", folder):
            start.insert(0, f"PYTHONPATH={shlex.quote(posixpath.relpath(home, folder or '.'))}")
        arguments = [x.replace("\\", "/") if _WINDOWS_PATH.match(x) else x for x in arguments]
        paths = [self._way(folder, word) if _WHOLE.match(word) else word for word in arguments]
        given = list(takewhile(_PLAIN.match, call.words[at + 1 :])) if call else []
        arguments = _with_settings(program, [shlex.quote(word or "") for word in paths], given)
        return None if None in paths else self._line([Call(folder, [*start, *arguments])])

    def of_step(self, one: Candidate, calls: Sequence[Call] | None = None) -> str | None:
        """The step's script, or these calls of it, if a reader can safely run them as they are."""
        calls = self._calls if calls is None else calls
        shell = next((text for text in self._step.header if text.startswith("shell: ")), "")
        if "python {0}" in shell or (calls[1:] and not _POSIX_SHELL.search(shell)):
            return None
        for _, words in calls:
            plain = all(word in ("|", "||", "2>&1") or _PLAIN.match(word) for word in words)
            if not plain or _NOT_AGAIN.search(" ".join(words)):
                return None
        home = self._printed_folder(one, ()) if len(calls) == 1 else ""
        return self._line([Call(self.folder(home, call), call.words) for call in calls])

    def of_patch(self, one: Candidate) -> str | None:
        """What the step ran before `git diff`, or else its formatter, told to write."""
        before = list(takewhile(lambda call: call.words[:2] != ["git", "diff"], self._calls))
        if len(before) < len(self._calls):
            return self.of_step(one, [call for call in before if call.words[0] != "git"])
        calls = list[Call]()
        for folder, words in self._calls:
            text = " ".join(word for word in words if word not in _CHECKS).removesuffix(" --")
            if (found := _FORMATTER.search(text)) and "install" not in words:
                flag = " -w" if found[1] else " -i" if found[2] else " --fix" * bool(found[3])
                writing = calls_in(text.replace(found[0], found[0] + flag, 1))
                calls += (Call(folder, call.words) for call in writing)
        return self.of_step(one, calls)

    def folder(self, printed: str, call: Call | None = None) -> str:
        """Where a call ran. A script that names a folder, or moves about, was not started in it."""
        own = (call or (self._calls[-1] if self._calls else Call("", []))).folder
        if own or _MOVES.search(self._script) or f" {printed}" in self._script.replace(" ./", " "):
            return printed if own and printed.endswith(f"/{own}") else own
        return printed

    def _line(self, calls: Sequence[Call]) -> str | None:
        parts, here = list[str](), "."
        for folder, words in calls:
            if not (there := self._way("", folder or ".")):
                return None
            move = f"cd {shlex.quote(self._way(here, there) or '')} && " * (there != here)
            parts, here = [*parts, move + " ".join(words)], there
        return " && ".join(parts) or None

    def _way(self, folder: str, path: str) -> str | None:
        """From a folder to a path, or None if that is outside the repository."""
        inside = self._workspace.relative(f"{path}/-")
        if not inside or is_absolute(inside) or posixpath.normpath(path).startswith(("..", "~")):
            return None
        return argument(posixpath.relpath(inside[:-1] or ".", folder or "."))

    def _printed_folder(self, one: Candidate, words: Sequence[str]) -> str:
        """A log does not give `working-directory`, but tools announce it, or print a path whole."""
        frames = [frame for frame in one.block.frames[:50] if self._workspace.is_users(frame)]
        paths = (*(word.partition(":")[0] for word in words), *(frame.path for frame in frames))
        tails = [path.removeprefix("./") for path in paths if path.endswith(_PRINTED_FROM_CWD)]
        wholes = [self._folders.whole(tail, one.block.headline, one.stream) for tail in tails[:2]]
        wholes += [self._workspace.location(frame).path for frame in frames]
        pairs = ((whole, f"/{tail}") for tail in tails for whole in wholes if whole[:1] != "/")
        return next((whole.removesuffix(tail) for whole, tail in pairs if whole.endswith(tail)), "")

    def _session(self, before: Sequence[str]) -> list[str]:
        """tox's or nox's command for the environment that was running."""
        marks = (text for text in reversed(before) if "commands[" in text or "nox >" in text)
        if not (found := next(filter(None, map(_SESSION.match, marks)), None)):
            return []
        program, *chosen = ("tox", "-e", found[1]) if found[1] else ("nox", "-s", found[2])
        call, at = _call_of(program, self._calls)
        return [*(call.words[: at + 1] if call else [program]), *chosen]


def _call_of(program: str, calls: Sequence[Call]) -> tuple[Call | None, int]:
    for call in reversed(calls):
        for at, word in enumerate(takewhile(_PLAIN.match, call.words)):
            before = "".join(f"{one} " for one in call.words[:at])
            if _program(word) == program and _LAUNCHER.match(before) and before[-7:] != "--with ":
                return call, at
    return None, 0


def _with_settings(program: str, arguments: list[str], given: list[str]) -> list[str]:
    """The tool's arguments, with those of the step's that decide how tests are found and built."""
    given = list(takewhile(lambda word: word != "--", given))
    at, kept = int(program in ("go", "cargo", "dotnet", "vitest", "playwright", "ruff")), []
    if program not in _BY_NAME:
        for index, found in enumerate(map(_SETTING.match, given)):
            kept += given[index : index + 1 + bool(found[1] and not found[2])] if found else []
    elif given[:at] == arguments[:at] and _PICKS.isdisjoint(given) and "--doc" not in arguments:
        kept = given[at:]
    return [*arguments[:at], *kept, *arguments[at:]]


def _program(word: str) -> str:
    return _SAME.get(name := word.rpartition("/")[2], name)
