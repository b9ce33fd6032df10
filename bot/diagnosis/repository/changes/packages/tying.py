"""Find the version change of a package that a failure relates to."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from posixpath import basename, dirname

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.index.manifests import PackageChange
from bot.diagnosis.repository.changes.packages.clues import ecosystems_of, keys_in_error, tool_keys
from bot.diagnosis.repository.changes.packages.package_names import (
    matches_any_key,
    names_bound,
    provides,
)
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.code.code_text import CodeText
from bot.diagnosis.repository.code.imports import package_imports_in
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.manifests.formats import format_of
from bot.diagnosis.repository.manifests.locks import stale_lock
from bot.diagnosis.repository.messages.context import (
    failing_line,
    is_test_runner,
    path_in_repository,
)
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.versions import packages_named
from bot.diagnosis.signs import signs

MAX_CHANGES = 500
MAX_IMPORTS = 100
TOP_CHARS = 30_000
"""Only this much of a file is searched for imports, because they stand at its top."""
FILES_ALWAYS_LISTED = 300
"""GitHub cuts a comparison's list of files at this length."""

_KINDS_THAT_RUN_PACKAGES = ("test", "exception", "compile", "dependency")
_ABOUT_MISSING_SECRET = Pattern(
    r"(?i)secrets?\b|[_ ]token\b.*\b(?:missing|not set|empty|required)|api[_ ]?key|password"
    r"|environment variable|required and not supplied|(?-i:KeyError: '[A-Z_]+')"
)
_NOT_IN_REGISTRY = Pattern(
    r"could not be resolved|Could not (?:find (?:artifact|a version)|transfer)|unknown revision"
    r"|No matching (?:distribution|version)|Unable to (?:locate|find) package"
    r"|[Ff]ailed to (?:fetch|download)"
)
_CLASS = Pattern(r"\b[a-z]\w*(?:[./][a-z]\w*)+[./][A-Z]\w*")
_EXCEPTION = Pattern(r"^\w+(?:(?:\.|::)\w+)+:")
_LINTER_PACKAGE = Pattern(
    r"lint|prettier|rubocop|spotless|^(?:ruff|black|isort|mypy|flake8|types-.*)$"
)
_DOTTED = Pattern(r"[\w$]+(?:(?:\.|::)[\w$]+)*")
_NON_LANGUAGE_ECOSYSTEMS = ("action", "docker", "pre-commit")


