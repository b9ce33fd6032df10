"""Other readings of a text, in which the patterns for plain commands and URLs apply.

These patterns are of fixed width or possessive, so linear in Python's own engine.
"""

import re
from collections.abc import Iterator, Sequence

from bot.diagnosis.patterns import lazy_re

_ESCAPE = lazy_re(r"%(?:25)?([2-7][\dA-Fa-f])|\\u00([2-7][\da-f])|\\{1,7}+([\"'/])|&(quot|amp);")
_LIST = lazy_re(r"""["'\[ ]-{1,2}[A-Za-z][^\s"',]{0,200}+(?:["'][, \])]|, )""")
_ITEM = lazy_re(
    # Python puts the whole list in quotes, so in `'['mysql'` the first two quotes are no pair.
    r"""(?:\bb)?(["'])(?![\[(]b?\1)([^\s"']{1,500}+)\1|,(?=[\s"'])\s{0,40}+|\](?!\w)"""
)


def views_of(text: str) -> Iterator[tuple[str, Sequence[int]]]:
    """Each reading, with the place in `text` of each of its characters and of its end."""
    places: Sequence[int] = range(len(text) + 1)
    yield text, places
    if any(sign in text for sign in "%\\&") and _ESCAPE.search(text):
        inner = {at for one in _ESCAPE.finditer(text) for at in range(one.start() + 1, one.end())}
        text, places = _ESCAPE.sub(_unescaped, text), [at for at in places if at not in inner]
        yield text, places
    if _LIST.search(text):
        # A list of arguments becomes a command line, with spaces for its quotes and commas.
        yield _ITEM.sub(lambda one: f"{one[2] or ''} ".rjust(len(one[0])), text), places


def _unescaped(found: re.Match[str]) -> str:
    code = found[1] or found[2]
    return chr(int(code, 16)) if code else found[3] or {"quot": '"', "amp": "&"}[found[4]]
