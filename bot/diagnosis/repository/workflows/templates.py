"""Compare a workflow's text, which has `${{ }}` in it, with the log's, which has `***`."""

from collections.abc import Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import MASK, without_numbers

OPENING, CLOSING = "${{", "}}"
MAX_TEMPLATE_CHARS = 21_000
"""GitHub refuses a longer text that has an expression."""

_MASKS = Pattern(r"\*{3,}")
_GARBLED = Pattern(r"\*{3,}|(?:[^\x00-\x7f]|\?)+.?")
"""Matches masks, and what a log saved in the wrong encoding lost, often with the next character."""


def split_template(text: str) -> tuple[list[str], list[str]]:
    """Return the literal parts of the text, and the expressions between them."""
    literals, expressions, position = [], [], 0
    text = text[:MAX_TEMPLATE_CHARS]
    while (start := text.find(OPENING, position)) >= 0:
        if (end := _closing_index(text, start)) < 0:
            break
        literals.append(text[position:start])
        expressions.append(text[start + len(OPENING) : end].strip())
        position = end + len(CLOSING)
    return [*literals, text[position:]], expressions


def _closing_index(text: str, position: int) -> int:
    """Find the `}}` that closes an expression, skipping strings such as in `format('{{0}}')`."""
    quotes = 0
    while (end := text.find(CLOSING, position)) >= 0:
        quotes += text.count("'", position, end)
        if quotes % 2 == 0:
            break
        position = end + 1
    return end


def template_lines(text: str) -> list[str]:
    """Return the text's lines with each expression on one line, as a short value would be."""
    return f"{OPENING}{CLOSING}".join(split_template(text)[0]).split("\n")


def is_only_expressions(written: str) -> bool:
    """Whether the text is nothing but expressions, so that it would fit any text."""
    return not "".join(split_template(written)[0]).strip()


def fits(written: str, logged: str, *, is_cut: bool = False) -> bool:
    """Whether the runner can have printed `written` as `logged`. White space is ignored."""
    literals = ["".join(part.split()) for part in split_template(written)[0]]
    logged = "".join(logged.split())
    if _gaps(literals, logged, is_cut=is_cut) is not None:
        return True
    is_garbled = "??" in logged or "\ufffd" in logged
    if MASK not in logged and not is_garbled:
        return False
    seen = (_GARBLED if is_garbled else _MASKS).sub(MASK, without_numbers(logged)).split(MASK)
    if is_cut:
        seen.append("")
    if not any(seen):
        return False
    if len(literals) == 1:
        return _gaps(seen, literals[0]) is not None
    # With unknown parts on both sides, only the two ends can be compared.
    shorter_start, longer_start = sorted((literals[0], seen[0]), key=len)
    shorter_end, longer_end = sorted((literals[-1], seen[-1]), key=len)
    return longer_start.startswith(shorter_start) and longer_end.endswith(shorter_end)


def captured_values(written: str, logged: str) -> dict[str, str]:
    """Return what each expression stood for, where `logged` can be divided in one way only."""
    literals, expressions = split_template(written.strip())
    logged = logged.strip()
    gaps = _gaps(literals, logged)
    backwards = _gaps([part[::-1] for part in reversed(literals)], logged[::-1])
    if not gaps or not backwards:
        return {}
    return {
        expression.lower(): gap
        for expression, gap, other in zip(expressions, gaps, reversed(backwards), strict=True)
        if gap == other[::-1] and MASK not in gap and "secrets" not in expression.lower()
    }


def _gaps(parts: Sequence[str], text: str, *, is_cut: bool = False) -> list[str] | None:
    """Return what lies between the parts, or None unless the text is made of them in order."""
    first, *others = parts
    if not text.startswith(first):
        return [] if is_cut and first.startswith(text) else None
    if not others:
        return [] if text == first else None
    if is_cut:
        return []  # The first gap may reach past the cut.
    end = len(text) - len(others[-1])
    if end < len(first) or not text.endswith(others[-1]):
        return None
    gaps, position = [], len(first)
    for part in others[:-1]:
        if (start := text.find(part, position, end)) < 0:
            return None
        gaps.append(text[position:start])
        position = start + len(part)
    return [*gaps, text[position:end]]
