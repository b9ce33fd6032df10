"""Measure how well one written step fits one step of the log."""

from itertools import islice

from bot.diagnosis.job_facts import MAX_CHARS, MAX_INPUTS, LoggedStep
from bot.diagnosis.redaction import MASK
from bot.diagnosis.repository.workflows.expressions import fill_expressions
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.templates import (
    OPENING,
    fits,
    is_only_expressions,
    template_lines,
)

CUT_SCRIPT_CHARS = 1_990
"""A diagnosis keeps little more of a script than this."""
TITLE_CHARS = 2_000
MAX_LINES = 80
MIN_LIKENESS = 0.6
"""This is below 1 because a pull request is tested merged, so a step may differ from its head's."""


def title_of(step: WorkflowStep) -> str:
    """Return what the runner prints after `Run`, keeping the expressions of unknown value."""
    written = (step.node["uses"].text or step.node["run"].text)[:TITLE_CHARS]
    return template_lines(fill_expressions(written, step.values).lstrip())[0].strip()


def has_title(title: str, logged: LoggedStep) -> bool:
    if not title or not logged.title:
        return False
    # Most pairs differ at once, and are told apart here without being split.
    if title[0] != logged.title[0] and title[0] != "$" and logged.title[0] not in "*?\ufffd":
        return False
    return title == logged.title or fits(title, logged.title, is_cut=_is_cut(logged.title))


def likeness(step: WorkflowStep, logged: LoggedStep, script: str) -> float:
    """Rate a step whose title fits: 1 if the rest fits too, down to 0 if it is another step."""
    if step.node["uses"]:
        return 0 if script else _share_of_inputs(step, logged)
    if logged.inputs:
        return 0
    written = fill_expressions(step.node["run"].text, step.values)
    if is_only_expressions(written):
        return MIN_LIKENESS
    if not script:
        return 1
    written_lines = without_comments(template_lines(written))
    logged_lines = without_comments(script.split("\n"))
    is_cut = len(script) >= CUT_SCRIPT_CHARS
    # A single mask would let the script fit any text with expressions, so a script with a mask is
    # only compared line by line.
    is_complete = MASK not in script and not is_cut
    if is_complete and fits("\n".join(written_lines), "\n".join(logged_lines)):
        return 1
    if is_cut and len(logged_lines) > 1:
        logged_lines = logged_lines[:-1]
    logged_lines = logged_lines[:MAX_LINES]
    written_lines = written_lines[: len(logged_lines) if is_cut else MAX_LINES]
    pairs = [
        (i, j)
        for i, line in enumerate(written_lines)
        for j, text in enumerate(logged_lines)
        if line == text or ((OPENING in line or abs(i - j) < 3) and fits(line, text))
    ]
    written_share = len({i for i, _ in pairs}) / max(len(written_lines), 1)
    logged_share = len({j for _, j in pairs}) / max(len(logged_lines), 1)
    share = min(written_share, logged_share)
    return share if share >= MIN_LIKENESS else 0


def has_name(step: WorkflowStep, name: str) -> bool:
    """Whether the step has this name in the API, which knows only the job's own steps."""
    step = step.job_step
    written = fill_expressions(step.node["name"].text, step.values) or f"Run {title_of(step)}"
    return fits(written, name) or fits(f"Pre {written}", name)


def without_comments(lines: list[str]) -> list[str]:
    stripped = (line.strip()[:TITLE_CHARS] for line in lines)
    return [line for line in stripped if line and not line.startswith("#")]


def _share_of_inputs(step: WorkflowStep, logged: LoggedStep) -> float:
    pairs = (line.partition(":") for line in logged.inputs)
    # A further line of a value can look like an input, so a name may occur twice.
    shown: dict[str, list[tuple[str, bool]]] = {}
    for name, _, value in pairs:
        shown.setdefault(name.lower(), []).append((value, _is_cut(f"{name}:{value}")))
    verdicts = []
    for name, node in islice(step.node["with"].entries.items(), MAX_INPUTS):
        written = template_lines(fill_expressions(node.printed[:TITLE_CHARS], step.values))[0]
        if values := shown.get(name.lower()):
            is_masked = any(value.strip() == MASK for value, _ in values)
            verdicts.append(
                is_masked or any(fits(written, value, is_cut=cut) for value, cut in values)
            )
        elif 0 < len(logged.inputs) < MAX_INPUTS and not is_only_expressions(written):
            verdicts.append(False)
    # The action's own name counts as one more input that fits.
    return (sum(verdicts) + 1) / (len(verdicts) + 1)


def _is_cut(text: str) -> bool:
    return len(text) >= MAX_CHARS
