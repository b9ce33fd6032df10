"""Combine a fact from the workflow with the remedy that the finding's general hint gives."""

from bot.diagnosis.model import Finding
from bot.diagnosis.repository.hints.advice import Advice


def with_general_hint(fact: str, finding: Finding, fallback: str) -> Advice:
    """Return `fact` followed by the finding's general hint, or else by `fallback`.

    A general hint with links is not used, since advice cannot carry links.
    """
    remedy = finding.hint if finding.hint and not finding.hint_links else fallback
    return Advice(f"{fact} {remedy}")
