"""The input of a report, with its evidence and its places. Pure, and heavy enough for a thread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.diagnosis.repository.tree import Tree
from bot.report.state import CommitState, EarlierCommit, RunState
from bot.triage.load.inspection import Inspected
from bot.triage.records import MERGE_QUEUE
from bot.triage.state.drift import Drift
from bot.triage.state.evidence import EvidenceSources
from bot.triage.state.places import PlaceOrigin, origin_of, places_of, without_twins
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey


@dataclass(slots=True, kw_only=True)
class ReportFacts:
    """What `load_report` has loaded so far."""

    survey: Survey
    repository_url: str
    evidence: dict[int, EvidenceSources]
    """By the id of the failed run."""
    earlier_sha: str | None
    earlier: Sequence[Standing]
    """The failures of the commit that was the head before a push."""
    partial: bool
    """An outage kept something from being loaded."""
    is_snapshot: bool
    tree: Tree | None = None
    drifts: dict[int, Drift] = field(default_factory=dict)
    """By run, for those that tested a merge with a base that had moved."""
    inspected: Inspected = field(default_factory=Inspected)


def commit_state(facts: ReportFacts) -> CommitState:
    state, settings = facts.survey, facts.survey.settings
    origins = [_origin(standing, facts) for standing in state.standings]
    runs = tuple(_shown(*pair, facts) for pair in zip(state.standings, origins, strict=True))
    shown = [*state.failures, *(each.failure for each in facts.earlier if each.failure)]
    head = CommitState(
        sha=state.sha,
        repository_url=facts.repository_url,
        runs=runs,
        earlier=_earlier(facts),
        check_url=_check_url(facts),
        redact=settings.config.redact,
        withhold_log_text=settings.withhold_log_text or any(run.withheld for run in shown),
        config_problem=settings.problem,
        notes=tuple(_notes(facts)),
        is_snapshot=facts.is_snapshot,
        partial=facts.partial,
        partial_diff=bool(facts.inspected.diff and facts.inspected.diff.partial),
    )
    if facts.tree is None:
        return head
    return replace(head, places=places_of(head, facts.tree, origins))


def _origin(standing: Standing, facts: ReportFacts) -> PlaceOrigin:
    if (run := standing.failure) is None:
        return PlaceOrigin()
    return origin_of(run, facts.inspected.diagnoses, facts.drifts.get(run.id), facts.survey.sha)


def _shown(standing: Standing, origin: PlaceOrigin, facts: ReportFacts) -> RunState:
    if (failure := standing.failure) is None:
        return standing.shown()
    run = standing.shown(facts.evidence[failure.id], facts.inspected.diagnoses)
    return without_twins(run, facts.tree, origin.settled) if facts.tree else run


def _earlier(facts: ReportFacts) -> EarlierCommit | None:
    if not (facts.earlier_sha and facts.earlier):
        return None
    # The report pairs the two commits' runs by name, and a workflow may have been renamed.
    names = {each.latest.workflow_id: each.latest.workflow for each in facts.survey.standings}
    runs = (
        replace(each.shown(), workflow=names.get(each.latest.workflow_id, each.latest.workflow))
        for each in facts.earlier
    )
    return EarlierCommit(sha=facts.earlier_sha, runs=tuple(runs))


def _check_url(facts: ReportFacts) -> str:
    """A failure in the merge queue has its check run on the queue's commit."""
    state = facts.survey
    if state.pull is None:
        return ""
    if state.failures and all(run.event == MERGE_QUEUE for run in state.failures):
        return f"{facts.repository_url}/commit/{state.failures[-1].sha}/checks"
    return state.pull.html_url and f"{state.pull.html_url}/checks"


def _notes(facts: ReportFacts) -> Iterator[str]:
    runs = facts.survey.failures if facts.survey.pull else ()
    if any(run.event == "pull_request" and len(run.links) > 1 for run in runs):
        yield (
            "This branch is open against several bases, and GitHub does not say which of them "
            "the failed run tested."
        )
    if facts.survey.mixes_fingerprints:
        yield "An earlier whyred read some of these logs, so two entries may be the same failure."
