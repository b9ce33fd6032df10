"""Parse a stranger's XML, however it was saved, with no entities and in bounded memory."""

from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from bot.diagnosis.errors import JUnitError
from bot.diagnosis.junit.results import MAX_NODES
from bot.diagnosis.patterns import BytesPattern, Pattern
from bot.diagnosis.read.text import encoding_of

HEAD_BYTES = 8 << 10
"""A file's root element must begin within this many bytes."""
MAX_DEPTH = 100
MAX_NAMESPACE_CHARS = 200

_ENCODING_SAMPLE_BYTES = 64
_JUNIT_ROOT = Pattern(
    r"(?s)\x{feff}*\s*(?:(?:<\?[^>]*>|<!--(?:[^-]|-[^-])*-->)\s*)*"
    r"<(?:!DOCTYPE\s+)?testsuites?[\s/>\[]"
)
_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32)])
_CONTROL_REFERENCE = BytesPattern(
    rb"&#(?:0{0,6}(?:[0-8]|1[124-9]|2\d|3[01])|x0{0,6}(?:[0-8bcefBCEF]|1[0-9a-fA-F]));"
)
_ESCAPE_SPELLINGS = (
    *(b"\x1b", b"&#27;", b"&#x1b;", b"&#x1B;", b"&#x001B;"),
    *(b"#x1B", b"&amp#27;", b"&amp;#27;"),  # pytest and Surefire write these to stay valid XML.
)


def is_junit(head: bytes) -> bool:
    """Return whether a file that begins with these bytes is a JUnit report."""
    encoding = encoding_of(head[:_ENCODING_SAMPLE_BYTES]) if head else "utf_8"
    return bool(_JUNIT_ROOT.match(head[:HEAD_BYTES].decode(encoding, "replace")))


class TreeReader:
    """Parses documents. They share one limit on their elements and attributes."""

    def __init__(self) -> None:
        self.nodes = 0

    def root_of(self, data: bytes) -> Element:
        """Return the document's root element. Raises JUnitError."""
        data = _as_valid_utf8(data)
        # The parser builds all of an element's attributes before they can be counted.
        if data.count(b"=") - 2 * data.count(b"==") > MAX_NODES:
            raise too_many_nodes_error()
        builder = _BoundedTreeBuilder(MAX_NODES - self.nodes)
        parser = DefusedXMLParser(target=builder, encoding="utf-8", forbid_dtd=True)
        try:
            parser.feed(data)
            root: Element = parser.close()
        except ParseError as error:
            line = error.position[0]
            raise JUnitError(f"the XML is damaged or cut short at line {line:,}") from None
        except DefusedXmlException:
            raise JUnitError("the XML has a DOCTYPE, and entities are refused") from None
        finally:
            self.nodes += builder.nodes
        return root


def too_many_nodes_error() -> JUnitError:
    return JUnitError(f"more than the limit of {MAX_NODES:,} XML elements and attributes")


class _BoundedTreeBuilder:
    """The parser's target, which stops it at a limit."""

    def __init__(self, max_nodes: int) -> None:
        self.nodes = self._depth = 0
        self._max_nodes = max_nodes
        self._builder = TreeBuilder()
        self.data, self.close = self._builder.data, self._builder.close

    def start(self, tag: str, attributes: dict[str, str]) -> Element:
        self.nodes += 1 + len(attributes)
        self._depth += 1
        if self.nodes > self._max_nodes:
            raise too_many_nodes_error()
        if self._depth > MAX_DEPTH:
            raise JUnitError(f"the XML is nested deeper than the limit of {MAX_DEPTH}")
        return self._builder.start(tag, attributes)

    def end(self, tag: str) -> Element:
        self._depth -= 1
        return self._builder.end(tag)

    def start_ns(self, _prefix: str, address: str) -> None:
        # The parser copies the address into every name that is in the namespace.
        if len(address) > MAX_NAMESPACE_CHARS:
            raise JUnitError("the XML has a namespace whose name is too long")


def _as_valid_utf8(data: bytes) -> bytes:
    """Convert to UTF-8 without control characters, which runners write though XML forbids them.

    An escape becomes `^[`, so that its colour code is later removed as in a log.
    """
    if not data.isascii() or b"\0" in data[:_ENCODING_SAMPLE_BYTES]:
        text = data.decode(encoding_of(data), "replace").lstrip("\ufeff")
        data = text.replace("\ufffe", "").replace("\uffff", "").encode(errors="replace")
    for spelling in _ESCAPE_SPELLINGS:
        data = data.replace(spelling, b"^[")
    # Each round removes one spelling everywhere. A real report has only a few.
    for _ in _CONTROL_BYTES:
        if not (reference := _CONTROL_REFERENCE.search(data)):
            break
        data = data.replace(reference[0], b"")
    return data.translate(None, _CONTROL_BYTES).lstrip()
