"""Small patches to a workflow file. A patch is only made where the YAML has an ordinary layout."""

from collections.abc import Mapping, Sequence

from bot.diagnosis.repository.editing import patch_for
from bot.diagnosis.repository.hints.advice import code
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.workflows.document import Node

INDENT = "  "


def location_of(path: str, node: Node) -> str:
    """Return the node's location, `path:line`, as a code span."""
    return code(f"{path}:{node.line}")


class WorkflowText:
    """A workflow file's lines, with methods that return a patch, or None if no edit is safe."""

    def __init__(self, snapshot: Snapshot, path: str) -> None:
        self._snapshot, self._path = snapshot, path
        self._lines = (snapshot.text(path) or "").split("\n")

    def line_of(self, node: Node) -> str:
        return self._lines[node.line - 1] if 0 < node.line <= len(self._lines) else ""

    def with_entries(self, parent: Node, key: str, entries: Mapping[str, str]) -> str | None:
        """Return a patch that sets `entries` in the mapping `parent[key]`, and keeps its others.

        `parent` is a step, a job or the whole file. The mapping is created if it is absent.
        """
        block = parent[key]
        if not self._is_editable(parent):
            return None
        if not block:
            # A step's first key shares its line with the dash, so nothing can go above it.
            last = parent["steps"] or parent["uses"]
            lines = _mapping_lines(last.column, key, entries)
            if "runs-on" in parent.entries:
                return self.with_lines_above(last, lines)
            if not _is_on_one_line(last):
                return None
            return self._patch({last.line: [self.line_of(last), *lines]})
        if not self._is_editable(block):
            if not _is_on_one_line(block) or self._has_anchor(block) or self._follows_dash(block):
                return None
            kept = {name: node.text for name, node in block.entries.items()}
            return self._patch({block.line: _mapping_lines(block.column, key, {**kept, **entries})})
        return self._with_entries_in(block, entries)

    def with_lines_above(self, node: Node, lines: Sequence[str]) -> str | None:
        return self._patch({node.line: [*lines, self.line_of(node)]})

    def with_replaced(self, node: Node, old: str, new: str) -> str | None:
        before, separator, after = self.line_of(node).partition(old)
        return self._patch({node.line: [before + new + after]}) if separator else None

    def without(self, parent: Node, key: str, name: str) -> str | None:
        """Return a patch that removes `parent[key][name]`, and `key` too if it becomes empty."""
        block, node = parent[key], parent[key][name]
        if not (self._is_editable(block) and _is_on_one_line(node)) or self._follows_dash(block):
            return None
        removed_lines = [node.line, block.line] if len(block.entries) == 1 else [node.line]
        return self._patch(dict.fromkeys(removed_lines, ()))

    def _with_entries_in(self, block: Node, entries: Mapping[str, str]) -> str | None:
        """Return a patch that overwrites the entries which `block` has, and appends the rest."""
        if not all(_is_on_one_line(block[name]) for name in entries if block[name]):
            return None
        margin = " " * next(iter(block.entries.values())).column
        edits = {
            block[name].line: [f"{margin}{name}: {value}"]
            for name, value in entries.items()
            if block[name]
        }
        if added_lines := [
            f"{margin}{name}: {value}" for name, value in entries.items() if not block[name]
        ]:
            last = block.lines[-1]
            edits[last] = [*edits.get(last, [self._lines[last - 1]]), *added_lines]
        return self._patch(edits)

    def _is_editable(self, mapping: Node) -> bool:
        """Return whether each entry starts its own line and no YAML alias shares the mapping."""
        entries = list(mapping.entries.values())
        return (
            bool(entries)
            and not self._has_anchor(mapping)
            and all(not self.line_of(node)[: node.column].strip(" -") for node in entries)
            and all(node.line >= mapping.line for node in entries)
            and "{" not in self.line_of(mapping).partition("${{")[0]
        )

    def _has_anchor(self, node: Node) -> bool:
        return any(word[0] in "&*" for word in self.line_of(node).split()[:2])

    def _follows_dash(self, node: Node) -> bool:
        return bool(self.line_of(node)[: node.column].strip())

    def _patch(self, edits: Mapping[int, Sequence[str]]) -> str | None:
        return patch_for(self._snapshot, self._path, edits)


def _is_on_one_line(node: Node) -> bool:
    return len(node.lines) == 1


def _mapping_lines(column: int, key: str, entries: Mapping[str, str]) -> list[str]:
    margin = " " * column
    entry_lines = [f"{margin}{INDENT}{name}: {value}" for name, value in entries.items()]
    return [f"{margin}{key}:", *entry_lines]
