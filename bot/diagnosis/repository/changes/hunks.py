"""Choose the lines of a change to show.

Every cut is marked, and both the removed and the added side stay visible.
"""

from collections.abc import Sequence
from itertools import groupby

from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.code.outline import common_prefix_length, words_of
from bot.diagnosis.repository.diff import CONTEXT, DiffRow, Edit

MAX_HUNK_LINES = 12
MAX_LINE_CHARS = 200
LINES_OF_CUT_EDIT = 8
"""This is below MAX_HUNK_LINES to leave room for a marker wherever lines are left out."""
LINES_AROUND_FOCUS = 3
MIN_SIMILARITY = 0.3
REDACTED_AROUND = 100
"""The redactor also reads this many lines around those shown, to see where a secret begins."""
COUNTERPARTS_TRIED = 100
CUT = "…"
"""This marks where a long line was cut. It also starts a marker line, as no line of a diff can."""


def hunk_of(edit: Edit, focus: DiffRow | None, redactor: Redactor) -> tuple[str, ...]:
    """Return the redacted lines to show. A long edit is cut to the lines around `focus`."""
    if not (rows := edit.rows):
        return ()
    span = range(edit.start, edit.end)
    if focus and _stands_alone(focus, edit):
        kept = _around(span, rows.index(focus, edit.start) - edit.start, LINES_AROUND_FOCUS)
    elif edit.end - edit.start <= MAX_HUNK_LINES:
        context = min(CONTEXT, (MAX_HUNK_LINES - (edit.end - edit.start)) // 2)
        span = range(max(edit.start - context, 0), min(edit.end + context, len(rows)))
        kept = list(span)
    else:
        kept = [
            edit.start + offset for offset in _positions_to_keep(rows[edit.start : edit.end], focus)
        ]
    lines = _redacted_lines(rows, kept, redactor)
    return narrow_hunk(_with_gap_markers(lines, span), MAX_LINE_CHARS)


def _stands_alone(focus: DiffRow, edit: Edit) -> bool:
    """Return whether `focus` is clearest when it is shown without the other side of the edit.

    That is the case for a line of a long edit that has no similar line on the other side.
    """
    if focus.sign == "+":
        same_side, other_side = edit.added, edit.removed
    else:
        same_side, other_side = edit.removed, edit.added
    if focus not in same_side or len(same_side) <= LINES_AROUND_FOCUS + 2:
        return False
    if 0 < len(other_side) <= LINES_AROUND_FOCUS:
        return False
    words = set(words_of(focus.text))
    is_long = not other_side or len(same_side) + len(other_side) > MAX_HUNK_LINES
    return is_long and all(_word_similarity(words, row) < MIN_SIMILARITY for row in other_side)


def shorten_hunk(hunk: Sequence[str]) -> Sequence[str]:
    """Cut a hunk that does not come from `hunk_of`, and so may be of any length."""
    # This is the most lines that an edit has after it is cut, including the markers.
    if len(hunk) <= 2 * LINES_OF_CUT_EDIT + 1:
        return hunk
    kept = _positions_to_keep([DiffRow(line[:1], line[1:], 0) for line in hunk], None)
    return _with_gap_markers({position: hunk[position] for position in kept}, range(len(hunk)))


def is_gap_marker(line: str) -> bool:
    """Return whether the line is a marker such as `… 10 lines left out`."""
    return line.startswith(CUT)


def narrow_hunk(hunk: Sequence[str], width: int) -> tuple[str, ...]:
    """Cut the lines to `width`, keeping the place where each first differs from the other side."""
    lines = []
    for line in hunk:
        sign, text = line[:1], line[1:]
        other_sign = {"+": "-", "-": "+"}.get(sign)
        others = [other[1:] for other in hunk if other[:1] == other_sign]
        prefix_lengths = [
            common_prefix_length(text, other)
            for other in others
            if max(len(text), len(other)) > width
        ]
        if (prefix_length := max(prefix_lengths, default=0)) > width * 2 // 3:
            text = CUT + text[prefix_length - width // 3 :]
        lines.append(sign + (text if len(text) <= width else text[: width - 1] + CUT))
    return tuple(lines)


def _positions_to_keep(rows: Sequence[DiffRow], focus: DiffRow | None) -> list[int]:
    """Return the positions of the rows around `focus` and around the most similar opposite row."""
    removed = [position for position, row in enumerate(rows) if row.sign == "-"]
    added = [position for position, row in enumerate(rows) if row.sign == "+"]
    if not added or (focus and focus.sign == "-"):
        focus_side, other_side = removed, added
    else:
        focus_side, other_side = added, removed
    centre = next((i for i, position in enumerate(focus_side) if rows[position] is focus), 0)
    focus_limit = max(LINES_OF_CUT_EDIT // 2, LINES_OF_CUT_EDIT - len(other_side))
    focus_count = min(len(focus_side), focus_limit)
    kept = _around(focus_side, centre, focus_count)
    if other_side:
        expected = centre * len(other_side) // len(focus_side)
        words = set(words_of(rows[focus_side[centre]].text))
        nearby = _around(range(len(other_side)), expected, COUNTERPARTS_TRIED)
        nearby.sort(key=lambda i: abs(i - expected))
        counterpart = max(nearby, key=lambda i: _word_similarity(words, rows[other_side[i]]))
        kept += _around(other_side, counterpart, LINES_OF_CUT_EDIT - focus_count)
    return sorted(kept)


def _around(positions: Sequence[int], centre: int, count: int) -> list[int]:
    start = max(min(centre - count // 2, len(positions) - count), 0)
    return list(positions[start : start + count])


def _word_similarity(words: set[str], row: DiffRow) -> float:
    others = set(words_of(row.text))
    return len(words & others) / (len(words | others) or 1)


def _redacted_lines(rows: list[DiffRow], kept: list[int], redactor: Redactor) -> dict[int, str]:
    """Return the redacted lines by position.

    Lines are cut only after this, because no pattern would recognise half of a secret.
    """
    with_context = {
        near
        for position in kept
        for near in range(
            max(position - REDACTED_AROUND, 0), min(position + REDACTED_AROUND + 1, len(rows))
        )
    }
    positions = sorted(with_context)
    redacted = redactor.redact("\n".join(rows[position].text for position in positions)).split("\n")
    texts = dict(zip(positions, redacted, strict=True))
    return {position: rows[position].sign + texts[position] for position in kept}


def _with_gap_markers(lines: dict[int, str], span: range) -> list[str]:
    """Return the kept lines of `span`, with a marker in place of each run that is left out."""
    shown: list[str] = []
    for is_kept, positions in groupby(span, lines.__contains__):
        if is_kept:
            shown += [lines[position] for position in positions]
        else:
            count = len(list(positions))
            shown.append(f"{CUT} {count:,} {'line' if count == 1 else 'lines'} left out")
    return shown
