"""What the demo replays: a repository, and the runs of a pull request and of its base."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bot.demo.github import FakeJob
from bot.diagnosis import Location

Workflows = Mapping[str, Sequence[FakeJob]]
"""Jobs by the name of their workflow."""


@dataclass(frozen=True, kw_only=True)
class Scenario:
    repository: str
    places: Iterable[Location] = ()
    """The repository gets a file of blank lines for each of these, long enough to hold its line."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The text of the repository's other files, by path."""
    changed: Mapping[str, str] = field(default_factory=lambda: {"README.md": "A change.\n"})
    """The files that the pull request writes."""
    on_pull: Workflows
    on_main: Workflows = field(default_factory=dict)

    def files(self) -> dict[str, str]:
        line_counts = {"README.md": 1}
        for place in self.places:
            line_counts[place.path] = max(line_counts.get(place.path, 1), place.line or 1)
        return {path: "\n" * count for path, count in line_counts.items()} | dict(self.sources)
