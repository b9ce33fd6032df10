"""Find where a file declares a name of its own, and what surrounds a use of a name."""

from collections.abc import Container
from typing import Literal

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import CodeText, pattern_with_name
from bot.diagnosis.repository.code.declarations import TYPE_FIRST, declaration_in, heads_around
from bot.diagnosis.repository.code.outline import depth_of, function_around, head_of, lines_around
from bot.diagnosis.repository.code.statements import MAX_STATEMENT_LINES

_QUALIFIER = Pattern(r"([\w$.]*[\w$]|[)\]\"]|^\s*)[?!]?(?:\.|::|->)$")
_BINDS = (
    r"\b(?:for|lambda|let|var|val|const|catch)\b[\w$ ,(\[{]*?\bNAME\b"
    r" *(?:[,)\]}:;]|=[^=]| in | of )"
    r"|\bas NAME\b *[:,)]|\bNAME(?:, *\w+)* *:=|^\s*(?:\w+, *)*NAME(?:, *\w+)* =[^=]"
    r"|[(,] ?NAME =>|\((?:[\w$]+, )*NAME(?:, [\w$]+)*\) =>|\|(?:\w+, )*NAME(?:, \w+)*\|"
)
_BEFORE_FUNCTION_NAME = Pattern(r"^func \([^()]*\)$|\b(?:def|fn|func?|function)$")
_EXPORTS = Pattern(r"\bexports? *=? *$")
_LISTS_MEMBERS = Pattern(r"\b(?:enum|struct|interface)\b")
_BUILDS_STRUCT = Pattern(r"(?:[=(,]|^|return|let)\s*(?:\w+::)*[A-Z]\w* $")
_NOT_DECLARING = Pattern(r"\b(?:in|of|range)\b")


def qualifier_at(file: CodeText, index: int, column: int) -> str | None:
    """Return what the name at this place is a member of, such as `a.b` in `a.b.name`.

    The result is empty if that is an expression, and None if the name is not qualified.
    """
    before = file.bare[index][:column]
    if before.endswith("..") or not before.endswith((".", "::", "->")):
        return None
    match = _QUALIFIER.search(before)
    return match[1].strip(' \t)]".') if match else ""


def opening_of(file: CodeText, index: int, column: int) -> tuple[str, str]:
    """Return the innermost bracket that is open here, and the text before it on its line."""
    depth = 0
    for above in range(index, max(index - MAX_STATEMENT_LINES, -1), -1):
        text = file.bare[above][: column if above == index else 200]
        for i in range(len(text) - 1, -1, -1):
            if text[i] in ")]}":
                depth += 1
            elif text[i] in "([{":
                depth -= 1
                if depth < 0:
                    return text[i], text[:i]
        if text[:1].isalpha() and not depth:
            break  # An unindented line begins a statement, so no bracket is open above it.
    return "", ""


def role_of(
    file: CodeText, name: str, index: int, column: int
) -> Literal["value", "label", "both"]:
    """Return whether the name at this place is used as a value or as a label.

    A keyword argument, a key or a member's declaration is a label. `{name}` may be both.
    """
    line, language = file.bare[index], file.language
    left, right = line[:column].rstrip(), line[column + len(name) :]
    if _BEFORE_FUNCTION_NAME.search(left) and right[:1] in ("(", "<"):
        return "label"
    if language == "js" and right[:1] == "=" and right[:2] not in ("==", "=>"):
        return "label"  # This is an attribute in JSX.
    preceding = left.removesuffix("pub").removesuffix("readonly").rstrip()[-1:]
    if preceding not in ("", "(", ",", "{", ";"):
        return "value"
    (bracket, before), right = opening_of(file, index, column), right.strip()
    if bracket == "(" and right[:1] == "=" and right[:2] not in ("==", "=>"):
        return "label"
    if language != "py" and bracket and right.lstrip("?")[:1] == ":" and right[:2] != "::":
        return "value" if language == "go" and "map[" in before else "label"
    if bracket != "{":
        return "value"
    if _LISTS_MEMBERS.search(before) and (language not in TYPE_FIRST or "enum" in before):
        return "value" if language == "go" and not right else "label"  # Go embeds a bare type.
    if right[:1] not in (",", "}", ""):
        return "value"
    if language == "js":
        is_markup = before.endswith(("=", ">")) or (file.path.endswith("x") and not before.strip())
        return "value" if is_markup or _EXPORTS.search(before) else "both"
    return "both" if language == "rs" and _BUILDS_STRUCT.search(before) else "value"


