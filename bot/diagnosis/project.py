"""What a repository may teach the diagnosis: its own rules, and what to ignore or redact."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice

import re2

from bot.diagnosis.errors import PatternError
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern, options

MAX_PATTERN_LENGTH = 500
MAX_PROGRAM_SIZE = 2_000
"""RE2 instructions. Matching takes time in proportion to this at worst."""
MAX_GROUP_CHARS = 100
HINT_LINES = 60

_GROUP = Pattern(r"\{(\w+)\}")
_LINK = Pattern(r"(`[^`]*`)|\[[^\]]*\]\([^)]*\)|https?://\S*")
"""Matches code spans too, so that an address inside one is passed over."""
_ADDRESS = Pattern(r"https?://(?:[^\s<>`()]|\([^\s()]*\))+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """A message that is recognised by one pattern, searched for in one line."""

    id: str
    pattern: str
    kind: Kind = "other"
    hint: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ProjectRules:
    """Raises PatternError when one of the patterns is unfit."""

    rules: tuple[Rule, ...] = ()
    ignore: tuple[str, ...] = ()
    """A line that matches is never a headline."""
    redact: tuple[str, ...] = ()
    """Whatever matches is replaced, besides the built-in secrets."""

    def __post_init__(self) -> None:
        for pattern in (*(rule.pattern for rule in self.rules), *self.ignore, *self.redact):
            check_pattern(pattern)


def check_pattern(pattern: str) -> None:
    """Raise PatternError, saying why, unless a stranger's pattern is safe to run."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise PatternError(f"the pattern is longer than {MAX_PATTERN_LENGTH} characters")
    try:
        compiled = re2.compile(pattern, options())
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
    if any(_groups_in(link[0], pattern) for link in _LINK.finditer(hint) if not link[1]):
        raise PatternError("a captured group cannot be part of a link")


def links_in(hint: str) -> tuple[str, ...]:
    """The addresses in a hint as its author wrote it, before any group is filled in."""
    addresses = _ADDRESS.finditer(hint) if "://" in hint else ()
    return tuple(found[0].rstrip(".,;:!?") for found in addresses)


def filled_hint(hint: str, pattern: str, lines: Iterable[str]) -> str:
    """Put what the pattern captures in the first of the redacted lines for `{1}` and `{name}`.

    Captured text is a stranger's. It always ends up in a code span, where nothing is a link or
    markup, and within a longer span, which may be a command, it is quoted for the shell.
    """
    if not (groups := _groups_in(hint, pattern)):
        return hint
    found = next(filter(None, map(Pattern(pattern).search, islice(lines, HINT_LINES))), None)
    pieces: list[tuple[bool, str]] = []
    for at, part in enumerate(hint.replace("``", "`").split("`")):
        code, done = at % 2 == 1, 0
        for name in (name for name in _GROUP.finditer(part) if name[1] in groups):
            # A line that the pattern matches no longer had something redacted.
            text = (found[groups[name[1]]] or "") if found else "***"
            text = " ".join(text[:MAX_GROUP_CHARS].replace("`", "'").split())
            quoted = shlex.quote(text) if code and name[0] != part else text
            pieces += (code, part[done : name.start()]), (True, quoted)
            done = name.end()
        pieces.append((code, part[done:]))
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    texts = ((code, "".join(text for _, text in run)) for code, run in runs)
    return "".join(f"`{text}`" if code else text.replace("\\", " ") for code, text in texts)


def _groups_in(hint: str, pattern: str) -> dict[str, int]:
    if "{" not in hint:
        return {}
    compiled = re2.compile(pattern, options())
    groups = {str(number): number for number in range(1, compiled.groups + 1)} | compiled.groupindex
    return {name: number for name, number in groups.items() if f"{{{name}}}" in hint}
