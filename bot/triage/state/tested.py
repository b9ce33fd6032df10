"""Which code a run tested, so that nothing is said of it that holds only for another commit."""

from typing import Literal, NamedTuple

from bot.triage.records import MERGE_QUEUE, RunRecord
from bot.triage.state.survey import Survey

_COMMIT_EVENTS = ("push", "schedule", "workflow_dispatch", "release", "create", MERGE_QUEUE)
"""Runs for these events test their own commit.

Runs for others, such as `pull_request_target` and `workflow_run`, often check out another one.
"""
_DIFF_EVENTS = ("pull_request", "push")
"""Runs for these events test one pull request's diff. The merge queue tests others' changes too."""


class TestedCode(NamedTuple):
    """The code that a run checked out."""

    kind: Literal["commit", "merge", "unknown"]
    """The run tested `sha` itself, its merge with `base`, or code of which nothing is known."""
    sha: str
    base: str = ""
    """The commit that `sha` was merged into. It is empty if that is not known."""
    pull_and_base: tuple[int, str] | None = None
    """The pull request whose diff was tested, and its base. It is None unless there is just one."""


def tested_by(run: RunRecord, survey: Survey) -> TestedCode:
    pull_and_base = _pull_and_base(survey) if _tested_a_diff(run, survey) else None
    if run.event == "pull_request":
        return TestedCode("merge", run.sha, base_of(run, survey), pull_and_base)
    if run.event in _COMMIT_EVENTS:
        return TestedCode("commit", run.sha, "", pull_and_base)
    return TestedCode("unknown", survey.sha)


def base_of(run: RunRecord, survey: Survey) -> str:
    """Return the commit that the run merged the head into, or "" if there is no known one.

    The merge can be made on a later tip than the pull request names, so the log is asked first.
    """
    is_queue_merge = run.event == MERGE_QUEUE and run.sha != survey.sha
    if run.event != "pull_request" and not is_queue_merge:
        return ""
    for diagnosis in run.diagnoses.values():
        if diagnosis.merged_head == survey.sha and diagnosis.merged_into:
            return diagnosis.merged_into
    for link in survey.links_of(run):
        if link.base_sha:
            return link.base_sha
    return survey.pull.base_sha if survey.pull else ""


def workflow_file(run: RunRecord) -> str:
    """Return the path of the run's workflow, without any `@ref` at its end.

    The path of one of GitHub's own workflows, such as `dynamic/pages/…`, is in no tree.
    """
    file, separator, _ = run.path.partition("@")
    return file if separator and file.endswith((".yml", ".yaml")) else run.path


def _tested_a_diff(run: RunRecord, survey: Survey) -> bool:
    return run.sha == survey.sha and run.event in _DIFF_EVENTS and not run.withheld


def _pull_and_base(survey: Survey) -> tuple[int, str] | None:
    """Return the one pull request that the failed runs belong to, and the base of its diff."""
    runs = [run for run in survey.failures if _tested_a_diff(run, survey)]
    links = {link.pull: link for run in runs for link in survey.links_of(run)}
    if len(links) != 1:
        return None
    [link] = links.values()
    base_sha = link.base_sha
    if survey.pull and survey.pull.base_ref != link.base_ref:
        base_sha = survey.pull.base_sha  # The pull request was given another base after the run.
    return link.pull, base_sha or link.base_ref