def block_from(lines: list[str], start: int) -> range:
    """Return the indexes of a line and of the block that it opens."""
    depth = depth_of(lines[start])
    for index in range(start + 1, len(lines)):
        text = lines[index].strip()
        if text and depth_of(lines[index]) <= depth and not text.startswith((")", "{", '"', "#")):
            return range(start, index)
    return range(start, len(lines))


def scope_of(file: CodeText, index: int) -> range:
    """Return the line indexes of the function that holds this line, or else of the whole file."""
    function = function_around(file.bare, index)
    return block_from(file.bare, function[1]) if function else range(len(file.lines))


def local_scope(file: CodeText, index: int, declaration: str) -> range:
    """Return the lines that could use a local name whose `declaration` came just above `index`."""
    lines = [*file.bare[:index], declaration]
    head = head_of(declaration)
    if head and head.kind == "function" and head == head_of(file.bare[index]):
        return block_from(file.bare, index)  # The name is a parameter of this function.
    if file.language in ("py", "rb", "php"):
        function = function_around(lines, index)
        start = function[1] if function else None
    else:
        start = next(lines_around(lines, index), None)
    return range(index, len(file.lines) if start is None else block_from(file.bare, start).stop)


def shadows_of(file: CodeText, name: str, skipped: Container[int] = ()) -> set[int]:
    """Return the indexes of the lines where the bare name refers to a declaration in this file."""
    shadowed: set[int] = set()
    for index, column in file.places_of(name):
        if index in shadowed or index in skipped or qualifier_at(file, index, column) is not None:
            continue
        line = file.bare[index]
        bracket, before = opening_of(file, index, column)
        if bracket == "(" and _is_parameter(file, name, line[:column], line[column:], before):
            above = range(index, max(index - MAX_STATEMENT_LINES, -1), -1)
            start = next((row for row in above if file.bare[row].startswith(f"{before}(")), index)
            shadowed.update(block_from(file.bare, start))
        elif bracket != "(" or "=>" in line or " for " in line or "lambda" in line:
            shadowed.update(_scope_of_binding(file, name, index))
    return shadowed


def declares(file: CodeText, name: str, index: int) -> bool:
    return declaration_in(file.bare[index], name, file.language) is not None


def _scope_of_binding(file: CodeText, name: str, index: int) -> range:
    line = file.bare[index]
    binding = pattern_with_name(name, _BINDS).search(line)
    if not declares(file, name, index) and (not binding or _NOT_DECLARING.search(binding[0][:-3])):
        return range(0)
    if not depth_of(line):
        is_file_wide = declares(file, name, index) or "=>" not in line
        return range(len(file.lines)) if is_file_wide else block_from(file.bare, index)
    heads = heads_around(file.bare, index)
    if heads and heads[0].kind == "type":
        uses_members_unqualified = file.language in (*TYPE_FIRST, "rb")
        return range(len(file.lines)) if uses_members_unqualified else range(index, index + 1)
    return scope_of(file, index) if file.language == "py" else local_scope(file, index, line)


def _is_parameter(file: CodeText, name: str, left: str, right: str, opening: str) -> bool:
    head = head_of(f"{opening}() {{")
    is_declared = head and head.kind == "function" and " " in opening.strip()
    is_method = file.language == "js" and head and right.rstrip().endswith("{")
    if not (is_declared or is_method) or opening.split()[0] in ("await", "assert", "raise", "new"):
        return False
    if file.language in TYPE_FIRST and not file.path.endswith((".kt", ".scala", ".swift")):
        follows = right.removeprefix(name).lstrip()[:1]
        return follows in (",", ")", "=") and not left.rstrip().endswith(("(", ",", "="))
    if file.language == "go" and name[0].isupper():
        return False  # A list of results may have nothing but types.
    return left.rstrip(" \t*&").removesuffix("mut").rstrip()[-1:] in ("", "(", ",")
