"""Steps through lines that all the parsers share. None runs off either end."""

from bot.diagnosis.blocks import Line, Lines


def text_at(lines: Lines, at: int) -> str:
    """The text at a position, or nothing where the log was cut."""
    return lines[at].text if 0 <= at < len(lines) else ""


def skip_blank(lines: Lines, at: int, limit: int = 4) -> int:
    """The first position from `at` on that holds text, after `limit` blank lines at most."""
    stop = min(len(lines), at + limit)
    while at < stop and not lines[at].text:
        at += 1
    return at


def filled(lines: Lines, start: int, stop: int) -> list[Line]:
    """The lines between two positions that are not blank."""
    return [line for line in lines[start:stop] if line.text]


def in_order(*groups: Lines) -> list[Line]:
    """The lines of all groups, each once, as the log has them."""
    return sorted({line: None for group in groups for line in group}, key=lambda line: line.number)


def texts(lines: Lines) -> list[str]:
    return [line.text for line in lines]


def number(digits: str | None) -> int | None:
    """A line number from an optional group. Tools print 0 for a place that has none."""
    return int(digits or 0) or None


def command(*words: str, then: str) -> tuple[str, ...]:
    """A command that ends in a word from the log; none if that word could pass for an option."""
    return () if not then or then.startswith(("-", "+", "@")) else (*words, then)


def exactly(name: str) -> str:
    """A regular expression that selects this test alone."""
    return "^" + "".join(f"\\{char}" if char in "\\.+*?()|[]{}^$" else char for char in name) + "$"
