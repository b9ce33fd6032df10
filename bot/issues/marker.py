"""Recognising an issue as whyred's, and finding whyred's part of its body. It makes no calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from bot.diagnosis.patterns import Pattern
from bot.issues.results import NO_JOB
from bot.report.markdown.marker import is_quoted
from bot.report.text import paragraphs

MAX_JOBS = 100
FOOTER = (
    "<sub>whyred edits this issue, and closes it when the jobs that failed pass. If you close it, "
    "there is no other until the workflow has passed and failed again.</sub>"
)

_END = "<!-- whyred:end -->"
# For example: <!-- whyred:issue workflow=7 failed=120 seen=123 120:test%20(3.12) 118:lint -->
_MARKER = Pattern(
    r"<!-- whyred:issue workflow=(\d{1,19}) (failed|passed)=(\d{1,19})"
    r"(?: seen=(\d{1,19}))?((?: \d{1,19}:[^\s>]*)*) -->"
)
_FOOTERS = Pattern(r"<sub>whyred edits this issue, [^<]*</sub>")
_UNSAFE = Pattern(r"[^\pL\pN_.,()/]")


@dataclass(frozen=True, slots=True)
class IssueMarker:
    """The hidden comment in an issue's body, which records what the issue last reported."""

    workflow: int
    run: int
    """The id of the newest run in the report, or of the run that passed."""
    passed: bool = False
    broken: Mapping[str, int] = field(default_factory=dict)
    """The run in which each job last failed. GitHub deletes runs, and the Action stores none."""
    seen: int = 0
    """The newest run that has been looked at."""

    def __str__(self) -> str:
        words = [f"workflow={self.workflow}", f"{'passed' if self.passed else 'failed'}={self.run}"]
        if not self.passed:
            newest = sorted(self.broken.items(), key=lambda job: (-job[1], job[0]))[:MAX_JOBS]
            words += [f"seen={self.seen}", *(f"{run}:{_escaped(name)}" for name, run in newest)]
        return f"<!-- whyred:issue {' '.join(words)} -->"


@dataclass(frozen=True, slots=True)
class IssueBody:
    """An issue's body. People write above and below whyred's part."""

    marker: IssueMarker
    text: str = ""
    """whyred's part, without the footer."""
    above: str = ""
    below: str = ""

    @classmethod
    def parse(cls, body: str) -> "IssueBody | None":
        """Split an issue's body, or return None if it has no marker or only quotes one.

        The first marker and the last end marker count, because the text between them quotes logs.
        """
        body = body.replace("\r\n", "\n")
        match = next(iter(_MARKER.finditer(body)), None)
        if not match:
            return None
        above, _, rest = body.partition(match[0])
        if is_quoted(above, rest):
            return None
        run, passed = int(match[3]), match[2] == "passed"
        jobs = (word.partition(":") for word in match[5].split())
        broken = {unquote(name): int(run_id) for run_id, _, name in jobs}
        if not broken and not passed:
            broken = {NO_JOB: run}
        marker = IssueMarker(int(match[1]), run, passed, broken, int(match[4] or 0))
        text, below = _split_at_end(rest)
        return cls(marker, text.strip(), above.rstrip(), below.lstrip("\n").rstrip())

    def __str__(self) -> str:
        footer = "" if self.marker.passed else FOOTER
        return paragraphs(self.above, str(self.marker), self.text, footer, _END, self.below)


def _escaped(name: str) -> str:
    return _UNSAFE.sub(lambda match: quote(match[0], safe="").replace("-", "%2D"), name)


def _split_at_end(rest: str) -> tuple[str, str]:
    """Return whyred's text and what follows it. If the end marker is gone, the footer ends it."""
    text, end, below = rest.rpartition(_END)
    if not end:
        text, below = rest, ""
    if footers := list(_FOOTERS.finditer(text)):
        text, _, between = text.rpartition(footers[-1][0])
        below = paragraphs(between.strip(), below.lstrip("\n"))
    return text, below
