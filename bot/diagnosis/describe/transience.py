"""Decide whether a failure is transient: of a kind that another attempt can mend.

Either its rule says so, or a download failed in a way that passes. A job is run again on this
evidence, so a failure that is in doubt is not transient.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from bot.diagnosis.describe.hosts import (
    hosts_in,
    hosts_in_script,
    is_hidden,
    is_own,
    is_placeholder,
)
from bot.diagnosis.model import Finding
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.catalogue import KnownMessage
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.spans import in_log_order, line_texts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import CONTEXT_BEFORE, Candidate
from bot.diagnosis.rank.consequences import is_specific, is_symptom
from bot.diagnosis.rank.steps import StepFailures
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import CuedList, PatternList, sign_pattern, texts_with_sign
from bot.diagnosis.steps.purposes import READ_CHARS

MAX_REPORT_LINES = 120
MAX_MEMBERS = 50
REASON_ABOVE, REASON_BELOW = 20, 100
"""How many lines from an error that only says that a download failed its reason may stand."""
MAX_LINES_AFTER = 40
"""A step that printed more ordinary lines than this after a failed request got past it."""
STEP_END_LINES = 300

_FAULTS: tuple[CuedList, ...] = ("server_busy", "lookup_failed", "request_failed")
_KINDS_THAT_QUOTE_CODE = ("compile", "lint")
_REFUSED = Pattern(
    r"(?i)\b(?:40[0134]|410)\W{1,4}(?:bad request|unauthorized|forbidden|not found|gone|client err)"
    r"|(?:status|code|error|HTTP\S*|response|got)\W{1,4}E?(?:40[0134]|410)\b"
)
_ABOUT_NETWORK = Pattern(r"(?i)network|server|connect|request|\bhttp|\burl\b|proxy|rate.?limit")
_RATE_LIMIT = Pattern(r"(?i)rate limit")
_COMPARES = Pattern(
    r"(?i)(?:^|\s)(?:assert\w*|expect(?:ed)?|want(?:ed)?|should)[\s:(!]|AssertionError"
    r"|^(?:FAIL|not ok) "
)
"""Matches an assertion, which may quote any fault. It does not match a package of such a name."""
_EXCEPTION = Pattern(r"^(?:E +|Caused by: )?[\w.:]*(?:Error|Exception|Timeout): ")
_PROVOKES_FAULT = Pattern(
    r"(?i)retr[yi]|time[d_ ]*out|unavailable|unreachable|offline|rate.?limit|error|fail|raise|throw"
    r"|(?:^|\D)(?:429|50[0234])(?:\D|$)"
)
"""Matches the name of a test that brings about the fault on purpose."""
_MOCK = Pattern(r"(?i)mock|side_effect|\bnock\b|\bresponses\.|\brespx\b|simulated")
_CHECKS_SERVICE = Pattern(
    r"(?i)\b(?:health(?:z|y|_?check)?|smoke(?:_?tests?)?|readiness|liveness|wait-for|wait-on)\b"
    r"|/(?:readyz?|livez|ping|status)\b"
)
"""Matches a request that asks whether the project's own deployment is up."""


