"""The lookups into a diff. Each is built on first use and shared by all the jobs of a commit."""

from functools import cached_property

from bot.diagnosis.repository.changes.index.definitions import Definitions
from bot.diagnosis.repository.changes.index.manifests import Manifests
from bot.diagnosis.repository.changes.index.new_tests import NewTests
from bot.diagnosis.repository.changes.index.removals import Removals
from bot.diagnosis.repository.changes.index.replacements import Replacements
from bot.diagnosis.repository.changes.index.restyling import Restyling
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import (
    SourceFile,
    is_generated,
    is_prose,
    is_test_file,
    language_of,
)


class DiffIndex:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self.diff = snapshot, snapshot.diff
        self.by_path = {file.path: file for file in self.diff.files}
        self.files = [
            file for file in self.diff.files if not (is_prose(file.path) or is_generated(file.path))
        ]
        self.restyling = Restyling(self.diff.files)
        self.definitions = Definitions(self.files, self.restyling)
        self.removals = Removals(self.files, self.definitions)
        self.manifests = Manifests(self.files)
        self.new_tests = NewTests(self.files)
        self._sources: dict[tuple[str, bool], SourceFile] = {}

    def source(self, path: str, *, whole: bool = True) -> SourceFile | None:
        """Return a changed file. With `whole=False` it has only its hunks, and no file is read."""
        if path not in self.by_path:
            return None
        if (path, whole) not in self._sources:
            text = self._snapshot.text(path) if whole else None
            self._sources[path, whole] = SourceFile(self.by_path[path], text)
        return self._sources[path, whole]

    @cached_property
    def replacements(self) -> Replacements:
        return Replacements([file for file in self.files if not is_test_file(file.path)])

    @cached_property
    def changed_code(self) -> list[str]:
        """The paths of the source files that have edits and still exist."""
        kept = (file for file in self.files if file.edits and file.removed_path != file.path)
        return [file.path for file in kept if language_of(file.path)]

    @cached_property
    def changed_languages(self) -> set[str | None]:
        return {
            language_of(path)
            for file in self.diff.files
            for path in (file.path, file.removed_path or "")
        }

    @cached_property
    def changes_only_tests(self) -> bool:
        if self.diff.partial:
            return False
        return all(language_of(file.path) and is_test_file(file.path) for file in self.files)

    @cached_property
    def changes_code(self) -> bool:
        return self.diff.partial or any(language_of(file.path) for file in self.files)
