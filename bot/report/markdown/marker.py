"""Finding whyred's marker in a comment, above which a person may have typed a note."""

from bot.diagnosis.patterns import Pattern

_FENCES = Pattern(r"(?m)^ {0,3}(?:```|~~~)")


def position_of(marker: str, body: str) -> int | None:
    """Where whyred's own text begins. A marker that is quoted, or set as code, does not count."""
    if (start := body.find(marker)) < 0:
        return None
    above, below = body[:start], body[start + len(marker) :]
    opens_a_text = below.lstrip(" \r").startswith("\n")
    return start if not above or (opens_a_text and not is_quoted(above, below)) else None


def is_quoted(above: str, below: str) -> bool:
    """Of a marker between these. Every workflow writes under the Action's name, and may quote."""
    line = above.rpartition("\n")[2]
    is_fenced = all(sum(1 for _ in _FENCES.finditer(part)) % 2 for part in (above, below))
    is_code = line.count("`") % 2 == 1 and "`" in below.partition("\n")[0]
    return is_fenced or is_code or line.lstrip().startswith(">")


def note_above(marker: str, body: str) -> str:
    """What a person typed there, ready to be put above a new text."""
    note = body[: position_of(marker, body) or 0].rstrip()
    return note and f"{note}\n\n"
