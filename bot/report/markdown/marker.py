"""Find whyred's marker in a comment. A person may have typed a note above it."""

from bot.diagnosis.patterns import Pattern

_FENCES = Pattern(r"(?m)^ {0,3}(?:```|~~~)")


def position_of(marker: str, body: str) -> int | None:
    """Return where whyred's text begins. A marker in a quotation or in code does not count."""
    if (start := body.find(marker)) < 0:
        return None
    above, below = body[:start], body[start + len(marker) :]
    if not above:
        return start
    ends_its_line = below.lstrip(" \r").startswith("\n")
    return start if ends_its_line and not is_quoted(above, below) else None


def is_quoted(above: str, below: str) -> bool:
    """Whether a marker between these two texts is in a quotation or in code.

    Every workflow comments under the same name as the Action, and may quote one of its comments.
    """
    line = above.rpartition("\n")[2]
    is_fenced = all(sum(1 for _ in _FENCES.finditer(part)) % 2 for part in (above, below))
    is_code = line.count("`") % 2 == 1 and "`" in below.partition("\n")[0]
    return is_fenced or is_code or line.lstrip().startswith(">")


def note_above(marker: str, body: str) -> str:
    """Return what a person typed above the marker, ready to be put above a new text."""
    note = body[: position_of(marker, body) or 0].rstrip()
    return f"{note}\n\n" if note else ""
