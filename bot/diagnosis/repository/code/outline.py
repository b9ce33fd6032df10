"""Read lines of source in any language, by their wording and indentation. No parser is needed."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from keyword import iskeyword
from os.path import commonprefix
from typing import Literal, NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.sources import without_comment

DefinitionKind = Literal["type", "function", "value"]

SCANNED_CHARS = 300
"""Only this many characters of each line are read."""
MAX_FUNCTION_LINES = 300
"""A function's first line is searched for at most this many lines above."""

_NAME = r"(?:[\w$]+[.:])*(?P<name>[A-Za-z_$][\w$]*)"
_MODIFIERS = (
    r"(?:(?:pub(?:\([\w ]+\))?|export|default|async|static|public|private|protected|internal|final"
    r'|abstract|override|open|data|sealed|inline|unsafe|extern(?: "C")?|const|let|va[rl]|local) +)*'
)
_TYPED = rf"(?:[\w:<>\[\],*&?]+ +)*[*&]*(?:\w+::)*{_NAME}(?:<[^(]*>)? ?\("
_HEADS: tuple[tuple[DefinitionKind, str], ...] = (
    ("type", rf"(?:class|struct|enum|trait|interface|type|object|(?:def)?module|mod) +{_NAME}"),
    ("type", rf"impl(?:<.*?>)? +(?:.* for +)?{_NAME}"),
    ("function", r"(?:it|test|specify|scenario|TEST\w*)(?:\.\w+)*(?:\(| ['\"])(?P<name>)"),
    (
        "function",
        rf"(?:defp?|fn|func?|function\*?|sub|macro_rules!) +(?:\(.*?\) *|<.*?> *)?{_NAME}",
    ),
    ("function", rf"{_NAME} *(?:[:=]|<-) *(?:async +)?(?:function\b|(?:\([^()]*\).*|\w+ *)=>)"),
    ("function", rf"{_TYPED}(?:[^()]|\([^()]*\))*\)[^;=()]*\{{$"),  # A method, or C's function.
    # Go writes the type after the name.
    ("value", rf"{_NAME} +(?:string|bool|u?int\d*|float\d+|[*\[]\S+) +="),
    ("value", rf"(?:[\w<>\[\]]+ +)?{_NAME} *(?::[^=]+)?=(?:[^=>]|$)"),
    ("value", rf"{_TYPED}(?:[^;]*,)?$"),  # A signature that goes on below.
)
_PATTERNS = [(kind, Pattern(_MODIFIERS + source)) for kind, source in _HEADS]
_ANY_HEAD = Pattern(
    f"{_MODIFIERS}(?:{'|'.join(head for _, head in _HEADS).replace('P<name>', ':')})"
)
_KEYWORDS = ("if", "for", "while", "switch", "catch", "function", "func", "return", "with")
_STATEMENT = Pattern(r"(?:if|for|while|switch|match|else|return|import) |(?:var|const) \(")
_STRING = Pattern(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_PART = Pattern(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_CONTINUATIONS = (")", "]", "{", "where", "> ", ">(")
"""A line that begins with one of these continues the statement above it at the same depth."""
_COMMENTS = ("//", "/*", "* ", "*/", "# ", "-- ", "<!--", '"""')
_SEPARATORS = str.maketrans(dict.fromkeys("!\"#%&'()*+,-./:;<=>?@[\\]^`{|}~", " "))


class DefinitionHead(NamedTuple):
    """The kind and name of what a line begins to define. A test with a title has no name."""

    kind: DefinitionKind
    name: str


def words_of(text: str) -> list[str]:
    return text.translate(_SEPARATORS).split()


def parts_of(text: str) -> set[str]:
    """Return the words in the text's identifiers, in lower case: `slow`, `fire` for `slowFire`."""
    return {match[0].lower() for match in _PART.finditer(text[: 10 * SCANNED_CHARS])}


def quoted_in(text: str) -> list[str]:
    """Return the string literals in the text, without their quotes."""
    has_quotes = "'" in text or '"' in text
    return [match[0][1:-1] for match in _STRING.finditer(text)] if has_quotes else []


def without_strings(text: str) -> str:
    return _STRING.sub('""', text) if "'" in text or '"' in text else text


def code_in(line: str, path: str) -> str:
    """Return one line, read in isolation, without its comment and the contents of its strings."""
    return without_comment(without_strings(line[:SCANNED_CHARS]), path).rstrip()


def common_prefix_length(first: str, second: str) -> int:
    """Return how many characters two texts have in common at their beginning."""
    return len(commonprefix([first, second]))  # noqa: RUF071  # They are not paths.


def difference_of(old: str, new: str) -> tuple[str, str]:
    """Return both texts without the beginning and the end that they share."""
    start = common_prefix_length(old, new)
    end = common_prefix_length(old[start:][::-1], new[start:][::-1])
    return old[start : len(old) - end], new[start : len(new) - end]


def is_code(text: str) -> bool:
    text = text.strip()
    return text not in ("", "#", "*") and not text.startswith(_COMMENTS)


def depth_of(text: str) -> int:
    return len(text) - len(text.lstrip())


def head_of(text: str) -> DefinitionHead | None:
    return _head_of(text.strip()[:SCANNED_CHARS])


@lru_cache(maxsize=4096)
def _head_of(text: str) -> DefinitionHead | None:
    if _ANY_HEAD.match(text) and not _STATEMENT.match(text):
        for kind, pattern in _PATTERNS:
            if (match := pattern.match(text)) and match["name"] not in _KEYWORDS:
                return DefinitionHead(kind, match["name"])
    return None


def lines_around(lines: Sequence[str], index: int) -> Iterator[int]:
    """Yield the indexes of the lines that open the blocks around this line, innermost first."""
    depth = _block_depth(lines[index])
    for above in range(index - 1, max(index - MAX_FUNCTION_LINES, 0) - 1, -1):
        if not depth:
            return
        text = lines[above]
        if depth_of(text) < depth and is_code(text) and not _is_label_or_directive(text):
            depth = _block_depth(text)
            yield above


def function_around(lines: Sequence[str], index: int) -> tuple[str, int] | None:
    """Return the name and first line's index of the innermost function that holds this line."""
    for above in lines_around(lines, index):
        head = head_at(lines, above)
        if head and head.kind == "function":
            return head.name, above
    return None


def head_at(lines: Sequence[str], index: int) -> DefinitionHead | None:
    """Return what the line at `index` defines, allowing for an opening brace on the next line."""
    brace_below = index + 1 < len(lines) and lines[index + 1].strip() == "{"
    return head_of(f"{lines[index].rstrip()} {{" if brace_below else lines[index])


def is_within(line: str, depth: int) -> bool:
    """Whether a line belongs to a block above it that was opened at this depth."""
    text, line_depth = line.strip(), depth_of(line)
    if not text or line_depth > depth:
        return True
    if not line_depth and not text.startswith("#[") and _is_label_or_directive(line):
        return True
    return line_depth == depth and (text.startswith(("}", *_CONTINUATIONS)) or text == "end")


def _block_depth(text: str) -> int:
    """Return a depth such that the nearest line above with less indentation opens this block."""
    return depth_of(text) + (1 if text.lstrip().startswith(_CONTINUATIONS) else 0)


def _is_label_or_directive(line: str) -> bool:
    """Whether this is a label or a preprocessor line, which is not indented inside a function."""
    label = line.endswith(":") and line[:-1].isidentifier() and not iskeyword(line[:-1])
    return label or line.startswith("#")
