"""Building a report's input from what was loaded. It makes no call, and is run in a thread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.diagnosis.repository.tree import Tree
from bot.report.state import CommitState, EarlierCommit, RunState
from bot.triage.load.inspection import InspectionResults
from bot.triage.records import MERGE_QUEUE, RetryRecord
from bot.triage.state.drift import Drift
from bot.triage.state.evidence import EvidenceSources
from bot.triage.state.places import (
    PlaceOrigin,
    origin_of,
    places_in_commit,
    without_ambiguous_changes,
)
from bot.triage.state.retries import retry_of
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey


@dataclass(slots=True, kw_only=True)
class ReportFacts:
    """What `load_report` has loaded so far."""

    survey: Survey
    repository_url: str
    evidence: dict[int, EvidenceSources]
    """What each failed run is compared with, by the run's id."""
    earlier_sha: str | None
    earlier: Sequence[Standing]
    """The failures of the commit that was the head before a push."""
    partial: bool
    """An outage kept something from being loaded."""
    is_snapshot: bool
    retries: dict[int, RetryRecord] | None
    """The retries by run id, or None if no run is to be retried."""
    tree: Tree | None = None
    drifts: dict[int, Drift] = field(default_factory=dict)
    """The drift by run id, for the runs that tested a merge with a base that had moved."""
    inspected: InspectionResults = field(default_factory=InspectionResults)


def commit_state(facts: ReportFacts) -> CommitState:
    """Return the commit's runs with their evidence, and with their places mapped to its files."""
    survey, settings = facts.survey, facts.survey.loaded_config
    origins = [_place_origin(standing, facts) for standing in survey.standings]
    runs = tuple(
        _with_retry(_run_state(standing, origin, facts), standing, facts)
        for standing, origin in zip(survey.standings, origins, strict=True)
    )
    earlier_failures = [standing.failure for standing in facts.earlier if standing.failure]
    shown = [*survey.failures, *earlier_failures]
    commit = CommitState(
        sha=survey.sha,
        repository_url=facts.repository_url,
        runs=runs,
        earlier=_earlier_commit(facts),
        is_of_pull=survey.pull is not None,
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
        return commit
    return replace(commit, places=places_in_commit(commit, facts.tree, origins))


def _place_origin(standing: Standing, facts: ReportFacts) -> PlaceOrigin:
    if (run := standing.failure) is None:
        return PlaceOrigin()
    return origin_of(run, facts.inspected.diagnoses, facts.drifts.get(run.id), facts.survey.sha)


def _run_state(standing: Standing, origin: PlaceOrigin, facts: ReportFacts) -> RunState:
    if (failure := standing.failure) is None:
        return standing.to_run_state()
    run = standing.to_run_state(facts.evidence[failure.id], facts.inspected.diagnoses)
    return without_ambiguous_changes(run, facts.tree, origin.resolved_paths) if facts.tree else run


def _with_retry(run: RunState, standing: Standing, facts: ReportFacts) -> RunState:
    if facts.retries is None:
        return run
    return replace(run, retry=retry_of(standing, run, facts.survey, facts.retries))


def _earlier_commit(facts: ReportFacts) -> EarlierCommit | None:
    if not (facts.earlier_sha and facts.earlier):
        return None
    # The report pairs the two commits' runs by name, and a workflow may have been renamed.
    latest_runs = (standing.latest for standing in facts.survey.standings)
    current_names = {run.workflow_id: run.workflow for run in latest_runs}
    runs = []
    for standing in facts.earlier:
        name = current_names.get(standing.latest.workflow_id, standing.latest.workflow)
        runs.append(replace(standing.to_run_state(), workflow=name))
    return EarlierCommit(sha=facts.earlier_sha, runs=tuple(runs))


def _check_url(facts: ReportFacts) -> str:
    """Return the page of the check run. For a failure in the merge queue, that is the queue's."""
    survey = facts.survey
    if survey.pull is None:
        return ""
    if survey.failures and all(run.event == MERGE_QUEUE for run in survey.failures):
        return f"{facts.repository_url}/commit/{survey.failures[-1].sha}/checks"
    return f"{survey.pull.html_url}/checks" if survey.pull.html_url else ""


def _notes(facts: ReportFacts) -> Iterator[str]:
    runs = facts.survey.failures if facts.survey.pull else ()
    if any(run.event == "pull_request" and len(run.links) > 1 for run in runs):
        yield (
            "This branch is open against several bases, and GitHub does not say which of them "
            "the failed run tested."
        )
    if facts.survey.mixes_fingerprints:
        yield "An earlier whyred read some of these logs, so two entries may be the same failure."
