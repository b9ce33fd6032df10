"""A commit's report before it is laid out: its causes, its counts and its remarks."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote

from bot.diagnosis.model import Finding, Location
from bot.report.causes import Cause, failing, group_causes, is_gate
from bot.report.scrubbing import Scrubber
from bot.report.state import Head, Run, RunStatus
from bot.report.text import counted, cut

NAME_WIDTH = 100
NOTE_WIDTH = 500
MAX_NOTES = 5

WITHHELD = (
    "Nothing from the logs is shown, because the redact patterns in .github/whyred.yml "
    "cannot be read."
)


class Report:
    """All text that leaves this class is scrubbed. The causes' own text is not: use `finding`."""

    def __init__(self, head: Head) -> None:
        self.head = head
        self.scrub = Scrubber(head.redact)
        self._findings: dict[int, Finding] = {}

    @cached_property
    def causes(self) -> list[Cause]:
        return group_causes(self.head.runs)

    @cached_property
    def has_one_job(self) -> bool:
        return len(_failures(self.causes)) == 1

    def finding(self, cause: Cause) -> Finding | None:
        """What may be shown of a cause."""
        raw = cause.first.finding
        # A finding that was stored while log text was withheld has none.
        if raw is None or self.head.withhold_log_text or not (raw.headline or raw.excerpt):
            return None
        if id(raw) not in self._findings:
            self._findings[id(raw)] = self.scrub.finding(raw)
        return self._findings[id(raw)]

    def name(self, text: str) -> str:
        return cut(self.scrub.line(text).strip(), NAME_WIDTH) or "(unnamed)"

    def workflows(self, runs: Iterable[Run]) -> list[str]:
        return sorted({self.name(run.workflow) for run in runs})

    def runs(self, status: RunStatus) -> list[Run]:
        return [run for run in self.head.runs if run.status == status]

    def in_tree(self, place: Location | None) -> Location | None:
        """The place in the repository, unless it is unknown or its path is itself a secret."""
        found = self.head.places.get(place) if place else None
        return found if found and self.scrub.leaves_alone(found.path) else None

    def file_url(self, place: Location | None) -> str:
        found = self.in_tree(place)
        if not found or not self.head.repository_url:
            return ""
        # Without `plain`, GitHub renders Markdown and the like, and ignores the line.
        plain = "?plain=1" if found.path.endswith((".md", ".rst", ".mdx", ".adoc")) else ""
        line = f"{plain}#L{found.line}" if found.line else ""
        return f"{self.head.repository_url}/blob/{self.head.sha}/{quote(found.path)}{line}"

    @property
    def commit(self) -> str:
        return self.scrub.line(self.head.sha[:7])

    @cached_property
    def heading(self) -> str:
        """Such as `2 causes behind 7 failed jobs`."""
        everywhere = _failures(self.causes)
        unanalysed = sum(run.unanalysed for run in failing(self.head.runs))
        total = len(everywhere) + unanalysed
        runs = sum(everywhere.values())
        noun = "workflow" if runs == total else "job" if not runs else "check"
        failed = counted(total, f"failed {noun}")
        clear = [cause for cause in self.causes if cause.clear]
        if self.head.withhold_log_text:
            return failed
        if not clear:
            return f"No clear cause was found for {failed}"
        explained = len(_failures(clear))
        share = f"{explained:,} of " if explained < total else ""
        return f"{counted(len(clear), 'cause')} behind {share}{failed}"

    @cached_property
    def counts(self) -> list[str]:
        """The jobs and runs that have no entry."""
        red = failing(self.head.runs)
        shown = _failures(self.causes)
        gates = sum(is_gate(job) and id(job) not in shown for run in red for job in run.jobs)
        checks = "checks" if gates == 1 else "check"
        counts = (
            (sum(run.cancelled for run in red), "job", "cancelled after these"),
            (gates, "failed job", f"that only {checks} the others"),
            (len(self.runs("pending")), "workflow", "still running"),
        )
        return [f"{counted(number, noun)} {rest}" for number, noun, rest in counts if number]

    @cached_property
    def notes(self) -> list[str]:
        """Sentences about what the report lacks."""
        red = failing(self.head.runs)
        notes = []
        if unanalysed := sum(run.unanalysed for run in red):
            notes.append(f"Not analysed: {counted(unanalysed, 'failed job')} past the limit.")
        omitted = [job.diagnosis.omitted for run in red for job in run.jobs if job.diagnosis]
        if jobs := sum(map(bool, omitted)):
            further = counted(max(omitted), "further cause")
            where = (
                f"{further} in one job" if jobs == 1 else f"up to {further} in each of {jobs} jobs"
            )
            notes.append(f"Only in the logs: {where}.")
        return notes + self.sentences(self.head.notes)

    def sentences(self, notes: Iterable[str]) -> list[str]:
        distinct = list(dict.fromkeys(notes))[:MAX_NOTES]
        return [cut(self.scrub.line(note), NOTE_WIDTH) for note in distinct]

    def earlier(self) -> "Report | None":
        """The previous commit's failures in the workflows that have not passed since."""
        if self.head.earlier is None:
            return None
        passed = {run.workflow for run in self.runs("passed")}
        runs = tuple(
            replace(run, status="failed")
            for run in failing(self.head.earlier.runs)
            if run.workflow not in passed
        )
        if not runs:
            return None
        sha = self.head.earlier.sha
        return Report(
            replace(self.head, sha=sha, runs=runs, earlier=None, places={}, check_url="", notes=())
        )


def _failures(causes: Iterable[Cause]) -> dict[int, bool]:
    """The distinct jobs and jobless runs, each with whether it is a run."""
    return {
        id(seen.job or seen.run): seen.job is None for cause in causes for seen in cause.sightings
    }
