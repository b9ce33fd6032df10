"""The diff that `ruff format --check` prints."""

from collections.abc import Sequence

from bot.diagnosis.parse.file_diffs import NOT_A_FILE, DiffForm, FileDiff, Hunk
from bot.diagnosis.patterns import Pattern

_FILE = Pattern(r" +--> (.+):\d+:\d+$")
_ROW = Pattern(r"(?:(\d{1,9}) +([|+])| +(-))(?: (.*))?$")
_EMOJI = r"\x{2194}\x{2195}\x{2600}-\x{27bf}\x{2b00}-\x{2bff}\x{1f000}-\x{1faff}"
_MAY_BE_JOINED = Pattern(rf"[{_EMOJI}]\x{{fe0f}}?[{_EMOJI}]|[\x{{0600}}-\x{{0dff}}]")
"""Where a zero-width joiner stands: between emoji, and in Arabic and Indic scripts."""


def _read(lines: Sequence[str], at: int) -> FileDiff | None:
    """It numbers the lines of the new file, in a gutter."""
    if not (place := _FILE.match(lines[at + 1])):
        return None
    groups, at = [list[tuple[int, str]]()], at + 3
    while (row := _ROW.match(lines[at])) or lines[at].startswith("-----"):
        if row:
            sign = (row[2] or row[3]).replace("|", " ")
            groups[-1].append((int(row[1] or 0), sign + (row[4] or "")))
        else:
            groups.append([])
        at += 1
    doubtful, hunks, grown = FileDiff(at, place[1]), list[Hunk](), 0
    for group in groups:
        numbers = [number for number, _ in group if number]
        if not numbers or numbers[-1] - numbers[0] != len(numbers) - 1:
            return doubtful
        hunks.append(hunk := Hunk(numbers[0] - grown, [text for _, text in group]))
        grown += len(hunk.new) - len(hunk.old)
    if lines[at].strip() != "|" or NOT_A_FILE.search(place[1]) or _gutter_may_hide(hunks):
        return doubtful
    return FileDiff(at, place[1], hunks)


def _gutter_may_hide(hunks: Sequence[Hunk]) -> bool:
    """This form leaves out zero-width joiners, and whether the last line has a line break.

    A last line without one is always shown as replaced, and an empty line cannot be without one.
    """
    last = hunks[-1]
    if last.signs.rstrip("+").endswith("-") and last.old[-1] != "\n":
        return True
    return any(_MAY_BE_JOINED.search("\n".join(hunk.rows)) for hunk in hunks)


DIFF_FORM = DiffForm(_read, has_gutter=True)
