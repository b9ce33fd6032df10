"""Restore the line breaks of a log that lost them when it was pasted."""

from bot.diagnosis.patterns import Pattern, lazy_re

# Of fixed width, so linear in Python's own engine, which substitutes far faster than RE2's binding.
_JOINED_TIMESTAMP = lazy_re(rb" (?=(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z)")
_JOINED_MARKER = lazy_re(_JOINED_TIMESTAMP.pattern + rb".{28,31}##\[")
_STAMPED_LINE = lazy_re(rb"\n\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z ")

_LONG_LINE = 160
_MOST_LINES = 12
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
_NEEDS_ITS_MESSAGE = (":", ": fatal", " -", "]", "raise", "except")


def has_joined_timestamps(head: bytes, breaks: int) -> bool:
    """Not for one line that lists many times, in a log whose other lines are whole."""
    if breaks > len(head) // _LONG_LINE or len(_JOINED_TIMESTAMP.findall(head)) <= 3 * breaks + 1:
        return False
    return breaks < 3 or bool(_JOINED_MARKER.search(head))


def break_at_timestamps(data: bytes) -> bytes:
    return _JOINED_TIMESTAMP.sub(b"\n", data)


def restore_paste(data: bytes) -> bytes:
    """Break a whole log without timestamps where lines of well-known shapes must have begun.

    Only a log that is mostly one line is touched, since breaking renumbers its lines.
    """
    if data.count(b"\n") > _MOST_LINES or _STAMPED_LINE.search(data):
        return data
    lines = data.decode(errors="replace").split("\n")
    longest = max(lines, key=len)
    if len(longest) < _LONG_LINE or len(longest) < 0.8 * sum(map(len, lines)):
        return data
    pieces = _pieces(longest)
    if len(pieces) < 3:
        return data
    lines[lines.index(longest)] = _FRAME.sub(lambda frame: f"{frame[0][:-1]}\n", "\n".join(pieces))
    return "\n".join(lines).encode()


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    start = 0
    for found in _LINE_START.finditer(text):
        piece = text[start : found.start()].rstrip()
        new_frame = found[1].startswith(("File ", "at ", "Traceback", "##["))
        if new_frame or not piece.endswith(_NEEDS_ITS_MESSAGE):
            pieces.append(piece)
            start = found.end() - len(found[1])
    return [*pieces, text[start:]]
