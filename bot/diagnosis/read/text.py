"""Turn bytes into text: those of a log, a diff, a source file or a configuration."""

from charset_normalizer import from_bytes

CODE_PAGES = ["cp1252", "latin_1"]
_ENCODINGS = ["utf_8", "utf_16", "utf_32", *CODE_PAGES]


def encoding_of(data: bytes) -> str:
    """Return the encoding that a byte order mark names, or else the first that decodes `data`.

    The library's checks for plausible prose are turned off, because they take colour codes and
    hashes for garbled text.
    """
    return from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )[0].encoding


def text_of(data: bytes) -> str:
    """Decode `data`, choosing the encoding line by line if the whole is not Unicode.

    A log holds the output of many programs, and a diff many files, so their encodings can differ.
    """
    encoding = encoding_of(data)
    if encoding in CODE_PAGES and b"\n" in data:
        return "\n".join(map(text_of, data.split(b"\n")))
    return data.decode(encoding).removeprefix("\ufeff")
