"""What the tools' folders know, as the data that `make index` writes. Every stage may read it.

A small log needs few of its rows, and parsing them all would take longer than its diagnosis. The
file has one row to a line, so each is parsed when it is first asked for.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class Lazy(Sequence[T]):
    """A list whose items are each made, from their position, when they are first used."""

    def __init__(self, size: int, make: Callable[[int], T]) -> None:
        self._size, self._item = size, cache(make)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, at: Any) -> Any:
        return self._item(at)

    def __iter__(self) -> Iterator[T]:
        return map(self._item, range(self._size))


class _Rows(Lazy[Any]):
    def __init__(self, text: bytes) -> None:
        self._text = text
        super().__init__(len(text) and text.count(b"\n") + 1, self._row)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._text.split(b",\n")

    def _row(self, at: int) -> Any:
        return json.loads(self._lines[at].decode())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._all)

    @cached_property
    def _all(self) -> list[Any]:
        rows: list[Any] = json.loads(b"[%b]" % self._text)
        return rows


@cache
def tool_index() -> Mapping[str, Sequence[Any]]:
    """The rows of each section."""
    path = os.path.join(os.path.dirname(__file__), "tools", "index.json")  # noqa: PTH118, PTH120
    with open(path, "rb") as file:  # noqa: PTH123  # pathlib and pkgutil load slowly
        text = file.read().replace(b"\r", b"")
    sections = (section.partition(b'": [\n') for section in text.split(b"\n]")[:-1])
    return {name.partition(b'"')[2].decode(): _Rows(rows) for name, _, rows in sections}
