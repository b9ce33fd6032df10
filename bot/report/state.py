"""What is known about a commit, which is the input of every report. All names are untrusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.diagnosis.model import Diagnosis, ExcerptLine, Finding, Location
from bot.diagnosis.patterns import Pattern

EvidenceKind = Literal[
    "fails_on_base", "mended_on_base", "passes_on_base", "passed_on_retry", "flaky_before"
]
"""`mended_on_base`: the base had this failure when the pull request was tested, but is fixed."""
INHERITED: tuple[EvidenceKind, ...] = ("fails_on_base", "mended_on_base")
FLAKY: tuple[EvidenceKind, ...] = ("passed_on_retry", "flaky_before")
RunStatus = Literal["pending", "passed", "failed", "silent"]
"""`silent`: the run finished with nothing to report, for example because it was skipped,
superseded, or cancelled by a person."""
RetryObstacle = Literal[
    "cancelled",
    "deploys",
    "unread",
    "permission",
    "pull_limit",
    "repository_limit",
    "outdated",
    "overtaken",
    "refused",
]
"""Why a run was not retried, although every cause in it is transient."""
RetryStatus = Literal["planned", "running", "passed", "failed", "stopped"] | RetryObstacle
"""A retry is `planned` until the run has ended and the obstacles have been checked. It is `stopped`
if its attempt was cancelled."""
MAX_RETRIES_PER_PULL = 5
MAX_RETRIES_PER_REPOSITORY = 20
"""Both limits are on any 24 hours, since a stranger can print a 503 on purpose."""
UnreadReason = Literal[
    "missing", "expired", "too_large", "not_a_log", "download", "error", "waiting", "forgotten"
]
"""Why a job has no diagnosis. In order: a 404, a 410, a log past a limit, a log that is not text,
a failed download, a bug in whyred, a log that waits its turn (as under a rate limit), and findings
that `/whyred forget` has deleted."""
UNREAD_MESSAGES: dict[UnreadReason, str] = {
    "missing": "GitHub has no log",
    "expired": "The log has expired",
    "too_large": "The log is too large to analyse",
    "not_a_log": "The log is empty or is not text",
    "download": "The log could not be downloaded",
    "error": "whyred failed while reading the log",
    "waiting": "The log has not been read yet",
    "forgotten": "A writer had the findings deleted",
}
_REFUSAL = Pattern(
    r"(?i)\b40[134]\b|unauthori[sz]ed|forbidden|denied|authentication|credentials|\btoken\b"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """What another run shows about a failure, such as that the base branch has it too."""

    kind: EvidenceKind
    url: str
    """The job or run that shows it."""
    branch: str = ""
    """The base branch, for the kinds that refer to it."""
    since: str = ""
    """For `fails_on_base`, the commit of the base on which the failure was first seen."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """A language model's explanation of a cause. All of its text is untrusted."""

    cause: str
    fix: str = ""
    model: str
    cited: tuple[ExcerptLine, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedJob:
    """A job that failed or timed out. One whose diagnosis says `gate` is only counted."""

    name: str
    url: str = ""
    """The job's `html_url`."""
    conclusion: str = "failure"
    diagnosis: Diagnosis | None = None
    unread: UnreadReason | None = None
    """Why the log was not read. There may still be a diagnosis, made from the job's annotations."""
    evidence: Mapping[str, tuple[Evidence, ...]] = field(default_factory=dict)
    """Keyed by fingerprint. It is shown only for findings that pass `can_have_evidence`."""
    early: bool = False
    """It failed in the attempt that is still running, and not in the one before."""
    explanations: Mapping[str, Explanation] = field(default_factory=dict)
    """Keyed by the fingerprint of the finding that is explained."""

    def __post_init__(self) -> None:
        # The diagnosis itself is changed, so that its JSON and every report agree.
        if self.diagnosis and self.evidence:
            diagnosis = _with_flaky_causes_transient(self.diagnosis, self.evidence)
            diagnosis = _with_causes_ordered_by_evidence(diagnosis, self.evidence)
            object.__setattr__(self, "diagnosis", diagnosis)


@dataclass(frozen=True, slots=True, kw_only=True)
class Retry:
    """What whyred does about a run whose causes are all transient, under `retry: true`."""

    status: RetryStatus
    url: str = ""
    """The page of the attempt that whyred started."""
    earlier_attempt: "RunState | None" = None
    """The attempt that was run again."""
    job: str = ""
    """For `deploys`, the job that may do so."""

    def was_for(self, finding: Finding) -> bool:
        """Whether the attempt that was run again had this cause."""
        jobs = self.earlier_attempt.jobs if self.earlier_attempt else ()
        findings = (earlier for job in jobs if job.diagnosis for earlier in job.diagnosis.findings)
        return any(earlier.fingerprint == finding.fingerprint for earlier in findings)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunState:
    """The latest attempt of one workflow's run."""

    workflow: str
    url: str = ""
    status: RunStatus
    jobs: tuple[FailedJob, ...] = ()
    """In a pending run, the jobs that are not `early` are shown as running again."""
    running: tuple[str, ...] = ()
    """The names of a pending run's unfinished jobs, where they are known."""
    diagnosis: Diagnosis | None = None
    """The diagnosis of a run that failed without a failed job, as with a broken workflow file."""
    cancelled: int = 0
    """Jobs that were cancelled because others failed."""
    unanalysed: int = 0
    """Failed jobs past the limit of jobs per run."""
    merge_queue: bool = False
    """It ran on the merge queue's commit, not on the head itself."""
    forgotten: bool = False
    """It did not pass, and `/whyred forget` has deleted its findings. Its status is `silent`."""
    retried: Evidence | None = None
    """For a passed run, an earlier attempt that failed: the run passed on retry."""
    retry: Retry | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class EarlierCommit:
    """The failures of the commit that was the head before a push."""

    sha: str
    runs: tuple[RunState, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class CommitState:
    """A commit with every run that is known for it."""

    sha: str
    repository_url: str = ""
    """The repository's `html_url`, for links to commits and files."""
    runs: tuple[RunState, ...] = ()
    earlier: EarlierCommit | None = None
    """Shown while this commit has no failure, for the workflows that have not passed since."""
    places: Mapping[Location, Location] = field(default_factory=dict)
    """Maps a place as the log gave it (see `places_in`) to that place in this commit's tree.

    A place that is absent gets no link and no annotation. One whose line is None gets a link to
    the file only.
    """
    is_of_pull: bool = False
    """The report is a pull request's, where commands can be given."""
    check_url: str = ""
    """The check run that holds the full report."""
    redact: tuple[str, ...] = ()
    """The repository's current redact patterns."""
    withhold_log_text: bool = False
    """The repository's redact patterns cannot be read, so nothing from a log may be posted."""
    config_problem: str | None = None
    """What is wrong with `.github/whyred.yml`, as plain text."""
    notes: tuple[str, ...] = ()
    """Plain sentences, such as a limit that was reached."""
    muted: bool = False
    is_snapshot: bool = False
    """The report may not be updated when a run ends, so it must not say that one is running."""
    partial: bool = False
    """An outage hid the other runs or the places. This state is correct, but may be incomplete."""
    partial_diff: bool = False
    """The pull request's diff is past GitHub's limits, so only part of it was read."""


def _with_flaky_causes_transient(
    diagnosis: Diagnosis, evidence: Mapping[str, tuple[Evidence, ...]]
) -> Diagnosis:
    """Mark the causes that have passed on retry before as transient, unless the base has them."""

    def marked(finding: Finding) -> Finding:
        kinds = {item.kind for item in evidence.get(finding.fingerprint, ())}
        is_flaky = not kinds.isdisjoint(FLAKY) and kinds.isdisjoint(INHERITED)
        if is_flaky and can_have_evidence(finding) and _can_mend_itself(finding):
            return replace(finding, transient=True)
        return finding

    return replace(diagnosis, findings=tuple(map(marked, diagnosis.findings)))


def _can_mend_itself(finding: Finding) -> bool:
    """Whether a pass on retry shows that another attempt was all that the failure needed.

    A refused token or a missing package passes once somebody has mended it outside the commit. A
    job that ran out of time would take that time again.
    """
    if finding.test:
        return finding.kind not in ("permission", "config", "dependency")
    if finding.kind == "timeout" or _REFUSAL.search(finding.message):
        return False
    return finding.kind not in ("permission", "config", "policy", "dependency", "cancelled")


def _with_causes_ordered_by_evidence(
    diagnosis: Diagnosis, evidence: Mapping[str, tuple[Evidence, ...]]
) -> Diagnosis:
    """Order the causes: those of this commit alone, then flaky ones, then those of the base too.

    Findings that cannot be compared with other runs keep their positions.
    """

    def sort_key(finding: Finding) -> tuple[bool, bool]:
        kinds = {item.kind for item in evidence.get(finding.fingerprint, ()) if item.url}
        is_inherited = not kinds.isdisjoint(INHERITED)
        is_flaky = not kinds.isdisjoint(FLAKY)
        return is_inherited, is_flaky

    causes = iter(sorted(filter(can_have_evidence, diagnosis.findings), key=sort_key))
    findings = (
        next(causes) if can_have_evidence(finding) else finding for finding in diagnosis.findings
    )
    return replace(diagnosis, findings=tuple(findings))


def can_have_evidence(finding: Finding) -> bool:
    """Whether a finding is specific enough to be compared with other runs."""
    return finding.fatal and finding.confidence != "low" and not finding.exit_code_only
