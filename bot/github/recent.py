"""Answers that a short-lived process reuses, so that it asks GitHub each question once."""

import httpx

_TOPICS = (
    ("/check-runs",),
    ("/comments", "/reviews"),
    ("/issues",),
    ("/actions/runs",),
)
"""A write outdates the answers of every topic that its route names."""


class RecentAnswers:
    def __init__(self) -> None:
        self._answers: dict[httpx.URL, tuple[str, httpx.Response]] = {}

    def get(self, url: httpx.URL) -> httpx.Response | None:
        return self._answers[url][1] if url in self._answers else None

    def keep(self, url: httpx.URL, route: str, answer: httpx.Response) -> None:
        self._answers[url] = route, answer

    def outdate(self, written_route: str) -> None:
        words = [word for topic in _TOPICS if _names(written_route, topic) for word in topic]
        self._answers = {
            url: kept for url, kept in self._answers.items() if not _names(kept[0], tuple(words))
        }

    def clear(self) -> None:
        self._answers.clear()


def _names(route: str, words: tuple[str, ...]) -> bool:
    return any(word in route for word in words)
