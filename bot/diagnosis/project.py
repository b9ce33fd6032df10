"""A repository's own settings for the diagnosis: its rules, and what to ignore or redact."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice

import re2

from bot.diagnosis.errors import PatternError
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern, re2_options

MAX_PATTERN_LENGTH = 500
MAX_PROGRAM_SIZE = 2_000
"""The most RE2 instructions in a pattern. At worst, matching takes time in proportion to them."""
MAX_GROUP_CHARS = 100
HINT_LINES = 60

_PLACEHOLDER = Pattern(r"\{(\w+)\}")
_LINK = Pattern(r"(`[^`]*`)|\[[^\]]*\]\([^)]*\)|https?://\S*")
"""Matches Markdown links and URLs. Group 1 is a code span, so that a URL inside one is skipped."""
_URL = Pattern(r"https?://(?:[^\s<>`()]|\([^\s()]*\))+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """A message that is recognised by one pattern, searched for in one line."""

    id: str
    pattern: str
    kind: Kind = "other"
    hint: str | None = None
    transient: bool = False
    """Whether another attempt can mend a failure with this message."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ProjectRules:
    """A repository's rules and patterns. Creating it raises PatternError for an unusable one."""

    rules: tuple[Rule, ...] = ()
    ignore: tuple[str, ...] = ()
    """Patterns for lines that must never be a headline."""
    redact: tuple[str, ...] = ()
    """Patterns for text to redact, in addition to the built-in kinds of secrets."""

    def __post_init__(self) -> None:
        for pattern in (*(rule.pattern for rule in self.rules), *self.ignore, *self.redact):
            check_pattern(pattern)


def check_pattern(pattern: str) -> None:
    """Raise PatternError with the reason, unless the untrusted pattern is safe to run."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise PatternError(f"the pattern is longer than {MAX_PATTERN_LENGTH} characters")
    try:
        compiled = re2.compile(pattern, re2_options())
    except UnicodeEncodeError:
        raise PatternError("the pattern is not valid Unicode") from None
    except re2.error as error:
        # RE2 ends its message with a piece of the pattern, and a redact pattern may be a secret.
        reason = error.args[0].decode(errors="replace").split(":")[0]
        raise PatternError(f"not a valid RE2 pattern: {reason}") from None
    if "\\Q" in pattern.rpartition("\\E")[2]:
        # Patterns are combined, and an open quotation would swallow the others.
        raise PatternError("the pattern has a \\Q without its \\E")
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise PatternError("the pattern is too complex; use fewer or narrower counted repeats")
    if compiled.search("") is not None:
        raise PatternError("the pattern matches an empty line, so it would match everything")


def check_hint(hint: str, pattern: str) -> None:
    """Raise PatternError if the log could decide what a link says, or where it leads."""
    if any(_groups_used_in(link[0], pattern) for link in _LINK.finditer(hint) if not link[1]):
        raise PatternError("a captured group cannot be part of a link")


def links_in(hint: str) -> tuple[str, ...]:
    """Return the URLs in a hint as its author wrote it, before any group is filled in."""
    urls = _URL.finditer(hint) if "://" in hint else ()
    return tuple(url[0].rstrip(".,;:!?") for url in urls)


def filled_hint(hint: str, pattern: str, lines: Iterable[str]) -> str:
    """Return the hint with `{1}` and `{name}` replaced by the pattern's captured groups.

    The groups come from the first of the redacted `lines` that matches. Captured text is untrusted,
    so it always ends up in a code span, where nothing is a link or markup. Within a longer span,
    which may be a command, it is also quoted for the shell.
    """
    if not (groups := _groups_used_in(hint, pattern)):
        return hint
    match = next(filter(None, map(Pattern(pattern).search, islice(lines, HINT_LINES))), None)
    pieces: list[tuple[bool, str]] = []  # Each is (whether it is code, its text).
    for index, part in enumerate(hint.replace("``", "`").split("`")):
        is_code = index % 2 == 1
        copied_up_to = 0
        for placeholder in _PLACEHOLDER.finditer(part):
            if placeholder[1] not in groups:
                continue
            # If no line matches, redaction has removed something that the pattern needs.
            captured = (match[groups[placeholder[1]]] or "") if match else "***"
            captured = " ".join(captured[:MAX_GROUP_CHARS].replace("`", "'").split())
            if is_code and placeholder[0] != part:
                captured = shlex.quote(captured)
            pieces.append((is_code, part[copied_up_to : placeholder.start()]))
            pieces.append((True, captured))
            copied_up_to = placeholder.end()
        pieces.append((is_code, part[copied_up_to:]))
    return _as_markdown(pieces)


def _as_markdown(pieces: Iterable[tuple[bool, str]]) -> str:
    """Join (is code, text) pairs, putting adjacent pieces of code into one code span."""
    non_empty = ((is_code, text) for is_code, text in pieces if text)
    markdown = []
    for is_code, run in groupby(non_empty, key=lambda piece: piece[0]):
        joined = "".join(text for _, text in run)
        markdown.append(f"`{joined}`" if is_code else joined.replace("\\", " "))
    return "".join(markdown)


def _groups_used_in(hint: str, pattern: str) -> dict[str, int]:
    """Return the number of each of the pattern's groups that the hint uses, by placeholder name."""
    if "{" not in hint:
        return {}
    compiled = re2.compile(pattern, re2_options())
    groups = {str(number): number for number in range(1, compiled.groups + 1)} | compiled.groupindex
    return {name: number for name, number in groups.items() if f"{{{name}}}" in hint}
