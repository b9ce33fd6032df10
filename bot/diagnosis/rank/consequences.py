"""Lines that follow from another failure, and the specific error that each should lose to."""

from collections.abc import Iterable, Sequence

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.parse.spans import in_order
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.read.lines import Line

_POINTS_BACK = Pattern(
    r"(?i)\b(?:errors?|output|logs?|messages?|cause|details|exceptions?|traceback|reasons?|see"
    r"|look|printed|logged|reported)(?: \w+)? (?:above|earlier|before this)\b"
    r"|\babove (?:for|error|output|log)"
    r"|(?:see|check|of) (?:the )?(?:previous|preceding|prior|earlier) (?:error|message|log|output)"
)
_COMPLAINS = Pattern(
    r"(?i)non-?zero exit|did not execute successfully|didn't exit successfully|^exit status \d"
    r"|(?:exited|failed|finished|terminated) with (?:exit |error |return )?(?:code|status)"
    r"|command failed(?:$|:| with)|build script failed|timed out waiting for the condition"
    r"|failed waiting for process|context deadline exceeded$|line \d+: +\d+ Aborted"
)
_LOST_A_CHILD = Pattern(
    r"(?i)forked (?:vm|process)|ChildFailedError|BrokenProcessPool|child process exceptions"
    r"|(?:worker|child|subprocess)\S* (?:\S+ ){0,3}(?:crashed|died|exited|failed)"
    r"|terminated (?:abruptly|unexpectedly)"
)
_STRICT = Pattern(
    r"(?i)warnings? .*(?:-Werror|as.errors|fatal-warnings)|too many warnings|due to -Werror"
)
_SIGNS = PatternSet([one.source for one in (_POINTS_BACK, _COMPLAINS, _LOST_A_CHILD, _STRICT)])
_CHECKS_A_CHILD = Pattern(r"\breturncode\b|\bexit_?code\b")
_CAPTURED = Pattern(r"(?i)-+ (?:captured )?std(?:err|out)|\[?std(?:err|out)\]?:?$")
_WITHIN, _POINTED_WITHIN = 40, 600
_RUN_GAP, _RUN_MARGIN = 1, 4.5
_SPEAKS_UP = frozenset(("error label", "cross", "cannot", "starts with a place"))
_SHOWN = 12
_PROSE = Pattern(r"\w.* (?:[a-z]+,? ){2}.*\w[,.]?$")
_WRAPPED_WIDTHS = range(48, 121)
_NOT_A_COMPLAINT = frozenset(("progress", "success word", "echoed command", "count"))
DISPROVING = frozenset(("from an earlier attempt", "a later attempt succeeded")) | {
    "the script tolerates this tool",
    "the script overlooks this tool",
}
"""Evidence that the step survived a candidate."""


def follows(one: Candidate) -> bool:
    """Whether it says that something else failed, and not why."""
    text = one.block.headline.text
    if one.rule and one.rule.hint:
        return False
    counts = "count" in one.wording and not one.understood
    vague = (counts or "only failed" in one.wording) and not (one.block.test or one.block.folder)
    return vague or bool(_SIGNS.matching(text))


def captured(one: Candidate) -> range | None:
    """Where in its stream a parent's report quotes the output of the child that it complains of."""
    if not (follows(one) or any(_CHECKS_A_CHILD.search(line.text) for line in one.lines[:20])):
        return None
    span = one.block.span
    marks = (at for at in span if _CAPTURED.match(one.stream[at].text))
    return next((range(at + 1, span.stop) for at in marks), None)


def is_specific(one: Candidate) -> bool:
    vague = one.wraps or one.warns or follows(one) or "advice" in one.wording
    return one.alarms and not vague and DISPROVING.isdisjoint(one.evidence)


def most_specific(inner: Iterable[Candidate]) -> Candidate | None:
    """Of what a child printed: a tool's verdict, or else its last clear error."""
    clear = [x for x in inner if is_specific(x) and (x.understood or "error label" in x.wording)]
    return next((x for x in clear if x.block.role is Role.FAILURE), clear[-1] if clear else None)


def cause_of(one: Candidate, ranked: Sequence[Candidate]) -> Candidate:
    """The best specific error near a consequence, standing in for it. Otherwise itself."""
    text = one.block.headline.text
    orphaned = bool(_LOST_A_CHILD.search(text))
    if cause := next((x for x in ranked if explains_listed(x, one)), None):
        return lent(cause, one)
    if cause := next((x for x in ranked if _explains_check(x, one)), None):
        return lent(cause, one)
    if check := next((x for x in ranked if not one.reported and _explains_check(one, x)), None):
        return lent(one, check)
    if (one.block.test and not orphaned) or (one.rule and one.rule.hint):
        return one
    if not (follows(one) or one.wraps):
        return _opening_sentence(one, ranked) or _first_of_run(one, ranked)
    warnings = [x for x in ranked if x.parsed and x.warns and x.block.frames]
    if _STRICT.search(text) and (warning := min(warnings, key=lambda x: x.number, default=None)):
        return lent(warning, one)
    points = bool(_POINTS_BACK.search(text))
    start = one.stream[one.block.span.start].number

    def explains(other: Candidate) -> bool:
        crashed = other.parsed and other.block.kind == "exception" and not other.block.test
        if not is_specific(other) or (one.block.test and not crashed):
            return False
        # A tool's own report explains it from further away than a line that only sounds bad.
        far = points or (
            other.reported and "success reported after a failure" not in other.evidence
        )
        first = start - (_POINTED_WITHIN if far else _WITHIN)
        near = first <= other.number <= one.number + (0 if points else _WITHIN)
        return near and other.score > one.score - (12 if points else 7)

    if cause := next(filter(explains, ranked), None):
        return lent(cause, one)
    # A linter that counts its remarks, and fails, was told to fail on warnings.
    remarks = (x for x in warnings if x.block.kind == "lint" and 0 < start - x.number <= _WITHIN)
    if "count" in one.wording and (remark := min(remarks, key=lambda x: x.number, default=None)):
        return lent(remark, one)
    return _sentence_above(one, ranked) or one