class Transience:
    """Judges the fatal failures of one step."""

    def __init__(self, step: StepFailures, rules: Rulebook) -> None:
        self._step, self._rules = step, rules

    def is_transient(
        self, members: Sequence[Candidate], rule: KnownMessage | None, message_lines: Lines
    ) -> bool:
        """Return whether another attempt can mend all the failures of one cause.

        `rule` and `message_lines` are those of the first failure, which is the one shown.
        """
        first = members[0]
        if not self._is_transient(first, rule, message_lines):
            return False
        # Failures at one line of code are one cause even where their messages differ.
        others = (
            member
            for member in members[1:MAX_MEMBERS]
            if member.block.test and member.block.headline.text != first.block.headline.text
        )
        return all(self._is_transient(other, other.rule, ()) for other in others)

    def _is_transient(
        self, failure: Candidate, rule: KnownMessage | None, message_lines: Lines
    ) -> bool:
        if self._project_says_so(failure):
            return True
        block = failure.block
        message = in_log_order([block.headline], message_lines)
        if block.kind in _KINDS_THAT_QUOTE_CODE and "://" not in block.headline.text:
            return False
        if block.test or block.kind == "test":
            return _is_failed_download_in_test(failure, message)
        if rule and rule.transient:
            if _has_lasting_fault(_surroundings_of(failure)):
                return False
            return rule.role is Role.FAILURE or self._ended_step(failure.number, failure)
        faults = self._faults_of(failure, message)
        if not faults or _COMPARES.search(block.headline.text):
            return False
        return self._is_download(failure, faults) and self._ended_step(faults[-1].number, failure)

    def _project_says_so(self, failure: Candidate) -> bool:
        """Return whether a line of the failure matches a transient rule of the repository's."""
        if not self._rules.has_transient_project_rule:
            return False
        lines = (failure.block.headline, *_without_frames(failure, failure.lines))
        return any(rule and rule.transient for rule in map(self._rules.project_rule_for, lines))

    def _faults_of(self, failure: Candidate, message: Lines) -> Lines:
        """Return the lines that say how the failure's request failed."""
        details = []
        if failure.block.kind not in _KINDS_THAT_QUOTE_CODE:
            details = [line for line in _report_of(failure) if line.number > failure.number]
        if faults := _faults_in(in_log_order(message, details)):
            return faults
        if not texts_with_sign("download_failed", line_texts(message)):
            return ()
        span = failure.block.span
        nearby = failure.stream[max(span.start - REASON_ABOVE, 0) : span.start + REASON_BELOW]
        faults = _faults_in(nearby)
        if _has_sign("download_given_up", message):
            return faults
        return [line for line in faults if line.number not in self._survived_lines]

    def _is_download(self, failure: Candidate, faults: Lines) -> bool:
        """Return whether the faults are those of a download from a host outside the job."""
        around = in_log_order(faults, _surroundings_of(failure))
        if _has_lasting_fault(around) or any(map(_CHECKS_SERVICE.search, line_texts(faults))):
            return False
        script = self._step.gathered.step.command[:READ_CHARS]
        hosts_at_fault = hosts_in(line_texts(faults))
        hosts = hosts_at_fault or hosts_in(line_texts(around))
        if texts_with_sign("lookup_failed", line_texts(faults)):
            # A client that does not name the host may have announced its address further up.
            above = failure.stream[: failure.block.span.start][-REASON_ABOVE:]
            if any(map(is_placeholder, hosts or hosts_in(line_texts(above)))):
                return False
        hosts = hosts or hosts_in_script(script)
        if any(map(is_own, hosts)):
            return False
        if not hosts_at_fault and self._has_other_purpose(script, around):
            return False
        if _has_sign("download", [*around, *failure.lines[:MAX_REPORT_LINES]]):
            return True
        if self._only_downloads:
            return True
        # Whatever was asked of it, a public server that is busy will not stay so.
        is_public = any(not is_hidden(host) for host in hosts_at_fault)
        return is_public and bool(texts_with_sign("server_busy", line_texts(faults)))

    def _has_other_purpose(self, script: str, around: Lines) -> bool:
        """Return whether the step sends data, or checks that a deployment is up."""
        if sign_pattern("upload_step").search(script):
            return True
        api_step = self._step.source.api
        texts = [script, api_step.name if api_step else "", *line_texts(around)]
        return any(map(_CHECKS_SERVICE.search, texts))

    def _ended_step(self, fault_line: int, failure: Candidate) -> bool:
        """Return whether the step did not get past its last failed request.

        A client may print a failed attempt, succeed at the next, and leave another command to fail.
        """
        gathered = self._step.gathered
        last_fault = max(fault_line, self._last_fault_line)
        rest = [line for line in gathered.lines if line.number >= last_fault]
        for line in reversed(rest[:STEP_END_LINES]):
            if _has_sign("download_given_up", [line]):
                break
            if _has_sign("download_went_on", [line]):
                return False
        end = max(last_fault, _end_of(failure))
        after = {line.number for line in rest if line.number > end} - gathered.report_line_numbers
        if len(after) > MAX_LINES_AFTER:
            return False
        listed = {member for tool in self._step.failures for member in tool.members}
        later = (other for other in self._step.ranked if other.number > end and other not in listed)
        return not any(map(_is_other_error, later))

    @cached_property
    def _last_fault_line(self) -> int:
        faults = _faults_in(self._step.gathered.lines[-STEP_END_LINES:])
        return faults[-1].number if faults else 0

    @cached_property
    def _survived_lines(self) -> set[int]:
        """The numbers of the errors that the ranking left out, since the step survived them."""
        ranked = {candidate.number for candidate in self._step.ranked}
        return {candidate.number for candidate in self._step.gathered.candidates} - ranked

    @cached_property
    def _only_downloads(self) -> bool:
        """Whether every line of the step's script fetches something, or its action does."""
        step = self._step.gathered.step
        calls = step.command[:READ_CHARS].replace("\\\n", " ").replace("&&", "\n").split("\n")
        fetches = sign_pattern("download_step").search
        return bool(step.command) and all(fetches(call.strip()) for call in calls if call.strip())


