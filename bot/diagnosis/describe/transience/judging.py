"""Decide whether a failure is transient: of a kind that another attempt can mend.

Either its rule says so, or a download failed in a way that passes. A job is run again on this
evidence, so a failure that is in doubt is not transient.
"""

from collections.abc import Sequence
from functools import cached_property

from bot.diagnosis.describe.sign_matches import sign_matches
from bot.diagnosis.describe.transience.failed_tests import is_failed_download_in_test
from bot.diagnosis.describe.transience.faults import (
    COMPARISON,
    KINDS_THAT_QUOTE_CODE,
    MAX_REPORT_LINES,
    faults_in,
    has_lasting_fault,
    has_sign,
)
from bot.diagnosis.describe.transience.hosts import (
    hosts_in,
    hosts_in_script,
    is_hidden,
    is_mistyped,
    is_own,
    is_placeholder,
)
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.catalogue import KnownMessage
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.spans import in_log_order, line_texts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import CONTEXT_BEFORE, Candidate
from bot.diagnosis.rank.consequences import is_specific, is_symptom
from bot.diagnosis.rank.steps import StepFailures
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern, sign_patterns, texts_with_sign
from bot.diagnosis.steps.purposes import READ_CHARS

MAX_MEMBERS = 50
REASON_ABOVE, REASON_BELOW = 20, 100
"""How many lines from an error that only says that a download failed its reason may stand."""
MAX_LINES_AFTER = 40
"""A step that printed more ordinary lines than this after a failed request got past it."""
STEP_END_LINES = 300
_ABOUT_NETWORK = Pattern(r"(?i)network|server|connect|request|\bhttp|\burl\b|proxy|rate.?limit")
_EXIT_CODE = Pattern(r"(?:exit (?:code|status):?|\] Error) (\d+)\b")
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
        if block.kind in KINDS_THAT_QUOTE_CODE and "://" not in block.headline.text:
            return False
        if block.test or block.kind == "test":
            return is_failed_download_in_test(failure, message)
        if rule and rule.transient:
            if has_lasting_fault(_surroundings_of(failure)):
                return False
            return rule.role is Role.FAILURE or self._ended_step(failure.number, failure)
        faults = self._faults_of(failure, message)
        if not faults or COMPARISON.search(block.headline.text):
            return False
        if _is_unknown_to_other_indexes(block.headline, faults):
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
        if failure.block.kind not in KINDS_THAT_QUOTE_CODE:
            details = [line for line in _report_of(failure) if line.number > failure.number]
        if faults := faults_in(in_log_order(message, details)):
            return faults
        if not texts_with_sign("download_failed", line_texts(message)):
            return ()
        span = failure.block.span
        nearby = failure.stream[max(span.start - REASON_ABOVE, 0) : span.start + REASON_BELOW]
        faults = faults_in(nearby)
        if has_sign("download_given_up", message):
            return faults
        return [line for line in faults if line.number not in self._survived_lines]

    def _is_download(self, failure: Candidate, faults: Lines) -> bool:
        """Return whether the faults are those of a download from a host outside the job."""
        around = in_log_order(faults, _surroundings_of(failure))
        if has_lasting_fault(around) or any(map(_CHECKS_SERVICE.search, line_texts(faults))):
            return False
        script = self._step.gathered.step.command[:READ_CHARS]
        hosts_at_fault = hosts_in(line_texts(faults))
        hosts = hosts_at_fault or hosts_in(line_texts(around))
        if texts_with_sign("lookup_failed", line_texts(faults)):
            # A client that does not name the host may have announced its address further up.
            above = failure.stream[: failure.block.span.start][-REASON_ABOVE:]
            names = hosts or hosts_in(line_texts(above))
            if any(map(is_placeholder, names)) or any(map(is_mistyped, names)):
                return False
        hosts = hosts or hosts_in_script(script)
        if any(map(is_own, hosts)):
            return False
        if not hosts_at_fault and self._has_other_purpose(script, around):
            return False
        if has_sign("download", [*around, *failure.lines[:MAX_REPORT_LINES]]):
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
            if has_sign("download_given_up", [line]):
                break
            if has_sign("download_went_on", [line]):
                return False
        if self._had_attempts_left(rest):
            return False
        end = max(last_fault, _end_of(failure))
        after = {line.number for line in rest if line.number > end} - gathered.report_line_numbers
        if len(after) > MAX_LINES_AFTER:
            return False
        listed = {member for tool in self._step.failures for member in tool.members}
        later = (other for other in self._step.ranked if other.number > end and other not in listed)
        return not any(map(_is_other_error, later))

    def _had_attempts_left(self, rest: Lines) -> bool:
        """Return whether a client that retries in silence printed fewer errors than it may make.

        `rest` holds the step's lines from its last failed request on.
        """
        attempt = next(sign_matches("failed_attempt", rest[:1]), None)
        if not attempt or texts_with_sign("download_failed", line_texts(rest[:STEP_END_LINES])):
            return False
        step, lines = self._step.gathered.step, self._step.gathered.lines[-STEP_END_LINES:]
        # A client does not retry every kind of fault, and its exit code shows that it stopped.
        endings = (_EXIT_CODE.search(text) for _, text in step.output[-STEP_END_LINES:])
        if any(ending and ending[1] == attempt.groups["code"] for ending in endings):
            return False
        calls = "\n".join([step.command[:READ_CHARS], *line_texts(lines)])
        options = (
            found for sign in sign_patterns("retry_option") for found in sign.finditer(calls)
        )
        retries = max((int(option["count"]) for option in options), default=0)
        return len(list(sign_matches("failed_attempt", lines))) <= retries

    @cached_property
    def _last_fault_line(self) -> int:
        faults = faults_in(self._step.gathered.lines[-STEP_END_LINES:])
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


def _is_unknown_to_other_indexes(headline: Line, faults: Lines) -> bool:
    """Return whether a package is missing, and nothing ties it to the index that failed."""
    package = next(sign_matches("unknown_package", [headline]), None)
    if not package or has_sign("main_index", faults):
        return False
    vendor = package.groups["name"].partition("-")[0]
    return not any(vendor in host.split(".") for host in hosts_in(line_texts(faults)))


def _is_other_error(candidate: Candidate) -> bool:
    """Return whether a candidate is an error in itself, which no failed download explains."""
    headline = candidate.block.headline
    if not is_specific(candidate) or is_symptom(candidate) or has_sign("download", [headline]):
        return False
    if has_sign("download_closing", [headline]):
        return False
    # Many clients close with prose about the network.
    if not candidate.is_recognised and _ABOUT_NETWORK.search(headline.text):
        return False
    return not texts_with_sign("download_failed", [headline.text])


def _report_of(failure: Candidate) -> Lines:
    """Return the lines of the failure's report, including those that its excerpt leaves out."""
    span = failure.stream[failure.block.span.start : failure.block.span.stop]
    return _without_frames(failure, in_log_order(failure.lines, span))


def _surroundings_of(failure: Candidate) -> Lines:
    """Return the failure's report with the lines just above, and those below a lone line."""
    start = failure.block.span.start
    above = list(failure.stream[max(start - CONTEXT_BEFORE, 0) : start])
    # What stands above a success belongs to an earlier request, unless that failed too.
    while not faults_in(above[:1]) and has_sign("download_went_on", above[1:]):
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