def lent(cause: Candidate, consequence: Candidate) -> Candidate:
    """The cause, with the test and the place in the user's code that its consequence has."""
    inner, outer = cause.block, consequence.block
    # A parent's test is still the runner's failure.
    block = (outer if outer.test else inner)._replace(
        role=inner.role if outer.role is Role.SUMMARY or not outer.test else outer.role,
        headline=inner.headline,
        message=inner.message,
        identity=inner.identity,
        frames=[*inner.frames, *outer.frames],
        shown=in_order(cause.context[:_SHOWN], [inner.headline], consequence.lines),
    )
    if outer.role is Role.SUMMARY and not inner.tool:
        block = block._replace(tool=outer.tool, kind=outer.kind, reproduce=outer.reproduce)
    home = consequence if outer.test else cause
    one = Candidate(block, home.stream, cause.rule, parsed=home.parsed)
    one.score, one.stands_for = consequence.score, (cause, consequence)
    return one


def explains_listed(other: Candidate, summary: Candidate) -> bool:
    """A name in a list is explained by a tool's error below it, or a crash nearby with no test."""
    if summary.block.role is not Role.SUMMARY or summary.block.folder:
        return False
    block, near = other.block, abs(summary.number - other.number) <= _WITHIN
    if other.number == summary.number + 1 and block.folder and block.role is Role.ERROR:
        return True
    return near and block.role is Role.FAILURE and block.kind == "exception" and not block.test


def _explains_check(other: Candidate, check: Candidate) -> bool:
    """A runner of checks names the one that failed, and prints its output below."""
    names_only = check.block.role is Role.SUMMARY and check.block.kind == "lint"
    below = 0 < other.number - check.number <= _SHOWN and other.stream is check.stream
    return names_only and not check.block.frames and below and is_specific(other)


def _first_of_run(one: Candidate, ranked: Sequence[Candidate]) -> Candidate:
    """Of errors that stand together, the first says why, and the others what came of it."""
    if one.understood or _SPEAKS_UP.isdisjoint(one.wording):
        return one
    above = [x for x in ranked if x.stream is one.stream and x.number < one.number]
    first = reached = one
    least, label = one.score - _RUN_MARGIN, {"error label"}.intersection(one.wording)
    for other in sorted(above, key=lambda x: -x.number):
        if reached.block.span.start - other.block.span.stop > _RUN_GAP:
            break
        text, alarms = other.block.headline.text, ALARMING.intersection(other.wording)
        says = (
            text.count(" ") > 3
            and len(other.block.span) == 1
            and (other.understood or alarms - {"error word"})
        )
        # A calmer line explains only one that says what could not be done.
        as_loud = other.understood or "cannot" in one.wording or label <= set(other.wording)
        if says and as_loud and text[-1] != ":" and is_specific(other) and other.score > least:
            first = other
        reached = other if other.alarms else reached
    return one if first is one else lent(first, one)


def _opening_sentence(one: Candidate, ranked: Sequence[Candidate]) -> Candidate | None:
    """A script's paragraph says first what is wrong. Its wrapped rest and its advice follow."""
    if one.understood or (one.alarms and "advice" not in one.wording):
        return None
    at = start = one.block.span.start
    while at > max(start - _SHOWN, 0) and _goes_on(one.stream[at - 1].text, one.stream[at].text):
        at -= 1
    first = (x for x in ranked if x.number == one.stream[at].number and not x.wraps)
    cause = next(first, None) if at < start else None
    return lent(cause, one) if cause else None


def _goes_on(above: str, text: str) -> bool:
    if not _PROSE.match(above) or not _NOT_A_COMPLAINT.isdisjoint(wording_of(above)):
        return False
    if above.endswith("."):
        return "advice" in wording_of(text)
    return len(above) in _WRAPPED_WIDTHS and bool(text)


def _sentence_above(one: Candidate, ranked: Sequence[Candidate]) -> Candidate | None:
    """A script that says "upload failed" has often just let its command say why, in calm words."""
    at = one.block.span.start
    above: Line | None = one.stream[at - 1] if at and "only failed" in one.wording else None
    if not above or one.parsed or above.text.count(" ") < 4 or not above.text.endswith("."):
        return None
    if (_NOT_A_COMPLAINT | {"advice"}).intersection(wording_of(above.text)):
        return None
    cause = next((x for x in ranked if x.number == above.number and not x.understood), None)
    return lent(cause, one) if cause and not above.text.endswith("..") else None
