"""Read a YAML file as nodes with line numbers. No object is constructed and no alias expanded."""

from collections.abc import Iterator
from functools import cached_property

import yaml

MAX_DEPTH = 40
MAX_NODES = 50_000

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PRINTED_KEYWORDS = {"true": "true", "false": "false", "null": "", "~": ""}


class Node:
    """A YAML value. If it is absent or of another type it reads as empty, so nothing raises."""

    def __init__(self, node: yaml.Node | None = None, key: yaml.Node | None = None) -> None:
        self._node, self._key = node, key or node

    def __bool__(self) -> bool:
        return self._node is not None

    def __getitem__(self, key: str) -> "Node":
        return self.entries.get(key, Node())

    @cached_property
    def entries(self) -> dict[str, "Node"]:
        pairs = self._node.value if isinstance(self._node, yaml.MappingNode) else ()
        return {key.value: Node(value, key) for key, value in pairs if isinstance(key.value, str)}

    @cached_property
    def items(self) -> list["Node"]:
        is_list = isinstance(self._node, yaml.SequenceNode)
        return [Node(item) for item in self._node.value] if self._node and is_list else []

    @property
    def text(self) -> str:
        return str(self._node.value) if isinstance(self._node, yaml.ScalarNode) else ""

    @property
    def printed(self) -> str:
        """The text as the runner prints it: unquoted, `3.10` is the number 3.1 and `~` is empty."""
        text = self.text
        if not isinstance(self._node, yaml.ScalarNode) or self._node.style:
            return text
        whole, dot, fraction = text.partition(".")
        if dot and whole.isdecimal() and fraction.isdecimal():
            return text.rstrip("0").removesuffix(".")
        return _PRINTED_KEYWORDS.get(text.lower(), text)

    @property
    def line(self) -> int:
        """The line of the value's key, or of the value if it has no key, or 0 if it is absent."""
        return self._key.start_mark.line + 1 if self._key else 0

    @property
    def column(self) -> int:
        """The column at which the value's key begins, counted from 0."""
        return self._key.start_mark.column if self._key else 0

    @property
    def text_line(self) -> int:
        """The line of the file on which `text` begins."""
        if not isinstance(self._node, yaml.ScalarNode):
            return self.line
        return self._node.start_mark.line + (2 if self._node.style in ("|", ">") else 1)

    @property
    def keeps_lines(self) -> bool:
        """Whether each line of `text` is one line of the file."""
        return isinstance(self._node, yaml.ScalarNode) and self._node.style == "|"

    @cached_property
    def lines(self) -> range:
        """The lines from the key to the last value inside it.

        A block's own end mark is of no use, because it lies at the start of what follows.
        """
        last: yaml.Node | None = self._node
        for _ in range(MAX_DEPTH):  # An alias can lead back to its own anchor.
            if not isinstance(last, yaml.CollectionNode) or last.flow_style or not last.value:
                break
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        if last is None:
            return range(0)
        end = last.end_mark.line + (1 if last.end_mark.column else 0)
        return range(self.line, max(end, self.line) + 1)


def read_document(text: str) -> Node:
    """Parse the text. The node is absent if the text is not YAML, or exceeds the limits."""
    try:
        if all(depth <= MAX_DEPTH and count <= MAX_NODES for count, depth in _depths(text)):
            return Node(yaml.compose(text, LOADER))
    except (yaml.YAMLError, ValueError):
        pass
    return Node()


def _depths(text: str) -> Iterator[tuple[int, int]]:
    """Yield the index and nesting depth of each parser event.

    The depth is checked first, because composing recurses and a deep file would exhaust the stack.
    """
    depth = 0
    for count, event in enumerate(yaml.parse(text, LOADER)):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        yield count, depth
