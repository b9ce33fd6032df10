"""Turn kept bytes into lines of text, without timestamps, colour codes or progress bars.

The patterns here and in `unwrap` run on every kept line, where RE2's Python binding costs ten
times what `re` does. They use `re`, and stay linear by having only bounded or possessive repeats.
"""

from collections.abc import Iterable, Iterator

from bot.diagnosis.patterns import lazy_re
from bot.diagnosis.read.retention import LogPiece
from bot.diagnosis.read.text import text_of

LINE_END_CHARS = 2_000
"""A very long line is cut to this much of each end, which is far more than is ever shown."""

_ESCAPE = lazy_re(
    rb"\x1b(?:\[[0-?]{0,64}+[ -/]?[@-~]|\][^\x07\x1b\n]{0,512}+(?:\x07|\x1b\\)|[()][\dAB]|[=>78M])"
)
_ESCAPE_AS_TEXT = lazy_re(rb"\^\[\[[0-9;?]{0,64}+[A-Za-z]")
_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32), 127])
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9}+)?Z"
_TIME_AFTER_BOM = rf"(?:{_TIME}|[^\x00-\x3e\x40-\x7f]{{1,3}}+\d?{_TIME.replace('4', '3', 1)})"
"""Matches a time, which may follow a garbled byte order mark.

A console shows the mark in its own code page, and that can swallow the year's first digit too.
"""
_TIMESTAMP = lazy_re(rf"\n{_TIME_AFTER_BOM}(?: \d\d[OE][+ ]| |(?=\n))")
"""Matches the runner's timestamp, or GitLab's with its stream number."""
_GH_PREFIX = lazy_re(
    rf"\n(?!{_TIME_AFTER_BOM})([^\t\n]{{1,300}}+)\t([^\t\n]{{1,300}}+)\t(?={_TIME_AFTER_BOM})"
)
"""`gh run view --log` puts the job's and the step's name before each line."""
_TIME_BYTES = lazy_re(_TIME.encode())
_SECTION = lazy_re(r"(?:travis_(?:fold|time):(?:start|end)|section_(?:start|end)):\S*+")


def text_lines(pieces: Iterable[LogPiece]) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each kept line, in order, and once even if pieces overlap."""
    next_line = 0
    for piece in pieces:
        for number, text in enumerate(_clean(piece.data).split("\n")[1:-1], piece.first_line):
            if number < next_line:
                continue
            if "\r" in text:
                text = _last_overwrite(text)
            if len(text) > 2 * LINE_END_CHARS:
                text = _without_middle(text)
            if text.startswith(("travis_", "section_")):
                text = _SECTION.sub("", text)
            yield number, text
        next_line = max(next_line, piece.next_line)


def as_printed(line: bytes) -> str:
    """Return a line exactly as its program wrote it, without the prefix that the log added."""
    text = "\n" + line.decode("utf-8-sig", "replace")
    if names := _GH_PREFIX.match(text):
        text = "\n" + text[names.end() :]
    timestamp = _TIMESTAMP.match(text + "\n")
    return text[timestamp.end() if timestamp else 1 :]


def gh_names(data: bytes) -> tuple[str, str]:
    """Return the job and step names that `gh` put before the first lines, or empty strings."""
    top = "\n" + data[:1_000].decode("utf-8-sig", "replace")
    match = _GH_PREFIX.search(top) if "\t" in top else None
    return (match[1], match[2].replace("UNKNOWN STEP", "")) if match else ("", "")


def time_of_line(data: bytes) -> str:
    """Return the line's timestamp in whole seconds, which sorts as text, or an empty string."""
    match = _TIME_BYTES.search(data, 0, 700)
    return match[0][:19].decode() if match else ""


def _clean(data: bytes) -> str:
    """Decode `data`, and remove escape codes, control characters and timestamps.

    The result has a line break before each line, so that patterns can begin with a literal.
    """
    data = data.replace(b"\r\n", b"\n")
    if b"\x1b" in data:
        data = _ESCAPE.sub(b"", data)
    if b"^" in data:
        data = _ESCAPE_AS_TEXT.sub(b"", data)
    text = text_of(b"\n" + data.translate(None, _CONTROL_BYTES))
    for invisible in "\x85\u2028\u2029\ufeff":
        text = text.replace(invisible, "")
    if "\t" in text:
        # The names are replaced as plain text, because `gh` also puts them before the further
        # lines of a message, which have no timestamp for the pattern to match.
        for job, step in list(dict.fromkeys(_GH_PREFIX.findall(text)))[:50]:
            text = text.replace(f"\n{job}\t{step}\t", "\n")
    return _TIMESTAMP.sub("\n", text).replace("\xa0", " ")


def _last_overwrite(text: str) -> str:
    """Return what a terminal would show after the carriage returns of a progress bar."""
    parts = (_SECTION.sub("", part) for part in reversed(text.rsplit("\r", 8)))
    return next((part for part in parts if part.strip() and "\r" not in part), "")


def _without_middle(text: str) -> str:
    # The words at the cut are dropped whole: half a secret would not be recognised.
    start = text[:LINE_END_CHARS].rpartition(" ")[0]
    end = text[-LINE_END_CHARS:].partition(" ")[2]
    return f"{start} … {end}"
