"""Choose, among the written steps that could be a log's step, the one that it is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.repository.workflows.composites import possible_parents, steps_in
from bot.diagnosis.repository.workflows.expressions import fill_expressions
from bot.diagnosis.repository.workflows.files import WorkflowFiles
from bot.diagnosis.repository.workflows.jobs import contradicts_system
from bot.diagnosis.repository.workflows.likeness import (
    MAX_LINES,
    has_name,
    has_title,
    likeness,
    title_of,
)
from bot.diagnosis.repository.workflows.order import MATCH_SCORE, StepAlignment
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import events_of
from bot.diagnosis.repository.workflows.templates import OPENING, fits, is_only_expressions

MAX_WORK = 10_000_000
"""About this many characters are compared for one step. If that is not enough, none is chosen."""
PAIR_WORK = 50
"""Starting to compare two texts costs as much as comparing this many characters."""


class _StepMatch(NamedTuple):
    step: WorkflowStep
    score: int
    """How well the order of the surrounding steps fits."""
    likeness: float
    """How well the step's text fits. It is 0 for a step that only calls what failed."""


class StepSearch:
    """Searches for the log's step at `index`. `name` is the API's name for it, if that is known."""

    def __init__(
        self, files: WorkflowFiles, facts: JobFacts, index: int, script: str, name: str
    ) -> None:
        self._files, self._facts, self._index = files, facts, index
        self._script, self._name = script, name
        self._logged = facts.steps[index]
        self._parents = possible_parents(facts, index)
        self._work_left = MAX_WORK

    def among(self, jobs: Sequence[WorkflowStep]) -> WorkflowStep | None:
        options = [option for job in jobs if self._affords(0) for option in self._options(job)]
        if not self._affords(0):
            return None
        if self._name:
            named = [option for option in options if has_name(option.step, self._name)]
            calls = (option for option in options if option.step.node is option.step.job)
            options = [*named, *calls] or [option for option in options if option.likeness == 1]
        if any(option.likeness == 1 for option in options):
            options = [option for option in options if option.likeness in (0, 1)]
        ranks = [self._rank(option) for option in options]
        best = max(ranks, default=None)
        return unique_step(
            [option.step for option, rank in zip(options, ranks, strict=True) if rank == best]
        )

    def _affords(self, work: int) -> bool:
        """Subtract `work` from the budget, and return whether the budget covered it."""
        self._work_left -= work
        return self._work_left >= 0

    def _rank(self, option: _StepMatch) -> tuple[float, ...]:
        job = option.step.job_step
        return (
            not contradicts_system(job, self._facts.system),
            option.score,
            option.likeness,
            not self._contradicts_inputs(job.caller or job),
            not self._contradicts_event(job),
        )

    def _contradicts_inputs(self, caller: WorkflowStep) -> bool:
        inputs = caller.job["with"]
        pairs = (line.partition(":") for line in self._facts.inputs)
        written = (
            (fill_expressions(inputs[key].printed, caller.values), value) for key, _, value in pairs
        )
        return any(text and not fits(text, value, is_cut=True) for text, value in written)

    def _contradicts_event(self, job: WorkflowStep) -> bool:
        """Whether the job checked out a merge, though no pull request can start its workflow."""
        is_for_pull_requests = any(
            name.startswith(("pull_request", "workflow_call")) for name in events_of(job)
        )
        return self._facts.tests_merge and not is_for_pull_requests

    def _options(self, job: WorkflowStep) -> Iterator[_StepMatch]:
        if job.only_calls:
            yield _StepMatch(job, 0, 0)
            return
        steps = steps_in(job, self._files)
        if self._parents and not self._follows_own_step(steps):
            opened = {self._facts.steps[parent].title for parent in self._parents}
            steps = steps_in(job, self._files, opened)
        titles = [title_of(step) for step in steps]
        work = sum(len(title) + PAIR_WORK for title in titles)
        wanted = [self._facts.steps[index] for index in (self._index, *self._parents)]
        if (
            self._affords(work * len(wanted))
            and any(has_title(title, logged) for title in titles for logged in wanted)
            and self._affords(work * len(self._facts.steps))
        ):
            order = StepAlignment(steps, self._facts)
            yield from self._direct_matches(steps, order)
            yield from self._caller_matches(steps, order)

    def _follows_own_step(self, steps: Sequence[WorkflowStep]) -> bool:
        """Whether this step and the one before it are the job's own, so no action need be read."""
        before = self._facts.steps[self._index - 1]
        if self._logged.depth or before.may_be_composite:
            return False
        return any(
            has_title(title_of(step), self._logged)
            and has_title(title_of(steps[position - 1]), before)
            and self._likeness(step) == 1
            for position, step in enumerate(steps)
            if position
        )

    def _likeness(self, step: WorkflowStep) -> float:
        written, lines = step.node["run"].text, min(self._script.count("\n") + 1, MAX_LINES)
        work = len(written) + lines * (lines + PAIR_WORK * (1 + written.count(OPENING)))
        return likeness(step, self._logged, self._script) if self._affords(work) else 0

    def _direct_matches(
        self, steps: Sequence[WorkflowStep], order: StepAlignment
    ) -> Iterator[_StepMatch]:
        for position, step in enumerate(steps):
            if order.fitting[self._index][position] and (similarity := self._likeness(step)):
                score = order.score(self._index, self._index, position)
                if similarity == 1:
                    score += MATCH_SCORE
                # A script that is one expression fits any step, so the order must support it.
                if not is_only_expressions(title_of(step)) or score >= 0:
                    yield _StepMatch(step, score, similarity)

    def _caller_matches(
        self, steps: Sequence[WorkflowStep], order: StepAlignment
    ) -> Iterator[_StepMatch]:
        """Yield the steps that use a composite action which may hold the step, but was not read."""
        expanded = {step.caller.node for step in steps if step.caller}
        for parent in self._parents:
            between = order.fitting[parent + 1 : self._index]
            for position, step in enumerate(steps):
                if not order.fitting[parent][position] or step.node in expanded:
                    continue
                # Once a later step of the job has run, the action is over.
                if step.node["uses"] and not any(any(row[position + 1 :]) for row in between):
                    score = order.score(parent, self._index, position) + MATCH_SCORE
                    yield _StepMatch(step._replace(only_calls=True), score, 0)


def unique_step(steps: Sequence[WorkflowStep]) -> WorkflowStep | None:
    """Return the step if all of `steps` are written at the same place, and otherwise None.

    If the step is reached in several ways, only the values and the caller that they share are kept.
    """
    if len({(step.path, step.line) for step in steps}) != 1:
        return None
    first = steps[0]
    if len(steps) == 1:
        return first
    values = {
        name: value
        for name, value in first.values.items()
        if all(step.values.get(name) == value for step in steps)
    }
    callers = [step.caller for step in steps if step.caller]
    caller = unique_step(callers) if len(callers) == len(steps) else None
    return first._replace(values=values, caller=caller)
