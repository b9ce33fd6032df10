"""A cache that lets a short-lived process send each GET request only once.

githubkit's HTTP cache cannot do this: it revalidates every request, is shared by the whole
process, and buffers downloads.
"""

from collections.abc import Sequence
from typing import NamedTuple

import httpx

_TOPICS = (
    ("/check-runs",),
    ("/comments", "/reviews"),
    ("/issues",),
    ("/actions/runs",),
)
"""Groups of route fragments. A write invalidates every group that has a fragment in its route."""


class _CachedResponse(NamedTuple):
    route: str
    response: httpx.Response


class ResponseCache:
    def __init__(self) -> None:
        self._entries: dict[httpx.URL, _CachedResponse] = {}

    def get(self, url: httpx.URL) -> httpx.Response | None:
        entry = self._entries.get(url)
        return entry.response if entry else None

    def put(self, url: httpx.URL, route: str, response: httpx.Response) -> None:
        self._entries[url] = _CachedResponse(route, response)

    def invalidate(self, written_route: str) -> None:
        """Drop the responses that a write to this route may have made stale."""
        stale_fragments: list[str] = []
        for topic in _TOPICS:
            if _contains_any(written_route, topic):
                stale_fragments += topic
        self._entries = {
            url: entry
            for url, entry in self._entries.items()
            if not _contains_any(entry.route, stale_fragments)
        }

    def clear(self) -> None:
        self._entries.clear()


def _contains_any(route: str, fragments: Sequence[str]) -> bool:
    return any(fragment in route for fragment in fragments)