def tie_to_package(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    return _ChangedPackages(subject, index).tie() if index.manifests.changes else None


class _ChangedPackages:
    """Chooses among the changed packages that could be relevant to one failure."""

    def __init__(self, subject: FailureInContext, index: DiffIndex) -> None:
        self._subject, self._finding, self._index = subject, subject.finding, index
        self._ecosystems, self._failing_path = ecosystems_of(subject), path_in_repository(subject)
        changes = list(filter(self._is_in_use, index.manifests.changes[:MAX_CHANGES]))
        # If several manifests list a package, prefer the nearest one above the failing file.
        changes.sort(key=lambda change: (change.is_locked, -self._nearness(change)))
        self._changes = changes
        self._requested = [change for change in changes if not change.is_locked]
        self._knows_all_files = _knows_all_files(index)
        self._only_manifests_changed = (
            index.manifests.only_manifests_changed and self._knows_all_files
        )
        self._is_in_code = any(
            language_of(frame.path) not in (None, "sh") for frame in subject.stack
        )
        tool = self._finding.tool
        self._is_style_finding = self._finding.kind == "lint" and tool not in signs("type_checker")

    def tie(self) -> Tie | None:
        if change := self._change_with_stale_lock() or self._change_of_failed_action():
            return _tie_to_change(change)
        if _ABOUT_MISSING_SECRET.search(self._finding.message) and self._finding.kind != "compile":
            # Dependabot's pull requests get none of the repository's secrets, whatever they bump.
            return None
        # If a manifest changed, the changes in a lock file are only its consequence.
        candidates = (
            self._requested if self._only_manifests_changed and self._requested else self._changes
        )
        if change := self._change_named_in_error(candidates):
            return _tie_to_change(change)
        if change := self._change_of_imported_package(self._requested or candidates):
            return _tie_to_change(change)._replace(detail="import")
        if change := self._change_of_tool(candidates):
            return _tie_to_change(change)
        if len(self._requested) > 1 and (change := self._change_named_in_error(self._changes)):
            return _tie_to_change(change)
        return self._tie_to_bump(candidates)

    def _change_with_stale_lock(self) -> PackageChange | None:
        """Return the manifest change whose lock file is reported as stale and was not updated."""
        lock = stale_lock(self._finding)
        if lock is None or not self._knows_all_files:
            return None
        lock_folders = [
            _folder(path) for path in self._index.by_path if lock.name in basename(path)
        ]
        unlocked = [
            change
            for change in self._requested
            if change.edit.path.endswith(lock.manifests)
            if not change.edit.path.startswith(tuple(lock_folders))
        ]
        return _first(self._changes_named_by(keys_in_error(self._finding), unlocked)) or _first(
            unlocked
        )

    def _change_of_failed_action(self) -> PackageChange | None:
        """Return the version change of the action that failed."""
        step, workflow_step = self._subject.logged_step, self._subject.step
        actions = [
            change
            for change in self._changes
            if change.ecosystem == "action" and step and step.title.startswith(f"{change.name}@")
        ]
        if self._is_in_code and not self._only_manifests_changed:
            return None  # The action checked code that may have changed too.
        in_failed_step = (
            change
            for change in actions
            if workflow_step and change.row.line in workflow_step.node.lines
        )
        return _first(in_failed_step) or _first(actions)

    def _change_named_in_error(self, changes: list[PackageChange]) -> PackageChange | None:
        """Return the change of a package that the error's message or its stack names."""
        finding = self._finding
        if self._is_style_finding:
            return None
        if finding.kind != "dependency" and not self._only_manifests_changed:
            # Code that misuses a newly added package gets that package's errors, but is itself at
            # fault. So new packages, and the package prefix of the exception's class, are ignored.
            changes = [change for change in changes if change.before]
            finding = replace(finding, message=_EXCEPTION.sub("Error:", finding.message))
        if named := _first(self._changes_named_by(keys_in_error(finding), changes)):
            return named
        classes = [] if finding.assertion else list(_CLASS.finditer(finding.message))[:MAX_IMPORTS]
        for change in changes:
            names = (name[0].replace("/", ".") for name in classes if change.ecosystem == "java")
            if self._only_manifests_changed and any(
                provides(change.name, "java", name) for name in names
            ):
                return change
        return _first(self._changes_named_by(self._libraries_in_stack(), changes))

    def _libraries_in_stack(self) -> list[str]:
        """Return the keys of the packages in the stack, unless changed code may be the cause.

        A stack passes through many packages, which also raise errors for their callers' mistakes.
        """
        if self._index.changes_code and not self._only_manifests_changed:
            return []
        return packages_named(replace(self._finding, headline="", message=""))

    def _change_of_imported_package(self, changes: list[PackageChange]) -> PackageChange | None:
        """Return the change of a package that the failing file imports."""
        changes = [
            change for change in changes if change.before and not is_test_runner(change.name)
        ]
        if not changes or not self._subject.stack or self._is_style_finding:
            return None
        place = self._subject.stack[0]
        file = CodeText(place.path, (self._subject.snapshot.text(place.path) or "")[:TOP_CHARS])
        line, imported = failing_line(self._subject), []
        for statement in package_imports_in(file)[:MAX_IMPORTS]:
            providers = (
                change
                for change in changes
                if provides(change.name, change.ecosystem, statement.module)
            )
            if provider := _first(providers):
                is_failing_line = (place.line or 0) - 1 in statement.lines
                if is_failing_line or self._is_used(names_bound(statement, file.language), line):
                    return provider
                imported.append(provider)
        return imported[0] if self._only_manifests_changed and len(set(imported)) == 1 else None

    def _is_used(self, names: set[str], line: str) -> bool:
        """Return whether the failing line uses one of the imported `names`.

        If other files changed too, the message must also mention what the line uses of the package.
        """
        uses = [words_of(use[0]) for use in _DOTTED.finditer(line)]
        words = {word for use in uses if use[0] in names for word in use}
        if self._only_manifests_changed or not words:
            return bool(words)
        return not self._finding.assertion and not words.isdisjoint(words_of(self._finding.message))

    def _change_of_tool(self, changes: list[PackageChange]) -> PackageChange | None:
        """Return the bump of the tool that reported the failure."""
        finding, changed = self._finding, self._index.by_path
        is_untouched = not any(place.path in changed for place in finding.places)
        if finding.test or not (
            self._only_manifests_changed or (self._is_style_finding and is_untouched)
        ):
            return None
        bumps = [change for change in changes if change.is_bump]
        return _first(self._changes_named_by(tool_keys(finding), bumps))

    def _tie_to_bump(self, changes: list[PackageChange]) -> Tie | None:
        """Tie the failure to a bump when the pull request changes nothing but versions."""
        manifests, finding = self._index.manifests, self._finding
        if (
            not self._only_manifests_changed
            or not manifests.only_versions_changed
            or finding.kind == "policy"
        ):
            return None
        if _NOT_IN_REGISTRY.search(finding.message):
            return None  # If the missing package were a changed one, it would have matched by name.
        bump = _first(change for change in changes if change.is_bump and self._could_break(change))
        if bump is None:
            return None
        requested = [change for change in manifests.changes if not change.is_locked]
        names = {key_of(change.name) for change in requested or manifests.changes}
        if names == {key_of(bump.name)}:
            return _tie_to_change(bump)._replace(detail="bump")
        # Several packages changed, so none of them is named.
        return Tie("dependency", "bump", bump.edit, bump.row)

    def _could_break(self, change: PackageChange) -> bool:
        """Return whether this bump could cause the failure, which may well predate the bump."""
        if change.ecosystem == "action":
            return not self._is_in_code and not self._finding.test
        if self._finding.test and _LINTER_PACKAGE.search(change.name):
            return False
        if self._is_style_finding:
            is_plugin = (
                _LINTER_PACKAGE.search(change.name) or f"{self._finding.tool}-" in change.name
            )
            return bool(is_plugin) or change.ecosystem == "pre-commit" or change.name == "rust"
        return (
            change.ecosystem in self._ecosystems or self._finding.kind in _KINDS_THAT_RUN_PACKAGES
        )

    def _changes_named_by(
        self, keys: list[str], changes: list[PackageChange]
    ) -> Iterator[PackageChange]:
        """Yield the changes of the packages that the keys name, in the order of the keys."""
        named = [
            change for change in changes if matches_any_key(change.name, change.ecosystem, keys)
        ]
        return (
            change
            for key in keys
            for change in named
            if matches_any_key(change.name, change.ecosystem, [key])
        )

    def _is_in_use(self, change: PackageChange) -> bool:
        """Return whether the failed job uses the changed package.

        Different registries have packages of the same name, and each project in a repository has
        its own manifest.
        """
        subject, path = self._subject, change.edit.path
        if change.ecosystem == "action":
            line = self._finding.log_line
            titles = (
                step.title for step in subject.job.steps if line is None or step.log_line <= line
            )
            ran = any(title.startswith(f"{change.name}@") for title in titles)
            return ran and change.is_bump and self._may_be_its_workflow(path)
        if change.ecosystem in _NON_LANGUAGE_ECOSYSTEMS:
            return change.is_bump and change.ecosystem in self._ecosystems
        languages = self._ecosystems.difference(_NON_LANGUAGE_ECOSYSTEMS)
        if languages and change.ecosystem not in languages:
            return False
        return not self._belongs_to_another_project(path)

    def _may_be_its_workflow(self, path: str) -> bool:
        step = self._subject.step
        if step is None or not path.startswith(".github/workflows/"):
            return True
        if path == step.path:
            return True
        return step.caller is not None and path == step.caller.path

    def _belongs_to_another_project(self, manifest: str) -> bool:
        """Return whether the failure is not below this manifest, but below another of its name."""
        tree, failing_path = self._subject.snapshot.tree, self._failing_path
        if (
            not failing_path
            or failing_path.startswith(_folder(manifest))
            or manifest.startswith(failing_path)
        ):
            return False
        return any(
            failing_path.startswith(_folder(other)) for other in tree.named(basename(manifest))
        )

    def _nearness(self, change: PackageChange) -> int:
        """Return the length of the manifest's folder, or -1 if the failure is not below it."""
        folder = _folder(change.edit.path)
        return len(folder) if self._failing_path.startswith(folder) else -1


def _knows_all_files(index: DiffIndex) -> bool:
    """Return whether the diff lists every changed file.

    GitHub leaves out the lines of a large lock file. That marks the diff as partial, although its
    list of files is complete.
    """
    unread = [format_of(file.path) for file in index.files if not file.edits]
    only_locks = bool(unread) and all(format and format.is_lock for format in unread)
    return not index.diff.partial or (only_locks and len(index.diff.files) < FILES_ALWAYS_LISTED)


def _tie_to_change(change: PackageChange) -> Tie:
    versions = change.before, change.after
    return Tie("dependency", None, change.edit, change.row, change.name, *versions)


def _first(changes: Iterable[PackageChange]) -> PackageChange | None:
    return next(iter(changes), None)


def _folder(path: str) -> str:
    return f"{dirname(path)}/".lstrip("/")
