"""How the merge that was tested differs from the pull request's head."""

from dataclasses import dataclass, field

from bot.diagnosis.repository.drift import line_in_head
from bot.diagnosis.repository.tree import Tree
from bot.github import Comparison


@dataclass(frozen=True, slots=True)
class Drift:
    """The changes on both sides of a tested merge. A side is None if GitHub refused to give it.

    For one head, `base` determines both sides, so only it is compared.
    """

    base: str
    base_changes: Comparison | None = field(default=None, compare=False)
    """What the base changed since it and the head diverged."""
    head_changes: Comparison | None = field(default=None, compare=False)
    """What the head changed since then."""

    def line_in_head(self, path: str, line: int) -> int | None:
        """Return the head's number for a line of the merge, or None if it has no known one."""
        base_patch = _patch_of(self.base_changes, path)
        # The head's patch matters only if the base has changed the file.
        head_patch = _patch_of(self.head_changes, path) if base_patch else ""
        return line_in_head(base_patch, line, head_patch)

    def merged_tree(self, head_tree: Tree) -> Tree:
        """Return the head's tree with the files that the base added, less those that it removed."""
        if not head_tree.complete:
            return head_tree
        files = self.base_changes.files if self.base_changes else ()
        added = {file.path for file in files if file.status in ("added", "renamed", "copied")}
        removed = {file.path for file in files if file.status == "removed"}
        removed |= {file.previous_path or "" for file in files if file.status == "renamed"}
        is_complete = self.base_changes is not None and not self.base_changes.truncated
        if is_complete and not added and not removed:
            return head_tree
        return Tree((set(head_tree.paths) - removed) | added, complete=is_complete)


def _patch_of(changes: Comparison | None, path: str) -> str | None:
    """Return a file's patch. It is empty if the file is unchanged, and None if that is unknown."""
    if changes is None:
        # Drift is rare, so being unable to ask is no reason to annotate nothing.
        return ""
    for file in changes.files:
        if path in (file.path, file.previous_path):
            return file.patch
    return None if changes.truncated else ""
