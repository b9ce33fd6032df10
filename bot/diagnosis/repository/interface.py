"""The public Python functions that compare a diagnosis with a diff and files the caller reads."""

from collections.abc import Container, Mapping
from posixpath import normpath

from bot.diagnosis.model import Diagnosis
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.repository.diff import Diff
from bot.diagnosis.repository.inspection import Inspector, RunFacts
from bot.diagnosis.repository.places import stack_of
from bot.diagnosis.repository.snapshot import MAX_FILES_READ, Snapshot
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.tree import Tree


def files_wanted(diagnosis: Diagnosis, diff: Diff) -> list[str]:
    """Return the paths to read for `with_changes`, the most useful first. Some may not exist."""
    changed = Snapshot(None, diff).tree
    frames = (
        frame for finding in diagnosis.findings if finding.fatal for frame in stack_of(finding)
    )
    wanted: dict[str, None] = {}
    for printed in dict.fromkeys(normpath(frame.path) for frame in frames):
        if language_of(printed) and (path := changed.resolve(printed)):
            wanted[path] = None
            # A file at exactly the printed path is preferred to one whose path only ends with it.
            if not printed.startswith(("/", "..")) and ":" not in printed:
                wanted[printed] = None
    return list(wanted)[:MAX_FILES_READ]


def with_changes(
    diagnosis: Diagnosis,
    diff: Diff,
    sources: Mapping[str, str] | None = None,
    *,
    on_base: Container[str] = (),
    project: ProjectRules | None = None,
) -> Diagnosis:
    """Fill in each failure's `change`, or its `leads`.

    `sources` holds the text of the `files_wanted`, as far as they exist. `on_base` holds the
    fingerprints of failures that the base branch has too.
    """
    sources = sources or {}
    snapshot = Snapshot(Tree([*diff.kept_paths(), *sources], complete=False), diff, room=0)
    snapshot.add({path: text.encode(errors="replace") for path, text in sources.items()})
    shared = frozenset(
        finding.fingerprint for finding in diagnosis.findings if finding.fingerprint in on_base
    )
    return Inspector(snapshot, project).inspect(diagnosis, RunFacts(on_base=shared))
