"""The filters: what a step printed and then went on from cannot be its cause."""

from collections.abc import Iterable

from bot.diagnosis.parse.words import likeness_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.consequences import is_specific
from bot.diagnosis.rank.script import OnFailure, Script
from bot.diagnosis.read.lines import Line
from bot.diagnosis.steps.successes import reports_success

_LEVELS = ("error", "fatal", "warning", "panic")
_PASSED = Pattern(r"[✓✔√] |ok \d|\(pass\) |test .* \.\.\. ok$|\S+::.* PASSED\b")


def without_survived(gathered: GatheredStep, script: Script) -> list[Candidate]:
    """Without ignored tools, what passing tests printed, and attempts that were made again."""
    speakers = [_speaker(candidate) for candidate in gathered.candidates]
    ignored = {name for name in set(speakers) if script.on_failure(name) is OnFailure.IGNORES}
    pairs = zip(gathered.candidates, speakers, strict=True)
    standing = [candidate for candidate, speaker in pairs if speaker not in ignored]
    standing = _without_output_of_passes(_without_excused(standing, gathered.lines, script))
    if not (retry := gathered.last_attempt):
        return standing
    later = [candidate for candidate in standing if candidate.number >= retry]
    if any(reports_success(line.text) for line in gathered.lines if line.number > retry):
        return later
    if not any(is_specific(candidate) for candidate in later if candidate.number > retry):
        return standing
    # What was tried again may be a small part of the step, so another tool's report stays.
    said_again = {likeness_of(candidate.block.headline.text) for candidate in later}
    reports = (x for x in standing if x.number < retry and x.reported)
    return [x for x in reports if likeness_of(x.block.headline.text) not in said_again] + later


def _without_excused(
    standing: list[Candidate], lines: Iterable[Line], script: Script
) -> list[Candidate]:
    """The words of `|| echo …` show how far the script got, whichever tool it had called."""
    if not (excuses := script.excuses):
        return standing
    last = max((line.number for line in lines if line.text.lower() in excuses), default=0)
    later = [candidate for candidate in standing if candidate.number > last]
    return later if any(map(is_specific, later)) else standing


def _without_output_of_passes(standing: list[Candidate]) -> list[Candidate]:
    """Where tests have failed, an error between two that passed is one that a test provoked."""
    if not any(candidate.reported and candidate.block.test for candidate in standing):
        return standing
    return [x for x in standing if x.block.test or not _is_between_passes(x)]


def _is_between_passes(candidate: Candidate) -> bool:
    span, stream = candidate.block.span, candidate.stream
    around = (*stream[max(span.start - 1, 0) : span.start], *stream[span.stop : span.stop + 1])
    return len(around) == 2 and all(_PASSED.match(line.text) for line in around)


def _speaker(candidate: Candidate) -> str | None:
    """The tool that printed it. Many programs begin their messages with their own name."""
    name, colon, _ = candidate.block.headline.text[:40].partition(": ")
    is_named = colon and name.islower() and " " not in name and name not in _LEVELS
    return name if is_named and not candidate.block.folder else candidate.block.tool
