"""Turn kept bytes into lines of text, without timestamps, colour codes or progress bars.

The patterns here and in `unwrap` run on every kept line, where RE2's Python binding costs ten
times what `re` does. They use `re`, and stay linear by having only bounded or possessive repeats.
"""

from collections.abc import Iterable, Iterator

from bot.diagnosis.patterns import lazy_re
from bot.diagnosis.read.retention import Piece
from bot.diagnosis.read.text import text_of

LINE_END_CHARS = 2_000
"""Of a longer line this much of each end is read, which is far more than is ever shown."""

_ESCAPE = lazy_re(
    rb"\x1b(?:\[[0-?]{0,64}+[ -/]?[@-~]|\][^\x07\x1b\n]{0,512}+(?:\x07|\x1b\\)|[()][\dAB]|[=>78M])"
)
_ESCAPE_AS_TEXT = lazy_re(rb"\^\[\[[0-9;?]{0,64}+[A-Za-z]")
_CONTROL = bytes([*range(9), 11, 12, *range(14, 32), 127])
_STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9}+)?Z"
_AFTER_MARK = rf"(?:{_STAMP}|[^\x00-\x3e\x40-\x7f]{{1,3}}+\d?{_STAMP.replace('4', '3', 1)})"
"""A console shows a byte order mark in its own code page, which can swallow a digit too."""
_TIMESTAMP = lazy_re(rf"\n{_AFTER_MARK}(?: \d\d[OE][+ ]| |(?=\n))")
"""The runner's, or GitLab's with its stream number."""
_GH_PREFIX = lazy_re(
    rf"\n(?!{_AFTER_MARK})([^\t\n]{{1,300}}+)\t([^\t\n]{{1,300}}+)\t(?={_AFTER_MARK})"
)
"""`gh run view --log` puts the job's and the step's name before each line."""
_FIRST_TIME = lazy_re(_STAMP.encode())
_SECTION = lazy_re(r"(?:travis_(?:fold|time):(?:start|end)|section_(?:start|end)):\S*+")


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


def as_printed(line: bytes) -> str:
    """One line with every character that its program wrote, and nothing that the log put before."""
    text = "\n" + line.decode("utf-8-sig", "replace")
    if names := _GH_PREFIX.match(text):
        text = "\n" + text[names.end() :]
    stamp = _TIMESTAMP.match(text + "\n")
    return text[stamp.end() if stamp else 1 :]


def gh_names(data: bytes) -> tuple[str, str]:
    """The job and the step that the first lines are said to be from, or empty strings."""
    top = "\n" + data[:1_000].decode("utf-8-sig", "replace")
    found = _GH_PREFIX.search(top) if "\t" in top else None
    return (found[1], found[2].replace("UNKNOWN STEP", "")) if found else ("", "")


def time_of_line(data: bytes) -> str:
    """The line's timestamp in whole seconds, which sorts as text. Empty if it has none."""
    found = _FIRST_TIME.search(data, 0, 700)
    return found[0][:19].decode() if found else ""


def _clean(data: bytes) -> str:
    """The text with a line break before each line, so that patterns can begin with a literal."""
    data = data.replace(b"\r\n", b"\n")
    if b"\x1b" in data:
        data = _ESCAPE.sub(b"", data)
    if b"^" in data:
        data = _ESCAPE_AS_TEXT.sub(b"", data)
    text = text_of(b"\n" + data.translate(None, _CONTROL))
    for unseen in "\x85\u2028\u2029\ufeff":
        text = text.replace(unseen, "")
    # The further lines of a message have the names, and no timestamp.
    for job, step in list(dict.fromkeys(_GH_PREFIX.findall(text) if "\t" in text else ()))[:50]:
        text = text.replace(f"\n{job}\t{step}\t", "\n")
    return _TIMESTAMP.sub("\n", text).replace("\xa0", " ")


def _last_written(text: str) -> str:
    """What a terminal would show after the carriage returns of a progress bar."""
    parts = (_SECTION.sub("", part) for part in reversed(text.rsplit("\r", 8)))
    return next((part for part in parts if part.strip() and "\r" not in part), "")


def _ends(text: str) -> str:
    # The words at the cut are dropped whole: half a secret would not be recognised.
    start = text[:LINE_END_CHARS].rpartition(" ")[0]
    end = text[-LINE_END_CHARS:].partition(" ")[2]
    return f"{start} … {end}"
