"""Filter out the errors that a step printed and then survived, since they cannot be its cause."""

from collections.abc import Iterable

from bot.diagnosis.parse.words import repeat_key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.consequences import is_specific
from bot.diagnosis.rank.script import OnFailure, Script
from bot.diagnosis.read.lines import Line
from bot.diagnosis.steps.successes import reports_success

_LEVELS = ("error", "fatal", "warning", "panic")
_PASSED = Pattern(r"[✓✔√] |ok \d|\(pass\) |test .* \.\.\. ok$|\S+::.* PASSED\b")


def without_survived(gathered: GatheredStep, script: Script) -> list[Candidate]:
    """Return the candidates without ignored tools, passing tests' output and retried attempts."""
    tools = [_tool_that_printed(candidate) for candidate in gathered.candidates]
    ignored = {tool for tool in set(tools) if script.on_failure(tool) is OnFailure.IGNORES}
    pairs = zip(gathered.candidates, tools, strict=True)
    candidates = [candidate for candidate, tool in pairs if tool not in ignored]
    candidates = _without_ignored_failures(candidates, gathered.lines, script)
    candidates = _without_output_of_passes(candidates)
    if not (retry := gathered.last_attempt):
        return candidates
    later = [candidate for candidate in candidates if candidate.number >= retry]
    if any(reports_success(line.text) for line in gathered.lines if line.number > retry):
        return later
    if not any(is_specific(candidate) for candidate in later if candidate.number > retry):
        return candidates
    # The retry may cover only a small part of the step, so another tool's earlier report is kept.
    repeated = {repeat_key_of(candidate.block.headline.text) for candidate in later}
    earlier_reports = [
        candidate
        for candidate in candidates
        if candidate.number < retry
        and candidate.in_failure_report
        and repeat_key_of(candidate.block.headline.text) not in repeated
    ]
    return earlier_reports + later


def _without_ignored_failures(
    candidates: list[Candidate], lines: Iterable[Line], script: Script
) -> list[Candidate]:
    """Drop the candidates above the last `|| echo …` message, if a specific error follows it.

    The message shows how far the script got, whichever tool it had called.
    """
    if not (messages := script.fallback_messages):
        return candidates
    last = max((line.number for line in lines if line.text.lower() in messages), default=0)
    later = [candidate for candidate in candidates if candidate.number > last]
    return later if any(map(is_specific, later)) else candidates


def _without_output_of_passes(candidates: list[Candidate]) -> list[Candidate]:
    """If tests failed, drop the errors between two passing tests, which a test provoked."""
    if not any(candidate.in_failure_report and candidate.block.test for candidate in candidates):
        return candidates
    return [
        candidate
        for candidate in candidates
        if candidate.block.test or not _is_between_passes(candidate)
    ]


def _is_between_passes(candidate: Candidate) -> bool:
    span, stream = candidate.block.span, candidate.stream
    around = (*stream[max(span.start - 1, 0) : span.start], *stream[span.stop : span.stop + 1])
    return len(around) == 2 and all(_PASSED.match(line.text) for line in around)


def _tool_that_printed(candidate: Candidate) -> str | None:
    """Return the tool that printed a candidate. Many programs begin messages with their name."""
    name, colon, _ = candidate.block.headline.text[:40].partition(": ")
    is_named = colon and name.islower() and " " not in name and name not in _LEVELS
    return name if is_named and not candidate.block.folder else candidate.block.tool
