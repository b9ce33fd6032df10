"""Bring a log, however it was saved, to UTF-8 with LF line ends, and refuse what is no log."""

import codecs

from bot.diagnosis import flattened
from bot.diagnosis.errors import NotALogError
from bot.diagnosis.patterns import Pattern

_SAMPLE = 16 << 10
_ERROR_PAGE_BYTES = 2 << 10
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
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
_WEB_PAGE = Pattern(r"(?i)^\s*(?:<!doctype html|<html)")
_STORAGE_ERROR = Pattern(r"^\s*(?:<\?xml[^>]*>\s*)?<Error>\s*<Code>(\w{1,60})</Code>")
_API_ERROR = Pattern(r'(?s)^\s*\{\s*"message"\s*:.*"(?:documentation_url|status)".*\}\s*$')
_BARE_STATUS = Pattern(r"^\s*(?:\d{3}:? )?(?:Not Found|Forbidden|Unauthorized|Bad Gateway)\s*$")


class Decoder:
    """Decides from the log's beginning, then converts it piece by piece."""

    def __init__(self, head: bytes, *, whole: bool) -> None:
        encoding = _wide_encoding(head)
        self._wide = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
        if encoding:
            head = head.decode(encoding, "replace").encode()
        _refuse_what_is_no_log(head, whole=whole)
        sample = head[:_SAMPLE]
        self._stamped = flattened.has_joined_timestamps(sample)
        one_line = b"\n" not in head.rstrip() and not self._stamped
        self._bare_returns = one_line and b"\r" in sample.rstrip()
        self._pasted = whole and not self._stamped
        self._held = b""

    def convert(self, data: bytes, *, last: bool = False) -> bytes:
        if self._wide:
            data = self._wide.decode(data, last).encode()
        if self._bare_returns:
            data = data.replace(b"\r", b"\n")
        if self._stamped:
            # A timestamp may straddle two pieces. It holds no space, so stop at the last one.
            data = self._held + data
            space = -1 if last else data.rfind(b" ", -64)
            data, self._held = (data, b"") if space < 0 else (data[:space], data[space:])
            return flattened.break_at_timestamps(data)
        return flattened.restore_paste(data) if self._pasted else data


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:1024:2], head[1:1024:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) > 0 and letters.count(0) < 0.1 * len(letters):
            return encoding
    return None


def _refuse_what_is_no_log(head: bytes, *, whole: bool) -> None:
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            raise NotALogError(f"this is {name}, not a log")
    sample = head[:_SAMPLE].removeprefix(codecs.BOM_UTF8)
    control = len(sample) - len(sample.translate(None, _CONTROL))
    if control > 2 + len(sample) // 50 or sample[:512].count(0) > 128:
        raise NotALogError("this is a binary file, not a log")
    if whole and not head.removeprefix(codecs.BOM_UTF8).strip():
        raise NotALogError("the log is empty")
    text = sample[:_ERROR_PAGE_BYTES].decode(errors="replace")
    if _WEB_PAGE.match(text):
        raise NotALogError("this is a web page, not a log; sign in and download the raw log")
    if whole and len(head) < _ERROR_PAGE_BYTES:
        if error := _STORAGE_ERROR.match(text):
            raise NotALogError(
                f"this is an error page ({error[1]}), not a log; a download link lasts one minute"
            )
        if _API_ERROR.match(text) or _BARE_STATUS.match(text):
            raise NotALogError("this is a server's error page, not a log; download it again")
