"""Find the rows that differ, where a test prints two long values or a long diff of them."""

from itertools import islice

from bot.diagnosis.describe.reports import Quote, without_gutter
from bot.diagnosis.parse.shapes.choice import is_value
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_FIRST_LABEL_WITHIN = 4
_CHANGES_QUOTED = 4
_EXPECTED_LABELS = ("expect", "want")
_SIDE = r"(?:expected|want(?:ed)?|actual|got|received|obtained)(?: (?:output|value|result|text))?"
_FIRST_SIDE = Pattern(rf"""(?i)(?:^|[ :,])({_SIDE})(?::? *$|: ?[<"`]([^>"`]*)$)""")
"""Matches a label such as `Expected:`, and captures it and the start of its value."""
_SECOND_SIDE = Pattern(rf"(?i)(?:^,? ?|^(.*)> )((?:but )?{_SIDE}|but was)(?::? *$|: ?[<\"`]?(.*))")
"""Matches `end> but was: <start`, and captures the first value's end, the label and the start."""
_CHANGE = Pattern(r"[-+]\s*[^-+\s]")


def differing_rows(report: Lines) -> list[Quote]:
    """Return the label and the first differing row of two values listed one after the other.

    The report begins with its headline. If that is the first label, it is not quoted again.
    """
    rows = [(line, without_gutter(line.text)) for line in report]
    matches = (_FIRST_SIDE.search(text) for _, text in rows[:_FIRST_LABEL_WITHIN])
    start, first = next(((i, match) for i, match in enumerate(matches) if match), (0, None))
    if not first:
        return []
    for end in range(start + 1, len(rows)):
        second = _SECOND_SIDE.match(rows[end][1])
        if second and _is_expected_label(second[2]) != _is_expected_label(first[1]):
            break
    else:
        return []
    left = [(report[start], first[2]), *rows[start + 1 : end], (report[end], second[1])]
    right = [(report[end], second[3]), *rows[end + 1 :]]
    left = [(line, text) for line, text in left if text]
    right = [(line, text) for line, text in right if text]
    if (index := _first_difference(left, right)) is None:
        return []
    # Where one value is shorter, its last row shows where it ends.
    left_row, right_row = left[min(index, len(left) - 1)], right[min(index, len(right) - 1)]
    quotes: list[Quote] = []
    if start > 0:
        quotes.append((report[start], _label(rows[start][1], first[1])))
    if left_row[0] is not report[0]:
        quotes.append(left_row)
    return [*quotes, (report[end], _label(rows[end][1], second[2])), right_row]


def changed_rows(report: Lines) -> list[Quote]:
    """Return the first rows that a diff adds and removes.

    Both signs must occur, because rows with only one of them are a bulleted list.
    """
    rows = ((line, without_gutter(line.text)) for line in report[1:])
    signed = [(line, text) for line, text in rows if text[:1] in ("-", "+") and _CHANGE.match(text)]
    if {text[0] for _, text in signed} != {"-", "+"}:
        return []
    changes = (
        (line, text) for line, text in signed if not is_value(text) and " where " not in text[:9]
    )
    return list(islice(changes, _CHANGES_QUOTED))


def _first_difference(left: list[Quote], right: list[Quote]) -> int | None:
    """Return the index of the first row in which the values differ, or None.

    The second value has no marked end, so its row may include a closing `>`.
    """
    for index, ((_, left_text), (_, right_text)) in enumerate(zip(left, right, strict=False)):
        if left_text not in (right_text, right_text.removesuffix(">")):
            return index
    shorter = min(len(left), len(right))
    return shorter if shorter and len(left) != len(right) else None


def _label(text: str, words: str) -> str:
    return f"{words}:" if f"{words}:" in text else words


def _is_expected_label(label: str) -> bool:
    return label.lower().removeprefix("but ").startswith(_EXPECTED_LABELS)
