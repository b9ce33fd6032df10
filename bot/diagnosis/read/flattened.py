"""Restore the line breaks of a log that lost them when it was pasted."""

from bot.diagnosis.patterns import Pattern, lazy_re

# This pattern has a fixed width, so it is linear in `re`, which substitutes far faster than RE2.
_JOINED_TIMESTAMP = lazy_re(rb" (?=(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z)")
_JOINED_MARKER = lazy_re(_JOINED_TIMESTAMP.pattern + rb".{28,31}##\[")
_TIMESTAMPED_LINE = lazy_re(rb"\n\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z ")

_LONG_LINE = 160
_MAX_LINE_BREAKS = 12
_EXCEPTION = r"(?:[A-Za-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception|Interrupt)"
_LINE_START = Pattern(
    r'\s(File "[^"]+", line \d|Traceback \(most recent|During handling of the above'
    rf"|The above exception was|(?:E +|Caused by: )?{_EXCEPTION}(?: \[\w+\])?: |Caused by: "
    r"|at (?:async |new )?[\w$.<>/]+ ?\([^()]*(?::\d+|Method|Source)\)|at (?:file:|node:|/)\S+:\d"
    r"|(?:##\[error\])?[\w./\\-]+\.\w+(?::\d+(?::\d+)?|\(\d+,\d+\)): |##\[\w+\]|npm (?:ERR!|error) "
    r"|error(?:\[E\d+\])?: |--> |--- FAIL: |=== RUN |FAILED \S+::|E +assert |\[(?:ERROR|INFO)\] "
    r"|make(?:\[\d+\])?: |={5,} [\w ,.]+ ={5,}|_{3,} \S+ _{3,})"
)
_FRAME = Pattern(r'", line \d+, in \S+ ')
_UNFINISHED_ENDINGS = (":", ": fatal", " -", "]", "raise", "except")


def has_joined_timestamps(head: bytes, breaks: int) -> bool:
    """Return whether `head`, which has `breaks` line breaks, is timestamped lines joined by spaces.

    One line that lists many times, in a log whose other lines are whole, does not count.
    """
    if breaks > len(head) // _LONG_LINE or len(_JOINED_TIMESTAMP.findall(head)) <= 3 * breaks + 1:
        return False
    return breaks < 3 or bool(_JOINED_MARKER.search(head))


def break_at_timestamps(data: bytes) -> bytes:
    return _JOINED_TIMESTAMP.sub(b"\n", data)


def restore_paste(data: bytes) -> bytes:
    """Break a whole log without timestamps where well-known kinds of line must have begun.

    Only a log that is mostly one line is touched, since breaking renumbers its lines.
    """
    if data.count(b"\n") > _MAX_LINE_BREAKS or _TIMESTAMPED_LINE.search(data):
        return data
    lines = data.decode(errors="replace").split("\n")
    longest = max(lines, key=len)
    if len(longest) < _LONG_LINE or len(longest) < 0.8 * sum(map(len, lines)):
        return data
    pieces = _split_at_line_starts(longest)
    if len(pieces) < 3:
        return data
    lines[lines.index(longest)] = _FRAME.sub(lambda frame: f"{frame[0][:-1]}\n", "\n".join(pieces))
    return "\n".join(lines).encode()


def _split_at_line_starts(text: str) -> list[str]:
    pieces: list[str] = []
    start = 0
    for match in _LINE_START.finditer(text):
        piece = text[start : match.start()].rstrip()
        always_starts_line = match[1].startswith(("File ", "at ", "Traceback", "##["))
        if always_starts_line or not piece.endswith(_UNFINISHED_ENDINGS):
            pieces.append(piece)
            start = match.end() - len(match[1])
    return [*pieces, text[start:]]
