"""A scenario made of the user's own logs: one failed job for each."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.demo.github import FakeJob
from bot.demo.scenario import Scenario
from bot.diagnosis import Location, diagnose, read_log

MAX_FILE_LINES = 1_000_000


class OwnLogs:
    """Keeps a plain copy of each log in `folder`, for the stand-in to serve."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._jobs: dict[str, FakeJob] = {}
        self._places: list[Location] = []
        self.assumed_failed: list[str] = []
        """The jobs whose logs do not show that they failed."""

    def add(self, name: str, chunks: Iterable[bytes], *, may_have_passed: bool = False) -> None:
        """Raises DiagnosisError for what is no log.

        The diagnosis made here only arranges the stand-in. What the demo shows is the server's.
        """
        copy = self._folder / f"{len(self._jobs)}.log"
        log = read_log(_copied(chunks, copy))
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
            self._places += map(_in_repository, filter(None, (finding.location, *finding.places)))

    def scenario(self) -> Scenario:
        places = [place for place in self._places if place.path]
        return Scenario(
            repository="octo/yours", places=places, on_pull={"CI": [*self._jobs.values()]}
        )


def _copied(chunks: Iterable[bytes], path: Path) -> Iterator[bytes]:
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            yield chunk


def _in_repository(place: Location) -> Location:
    parts = (part for part in place.path.split("/") if part.strip(".") and not part.endswith(":"))
    return Location("/".join(parts), min(place.line or 1, MAX_FILE_LINES))
