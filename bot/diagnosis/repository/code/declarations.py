"""Decide whether a line declares a name, and find the type that it does so in."""

from collections.abc import Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import pattern_with_name
from bot.diagnosis.repository.code.outline import (
    SCANNED_CHARS,
    DefinitionHead,
    head_at,
    head_of,
    lines_around,
)

TYPE_FIRST = ("c", "java", "cs", "dart")
"""These languages write a type before the name, and let a type use its members unqualified."""

_SEVERAL_WORDS = Pattern(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z]")
_TYPE = Pattern(
    r"\s*(?:[a-z]+(?:\(\w+\))? +)*?(?:enum class|enum struct|class|struct|enum|trait|interface"
    r"|record(?: struct)?|protocol|union|mixin|typealias|extension|object) +([A-Z]\w*)"
)
_RECEIVER = Pattern(r"^func \((?:\w+ )?\*?(\w+)|^[^\s(][^(]*?(\w+)::\w+\(|^\s*(\w+)\.prototype\.")
_STATEMENT = Pattern(
    r"\s*(?:return|new|await|throw|else|yield|case|if|for|while|assert|import|using|in|is)\b"
)
_TYPED = (
    r"^\s*(?:[\w@][\w:<>\[\],*&?.]* +[*&]*)+(?:\w+::)*NAME *(?:(?:<[^(]*>)?\(|\{ *(?:get|$)|=>)"
)
_WITHOUT_BODY = r"^\s*(?:[a-z]+ +)*NAME\??(?:<[^(]*>)?\((?:$|.*\)(?:: [^=]+| *\{.*)$)"
_OTHER = r"^\s*(?:# *define +|typedef .*[ *]|attr_\w+ .*:|(?:\w+ +)*fu?nc? +)NAME\b[ (;,]?"


def declaration_in(line: str, name: str, language: str | None) -> DefinitionHead | None:
    """Return what the line declares under this name. A field without a value is not recognised."""
    if name not in (line := line[:SCANNED_CHARS].rstrip()):
        return None
    if match := _TYPE.match(line):
        return DefinitionHead("type", name) if match[1] == name else None
    if (head := head_of(line)) and head.name == name and head.kind != "value":
        return head
    if _STATEMENT.match(line):
        return None
    if language in TYPE_FIRST and pattern_with_name(name, _TYPED).match(line):
        return DefinitionHead("function" if f"{name}(" in line else "value", name)
    is_method = language == "js" and pattern_with_name(name, _WITHOUT_BODY).match(line)
    # A call whose arguments go on below begins with the bare name too.
    if is_method and line.strip() != f"{name}(":
        return DefinitionHead("function", name)
    if pattern_with_name(name, _OTHER).match(line):
        return DefinitionHead("value", name)
    target = line.partition("=")[0]
    is_assigned = (
        head and head.name == name and "=" in line and "(" not in target.replace("pub(", "")
    )
    return head if is_assigned and f".{name}" not in target else None


def heads_around(lines: Sequence[str], index: int) -> list[DefinitionHead]:
    """Return the types and functions that hold this line, innermost first."""
    heads = []
    for above in (index, *lines_around(lines, index)):
        line = lines[above][:SCANNED_CHARS]
        if above != index:
            if match := _TYPE.match(line):
                heads.append(DefinitionHead("type", match[1]))
            elif head := head_at(lines, above):
                heads.append(head)
        if receiver := receiver_in(line):
            heads.append(DefinitionHead("type", receiver))
    return [head for head in heads if head.kind != "value"]


def receiver_in(line: str) -> str:
    """Return the type named by a method defined outside it, as in Go, C++ or a JS prototype."""
    match = _RECEIVER.match(line[:SCANNED_CHARS])
    return next(filter(None, match.groups())) if match else ""


def type_around(lines: Sequence[str], index: int) -> str:
    return next((head.name for head in heads_around(lines, index) if head.kind == "type"), "")


def is_distinctive(name: str) -> bool:
    """Whether the name has several words, so that a library is unlikely to use it too."""
    return bool(_SEVERAL_WORDS.search(name))
