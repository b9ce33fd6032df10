"""The result type of the advisors, and the Markdown phrases that several of them use.

An advisor is a function that checks one kind of failure against the repository. It returns advice,
or None if it has nothing to say.
"""

from collections.abc import Iterable
from typing import NamedTuple

from bot.diagnosis.project import MAX_GROUP_CHARS

MAX_LISTED = 3


class Advice(NamedTuple):
    """A hint that is specific to this repository, and optionally a patch that applies it."""

    hint: str
    """The text that replaces the general hint. Untrusted text in it must go through `code`."""
    patch: str | None = None


def code(text: str) -> str:
    """Return untrusted text as a Markdown code span that the text cannot break out of."""
    words = " ".join(text.replace("`", "'").split())
    return f"`{words}`" if len(words) <= 2 * MAX_GROUP_CHARS else "a very long name"


def listed(names: Iterable[str], limit: int = MAX_LISTED) -> str:
    """Return the names as a phrase such as "`a`, `b` and 4 more", or "" if there are none."""
    distinct = list(dict.fromkeys(names))
    items = [code(name) for name in distinct[:limit]]
    if len(distinct) > limit:
        items.append(f"{len(distinct) - limit} more")
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def folder_name(folder: str) -> str:
    return code(folder) if folder else "the repository's root"
