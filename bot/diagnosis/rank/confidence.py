"""How sure it is that a candidate failed the job. No other module decides that."""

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
    """Whether it was this step that failed the job."""

    NONE = "none"
    RIVALLED = "rivalled"
    """A later step may have been the fatal one."""
    WENT_ON = "went on"
    """The job worked on after it."""


class Grounds(NamedTuple):
    share: float
    """The part of the belief, with scores as log-odds, that goes to it and what agrees with it."""
    has_failed: bool = False
    """The script, or what its tool printed next, shows that its tool's report stands."""
    is_pointed_to: bool = False
    """It is the step's last message, or the next line says that something failed."""
    doubt: StepDoubt = StepDoubt.NONE


def confidence(candidate: Candidate, grounds: Grounds) -> Confidence:
    # A tool's report of failure shows that the step was fatal.
    is_verdict = candidate.parsed and candidate.block.role is Role.FAILURE
    doubt = StepDoubt.NONE if is_verdict else grounds.doubt
    if doubt is StepDoubt.WENT_ON:
        return "low"
    if candidate.wraps and not candidate.parsed:
        return "medium" if candidate.rule and candidate.rule.hint else "low"
    if grounds.share >= SURE_SHARE and doubt is StepDoubt.NONE and _says_why(candidate):
        return "high"
    is_noticed = candidate.alarms or candidate.understood or bool(candidate.stands_for)
    is_noticed = is_noticed or candidate.warns or grounds.is_pointed_to
    is_likely = grounds.share >= LIKELY_SHARE and is_noticed
    return "medium" if is_likely or grounds.has_failed else "low"


def _says_why(candidate: Candidate) -> bool:
    """Whether its line gives a reason, by a parser's or a rule's word, or plainly by itself."""
    block = candidate.block
    if candidate.wraps or (is_consequence(candidate) and not block.test):
        return False
    if block.headline.marked:
        return True
    if not candidate.understood:
        return is_specific(candidate) and not COMPLAINTS.isdisjoint(candidate.wording)
    only_names = block.role is Role.SUMMARY and not (block.message or block.frames)
    return block.role is not Role.WARNING and not (only_names or _is_guessed(candidate))


def _is_guessed(candidate: Candidate) -> bool:
    """Whether a shape took a calm line from an unknown runner's report, or from above a stack."""
    block, wording = candidate.block, candidate.wording
    if block.folder or candidate.rule or not (block.test or block.kind == "exception"):
        return False
    states_fault = (ALARMING | FAULTS).intersection(wording) or is_value(block.headline.text)
    return not states_fault or "count" in wording or " " not in block.headline.text
