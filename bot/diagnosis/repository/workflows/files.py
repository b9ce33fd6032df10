"""The repository's workflows and composite actions, each parsed once."""

from posixpath import join, normpath

from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.workflows.document import Node, read_document

FOLDER = ".github/workflows/"
MAX_WORKFLOWS = 500
LOCAL_PREFIXES = ("./", "$/")
"""A `uses` that begins with one of these refers to something in this repository."""


class WorkflowFiles:
    """Parses files on demand. Each method raises NotLoaded until the snapshot has what it needs."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._documents: dict[str, Node] = {}

    def workflows(self, path: str) -> list[str]:
        """Return `path`, or all workflows if it is empty. GitHub ignores those in subfolders."""
        if path:
            return [path]
        files = self._snapshot.tree.below(FOLDER)
        direct = (file for file in files if "/" not in file.removeprefix(FOLDER))
        paths = [file for file in direct if file.endswith((".yml", ".yaml"))][:MAX_WORKFLOWS]
        self._snapshot.need(paths)
        return paths

    def action(self, folder: str) -> str:
        """Return the path of the action in this folder, or an empty string if there is none."""
        paths = [normpath(join(folder, name)) for name in ("action.yml", "action.yaml")]
        tree = self._snapshot.tree
        return next((path for path in paths if not tree.lacks(path) and self.document(path)), "")

    def document(self, path: str) -> Node:
        if path not in self._documents:
            self._documents[path] = read_document(self._snapshot.text(path) or "")
        return self._documents[path]
