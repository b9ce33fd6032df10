"""Bring a log, however it was saved, to UTF-8 with LF line ends, and refuse what is no log."""

import codecs

from bot.diagnosis.errors import NotALogError
from bot.diagnosis.patterns import Pattern, lazy_re
from bot.diagnosis.read import flattened
from bot.diagnosis.read.text import encoding_of

_SAMPLE = 16 << 10
_ERROR_PAGE_BYTES = 2 << 10
_MARKED_BYTES = 64
"""Enough for a byte order mark and whole characters, wherever the log was cut."""
_SIGNATURES = {
    b"\x1f\x8b": "a gzip file",
    b"PK\x03\x04": "a zip archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"%PDF-": "a PDF document",
    b"\x7fELF": "a program",
    b"\xfd7zXZ": "an xz file",
    b"\x28\xb5\x2f\xfd": "a zstd file",
}
# NUL is not here: a crash or a truncated file leaves runs of it in real logs.
_CONTROL = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_STAMP_AFTER_RETURN = lazy_re(rb"\r\d{4}-\d\d-\d\dT")
_WEB_PAGE = Pattern(r"(?i)^\s*(?:<!doctype html|<html)")
_TEXT_AFTER_PAGE = Pattern(r"(?i)</html>\s*[^\s<]")
_STORAGE_ERROR = Pattern(r"^\s*(?:<\?xml[^>]*>\s*)?<Error>\s*<Code>(\w{1,60})</Code>")
_API_ERROR = Pattern(r'(?s)^\s*\{\s*"message"\s*:.*"(?:documentation_url|status)".*\}\s*$')
_BARE_STATUS = Pattern(r"^\s*(?:\d{3}:? )?(?:Not Found|Forbidden|Unauthorized|Bad Gateway)\s*$")


class Decoder:
    """Decides from the log's beginning, then converts it piece by piece."""

    def __init__(self, head: bytes, *, whole: bool) -> None:
        for signature, name in _SIGNATURES.items():
            if head.startswith(signature):
                raise NotALogError(f"this is {name}, not a log")
        encoding = encoding_of(head[:_MARKED_BYTES])
        # Other encodings have ASCII's line ends and markers, and only the kept lines are decoded.
        wide = encoding in ("utf_16", "utf_32")
        self._wide = codecs.getincrementaldecoder(encoding)("replace") if wide else None
        head = head.decode(encoding, "replace").encode() if wide else head
        _refuse_what_is_no_log(head, whole=whole)
        head = head.replace(b"\0", b"")
        breaks = head.rstrip().count(b"\n")
        self._stamped = flattened.has_joined_timestamps(head, breaks)
        # A progress bar has many returns too, but no timestamp follows them.
        returns = head.count(b"\r")
        if breaks and returns > 2 * breaks:
            returns = len(_STAMP_AFTER_RETURN.findall(head))
        self._bare_returns = returns > 2 * breaks
        self._stamped &= not self._bare_returns
        self._pasted = whole and not self._stamped
        self._held = b""

    def convert(self, data: bytes, *, last: bool = False) -> bytes:
        if self._wide:
            data = self._wide.decode(data, last).encode()
        # A crash leaves runs of NUL, and so does UTF-16 that was piped or appended to a log.
        data = data.replace(b"\0", b"")
        if self._bare_returns:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._stamped:
            # A timestamp may straddle two pieces. It holds no space, so stop at the last one.
            data = self._held + data
            space = -1 if last else data.rfind(b" ", -64)
            data, self._held = (data, b"") if space < 0 else (data[:space], data[space:])
            return flattened.break_at_timestamps(data)
        return flattened.restore_paste(data) if self._pasted else data


def _refuse_what_is_no_log(head: bytes, *, whole: bool) -> None:
    sample = head[:_SAMPLE].removeprefix(codecs.BOM_UTF8)
    # A log may hold some lines of binary output. In a binary file most lines are such.
    lines = sample.split(b"\n")
    odd = sum(_is_binary(line) for line in lines)
    if _is_binary(sample) and 2 * odd >= len(lines):
        raise NotALogError("this is a binary file, not a log")
    if whole and not head.removeprefix(codecs.BOM_UTF8).strip():
        raise NotALogError("the log is empty")
    text = sample[:_ERROR_PAGE_BYTES].decode(errors="replace")
    if _WEB_PAGE.match(text) and not _TEXT_AFTER_PAGE.search(sample.decode(errors="replace")):
        raise NotALogError("this is a web page, not a log; sign in and download the raw log")
    if whole and len(head) < _ERROR_PAGE_BYTES:
        if error := _STORAGE_ERROR.match(text):
            raise NotALogError(
                f"this is an error page ({error[1]}), not a log; a download link lasts one minute"
            )
        if _API_ERROR.match(text) or _BARE_STATUS.match(text):
            raise NotALogError("this is a server's error page, not a log; download it again")


def _is_binary(data: bytes) -> bool:
    control = len(data) - len(data.translate(None, _CONTROL))
    return control > 2 + len(data) // 50 or data[:512].count(b"\0\0") > 64