def with_transient_consequences(findings: list[Finding]) -> list[Finding]:
    """Return the fatal findings, with those that only follow from a transient one marked too.

    Those of low confidence are left out instead, since such a finding is never transient.
    """
    cause = next((finding for finding in findings if finding.transient), None)
    if not cause:
        return findings
    kept = []
    for finding in findings:
        if finding.transient or not _follows_from(finding, cause):
            kept.append(finding)
        elif finding.confidence != "low":
            kept.append(replace(finding, transient=True))
    return kept


def _follows_from(finding: Finding, cause: Finding) -> bool:
    """Return whether a finding says no more than what the transient `cause` leaves behind."""
    if finding.test or finding.kind in ("test", *_KINDS_THAT_QUOTE_CODE):
        return False
    if _has_lasting_fault([Line(0, finding.message)]):
        return False
    is_later = (finding.log_line or 0) > (cause.log_line or 0)
    if finding.step != cause.step:
        return is_later and bool(sign_pattern("missing_result").search(finding.headline))
    if finding.exit_code_only or finding.kind == "cancelled":
        return True
    if _faults_in([Line(0, finding.message)]):
        # It has been judged by its own fault, unless it is only a guess at the cause's reason.
        shown = {row.log_line for row in cause.excerpt}
        return finding.confidence == "low" and finding.log_line in shown
    return bool(texts_with_sign("download_failed", [finding.headline]))


def _is_failed_download_in_test(failure: Candidate, message: Lines) -> bool:
    """Return whether a test ended in the exception of a real download from a named host."""
    block = failure.block
    faults = _faults_in(message)
    if not faults:
        return False
    span = failure.stream[block.span.start : block.span.stop][:MAX_REPORT_LINES]
    if _PROVOKES_FAULT.search(block.test or "") or any(map(_MOCK.search, line_texts(span))):
        return False
    report = failure.lines[:MAX_REPORT_LINES]
    exceptions = [*message, *(line for line in report if _EXCEPTION.search(line.text))]
    if any(map(_COMPARES.search, line_texts(exceptions))) or _has_lasting_fault(exceptions):
        return False
    hosts = hosts_in(line_texts(faults)) or hosts_in(line_texts(exceptions))
    if not hosts or any(map(is_own, hosts)) or any(map(is_placeholder, hosts)):
        return False
    return _has_sign("download", exceptions)


def _is_other_error(candidate: Candidate) -> bool:
    """Return whether a candidate is an error in itself, which no failed download explains."""
    headline = candidate.block.headline
    if not is_specific(candidate) or is_symptom(candidate) or _has_sign("download", [headline]):
        return False
    # Many clients close with prose about the network.
    if not candidate.is_recognised and _ABOUT_NETWORK.search(headline.text):
        return False
    return not texts_with_sign("download_failed", [headline.text])


def _faults_in(lines: Lines) -> Lines:
    """Return the lines which say that a request failed in a way that passes."""
    texts = line_texts(lines)
    found = {text for name in _FAULTS for text in texts_with_sign(name, texts)}
    return [line for line in lines if line.text in found]


def _has_lasting_fault(lines: Lines) -> bool:
    """Return whether a line shows a refusal, or anything else that the next attempt would meet."""
    texts = line_texts(lines)
    # A server may refuse with 403 when it means that its rate limit was reached.
    if any(map(_REFUSED.search, texts)) and not any(map(_RATE_LIMIT.search, texts)):
        return True
    return _has_sign("lasting_fault", lines)


def _has_sign(name: PatternList, lines: Lines) -> bool:
    return any(map(sign_pattern(name).search, line_texts(lines)))


def _report_of(failure: Candidate) -> Lines:
    """Return the lines of the failure's report, including those that its excerpt leaves out."""
    span = failure.stream[failure.block.span.start : failure.block.span.stop]
    return _without_frames(failure, in_log_order(failure.lines, span))


def _surroundings_of(failure: Candidate) -> Lines:
    """Return the failure's report with the lines just above, and those below a lone line."""
    start = failure.block.span.start
    above = list(failure.stream[max(start - CONTEXT_BEFORE, 0) : start])
    # What stands above a success belongs to an earlier request, unless that failed too.
    while not _faults_in(above[:1]) and _has_sign("download_went_on", above[1:]):
        del above[0]
    below = []
    if failure.is_standalone_line:
        below = [line for line in failure.context if line.number > failure.number]
    return in_log_order(above, [failure.block.headline], _report_of(failure), below)


def _without_frames(failure: Candidate, lines: Lines) -> Lines:
    """Leave out the stack, which quotes source code, and cut what remains to a bounded size."""
    in_frames = {line.number for frame in failure.block.frames for line in frame.lines}
    return [line for line in lines if line.number not in in_frames][:MAX_REPORT_LINES]


def _end_of(failure: Candidate) -> int:
    """Return the number of the failure's last line."""
    return max(failure.number, failure.stream[failure.block.span.stop - 1].number)
