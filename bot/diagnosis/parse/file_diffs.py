"""What is read from a diff that a tool printed, and how a tool's folder reads a form of its own."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern

NO_LINE_BREAK = "\\ No newline at end of file"
NOT_A_FILE = Pattern(r"\.ipynb:cell|^(?:-|STDIN|<.*>)$")


class Hunk(NamedTuple):
    start: int
    """The first old line. With no old lines, the line that the new ones come before."""
    rows: list[str]
    """Each begins with `+`, `-` or a space, or is the remark that a line has no line break."""

    @property
    def signs(self) -> str:
        return "".join(row[0] for row in self.rows)

    @property
    def trailing_context(self) -> int:
        signs = self.signs.replace("\\", "")
        return len(signs) - len(signs.rstrip(" "))

    @property
    def old(self) -> list[str]:
        return side_of(self.rows, "-")

    @property
    def new(self) -> list[str]:
        return side_of(self.rows, "+")


def side_of(rows: Sequence[str], sign: str) -> list[str]:
    """One side's lines, each with its line break if it has one."""
    return [
        row[1:] + ("" if following.startswith("\\") else "\n")
        for row, following in pairwise([*rows, ""])
        if row[0] in (" ", sign)
    ]


class FileDiff(NamedTuple):
    end: int
    """The position after its last line."""
    name: str = ""
    hunks: Sequence[Hunk] = ()
    """Empty if the lines are not one file's whole diff, or the form leaves it in doubt."""
    creates: bool = False
    deletes: bool = False


class DiffForm(NamedTuple):
    read: Callable[[Sequence[str], int], FileDiff | None]
    """Takes the lines, padded with four more so that it can look ahead, and the diff's position."""
    counts_rows: bool = False
    """Its headers say where it ends. Otherwise only the next line does."""
    has_gutter: bool = False
    """Its rows are drawn, and so hold no escape sequence of the file's own."""
    names_each_hunk: bool = False
    """Other output between two hunks then makes two diffs of one file's."""
