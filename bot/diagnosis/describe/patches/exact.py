"""Restore a diff's lines as the tool printed them, with the characters that the reader drops."""

from collections.abc import Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.cleaning import as_printed
from bot.diagnosis.signs import sign_table

_COLOUR = Pattern(r"\x1b(?:\[[0-9;]*[mK]|\(B)")
_HEADERS = ("diff ", "index ", "--- ", "+++ ", "@@ -")
_MATCHER_MARK = "##[error]"
_CARRIAGE_RETURN_COLOUR = "\x1b[41m"
"""git marks an added CR in this colour, and the runner ends the line at the CR."""


def exact_lines(raw: Sequence[bytes], step_end: Sequence[bytes], *, has_gutter: bool) -> list[str]:
    """Return the raw lines of a diff as text, without colours and without the runner's marks.

    `step_end` holds the step's last lines, which show how the log itself ends a line. An escape
    sequence that may belong to the file is left in. A form with a gutter never has such a sequence.
    """
    # The runner drops every CR from the output, but logs from other sources keep them.
    if raw[0].endswith(b"\r") and any(line.endswith(b"\r") for line in step_end):
        raw = [line.removesuffix(b"\r") for line in raw]
    lines = [_without_marker(as_printed(line)) for line in raw]
    if not any(line.startswith("\x1b") for line in lines):
        return lines
    return [_COLOUR.sub("", line) if has_gutter else _without_colour(line) for line in lines]


def _headers() -> tuple[str, ...]:
    return (*_HEADERS, *sign_table("diff_reader"))


def _without_marker(line: str) -> str:
    """Remove the `##[error]` that a problem matcher puts before a diff's header.

    Before a row it is left in, because it may have been the file's own text: the runner obeys the
    mark anywhere in a line, and drops what stood before it.
    """
    rest = line.removeprefix(_MATCHER_MARK)
    return rest if rest.startswith(_headers()) else line


def _without_colour(line: str) -> str:
    """Remove a row's colours, unless an escape sequence in it may belong to the file.

    Tools colour a row's sign, its text as a whole, and the white space around the text. A sequence
    in the middle of the text is therefore in doubt.
    """
    plain = _COLOUR.sub("", line)
    text = _COLOUR.sub("\x1b", line).lstrip("\x1b")[1:].strip("\x1b \t\r")
    in_doubt = "\x1b" in text or line.endswith(_CARRIAGE_RETURN_COLOUR)
    return line if in_doubt and not plain.lstrip("\ufeff").startswith(_headers()) else plain
