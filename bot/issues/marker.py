"""How an issue is known again, and which part of its body is whyred's. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from bot.diagnosis.patterns import Pattern
from bot.issues.results import NO_JOB
from bot.report.markdown.marker import is_quoted
from bot.report.text import paragraphs

MOST_JOBS = 100
FOOTER = (
    "<sub>whyred edits this issue, and closes it when the jobs that failed pass. If you close it, "
    "there is no other until the workflow has passed and failed again.</sub>"
)

_END = "<!-- whyred:end -->"
_MARKER = Pattern(
    r"<!-- whyred:issue workflow=(\d{1,19}) (failed|passed)=(\d{1,19})"
    r"(?: seen=(\d{1,19}))?((?: \d{1,19}:[^\s>]*)*) -->"
)
_FOOTERS = Pattern(r"<sub>whyred edits this issue, [^<]*</sub>")
_UNSAFE = Pattern(r"[^\pL\pN_.,()/]")


@dataclass(frozen=True, slots=True)
class Marker:
    """What an issue last told."""

    workflow: int
    run: int
    """The newest run in its report, or the one that passed."""
    passed: bool = False
    broken: Mapping[str, int] = field(default_factory=dict)
    """The run in which each job last failed. GitHub deletes runs, and the Action keeps none."""
    seen: int = 0
    """The newest run that has been looked at."""

    def __str__(self) -> str:
        words = [f"workflow={self.workflow}", f"{'passed' if self.passed else 'failed'}={self.run}"]
        if not self.passed:
            newest = sorted(self.broken.items(), key=lambda job: (-job[1], job[0]))[:MOST_JOBS]
            words += [f"seen={self.seen}", *(f"{run}:{_escaped(name)}" for name, run in newest)]
        return f"<!-- whyred:issue {' '.join(words)} -->"


@dataclass(frozen=True, slots=True)
class Body:
    """An issue's body. People write above and below whyred's part."""

    marker: Marker
    text: str = ""
    """Without the footer."""
    above: str = ""
    below: str = ""

    @classmethod
    def of(cls, body: str) -> "Body | None":
        """The first marker counts, and the last end, because the text between them quotes logs."""
        body = body.replace("\r\n", "\n")
        found = next(iter(_MARKER.finditer(body)), None)
        if not found:
            return None
        above, _, rest = body.partition(found[0])
        if is_quoted(above, rest):
            return None
        run, passed = int(found[3]), found[2] == "passed"
        jobs = (word.partition(":") for word in found[5].split())
        broken = {unquote(name): int(run_id) for run_id, _, name in jobs}
        broken = broken or ({} if passed else {NO_JOB: run})
        marker = Marker(int(found[1]), run, passed, broken, int(found[4] or 0))
        text, below = _split_at_end(rest)
        return cls(marker, text.strip(), above.rstrip(), below.lstrip("\n").rstrip())

    def __str__(self) -> str:
        footer = "" if self.marker.passed else FOOTER
        return paragraphs(self.above, str(self.marker), self.text, footer, _END, self.below)


def _escaped(name: str) -> str:
    return _UNSAFE.sub(lambda found: quote(found[0], safe="").replace("-", "%2D"), name)


def _split_at_end(rest: str) -> tuple[str, str]:
    """whyred's text, and what follows. Without the comment that ends it, the footer does."""
    text, end, below = rest.rpartition(_END)
    if not end:
        text, below = rest, ""
    if footers := list(_FOOTERS.finditer(text)):
        text, _, between = text.rpartition(footers[-1][0])
        below = paragraphs(between.strip(), below.lstrip("\n"))
    return text, below
