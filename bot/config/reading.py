"""Read untrusted YAML into plain values, remembering the line of each key."""

from dataclasses import dataclass
from typing import Any

import yaml

from bot.diagnosis.read.text import CODE_PAGES, encoding_of, text_of

MAX_CONFIG_BYTES = 64 * 1024
MAX_VALUES = 5_000
"""The limit on values once aliases are expanded, since a few aliases can stand for billions."""
MAX_DEPTH = 10

KeyPath = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_SWITCHES = frozenset(
    {"comment", "annotations", "drafts", "suggestions", "issues", "retry", "explain", "transient"}
)


class ConfigError(ValueError):
    """The file is broken. The message names key and line, never a value, which may be secret."""

    def __init__(self, reason: str, *, key: KeyPath = (), line: int | None = None) -> None:
        self.key = "".join(map(_key_part, key)).lstrip(".")
        self.line = line
        parts = [f"line {line}" if line else "", self.key and f"`{self.key}`", reason]
        super().__init__(": ".join(filter(None, parts)))


@dataclass(frozen=True, slots=True)
class ConfigDocument:
    """The values of a YAML file, with the line of each key."""

    values: dict[str, Any]
    lines: dict[KeyPath, int]
    repeated: list[ConfigError]
    """An error for each key that is given twice. YAML would silently let the second one win."""

    def line_of(self, key: KeyPath) -> int | None:
        """Return the key's line or, for a missing key, that of the nearest enclosing key."""
        enclosing = (key[:length] for length in range(len(key), 0, -1))
        return next((self.lines[path] for path in enclosing if path in self.lines), None)


def decode(data: bytes) -> str:
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"the file is larger than {MAX_CONFIG_BYTES // 1024} KiB")
    if encoding_of(data) in CODE_PAGES:
        # YAML allows no code page, and a `redact` pattern read in the wrong one would not match.
        lines = enumerate(data.split(b"\n"), 1)
        line = next(number for number, text in lines if encoding_of(text) != "utf_8")
        raise ConfigError("the file is not UTF-8 or UTF-16 text", line=line)
    # Text copied from a web page has no-break spaces. In a log they are read as spaces too.
    return text_of(data).replace("\xa0", " ")


def read_document(text: str) -> ConfigDocument:
    root = _compose(text)
    document = ConfigDocument({}, {}, [])
    if root is None or root.tag == f"{_TAG}null":
        return document
    if not isinstance(root, yaml.MappingNode):
        raise ConfigError("the file must hold keys and values", line=root.start_mark.line + 1)
    document.values.update(_value(root, (), document, [MAX_VALUES]))
    return document


def _compose(text: str) -> yaml.Node | None:
    """Parse the text into YAML nodes, after checking its size and depth as a stream of events."""
    try:
        depth = 0
        for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
            line = event.start_mark.line + 1 if event.start_mark else None
            if count > 3 * MAX_VALUES:
                raise ConfigError(f"the file holds more than {MAX_VALUES:,} values", line=line)
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > MAX_DEPTH:
                raise ConfigError("the file is nested too deeply", line=line)
        root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise ConfigError(
            _syntax_error_reason(error), line=mark.line + 1 if mark else None
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError("not valid YAML: a control character", line=line) from None
    except (OverflowError, UnicodeError, ValueError) as error:
        if isinstance(error, ConfigError):
            raise
        # PyYAML passes an escape such as "\U99999999" to chr() unchecked.
        raise ConfigError("not valid YAML: an escape or number is out of range") from None
    return root


def _syntax_error_reason(error: yaml.MarkedYAMLError) -> str:
    """Describe a syntax error without PyYAML's full message, which quotes pieces of the file."""
    problem = error.problem or ""
    if "escape" in problem:
        return "not valid YAML: a backslash within double quotes; put patterns in single quotes"
    if "'\\t'" in problem:
        return "not valid YAML: a tab; indent with spaces"
    if "alias" in f"{problem} {error.context}":
        return "not valid YAML: `*` opens an alias; put the text in single quotes"
    if "another document" in problem:
        return "the file must hold one YAML document"
    if "mapping values" in problem:
        return "not valid YAML: a colon is out of place; check the indentation, or quote the text"
    context = (error.context or "").partition("'")[0].strip()
    start_mark = error.context_mark
    if start_mark and context.startswith("while"):
        return f"not valid YAML, {context} that starts on line {start_mark.line + 1}"
    return "not valid YAML"


def _value(node: yaml.Node, key: KeyPath, document: ConfigDocument, budget: list[int]) -> Any:
    """Convert a node to a plain value. `budget[0]` is how many more values are allowed."""
    line = document.lines.setdefault(key, node.start_mark.line + 1)
    budget[0] -= 1
    if budget[0] < 0 or len(key) > MAX_DEPTH:
        reason = f"the file holds more than {MAX_VALUES:,} values once its aliases are expanded"
        raise ConfigError(reason, line=line)
    if not node.tag.startswith(_TAG) or "/" in node.tag:
        raise ConfigError("`!` opens a YAML tag; put the text in single quotes", key=key, line=line)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, (*key, i), document, budget) for i, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, key, document, budget)
    if node.tag == f"{_TAG}null":
        return None
    if node.tag == f"{_TAG}bool" and key[-1] in _SWITCHES:
        return node.value.lower() in ("true", "yes", "on")
    # Anything else stays text as it was written, so that a job can be called 3.10 or `no`.
    return _text(node, key, line)


def _mapping(
    node: yaml.MappingNode, key: KeyPath, document: ConfigDocument, budget: list[int]
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name_node, value_node in node.value:
        line = name_node.start_mark.line + 1
        if not isinstance(name_node, yaml.ScalarNode):
            raise ConfigError("a key must be a word", key=key, line=line)
        name = _text(name_node, key, line)
        path = (*key, name)
        if path in document.lines:
            reason = f"the key is also given on line {document.lines[path]}"
            document.repeated.append(ConfigError(reason, key=path, line=line))
            continue
        document.lines[path] = line
        value = _value(value_node, path, document, budget)
        # A key with no value, as when all of its items are commented out, counts as absent.
        if value is not None:
            values[name] = value
    return values


def _key_part(part: str | int) -> str:
    """Format one part of a key's path for an error message.

    A key that is not a word is hidden, because an unquoted pattern with a colon reads as a key.
    """
    if isinstance(part, int):
        return f"[{part}]"
    is_word = part.isascii() and part.replace("_", "").replace("-", "").isalpha()
    return f".{part}" if is_word and len(part) <= 24 else ".…"


def _text(node: yaml.Node, key: KeyPath, line: int) -> str:
    try:
        # JSON-style escapes give a character beyond U+FFFF as two halves.
        text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise ConfigError("the text is not valid Unicode", key=key, line=line) from None
    return text
