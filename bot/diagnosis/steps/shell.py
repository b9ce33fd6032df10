"""A shell script as the calls that it makes, each with the folder that it runs in."""

import posixpath
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern

UNKNOWN_FOLDER = "/"
_TOKEN = Pattern(
    r"""#.*|2>&1|&>|>&|\$\(|(?:[^\s'"\\&|;<>()$]|\$[^\s'"\\&|;<>()]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+"""
    r"|&&|\|[|&]|\n|\S"
)
_LITERAL = Pattern(r"""(?:[^\s'"\\&|;<>()$`]|'[^']*'|"[^"$`\\]*"|\\\W)+$""")
_HERE_DOCUMENT = Pattern(r"""(?:^|[^<])<<-? *['"\\]?(\w+)""")
_SEPARATORS = frozenset(("\n", ";", "&&", "||", "|", "|&", "&", "(", ")"))
_OPENERS = frozenset(("if", "for", "while", "until", "case", "{"))
_CLOSERS = frozenset(("fi", "done", "esac", "}"))
_KEYWORDS = _OPENERS | _CLOSERS | {"then", "elif", "else", "do", "!"}
_CONDITIONS = frozenset(("if", "elif", "while", "until", "!"))


class Call(NamedTuple):
    folder: str
    words: tuple[str, ...]
    """As written, with their quotes."""
    after: str = "\n"
    """The operator before it, such as `&&` or `|`. All calls in `|| { … }` have `||`."""
    nested: bool = False
    """It stands in a condition, a loop or a function, so it may not have run."""
    is_condition: bool = False
    """An `if`, a loop or a `!` reads its status."""


def is_literal(word: str) -> bool:
    """Whether the word runs nothing, redirects nothing and needs none of the job's variables."""
    return bool(_LITERAL.match(word)) and not word.startswith("{")


def unquoted(word: str) -> str:
    """What the program receives. A word that is not literal is left as it is."""
    has_quotes = "'" in word or '"' in word or "\\" in word
    return "".join(shlex.split(word)) if has_quotes and is_literal(word) else word


def tokens_in(script: str) -> list[str]:
    return [found[0] for found in _TOKEN.finditer(script)]


def calls_in(script: str) -> Iterator[Call]:
    """Every call but those that change folder."""
    folder, after, depth = "", "\n", 0
    in_fallback = False
    outer_folders: list[str] = []
    for words, separator in _simple_commands(_without_here_documents(script.replace("\\\n", " "))):
        is_condition = not _CONDITIONS.isdisjoint(takewhile(_KEYWORDS.__contains__, words))
        while words and words[0] in _KEYWORDS:
            keyword = words.pop(0)
            depth += (keyword in _OPENERS) - (keyword in _CLOSERS)
            if keyword in ("{", "}"):
                in_fallback = keyword == "{" and after == "||"
        if words[:1] == ["popd"]:
            folder = outer_folders.pop() if outer_folders else UNKNOWN_FOLDER
        elif words[:1] in (["cd"], ["pushd"]):
            if words[0] == "pushd":
                outer_folders.append(folder)
            known = len(words) == 2 and words[1] != "-" and is_literal(words[1])
            folder = posixpath.join(folder, unquoted(words[1]) if known else UNKNOWN_FOLDER)
        elif words:
            yield Call(
                folder, tuple(words), "||" if in_fallback else after, depth > 0, is_condition
            )
        if separator == "(":
            outer_folders.append(folder)
        elif separator == ")" and outer_folders:
            folder = outer_folders.pop()
        # An operator at the end of a line reaches over the line break and into a group.
        if words or separator not in ("\n", "("):
            after = separator


def _simple_commands(script: str) -> Iterator[tuple[list[str], str]]:
    """Words, and the operator that ends them. A `$(…)` stays among the words of its call."""
    words: list[str] = []
    substitutions = 0
    for token in tokens_in(script):
        if token == "$(" or (token == "(" and (substitutions or words[-1:] in (["<"], [">"]))):
            substitutions += 1
            words.append(token)
        elif substitutions:
            substitutions -= token == ")"
            words.append(token)
        elif token in _SEPARATORS:
            yield words, token
            words = []
        elif token != "2>&1" and not token.startswith("#"):
            words.append(token)
    yield words, "\n"


def _without_here_documents(script: str) -> str:
    kept, terminator = [], None
    for line in script.split("\n"):
        if terminator is None:
            kept.append(line)
            opening = _HERE_DOCUMENT.search(line) if "<<" in line else None
            terminator = opening[1] if opening else None
        elif line.strip() == terminator:
            terminator = None
    return "\n".join(kept)
