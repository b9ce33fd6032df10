"""Sort one job's findings into what may be called a cause, and what may not."""

from typing import NamedTuple

from bot.diagnosis.model import Diagnosis, Finding
from bot.report.excerpts import is_unclear
from bot.report.text import counted

NO_CLEAR_CAUSE = "No clear cause was found"


class Outline(NamedTuple):
    verdict: str
    causes: list[Finding]
    unclear: Finding | None
    """With no cause to name, the finding that holds the end of the failed step."""
    asides: list[tuple[str, list[Finding]]]
    """The remaining findings, under titles."""
    flaky: str
    """A title for the flaky tests."""
    notes: list[str]


def causes_of(diagnosis: Diagnosis) -> list[Finding]:
    """The findings that failed the job. If the best is unclear, a worse one is no clearer."""
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    if fatal and is_unclear(fatal[0]):
        return fatal[:1]
    return [finding for finding in fatal if not is_unclear(finding)]


def outline(diagnosis: Diagnosis) -> Outline:
    named = causes_of(diagnosis)
    causes = [finding for finding in named if not is_unclear(finding)]
    rest = [finding for finding in diagnosis.findings if finding not in named]
    asides = [
        ("Also seen, less likely to be the cause", [f for f in rest if f.fatal]),
        ("Errors that did not stop the job", [f for f in rest if not f.fatal]),
    ]
    notes = list(diagnosis.notes)
    if diagnosis.gate:
        notes.append("The failed step only checks the results of other jobs: see their logs.")
    if diagnosis.omitted:
        notes.append(f"Not shown: {counted(diagnosis.omitted, 'further cause')}.")
    return Outline(
        verdict=_verdict(diagnosis, len(causes), bool(named)),
        causes=causes,
        unclear=named[0] if named and not causes else None,
        asides=[(title, findings) for title, findings in asides if findings],
        flaky=f"{counted(len(diagnosis.flaky_tests), 'test')} failed, then passed on retry",
        notes=notes,
    )


def _verdict(diagnosis: Diagnosis, causes: int, has_fatal: bool) -> str:
    if diagnosis.verdict == "passed":
        return "passed"
    if diagnosis.verdict == "unknown":
        found = "" if diagnosis.findings else ", and no error was found"
        return f"the log does not say how the job ended{found}"
    if causes:
        return f"failed, {counted(causes, 'cause')}"
    return "failed" if has_fatal else "failed, and no clear cause was found"
