"""Compute an id for a cause that stays the same across machines, shards, timings and addresses."""

from _blake2 import blake2b  # Importing it from hashlib would spend time and memory on OpenSSL.
from unicodedata import normalize

from bot.diagnosis.patterns import Pattern

FINGERPRINT_VERSION = 2
"""Raise this whenever the hashed parts change. Different versions cannot be compared."""

_MAX_CHARS_READ = 600
_TEMPORARY = r"(?:(?:/private)?/var/folders|/tmp|[^\s'\"]*/(?:_temp|Temp))/[^\s'\":,)]*"
_VARYING = Pattern(
    rf"{_TEMPORARY}"
    r"|\b0x[0-9a-fA-F]{5,}|@[0-9a-f]{5,8}\b|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|\b[0-9a-f]{12,}\b|\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d[\d:.,]*Z?|\b\d\d?:\d\d:\d\d[\d.,]*"
    r"|\b\d+(?:[.,]\d+)? ?(?:[nuµm]?s|secs?|seconds?|milliseconds?|m|mins?|minutes?|[KMGT]i?B)\b"
    r"|\b\d+m\d[\d.]*s\b|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b|(?:localhost|\]):\d{2,5}\b"
    r"|(?i:\b(?:pid|tid|port|process|thread|goroutine|shard|worker|attempt|rank|seed|gpu|device)"
    r"[ =:#_-]*\d+(?:/\d+)?)|==\d+==|\bgw\d+\b|\b\d{9,}\b|python3\.\d+|' \(\d+\) panicked"
)
"""Matches what changes between runs: temporary paths, addresses, ids, times, sizes and ports."""
_PLACE = Pattern(r"(\.[A-Za-z]\w*)(?::\d+(?::\d+)?|\(\d+(?:,\d+)*\)|:\[\d+,\d+\]|:? line \d+)")
"""Matches a file's extension with a position after it, as in `.py:12:5` or `.cs(12,5)`."""
_FOLDERS = Pattern(
    r"(^|[\s'\"(=])(?:[A-Za-z]:)?"
    r"/(?:home|Users|opt|usr|__w|a|builds|var)/[^\s'\":]*/"
)
_QUANTITY = Pattern(r"\d[\d.,]*")


def fingerprint(*parts: str) -> str:
    """Return the hash of the parts, as 16 hexadecimal digits."""
    # The text is normalised because macOS writes accents in file names in decomposed form.
    text = normalize("NFC", "\0".join(parts))
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def stable_text(text: str, *, quantities: bool = True) -> str:
    """Return the text without the parts that differ from run to run.

    Other numbers are kept, since status 404 is not status 500, unless `quantities` is false.
    """
    text = text[:_MAX_CHARS_READ].replace("\\", "/")
    text = _PLACE.sub(lambda place: place[1], _VARYING.sub("#", text))
    if "/" in text:
        text = _FOLDERS.sub(lambda folders: folders[1], text)
    return " ".join((text if quantities else _QUANTITY.sub("#", text)).split())
