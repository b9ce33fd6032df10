"""Tell identical steps apart by the steps that the log shows before and after them."""

from collections.abc import Sequence

from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.repository.workflows.expressions import condition_holds
from bot.diagnosis.repository.workflows.likeness import has_title, title_of
from bot.diagnosis.repository.workflows.steps import WorkflowStep

MATCH_SCORE = 2
"""This is added for a written step that the log shows in the right order."""
MISMATCH_PENALTY = 3
"""This is subtracted if the log lacks a step that must have run, or has one that cannot have."""


class StepAlignment:
    """The best alignments of a job's steps with the log's, as in a diff."""

    def __init__(self, written: Sequence[WorkflowStep], facts: JobFacts) -> None:
        titles = [title_of(step) for step in written]
        depths = [_depth_of(step) for step in written]
        has_depths = any(logged.depth for logged in facts.steps)
        self.runs = [will_run(step) for step in written]
        self.fitting = [
            [
                has_title(title, logged) and (not has_depths or depth == logged.depth)
                for title, depth in zip(titles, depths, strict=True)
            ]
            for logged in facts.steps
        ]
        """For each step of the log, which written steps have its title."""
        failed = [index for index, logged in enumerate(facts.steps) if logged.failed]
        # After a failure, any step may have been skipped.
        strict_rows = min(failed, default=len(facts.steps)) + 1 if facts.has_all_steps else 0
        self._before = _alignment_table(self.fitting, self.runs, strict_rows)
        self._after = _alignment_table(
            [row[::-1] for row in self.fitting[::-1]], self.runs[::-1], 0
        )

    def score(self, first: int, last: int, position: int) -> int:
        """Return the best score with log steps `first` to `last` as the written step `position`."""
        after = self._after[len(self.fitting) - last - 1][len(self.runs) - position - 1]
        score = self._before[first][position] + after
        if self.runs[position] is False:
            score -= MISMATCH_PENALTY
        return score


def will_run(step: WorkflowStep) -> bool | None:
    """Return whether the step runs as long as nothing has failed, or None if that is unknown."""
    condition = step.node["if"]
    values = {**step.values, "always()": "true", "success()": "true", "cancelled()": "false"}
    runs = condition_holds(condition.text, values) if condition else True
    if not (step.node["run"] or step.node["uses"]):
        return None
    if step.job_step is step or step.caller is None:
        return runs
    return will_run(step.caller) if runs else runs


def _depth_of(step: WorkflowStep) -> int:
    return _depth_of(step.caller) + 1 if step.caller and step.job_step is not step else 0


def _alignment_table(
    fitting: list[list[bool]], runs: list[bool | None], strict: int
) -> list[list[int]]:
    """Return the best score for aligning the first `i` log steps with the first `j` written steps.

    The score is `table[i][j]`. Only the first `strict` rows penalise a missing step that must run.
    """
    table: list[list[int]] = []
    for i in range(len(fitting) + 1):
        row = [0]
        for j, step_runs in enumerate(runs):
            best = row[j]
            if step_runs is True and i < strict:
                best -= MISMATCH_PENALTY
            if i:
                best = max(best, table[-1][j + 1])
                if fitting[i - 1][j] and step_runs is not False:
                    best = max(best, table[-1][j] + MATCH_SCORE)
            row.append(best)
        table.append(row)
    return table
