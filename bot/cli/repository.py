"""The repository that `--diff` and `--checkout` describe."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from bot.cli.checkout import Checkout
from bot.cli.sources import STANDARD_INPUT
from bot.cli.stderr import complain
from bot.diagnosis import Diagnosis, Diff, DiffError, Log, ProjectRules, parse_diff
from bot.diagnosis.describe.masking import without_declared_secrets
from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.read.text import text_of
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.inspection import Inspector, RunFacts
from bot.diagnosis.repository.notes import damage_note, fault_in, unread_diff_note, with_note
from bot.diagnosis.repository.snapshot import NotLoaded, Snapshot
from bot.diagnosis.repository.workflows.conditions import consequences_in
from bot.diagnosis.steps.outcome import Consequences

T = TypeVar("T")

MAX_DIFF_BYTES = 20 << 20
MAX_FILES_READ = 1_000
"""A saved log does not say which workflow ran, so all are read. Local files cost no API calls."""


class LocalRepository:
    """Compares diagnoses with a local diff and checkout.

    If either cannot be read, the user is told, and the diagnosis goes on without it.
    """

    def __init__(
        self, diff: str | None, checkout: str | None, project: ProjectRules | None
    ) -> None:
        self.is_readable = True
        self._note: str | None = None
        parsed_diff = None if diff is None else self._open_diff(diff, project)
        self._checkout = None if checkout is None else self._open_checkout(checkout)
        if self._checkout:
            self._snapshot = Snapshot(self._checkout.tree, parsed_diff, room=MAX_FILES_READ)
        else:
            self._snapshot = Snapshot(None, parsed_diff, room=0)
        self._inspector = Inspector(self._snapshot, project)

    def consequences(self, job: JobFacts, scripts: Mapping[int, str]) -> Consequences:
        """Return which of a log's failed steps were fatal, as far as the workflow files tell."""
        workflows = self._inspector.workflows
        return self._with_files_loaded(lambda: consequences_in(workflows, job, scripts))

    def inspect(self, diagnosis: Diagnosis, log: Log) -> Diagnosis:
        """Return the diagnosis with what the diff and the checkout add to it."""
        if self._checkout:
            diagnosis = self._with_files_loaded(
                lambda: self._inspector.with_patches_that_apply(diagnosis, "")
            )
        inspected = self._with_files_loaded(lambda: self._inspector.inspect(diagnosis, RunFacts()))
        return with_note(without_declared_secrets(inspected, log), self._note)

    def _with_files_loaded(self, compute: Callable[[], T]) -> T:
        """Call `compute` until it succeeds, each time loading the files that it found missing."""
        while True:
            try:
                return compute()
            except NotLoaded as missing:
                if (checkout := self._checkout) is None:
                    raise
                if missing.everything:
                    self._snapshot.add_everything(checkout.read_all_files())
                paths = self._snapshot.unread_within_limit(missing.paths)
                self._snapshot.add({path: checkout.read_file(path) for path in paths})

    def _open_diff(self, path: str, project: ProjectRules | None) -> Diff | None:
        try:
            diff = read_diff(path)
        except Exception as error:
            cause = _cause_of(error) if isinstance(error, OSError | DiffError) else fault_in(error)
            self._note = unread_diff_note(cause)
            self._refuse(path, cause)
            return None
        if note := damage_note(diff, Redactor(project.redact if project else ())):
            self._refuse(path, note)
        return diff

    def _open_checkout(self, path: str) -> Checkout | None:
        try:
            return Checkout(path)
        except (OSError, ValueError) as error:
            self._refuse(path, _cause_of(error))
            return None

    def _refuse(self, path: str, cause: str) -> None:
        complain(path, cause)
        self.is_readable = False


def read_diff(path: str) -> Diff:
    """Read and parse the diff in a file or on standard input. Raises OSError or DiffError."""
    with sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb") as file:
        data = file.read(MAX_DIFF_BYTES + 1)
    if len(data) > MAX_DIFF_BYTES:
        raise DiffError(f"larger than the limit of {MAX_DIFF_BYTES >> 20} MiB for a diff")
    return parse_diff(text_of(data))


def _cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)
