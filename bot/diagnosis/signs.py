"""Named lists of words and patterns, to which any tool's folder adds in its `[signs]` table.

A stage asks for a list where it uses it, and never at import: the first call reads the index.
To add a list, add its name below, with a sentence that says what belongs in it.
"""

from functools import cache
from typing import Literal

from bot.diagnosis.index import tool_index
from bot.diagnosis.patterns import Pattern, pattern_of

WordList = Literal[
    "checker",  # A program whose every call builds, checks or tests.
    "builder",  # A program that installs or builds, and whose subcommand says which.
]
PatternList = Literal[
    "work_step",  # Found in the script of a step that plainly builds, checks or tests.
]

_NOTHING = r"[^\x00-\x{10FFFF}]"


@cache
def signs(name: WordList | PatternList) -> tuple[str, ...]:
    """The entries of a list as they are written, in the order of the folders' names."""
    rows = tool_index()["signs"]
    return tuple(dict.fromkeys(sign for row in rows if row[0] == name for sign in row[2]))


@cache
def sign_pattern(name: PatternList) -> Pattern:
    """One pattern that matches where any in the list does. To read groups, use `sign_patterns`."""
    return Pattern("|".join(f"(?:{source})" for source in signs(name)) or _NOTHING)


@cache
def sign_patterns(name: PatternList) -> tuple[Pattern, ...]:
    """Each pattern of a list by itself, with its own groups."""
    return tuple(pattern_of(source) for source in signs(name))
