"""Turn bytes into text: those of a log, a diff, a source file or a configuration."""

from charset_normalizer import from_bytes

CODE_PAGES = ["cp1252", "latin_1"]
_ENCODINGS = ["utf_8", "utf_16", "utf_32", *CODE_PAGES]


def encoding_of(data: bytes) -> str:
    """The one that a byte order mark names, or else the first that fits.

    The library's guesses at prose are off, since it takes colour codes and hashes for garbling.
    """
    return from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )[0].encoding


def text_of(data: bytes) -> str:
    """A log holds many programs' output and a diff many files, so a code page is one line's."""
    encoding = encoding_of(data)
    if encoding in CODE_PAGES and b"\n" in data:
        return "\n".join(map(text_of, data.split(b"\n")))
    return data.decode(encoding).removeprefix("\ufeff")
