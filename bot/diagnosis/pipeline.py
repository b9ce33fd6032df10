"""Diagnose a log by calling the stages in order. Each stage takes values and returns values."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

from bot.diagnosis.describe.diagnosis import describe
from bot.diagnosis.describe.job_facts import facts_and_scripts, with_job_name
from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.model import Conclusion, Diagnosis
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.step import parse_step
from bot.diagnosis.rank.gathering import gather
from bot.diagnosis.rank.ranking import rank
from bot.diagnosis.rank.steps import fatal_failures, survived_failures
from bot.diagnosis.rank.verdict import verdict_of
from bot.diagnosis.read.reader import Log, read_log
from bot.diagnosis.repository.versions import versions_in, with_upgrades, with_versions
from bot.diagnosis.steps.job import Job, known_verdict
from bot.diagnosis.steps.outcome import Consequences, outcome_of, survived_steps
from bot.diagnosis.steps.overlap import separate_overlapping_steps
from bot.diagnosis.steps.step import steps_of

ReadWorkflow = Callable[[JobFacts, Mapping[int, str]], Consequences]
"""A callback that says which failed steps were fatal, according to the workflow file.

It is given the job's facts, and the script of each failed step by the step's first log line.
"""


def diagnose(
    log: Log | bytes | Iterable[bytes],
    *,
    conclusion: Conclusion | None = None,
    job: Job | None = None,
    baseline: Log | None = None,
    workflow: ReadWorkflow | None = None,
) -> Diagnosis:
    """Find why a job failed.

    `conclusion`, or else the job's, says how the job is known to have ended. `baseline` is a
    passing log, whose versions are compared with this one's. A Log may be diagnosed more than once.
    `workflow` is asked which failed steps were fatal, if the API does not say.
    Raises DiagnosisError if `log` is bytes that cannot be read.
    """
    log = log if isinstance(log, Log) else read_log(log)
    steps = separate_overlapping_steps(steps_of(log, job), job)
    outcome = outcome_of(steps, job)
    is_unambiguous = len(outcome.failed) == 1 and outcome.verdict == known_verdict(conclusion, job)
    if workflow and outcome.failed and not is_unambiguous and not (job and job.steps):
        outcome = outcome_of(steps, job, workflow(*facts_and_scripts(log, steps)))
    rules = Rulebook(log.project, catalogue(), log.budget)
    ranking_of = cache(lambda step: rank(gather(parse_step(step, rules.catalogue), rules), rules))

    verdict = known_verdict(conclusion, job) or verdict_of(
        outcome, ranking_of(outcome.blamed[0].step)
    )
    fatal = []
    if verdict == "failed":
        fatal = fatal_failures(outcome, [ranking_of(suspect.step) for suspect in outcome.suspects])
    others = survived_steps(steps, outcome, [step.source for step in fatal])
    survived = [survived_failures(other, ranking_of(other.step)) for other in others]

    diagnosis = describe(log, steps, rules, verdict, fatal, survived, gate=outcome.is_gate)
    diagnosis = with_job_name(diagnosis, job, log)
    if baseline and (passing := versions_in(baseline)):
        diagnosis = with_upgrades(with_versions(diagnosis, log), passing)
    return diagnosis
