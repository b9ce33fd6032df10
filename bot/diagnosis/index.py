"""Read `tools/index.json`, which `make index` writes from the tools' folders for all stages.

A small log needs few of its rows, and parsing them all would take longer than its diagnosis. The
file has one row per line, so each row is parsed when it is first asked for.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class LazyList(Sequence[T]):
    """A list whose items are each computed from their index when they are first used."""

    def __init__(self, size: int, make: Callable[[int], T]) -> None:
        self._size, self._item = size, cache(make)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        return self._item(index)

    def __iter__(self) -> Iterator[T]:
        return map(self._item, range(self._size))


class _IndexRows(LazyList[Any]):
    """The rows of one section of the index, parsed from JSON on demand."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        row_count = text.count(b"\n") + 1 if text else 0
        super().__init__(row_count, self._row)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._text.split(b",\n")

    def _row(self, index: int) -> Any:
        return json.loads(self._lines[index].decode())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._all)

    @cached_property
    def _all(self) -> list[Any]:
        rows: list[Any] = json.loads(b"[%b]" % self._text)
        return rows


@cache
def tool_index() -> Mapping[str, Sequence[Any]]:
    """Return the rows of each section of the index, by the section's name."""
    path = os.path.join(os.path.dirname(__file__), "tools", "index.json")  # noqa: PTH118, PTH120
    with open(path, "rb") as file:  # noqa: PTH123  # pathlib and pkgutil load slowly
        text = file.read().replace(b"\r", b"")
    sections = (section.partition(b'": [\n') for section in text.split(b"\n]")[:-1])
    return {name.partition(b'"')[2].decode(): _IndexRows(rows) for name, _, rows in sections}
