"""Read a function's parameters, or the fields that a type is built from."""

from collections.abc import Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import pattern_with_name
from bot.diagnosis.repository.code.declarations import declaration_in, type_around
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, depth_of, is_code
from bot.diagnosis.repository.code.scopes import block_from
from bot.diagnosis.repository.sources import language_of, without_comment

CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct", "init")
MAX_LIST_LINES = 60
MAX_DEFINITIONS = 20

_OPENING = (
    r"(?:^|[^\w$])NAME[?!]? *(?:(?::[^=(]+)?[=:] *(?:async *)?(?:function\*? *[\w$]*)?)?"
    r"(?:<[^(]*>|\[[^(]*\])? *(?:(?:\w+ )?constructor)?\("
)
_TOKEN = Pattern(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[=-]>|[][(){}<>,]""")
_COMMENT = Pattern(r"""\s(?://|# )[^"']*$|/\*.*?\*/""")
_FIELD = Pattern(r"(?:[\w()]+ +)*[\w$]+\??: *\S.*|\w+(?:, \w+)* +[\w*\[][^(]*")
_TAKES_ANY_NUMBER = Pattern(r"^\*\w|\.\.\.|^(?:vararg|params) ")
_OPTIONAL = Pattern(r"^[*&]\*?\w+(?::|$)|^[\w$ ]+\?:|[^=!<>]=[^=>]|\.\.\.|^(?:vararg|params) ")
_RUBY_DEFAULT = Pattern(r"^\w+: (?:nil|true|false|[\d:'\"\[{])")


class Signature(NamedTuple):
    owner: str
    """The type that the function is a method of, if any."""
    parameters: list[str]
    start: int
    """The index of the definition's first line."""


class Arity(NamedTuple):
    """How many arguments a call may give by position."""

    minimum: int
    maximum: float


def arity_of(parameters: Sequence[str]) -> Arity:
    required = sum(map(_required_count, parameters))
    if any(map(_TAKES_ANY_NUMBER.search, parameters)):
        return Arity(required, inf)
    by_position = parameters[: parameters.index("*")] if "*" in parameters else parameters
    allowed = sum(text not in ("/", "void") and not text.startswith("**") for text in by_position)
    return Arity(required, allowed)


def _required_count(text: str) -> int:
    """Return how many arguments one entry of a parameter list requires."""
    # Dart lists its named parameters in braces, and they are optional unless they say otherwise.
    if text[0] in "{[" and text[-1] in "}]" and " " in text[2:-2] and ":" not in text:
        return text.count("required ")
    if text in ("*", "/", "void") or _OPTIONAL.search(text) or _RUBY_DEFAULT.match(text):
        return 0
    return 1


def signatures_in(lines: list[str], name: str, path: str) -> list[Signature]:
    """Return the signature of each function with this name, or a type's constructors or fields."""
    language, signatures = language_of(path), []
    naming = (index for index, line in enumerate(lines) if name in line and is_code(line))
    heads = ((index, declaration_in(lines[index], name, language)) for index in islice(naming, 500))
    for index, head in islice(((index, head) for index, head in heads if head), MAX_DEFINITIONS):
        is_type = head.kind == "type"
        # The brackets after a Python class hold its bases.
        parameters = None if is_type and language == "py" else _parameters(lines, index, name)
        if parameters is not None and (is_type or head.kind == "function"):
            owner = "" if is_type else type_around(lines, index)
            signatures.append(Signature("" if owner == name else owner, parameters, index))
        elif is_type and not lines[index].startswith("impl"):
            signatures += _signatures_of_type(lines, index, name, path)
    return list({signature.start: signature for signature in signatures}.values())


def _signatures_of_type(lines: list[str], start: int, name: str, path: str) -> list[Signature]:
    body = [index for index in block_from(lines, start)[1:] if is_code(lines[index])]
    inner = (
        depth_of(lines[index]) for index in body if lines[index].strip() not in ("{", "public:")
    )
    depth = next(inner, 0)
    members = [index for index in body if depth_of(lines[index]) == depth]
    constructors = [
        Signature("", parameters, index)
        for index in members
        for word in (*CONSTRUCTORS, name)
        if word in lines[index] and not set(lines[index].partition(word)[0]) & set("=.(~")
        if (parameters := _parameters(lines, index, word)) is not None
    ]
    texts = (
        without_comment(lines[index][:SCANNED_CHARS], path).partition("`")[0] for index in members
    )
    fields = [" ".join(text.split()).rstrip(",;") for text in texts]
    is_go = language_of(path) == "go"
    fields = [
        field
        for field in fields
        if (is_go or ":" in field.partition("(")[0] or field[:4] == "pub(") and _FIELD.match(field)
    ]
    return constructors or [Signature("", fields, start)]


def _parameters(lines: list[str], index: int, name: str) -> list[str] | None:
    return parameters_at(lines[index : index + MAX_LIST_LINES], name)


def parameters_at(lines: Sequence[str], name: str) -> list[str] | None:
    """Return the parameters of the function on the first line, or None if the list is not seen."""
    opening = pattern_with_name(name, _OPENING).search(lines[0][:SCANNED_CHARS])
    if not opening:
        return None
    rest = [lines[0][opening.end() :], *filter(is_code, lines[1:])]
    text = " ".join(_COMMENT.sub("", line[:SCANNED_CHARS]) for line in rest)
    parameters, start, depth, angles = [], 0, 0, 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark in ("(", "[", "{"):
            depth += 1
        elif mark in (")", "]", "}"):
            depth -= 1
        elif mark == "<":
            angles += 1
        elif mark == ">" and angles:
            angles -= 1
        if depth < 0 or (mark == "," and not depth and not angles):
            parameters.append(" ".join(text[start : token.start()].split()))
            start = token.end()
        if depth < 0:
            return list(filter(None, parameters))
    return None
