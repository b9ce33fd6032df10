"""The diff that `ruff format --check` prints."""

from collections.abc import Sequence

from bot.diagnosis.parse.file_diffs import NOT_A_FILE, DiffForm, FileDiff, Hunk
from bot.diagnosis.patterns import Pattern

_FILE = Pattern(r" +--> (.+):\d+:\d+$")
_ROW = Pattern(r"(?:(\d{1,9}) +([|+])| +(-))(?: (.*))?$")
_EMOJI = r"\x{2194}\x{2195}\x{2600}-\x{27bf}\x{2b00}-\x{2bff}\x{1f000}-\x{1faff}"
_MAY_BE_JOINED = Pattern(rf"[{_EMOJI}]\x{{fe0f}}?[{_EMOJI}]|[\x{{0600}}-\x{{0dff}}]")
"""Text that may hold a zero-width joiner: adjacent emoji, and Arabic and Indic scripts."""


def _read(lines: Sequence[str], index: int) -> FileDiff | None:
    """Read one file's diff, whose gutter numbers the lines of the new file."""
    if not (place := _FILE.match(lines[index + 1])):
        return None
    # Each group holds one hunk's rows, with their line numbers. A removed line has the number 0.
    groups: list[list[tuple[int, str]]] = [[]]
    index += 3
    while (row := _ROW.match(lines[index])) or lines[index].startswith("-----"):
        if row:
            sign = (row[2] or row[3]).replace("|", " ")
            groups[-1].append((int(row[1] or 0), sign + (row[4] or "")))
        else:
            groups.append([])
        index += 1
    without_hunks = FileDiff(index, place[1])
    hunks: list[Hunk] = []
    net_added = 0
    for group in groups:
        numbers = [number for number, _ in group if number]
        if not numbers or numbers[-1] - numbers[0] != len(numbers) - 1:
            return without_hunks
        hunks.append(hunk := Hunk(numbers[0] - net_added, [text for _, text in group]))
        net_added += len(hunk.new) - len(hunk.old)
    if lines[index].strip() != "|" or NOT_A_FILE.search(place[1]) or _may_be_inexact(hunks):
        return without_hunks
    return FileDiff(index, place[1], hunks)


def _may_be_inexact(hunks: Sequence[Hunk]) -> bool:
    """Whether the printed diff may differ from the real one.

    Ruff leaves out zero-width joiners, and does not say whether the last line has a line break.
    A last line without one is always shown as replaced, and an empty line cannot be without one.
    """
    last = hunks[-1]
    if last.signs.rstrip("+").endswith("-") and last.old[-1] != "\n":
        return True
    return any(_MAY_BE_JOINED.search("\n".join(hunk.rows)) for hunk in hunks)


DIFF_FORM = DiffForm(_read, has_gutter=True)
