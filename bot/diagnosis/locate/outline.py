"""The definitions in a source file of any language, told by their first lines and indentation."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from keyword import iskeyword
from typing import Literal

from bot.diagnosis.patterns import Pattern

Sort = Literal["type", "function", "value"]

MAX_DEPTH = 20
LOOKED_AT = 300
"""Of each line, this many characters."""

_NAME = r"(?:[\w$]+[.:])*(?P<name>[A-Za-z_$][\w$]*)"
_MODIFIERS = (
    r"(?:(?:pub(?:\([\w ]+\))?|export|default|async|static|public|private|protected|internal|final"
    r'|abstract|override|open|data|sealed|inline|unsafe|extern(?: "C")?|const|let|va[rl]|local) +)*'
)
_TYPED = rf"(?:[\w:<>\[\],*&?]+ +)*[*&]*(?:\w+::)*{_NAME}(?:<[^(]*>)? ?\("
_HEADS: tuple[tuple[Sort, str], ...] = (
    ("type", rf"(?:class|struct|enum|trait|interface|type|object|(?:def)?module|mod) +{_NAME}"),
    ("type", rf"impl(?:<.*?>)? +(?:.* for +)?{_NAME}"),
    ("function", r"(?:it|test|specify|scenario|TEST\w*)(?:\.\w+)*(?:\(| ['\"])(?P<name>)"),
    (
        "function",
        rf"(?:defp?|fn|func?|function\*?|sub|macro_rules!) +(?:\(.*?\) *|<.*?> *)?{_NAME}",
    ),
    ("function", rf"{_NAME} *(?:[:=]|<-) *(?:async +)?(?:function\b|(?:\([^()]*\).*|\w+ *)=>)"),
    ("function", rf"{_TYPED}(?:[^()]|\([^()]*\))*\)[^;=()]*\{{$"),  # A method, or C's function.
    (
        "value",
        rf"{_NAME} +(?:string|bool|u?int\d*|float\d+|[*\[]\S+) +=",
    ),  # Go writes the type after the name.
    ("value", rf"(?:[\w<>\[\]]+ +)?{_NAME} *(?::[^=]+)?=(?:[^=>]|$)"),
    ("value", rf"{_TYPED}(?:[^;]*,)?$"),  # A signature that goes on below.
)
_PATTERNS = [(sort, Pattern(_MODIFIERS + source)) for sort, source in _HEADS]
_ANY = Pattern(f"{_MODIFIERS}(?:{'|'.join(head for _, head in _HEADS).replace('P<name>', ':')})")
_KEYWORDS = ("if", "for", "while", "switch", "catch", "function", "func", "return", "with")
_STATEMENT = Pattern(r"(?:if|for|while|switch|match|else|return|import) |(?:var|const) \(")
_LITERAL = Pattern(r"""'([^'\\\n]{3,})'|"([^"\\\n]{3,})["]""")
_STRING = Pattern(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_CONTINUATIONS = (")", "]", "{", "where", "> ", ">(")
_COMMENTS = ("//", "/*", "* ", "*/", "# ", "-- ", "<!--", '"""')
_BRANCH = Pattern(
    r"(?:\} *)?(?:if|elif|elsif|else|unless|case|when|default|except|catch|rescue)\b|[^(]*\)? => "
)
_SEPARATORS = str.maketrans(dict.fromkeys("!\"#%&'()*+,-./:;<=>?@[\\]^`{|}~", " "))


@dataclass(eq=False, slots=True)
class Definition:
    """A function, a type, or a value outside any function. A test with a title has no name."""

    name: str
    sort: Sort
    start: int
    end: int
    parent: "Definition | None"
    words: dict[str, int] = field(default_factory=dict)
    """Those of its own lines and its decorators, without the lines of the definitions in it. Each
    has the fewest branches that it stands in."""


def words_of(text: str) -> list[str]:
    return text.translate(_SEPARATORS).split()


def names_in(code: str) -> list[str]:
    """The words outside strings. One that is called, or is a member, is given with a
    leading dot as well."""
    code = without_strings(code[:LOOKED_AT]).partition(" # ")[0]
    pieces = code.replace("::", ".").replace("->", ".")
    members = [word for piece in pieces.split(".")[1:] for word in words_of(piece)[:1]]
    members += [word for piece in pieces.split("(")[:-1] for word in words_of(piece)[-1:]]
    return [*words_of(code), *(f".{word}" for word in members)]


def strings_in(text: str) -> Iterator[str]:
    return (one[1] or one[2] for one in _LITERAL.finditer(text))


def quoted_in(text: str) -> list[str]:
    """Every string, however short, with its quotes."""
    return [one[0] for one in _STRING.finditer(text)]


def without_strings(text: str) -> str:
    return _STRING.sub('""', text) if "'" in text or '"' in text else text


def is_code(text: str) -> bool:
    text = text.strip()
    return text not in ("", "#", "*") and not text.startswith(_COMMENTS)


def documentation_in(lines: list[str]) -> set[int]:
    """The lines of Python's docstrings. Other long strings are code."""
    found, quoted, is_docstring, above = set(), False, False, ""
    for number, line in enumerate(lines, 1):
        if not quoted:
            begins = line.lstrip().removeprefix("r").startswith('"""')
            is_docstring = begins and not above.endswith(("(", "[", ",", "\\"))
        if is_docstring:
            found.add(number)
        quoted ^= line.count('"""') % 2 == 1
        above = line.rstrip()
    return found


def is_branch(text: str) -> bool:
    """What is indented below this line runs only at times."""
    return bool(_BRANCH.match(text.lstrip()[:LOOKED_AT]))


def head_of(text: str) -> tuple[Sort, str] | None:
    """What begins on this line, and its name."""
    if _ANY.match(text := text.strip()[:LOOKED_AT]) and not _STATEMENT.match(text):
        for sort, pattern in _PATTERNS:
            if (found := pattern.match(text)) and found["name"] not in _KEYWORDS:
                return sort, found["name"]
    return None


def definitions_in(lines: list[str]) -> Iterator[Definition]:
    """In the order in which they begin. Each is whole only once the next ones have been taken."""
    around: list[tuple[int, Definition]] = []
    branches: list[int] = []
    decorators: list[str] = []
    quoted = False
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        skipped, quoted = quoted or not is_code(line), quoted ^ (line.count('"""') % 2 == 1)
        if skipped or _is_aside(line):
            for _, one in around if quoted or line.count('"""') == 1 else ():
                one.end = number
            continue
        text = line.lstrip()
        depth = len(line) - len(text)
        while around and depth < around[-1][0] + (not text.startswith(_CONTINUATIONS)):
            around.pop()
        parent = around[-1][1] if around else None
        head = head_of(f"{text.rstrip()} {{" if below.strip() == "{" else text)
        if head and (head[0] != "value" or not parent or parent.sort == "type"):
            new = Definition(head[1], head[0], number, number, parent)
            around = [*around[-MAX_DEPTH:], (depth, new)]
            yield new
        for _, one in around:
            one.end = number
        branches = [at for at in branches if at < depth + text.startswith((")", "{"))]
        said = names_in(text)
        if not (around and around[-1][1].start == number) and (decorators or text[0] == "@"):
            decorators += ["@", *said]
        elif around:
            words = around[-1][1].words
            for word in (*decorators, *said):
                words[word] = min(words.get(word, MAX_DEPTH), len(branches))
            decorators = []
        if is_branch(text):
            branches.append(depth)


def _is_aside(line: str) -> bool:
    """A label, or a line for the preprocessor, stands at the margin within its function."""
    label = line.endswith(":") and line[:-1].isidentifier() and not iskeyword(line[:-1])
    return label or line.startswith("#")
