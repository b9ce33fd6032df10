"""Convert a log, however it was saved, to UTF-8 with LF line ends, and reject other files."""

import codecs

from bot.diagnosis.errors import NotALogError
from bot.diagnosis.patterns import Pattern, lazy_re
from bot.diagnosis.read import flattened
from bot.diagnosis.read.text import encoding_of

_SAMPLE_BYTES = 16 << 10
_ERROR_PAGE_BYTES = 2 << 10
_ENCODING_SAMPLE_BYTES = 64
"""This is enough for a byte order mark and some whole characters, wherever the log was cut."""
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
# NUL is left out, because a crash or a truncated file leaves runs of it in real logs.
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_TIMESTAMP_AFTER_RETURN = lazy_re(rb"\r\d{4}-\d\d-\d\dT")
_WEB_PAGE = Pattern(r"(?i)^\s*(?:<!doctype html|<html)")
_TEXT_AFTER_PAGE = Pattern(r"(?i)</html>\s*[^\s<]")
_STORAGE_ERROR = Pattern(r"^\s*(?:<\?xml[^>]*>\s*)?<Error>\s*<Code>(\w{1,60})</Code>")
_API_ERROR = Pattern(r'(?s)^\s*\{\s*"message"\s*:.*"(?:documentation_url|status)".*\}\s*$')
_BARE_STATUS = Pattern(r"^\s*(?:\d{3}:? )?(?:Not Found|Forbidden|Unauthorized|Bad Gateway)\s*$")


class Decoder:
    """Detects a log's encoding and line ends from its first chunk, and converts each chunk."""

    def __init__(self, head: bytes, *, whole: bool) -> None:
        """Inspect `head`, the first chunk. `whole` says that no other chunk follows."""
        for signature, name in _SIGNATURES.items():
            if head.startswith(signature):
                raise NotALogError(f"this is {name}, not a log")
        encoding = encoding_of(head[:_ENCODING_SAMPLE_BYTES])
        # Only UTF-16 and UTF-32 are converted here. The other encodings write line ends and
        # markers as ASCII does, so only the lines that are kept need decoding.
        is_wide = encoding in ("utf_16", "utf_32")
        self._wide_decoder = codecs.getincrementaldecoder(encoding)("replace") if is_wide else None
        if is_wide:
            head = head.decode(encoding, "replace").encode()
        _raise_if_not_a_log(head, whole=whole)
        head = head.replace(b"\0", b"")
        line_feeds = head.rstrip().count(b"\n")
        has_joined_timestamps = flattened.has_joined_timestamps(head, line_feeds)
        # A progress bar has many carriage returns too, but no timestamp follows them.
        returns = head.count(b"\r")
        if line_feeds and returns > 2 * line_feeds:
            returns = len(_TIMESTAMP_AFTER_RETURN.findall(head))
        self._returns_end_lines = returns > 2 * line_feeds
        self._breaks_at_timestamps = has_joined_timestamps and not self._returns_end_lines
        self._may_be_pasted = whole and not self._breaks_at_timestamps
        self._held_back = b""

    def convert(self, data: bytes, *, last: bool = False) -> bytes:
        if self._wide_decoder:
            data = self._wide_decoder.decode(data, last).encode()
        # A crash leaves runs of NUL, and so does UTF-16 that was piped or appended to a log.
        data = data.replace(b"\0", b"")
        if self._returns_end_lines:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._breaks_at_timestamps:
            # A timestamp may straddle two chunks. It contains no space, so the text from the last
            # space on is held back for the next chunk.
            data, self._held_back = self._held_back + data, b""
            space = -1 if last else data.rfind(b" ", -64)
            if space >= 0:
                data, self._held_back = data[:space], data[space:]
            return flattened.break_at_timestamps(data)
        return flattened.restore_paste(data) if self._may_be_pasted else data


def _raise_if_not_a_log(head: bytes, *, whole: bool) -> None:
    sample = head[:_SAMPLE_BYTES].removeprefix(codecs.BOM_UTF8)
    # A log may contain some lines of binary output. In a binary file, most lines are binary.
    lines = sample.split(b"\n")
    binary_lines = sum(_is_binary(line) for line in lines)
    if _is_binary(sample) and 2 * binary_lines >= len(lines):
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
    control = len(data) - len(data.translate(None, _CONTROL_BYTES))
    return control > 2 + len(data) // 50 or data[:512].count(b"\0\0") > 64
