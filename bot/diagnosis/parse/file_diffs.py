"""The types for a diff that a tool printed, and the interface for reading a tool's own form."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern

NO_LINE_BREAK = "\\ No newline at end of file"
NOT_A_FILE = Pattern(r"\.ipynb:cell|^(?:-|STDIN|<.*>)$")


class Hunk(NamedTuple):
    start: int
    """The number of the first old line or, if there is none, of the line after the insertion."""
    rows: list[str]
    """The hunk's lines. Each begins with `+`, `-` or a space, or is `NO_LINE_BREAK`."""

    @property
    def signs(self) -> str:
        """The first character of each row."""
        return "".join(row[0] for row in self.rows)

    @property
    def trailing_context(self) -> int:
        """The number of unchanged lines at the end of the hunk."""
        signs = self.signs.replace("\\", "")
        return len(signs) - len(signs.rstrip(" "))

    @property
    def old(self) -> list[str]:
        return side_of(self.rows, "-")

    @property
    def new(self) -> list[str]:
        return side_of(self.rows, "+")


def side_of(rows: Sequence[str], sign: str) -> list[str]:
    """Return the old (`-`) or the new (`+`) lines, each with its line break if it has one."""
    return [
        row[1:] + ("" if following.startswith("\\") else "\n")
        for row, following in pairwise([*rows, ""])
        if row[0] in (" ", sign)
    ]


class FileDiff(NamedTuple):
    end: int
    """The index after the diff's last line."""
    name: str = ""
    hunks: Sequence[Hunk] = ()
    """The hunks. There are none if the lines are not, or may not be, one file's whole diff."""
    creates: bool = False
    deletes: bool = False


class DiffForm(NamedTuple):
    """How to read one tool's form of diff. A module in `tools` exports it as `DIFF_FORM`."""

    read: Callable[[Sequence[str], int], FileDiff | None]
    """Takes the lines, padded with four more so that it can look ahead, and the diff's index."""
    counts_rows: bool = False
    """Whether the headers say where the diff ends. Otherwise only the next line shows that."""
    has_gutter: bool = False
    """Whether the rows are drawn behind a gutter, and so hold none of the file's own escapes."""
    names_each_hunk: bool = False
    """Whether each hunk names its file. Other output between two hunks then splits the diff."""
