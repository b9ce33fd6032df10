"""Parse a shell script into the calls that it makes, each with the folder that it runs in."""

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


class ShellCall(NamedTuple):
    folder: str
    words: tuple[str, ...]
    """The words as they are written, with their quotes."""
    operator_before: str = "\n"
    """The operator before the call, such as `&&` or `|`. All calls in `|| { … }` have `||`."""
    is_nested: bool = False
    """Whether the call is in a condition, a loop or a function, and so may not have run."""
    is_condition: bool = False
    """Whether an `if`, a loop or a `!` reads the call's exit status."""


def is_literal(word: str) -> bool:
    """Whether the word runs nothing, redirects nothing and needs none of the job's variables."""
    return bool(_LITERAL.match(word)) and not word.startswith("{")


def unquoted(word: str) -> str:
    """Return the word as the program receives it. A word that is not literal is left as it is."""
    has_quotes = "'" in word or '"' in word or "\\" in word
    return "".join(shlex.split(word)) if has_quotes and is_literal(word) else word


def tokens_in(script: str) -> list[str]:
    return [match[0] for match in _TOKEN.finditer(script)]


def calls_in(script: str) -> Iterator[ShellCall]:
    """Yield every call in the script, except those that change the folder."""
    folder, operator, depth = "", "\n", 0
    in_fallback = False
    outer_folders: list[str] = []
    for words, separator in _simple_commands(_without_here_documents(script.replace("\\\n", " "))):
        is_condition = not _CONDITIONS.isdisjoint(takewhile(_KEYWORDS.__contains__, words))
        while words and words[0] in _KEYWORDS:
            keyword = words.pop(0)
            if keyword in _OPENERS:
                depth += 1
            elif keyword in _CLOSERS:
                depth -= 1
            if keyword in ("{", "}"):
                in_fallback = keyword == "{" and operator == "||"
        if words[:1] == ["popd"]:
            folder = outer_folders.pop() if outer_folders else UNKNOWN_FOLDER
        elif words[:1] in (["cd"], ["pushd"]):
            if words[0] == "pushd":
                outer_folders.append(folder)
            is_known = len(words) == 2 and words[1] != "-" and is_literal(words[1])
            folder = posixpath.join(folder, unquoted(words[1]) if is_known else UNKNOWN_FOLDER)
        elif words:
            yield ShellCall(
                folder, tuple(words), "||" if in_fallback else operator, depth > 0, is_condition
            )
        if separator == "(":
            outer_folders.append(folder)
        elif separator == ")" and outer_folders:
            folder = outer_folders.pop()
        # An operator at the end of a line also applies after the line break, and inside a group.
        if words or separator not in ("\n", "("):
            operator = separator


def _simple_commands(script: str) -> Iterator[tuple[list[str], str]]:
    """Yield each command's words and the operator that ends it. A `$(…)` stays among the words."""
    words: list[str] = []
    substitutions = 0
    for token in tokens_in(script):
        if token == "$(" or (token == "(" and (substitutions or words[-1:] in (["<"], [">"]))):
            substitutions += 1
            words.append(token)
        elif substitutions:
            if token == ")":
                substitutions -= 1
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
