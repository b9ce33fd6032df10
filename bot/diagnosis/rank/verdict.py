"""Decide whether a job failed when only its log can tell."""

from bot.diagnosis.model import Verdict
from bot.diagnosis.rank.ranking import Ranking
from bot.diagnosis.steps.outcome import LogOutcome
from bot.diagnosis.steps.successes import reports_success

LAST_OUTPUT = 12
"""A log that does not say how it ended has failed if it stops this few lines after a failure."""


def verdict_of(outcome: LogOutcome, ranking: Ranking) -> Verdict:
    """Return the job's verdict. `ranking` is for the first step that the outcome blames."""
    gathered, best = ranking.gathered, ranking.best
    if outcome.verdict == "failed" or outcome.is_certain or not best:
        return outcome.verdict
    if any(reports_success(line.text) for line in gathered.lines if line.number > best.number):
        return outcome.verdict
    if outcome.verdict == "passed":
        # An action can exit with a failure and print no `##[error]`; a script cannot.
        step = gathered.step
        is_action = step.header and not step.runs_script and step.name != step.command
        tests_failed = ranking.reports_failure and best.block.test
        return "failed" if is_action and tests_failed else "passed"
    last_numbers = {line.number for line in gathered.lines[-LAST_OUTPUT:]}
    alarming = best.is_alarming and (best.is_recognised or "error label" in best.wording)
    ends_badly = best.number in last_numbers or not last_numbers.isdisjoint(
        gathered.report_line_numbers
    )
    final = gathered.candidates[-1]
    gave_up = final.is_wrapper and final.is_recognised and final.number == gathered.lines[-1].number
    return "failed" if (alarming and ends_badly) or gave_up else "unknown"
