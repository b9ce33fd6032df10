"""Turn kept bytes into lines of text, without timestamps, colour codes or progress bars.

The patterns here and in `unwrap` run on every kept line, where RE2's Python binding costs ten
times what `re` does. They use `re`, and stay linear by having only bounded or possessive repeats.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from bot.diagnosis.retention import Piece

LINE_END_CHARS = 2_000
"""Of a longer line this much of each end is read, which is far more than is ever shown."""

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}+[ -/]?[@-~]|\][^\x07\x1b\n]{0,512}+(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78M])"
    r"|\^\[\[[0-9;?]{0,64}+[A-Za-z]"
)
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029\ufeff]")
_STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9}+)?Z"
_TIMESTAMP = re.compile(rf"\n{_STAMP}(?: \d\d[OE][+ ]| |(?=\n))")
"""The runner's, or GitLab's with its stream number."""
_GH_PREFIX = re.compile(rf"([^\t\n]{{1,300}}+)\t([^\t\n]{{1,300}}+)\t(?=\ufeff?{_STAMP})")
"""`gh run view --log` puts the job's and the step's name before each line."""
_GH_COLUMNS = re.compile(r"\n[^\t\n]{1,300}+\t[^\t\n]{1,300}+\t")
_FIRST_TIME = re.compile(_STAMP.encode())
_SECTION = re.compile(r"(?:travis_(?:fold|time):(?:start|end)|section_(?:start|end)):\S*+")


def text_lines(pieces: Iterable[Piece]) -> Iterator[tuple[int, str]]:
    """Each kept line once, with its number in the log, in order."""
    next_line = 0
    for piece in pieces:
        for number, text in enumerate(_clean(piece.data).split("\n")[1:-1], piece.first_line):
            if number < next_line:
                continue
            if "\r" in text:
                text = _last_written(text)
            if len(text) > 2 * LINE_END_CHARS:
                text = _ends(text)
            if text.startswith(("travis_", "section_")):
                text = _SECTION.sub("", text)
            yield number, text
        next_line = max(next_line, piece.next_line)


def gh_names(data: bytes) -> tuple[str, str]:
    """The job and the step that the first line is said to be from, or empty strings."""
    found = _GH_PREFIX.match(data[:1_000].decode("utf-8-sig", "replace"))
    return (found[1], found[2].replace("UNKNOWN STEP", "")) if found else ("", "")


def time_of_line(data: bytes, start: int = 0) -> str | None:
    """The line's timestamp in whole seconds, which sorts as text."""
    found = _FIRST_TIME.search(data, start, start + 700)
    return found[0][:19].decode() if found else None


def _clean(data: bytes) -> str:
    """The text with a line break before each line, so that patterns can begin with a literal."""
    text = "\n" + _decoded(data).replace("\r\n", "\n")
    if _GH_PREFIX.match(text, 1):
        text = _GH_COLUMNS.sub("\n", text)
    if "\x1b" in text or "^[" in text:
        text = _ESCAPE.sub("", text)
    return _TIMESTAMP.sub("\n", _UNSEEN.sub("", text)).replace("\xa0", " ")


def _decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 mostly come from a Windows program, in its own code page."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(_code_page())


@cache
def _code_page() -> dict[int, str]:
    return {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def _last_written(text: str) -> str:
    """What a terminal would show after the carriage returns of a progress bar."""
    parts = (_SECTION.sub("", part) for part in reversed(text.rsplit("\r", 8)))
    return next((part for part in parts if part.strip() and "\r" not in part), "")


def _ends(text: str) -> str:
    # The words at the cut are dropped whole: half a secret would not be recognised.
    start = text[:LINE_END_CHARS].rpartition(" ")[0]
    end = text[-LINE_END_CHARS:].partition(" ")[2]
    return f"{start} … {end}"
