"""Find a change to a script file, package script, target or Dockerfile that the failed step ran."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise

from bot.diagnosis.describe.commands.invocation import is_variable
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.steps.judging import (
    cause_among,
    has_rival_change,
    most_relevant,
    only_prints,
    shared_words,
)
from bot.diagnosis.repository.changes.steps.sides import Side, sides_of
from bot.diagnosis.repository.changes.steps.statements import (
    Difference,
    Statement,
    differences,
    script_statements,
    words_in,
)
from bot.diagnosis.repository.changes.steps.symptoms import Symptoms, distinctive_words
from bot.diagnosis.repository.changes.steps.targets import (
    FOLDER_OPTIONS,
    TARGET_FILES,
    reached_from,
)
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.diff import DiffRow
from bot.diagnosis.repository.sources import is_test_file
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.surroundings import action_of
from bot.diagnosis.steps.shell import calls_in, unquoted

MAX_CALLS = 100
MAX_DEPTH = 2

_LAUNCHER = Pattern(
    r"(?:sudo|time|env|exec|source|\.|xvfb-run|npx|uv|poetry|pipenv|bundle|run|deno|tsx|ts-node"
    r"|(?:ba|z)?sh|pwsh|powershell|python[\d.]*|node|ruby|perl|php|Rscript|-.*)$"
)
_SHELL_FILE = Pattern(r"\.(?:(?:ba|z)?sh|ps1|bat|cmd)$|(?:^|/)[^./]+$")
_SCRIPT_PLACE = Pattern(r"\.(?:(?:ba|z)?sh|ps1)$|(?:^|/)(?:scripts?|tools|bin|ci|hack)/")
_WORKSPACE = Pattern(r"^(?:\$\{?GITHUB_WORKSPACE\}?|/home/runner/work/[^/]+/[^/]+)/")
_WRAPPERS = ("gradlew", "gradlew.bat", "mvnw", "mvnw.cmd")
_OTHER_PACKAGES = Pattern(r"--filter|--workspace|--recursive|-[rwF]$")
_FAILED_TARGET = Pattern(r"\*\*\* \[(?:\S+:\d+: )?([^\]]+)\]")
_FAILED_LINE = Pattern(r"^\s*(\d+) \| >>>")
_INSTRUCTION = Pattern(r"[A-Z]{3,} ")


class Scripts:
    """Follows the failed step's commands into the scripts that they run.

    A file is read only if it was changed, or if it may lead to a changed script.
    """

    def __init__(self, subject: FailureInContext, index: DiffIndex, symptoms: Symptoms) -> None:
        self._subject, self._index, self._symptoms = subject, index, symptoms
        self._snapshot = subject.snapshot
        self._calls_left = MAX_CALLS
        self._rows_matching_error: set[DiffRow | None] = set()

    def tie(self) -> Tie | None:
        subject = self._subject
        if self._symptoms.is_transient:
            return None
        step = subject.step
        if step and action_of(step.node) == "docker/build-push-action":
            inputs = step.node["with"]
            file = inputs["file"].text or posixpath.join(inputs["context"].text, "Dockerfile")
            return self._tie_to_dockerfile(posixpath.normpath(file))
        place = subject.finding.location
        named = (
            self._tie_to_script_file(place.path) if place and place.path.endswith(".sh") else None
        )
        folder = step.working_directory if step else ""  # The script's own `cd` is followed below.
        return named or next(self._ties(subject.script, folder, 0), None)

    def _ties(self, script: str, folder: str, depth: int) -> Iterator[Tie]:
        """Yield the ties to the changed scripts that `script` runs.

        Any command may have failed. The last is the likeliest, so a tie for another command is
        yielded only if the error points at it.
        """
        calls = [call for call in calls_in(script) if not only_prints(" ".join(call.words))]
        for call in calls[: self._calls_left]:
            self._calls_left = max(self._calls_left - 1, 0)
            words = [unquoted(word).strip('"') for word in dropwhile(is_variable, call.words)]
            words = list(dropwhile(_LAUNCHER.match, words))
            if not words:
                continue
            call_folder = posixpath.join(folder, call.folder)
            for tie in self._ties_of_call(words, call_folder, depth):
                if (
                    call is calls[-1]
                    or tie.row in self._rows_matching_error
                    or self._is_named(tie.subject)
                ):
                    yield tie

    def _ties_of_call(self, words: list[str], folder: str, depth: int) -> Iterator[Tie]:
        if words[0] in TARGET_FILES:
            yield from self._ties_of_target(words, folder, depth)
        elif words[0] in ("docker", "docker-compose", "podman"):
            yield from filter(
                None, map(self._tie_to_dockerfile, self._dockerfiles_built_by(words, folder))
            )
        elif words[0].rpartition("/")[2] not in _WRAPPERS:
            tie = self._tie_to_script_file(_path_from_root(folder, words[0]))
            if tie:
                yield tie

    def _is_named(self, subject: str) -> bool:
        name = subject.rpartition(" ")[2].rpartition("/")[2]
        return name.lower() in words_in(self._symptoms.message)

    def _tie(self, chosen: Difference, subject: str, *, matches_error: bool = False) -> Tie:
        if matches_error or shared_words(chosen, self._symptoms):
            self._rows_matching_error.add(chosen.row)
        return Tie("workflow", "script", chosen.edit, chosen.row, subject)

    def _tie_to_script_file(self, path: str) -> Tie | None:
        symptoms, is_shell = self._symptoms, bool(_SHELL_FILE.search(path))
        # A stack has already been compared with the diff line by line, which is more precise.
        if not is_shell and (self._subject.stack or is_test_file(path)):
            return None
        if not (sides := sides_of(path, self._snapshot, self._index)):
            return None
        old, new = (script_statements(enumerate(side.lines, 1)) for side in sides)
        changes = differences(sides, old, new)
        if not is_shell:
            restyling = self._index.restyling
            changes = [
                change for change in changes if not restyling.is_edit_only_restyled(change.edit)
            ]
            # A program's error has the words of the line that prints it, which is not its cause.
            # So if there may be another cause, only a newly added program is named.
            may_have_other_cause = (
                symptoms.is_fault_in_code or symptoms.is_from_outside or len(self._index.files) > 1
            )
            if may_have_other_cause and not sides.is_added:
                return None
        chosen = cause_among(changes, new, symptoms, self._index)
        return self._tie(chosen, path) if chosen else None

    def _ties_of_target(self, words: list[str], folder: str, depth: int) -> Iterator[Tie]:
        """Yield the ties for a command such as `make test` or `npm run build`."""
        program, file = words[0], TARGET_FILES[words[0]]
        if any(map(_OTHER_PACKAGES.match, words)):
            return
        folder, names = _folder_and_names(words[1:], folder)
        paths = (_path_from_root(folder, name) for name in file.names)
        path = next(filter(self._snapshot.tree.has, paths), "")
        may_run_changed_script = depth < MAX_DEPTH and any(
            _SCRIPT_PLACE.search(changed.path) for changed in self._index.files
        )
        if not path or not (path in self._index.by_path or may_run_changed_script):
            return
        sides = sides_of(path, self._snapshot, self._index)
        targets = file.read(
            sides.new if sides else Side((self._snapshot.text(path) or "").split("\n"), {})
        )
        old_targets = file.read(sides.old) if sides else {}
        if path.endswith(".json"):
            if names[:1] in (["run"], ["run-script"]):
                names = names[1:]
            names = names[:1]
            if program in ("npm", "bun"):
                program = f"{program} run"
        elif not names:
            # Without a name, the first ordinary target is the default.
            names = [name for name in targets if name[0] not in "$."][:1]
        for name in names:
            for target in self._not_ruled_out(reached_from(name, targets)):
                new = targets[target]
                if sides:
                    old = old_targets.get(target, [])
                    changes = differences(sides, old, new)
                    if chosen := cause_among(changes, new, self._symptoms, self._index):
                        edit = sides.part_of(chosen.edit, _lines_of(old), _lines_of(new))
                        called = name if target.startswith("$") else target
                        yield self._tie(chosen._replace(edit=edit), f"{program} {called}")
                commands = [
                    statement.text
                    for statement in new
                    if statement.key == "run" and statement.text.split()[:1] != words[:1]
                ]
                if depth < MAX_DEPTH:
                    yield from self._ties("\n".join(commands), folder, depth + 1)

    def _not_ruled_out(self, reached: list[str]) -> list[str]:
        """Return only the failed target and the variables, if make says which target failed."""
        finding = self._subject.finding
        text = "\n".join([finding.message, *(row.text for row in finding.excerpt)])
        failed = _FAILED_TARGET.search(text)
        if failed and failed[1] in reached:
            return [name for name in reached if name == failed[1] or name.startswith("$")]
        return reached

    def _dockerfiles_built_by(self, words: list[str], folder: str) -> list[str]:
        """Return the paths of the Dockerfiles that this command may build."""
        if words[0] == "docker-compose" or "compose" in words:
            changed = [path for path in self._index.by_path if "dockerfile" in path.lower()]
            if len(changed) == 1 and "failed to solve" in self._symptoms.message:
                return changed
            return []
        if "build" not in words:
            return []
        for option, value in pairwise(words):
            if option in ("-f", "--file") or value.startswith("--file="):
                return [_path_from_root(folder, value.removeprefix("--file="))]
        return [
            _path_from_root(folder, f"{word}/Dockerfile") for word in words[2:] if word[:1] != "-"
        ][-3:]

    def _tie_to_dockerfile(self, path: str) -> Tie | None:
        """Tie the failure to the failed instruction, or to one above it with the error's words."""
        symptoms = self._symptoms
        if not (sides := sides_of(path, self._snapshot, self._index)):
            return None
        old, new = (script_statements(enumerate(side.lines, 1)) for side in sides)
        failed = self._failed_instruction(path, new)
        changes = differences(sides, old, new)
        if failed:
            changes = [change for change in changes if change.row.line <= failed[-1]]
        in_failed = [change for change in changes if change.row.line in failed]
        if chosen := cause_among(in_failed, new, symptoms, self._index):
            return self._tie(chosen, path, matches_error=True)
        named = [change for change in changes if distinctive_words(change.words) & symptoms.names]
        if not named or symptoms.is_fault_in_code or has_rival_change(symptoms, self._index, path):
            return None
        return self._tie(most_relevant(named, symptoms), path)

    def _failed_instruction(self, path: str, statements: Sequence[Statement]) -> range:
        """Return the line numbers of the failed instruction, or an empty range if it is unknown."""
        finding = self._subject.finding
        marked = (_FAILED_LINE.match(row.text) for row in finding.excerpt)
        lines = [int(match[1][:9]) for match in marked if match]
        if finding.location and finding.location.path == path and finding.location.line:
            lines.append(finding.location.line)
        starts = [statement for statement in statements if _INSTRUCTION.match(statement.text)]
        text = " ".join([finding.message, *(row.text for row in finding.excerpt)])
        lines += [start.line for start in starts if f"-c {start.text.removeprefix('RUN ')}" in text]
        if not lines or not statements:
            return range(0)
        first = max((start.line for start in starts if start.line <= lines[0]), default=lines[0])
        end = next((start.line for start in starts if start.line > first), statements[-1].line + 1)
        return range(first, end)


def _folder_and_names(arguments: list[str], folder: str) -> tuple[str, list[str]]:
    names, previous = [], ""
    for word in arguments:
        if previous in FOLDER_OPTIONS:
            folder = posixpath.join(folder, word)
        elif not word.startswith("-") and "=" not in word and not word.isdecimal():
            names.append(word)
        previous = word
    return folder, names[:MAX_CALLS]


def _path_from_root(folder: str, word: str) -> str:
    path = word.replace("\\", "/")
    from_root = _WORKSPACE.sub("", path)
    return posixpath.normpath(from_root if from_root != path else posixpath.join(folder, path))


def _lines_of(statements: Sequence[Statement]) -> range:
    return range(statements[0].line - 1, statements[-1].line + 1) if statements else range(0)
