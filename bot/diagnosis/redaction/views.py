"""Rewrite a text in other forms, so that the patterns for plain commands and URLs apply to it.

The patterns here have a fixed width or are possessive, so they are linear in `re`.
"""

import re
from collections.abc import Iterator, Sequence

from bot.diagnosis.patterns import lazy_re

_ESCAPE = lazy_re(r"%(?:25)?([2-7][\dA-Fa-f])|\\u00([2-7][\da-f])|\\{1,7}+([\"'/])|&(quot|amp);")
_ARGUMENT_LIST = lazy_re(r"""["'\[ ]-{1,2}[A-Za-z][^\s"',]{0,200}+(?:["'][, \])]|, )""")
_LIST_ITEM = lazy_re(
    # Python puts the whole list in quotes, so in `'['mysql'` the first two quotes are no pair.
    r"""(?:\bb)?(["'])(?![\[(]b?\1)([^\s"']{1,500}+)\1|,(?=[\s"'])\s{0,40}+|\](?!\w)"""
)


def views_of(text: str) -> Iterator[tuple[str, Sequence[int]]]:
    """Yield each form, with the offset in `text` of each of its characters and of its end."""
    offsets: Sequence[int] = range(len(text) + 1)
    yield text, offsets
    if any(character in text for character in "%\\&") and _ESCAPE.search(text):
        removed = {
            offset
            for escape in _ESCAPE.finditer(text)
            for offset in range(escape.start() + 1, escape.end())
        }
        text = _ESCAPE.sub(_unescaped, text)
        offsets = [offset for offset in offsets if offset not in removed]
        yield text, offsets
    if _ARGUMENT_LIST.search(text):
        # A list of arguments becomes a command line, with spaces for its quotes and commas.
        yield _LIST_ITEM.sub(lambda item: f"{item[2] or ''} ".rjust(len(item[0])), text), offsets


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return escape[3] or {"quot": '"', "amp": "&"}[escape[4]]
