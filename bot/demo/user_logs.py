"""Build a scenario from the user's own logs, with one job for each."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.demo.github import FakeJob
from bot.demo.scenario import Scenario
from bot.diagnosis import Location, diagnose, read_log

MAX_FILE_LINES = 1_000_000


class UserLogs:
    """Collects the logs, and keeps a plain copy of each in `folder` for the stand-in to serve."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._jobs: dict[str, FakeJob] = {}
        self._places: list[Location] = []
        self.assumed_failed: list[str] = []
        """The jobs whose logs do not show that they failed."""

    def add(self, name: str, chunks: Iterable[bytes], *, may_have_passed: bool = False) -> None:
        """Add a job with this log. Raises DiagnosisError if the data is not a log.

        The diagnosis made here only sets up the stand-in. The demo shows the server's diagnosis.
        """
        copy = self._folder / f"{len(self._jobs)}.log"
        log = read_log(_copying_to(chunks, copy))
        shows_failure = diagnose(log).verdict == "failed"
        name = posixpath.basename(name.replace("\\", "/")).encode(errors="replace").decode()
        while name in self._jobs:
            name += "'"
        if may_have_passed and not shows_failure:
            self._jobs[name] = FakeJob(name, "success")
            return
        self._jobs[name] = FakeJob(name, log=copy)
        if not shows_failure:
            self.assumed_failed.append(name)
        for finding in diagnose(log, conclusion="failure").findings:
            for place in (finding.location, *finding.places):
                if place:
                    self._places.append(_as_repository_location(place))

    def scenario(self) -> Scenario:
        places = [place for place in self._places if place.path]
        return Scenario(
            repository="octo/yours", places=places, on_pull={"CI": [*self._jobs.values()]}
        )


def _copying_to(chunks: Iterable[bytes], path: Path) -> Iterator[bytes]:
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            yield chunk


def _as_repository_location(place: Location) -> Location:
    """Return the place with a relative path, free of `..` and drive letters, and a bounded line."""
    parts = (part for part in place.path.split("/") if part.strip(".") and not part.endswith(":"))
    return Location("/".join(parts), min(place.line or 1, MAX_FILE_LINES))
