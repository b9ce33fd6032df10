"""Restore the symbols that a Windows console garbled by decoding UTF-8 with its own code page.

Tools mark their reports with `✖`, `›` and `•`, and parsers do not recognise a report without them.
Letters are left alone: text in another language may look the same, and a secret may hold them.
"""

import re

from bot.diagnosis.patterns import lazy_re

_CODE_PAGES = {"Γ": "cp437", "Ô": "cp850", "â": "cp1252"}
"""The code pages, by how each shows the first UTF-8 byte of the symbols from U+2000 to U+2FFF."""
_GARBLED_SYMBOL = lazy_re(r"[ΓÔâ][^\x00-\x7f]{2}")


def with_symbols_restored(text: str) -> str:
    may_be_garbled = any(first_char in text for first_char in _CODE_PAGES)
    return _GARBLED_SYMBOL.sub(_restored_symbol, text) if may_be_garbled else text


def _restored_symbol(match: re.Match[str]) -> str:
    try:
        return match[0].encode(_CODE_PAGES[match[0][0]]).decode()
    except UnicodeError:
        return match[0]
