"""What a repository may teach the diagnosis: its own rules, and what to ignore or redact."""

from dataclasses import dataclass

import re2

from bot.diagnosis.errors import PatternError
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import options

MAX_PATTERN_LENGTH = 500
MAX_PROGRAM_SIZE = 2_000
"""RE2 instructions. Matching takes time in proportion to this at worst."""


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
