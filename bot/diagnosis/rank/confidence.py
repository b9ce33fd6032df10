"""Rate the confidence that a candidate failed the job. No other module decides that."""

from enum import Enum
from typing import NamedTuple

from bot.diagnosis.model import Confidence
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.shapes.choice import is_value
from bot.diagnosis.parse.words import ALARMING, COMPLAINTS, FAULTS
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.consequences import is_consequence, is_specific

SURE_SHARE = 0.9
LIKELY_SHARE = 0.45


class StepDoubt(Enum):
    """The reason, if any, to doubt that this step is the one that failed the job."""

    NONE = "none"
    RIVALLED = "rivalled"
    """A later step may have been the fatal one."""
    WENT_ON = "went on"
    """The job kept working after this step."""


class ConfidenceGrounds(NamedTuple):
    """The facts, beside the candidate itself, on which its confidence depends."""

    share: float
    """The probability of the candidate and those that agree with it, taking scores as log-odds."""
    has_failed: bool = False
    """Whether the script, or what the tool printed next, confirms that the tool failed."""
    is_pointed_to: bool = False
    """Whether it is the step's last message, or a following line says that something failed."""
    doubt: StepDoubt = StepDoubt.NONE


def confidence(candidate: Candidate, grounds: ConfidenceGrounds) -> Confidence:
    # A tool's report of failure shows that the step was fatal.
    is_verdict = candidate.parsed and candidate.block.role is Role.FAILURE
    doubt = StepDoubt.NONE if is_verdict else grounds.doubt
    if doubt is StepDoubt.WENT_ON:
        return "low"
    if candidate.is_wrapper and not candidate.parsed:
        return "medium" if candidate.rule and candidate.rule.hint else "low"
    if grounds.share >= SURE_SHARE and doubt is StepDoubt.NONE and _gives_reason(candidate):
        return "high"
    is_noticed = (
        candidate.is_alarming
        or candidate.is_recognised
        or bool(candidate.merged_from)
        or candidate.is_warning
        or grounds.is_pointed_to
    )
    is_likely = grounds.share >= LIKELY_SHARE and is_noticed
    return "medium" if is_likely or grounds.has_failed else "low"


def _gives_reason(candidate: Candidate) -> bool:
    """Whether the headline gives a reason, according to a parser, a rule or its own wording."""
    block = candidate.block
    if candidate.is_wrapper or (is_consequence(candidate) and not block.test):
        return False
    if block.headline.marked:
        return True
    if not candidate.is_recognised:
        return is_specific(candidate) and not COMPLAINTS.isdisjoint(candidate.wording)
    only_names = block.role is Role.SUMMARY and not (block.message or block.frames)
    return block.role is not Role.WARNING and not (only_names or _headline_is_guessed(candidate))


def _headline_is_guessed(candidate: Candidate) -> bool:
    """Whether a shape chose a neutral line from an unknown runner's report or above a stack."""
    block, wording = candidate.block, candidate.wording
    if block.folder or candidate.rule or not (block.test or block.kind == "exception"):
        return False
    states_fault = (ALARMING | FAULTS).intersection(wording) or is_value(block.headline.text)
    return not states_fault or "count" in wording or " " not in block.headline.text
