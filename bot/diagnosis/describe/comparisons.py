"""The rows that differ, where a test prints two long values or a long diff of them."""

from itertools import islice

from bot.diagnosis.describe.reports import Quote, without_gutter
from bot.diagnosis.parse.shapes.choice import is_value
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines

_OPENS_WITHIN = 4
_CHANGES_QUOTED = 4
_WANTED = ("expect", "want")
_SIDE = r"(?:expected|want(?:ed)?|actual|got|received|obtained)(?: (?:output|value|result|text))?"
_FIRST_SIDE = Pattern(rf"""(?i)(?:^|[ :,])({_SIDE})(?::? *$|: ?[<"`]([^>"`]*)$)""")
_SECOND_SIDE = Pattern(rf"(?i)(?:^,? ?|^(.*)> )((?:but )?{_SIDE}|but was)(?::? *$|: ?[<\"`]?(.*))")
_CHANGE = Pattern(r"[-+]\s*[^-+\s]")


def differing_rows(report: Lines) -> list[Quote]:
    """Of two values that are listed one after the other: each one's label, and its row.

    The report begins with its headline. If that is the first label, it is not quoted again.
    """
    rows = [(line, without_gutter(line.text)) for line in report]
    openings = ((at, _FIRST_SIDE.search(text)) for at, (_, text) in enumerate(rows[:_OPENS_WITHIN]))
    start, first = next(((at, found) for at, found in openings if found), (0, None))
    if not first:
        return []
    for end in range(start + 1, len(rows)):
        second = _SECOND_SIDE.match(rows[end][1])
        if second and _is_wanted(second[2]) != _is_wanted(first[1]):
            break
    else:
        return []
    left = [(report[start], first[2]), *rows[start + 1 : end], (report[end], second[1])]
    right = [(report[end], second[3]), *rows[end + 1 :]]
    left, right = [row for row in left if row[1]], [row for row in right if row[1]]
    if (at := _first_difference(left, right)) is None:
        return []
    # Where one value is shorter, its last row shows where it ends.
    ours, theirs = left[min(at, len(left) - 1)], right[min(at, len(right) - 1)]
    label = [(report[start], _label(rows[start][1], first[1]))] if start else []
    opening = [] if ours[0] is report[0] else [ours]
    return [*label, *opening, (report[end], _label(rows[end][1], second[2])), theirs]


def changed_rows(report: Lines) -> list[Quote]:
    """The first rows that a diff adds and removes. A list has only one of the two signs."""
    rows = ((line, without_gutter(line.text)) for line in report[1:])
    signed = [row for row in rows if row[1][:1] in ("-", "+") and _CHANGE.match(row[1])]
    if {text[0] for _, text in signed} != {"-", "+"}:
        return []
    changes = (row for row in signed if not is_value(row[1]) and " where " not in row[1][:9])
    return list(islice(changes, _CHANGES_QUOTED))


def _first_difference(left: list[Quote], right: list[Quote]) -> int | None:
    """The second value may close with a bracket, and has no marked end."""
    for at, (ours, theirs) in enumerate(zip(left, right, strict=False)):
        if ours[1] not in (theirs[1], theirs[1].removesuffix(">")):
            return at
    shorter = min(len(left), len(right))
    return shorter if shorter and len(left) != len(right) else None


def _label(text: str, words: str) -> str:
    return f"{words}:" if f"{words}:" in text else words


def _is_wanted(label: str) -> bool:
    return label.lower().removeprefix("but ").startswith(_WANTED)
