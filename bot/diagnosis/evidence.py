"""The evidence for and against each candidate of a step. `weights` says what each piece counts."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import log1p

from bot.diagnosis.blocks import Role
from bot.diagnosis.candidates import Candidate, Reading
from bot.diagnosis.fingerprint import shape_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rulebook import Rulebook
from bot.diagnosis.words import ALARMING, wording_of

Evidence = Iterator[tuple[str, float]]

_NEW_ATTEMPT = Pattern(
    r"(?i)^(?:attempt|try) #?\d+(?:(?: of |/)\d+)? failed|^retrying\b|\" failed\. retrying, \d"
    r"|^(?:re-?running|retry) (?:attempt|failed|\d)"
)
_SUCCESS = Pattern(
    r"^(?:BUILD SUCCESS|Build succeeded|Successfully (?:installed|built)|test result: ok|OK \(|OK$"
    r"|=+ \d+ passed|Tests: +\d+ (?:passed|skipped)|All tests (?:passed|successful)|DONE \d"
    r"|\d+ (?:examples|tests), 0 failures|100% tests passed|\*\* \w+ SUCCEEDED|added \d+ packages)"
)
_ECHOES = ("$ ", "+ ", "++ ", "> ", "[command]")
_EXIT = Pattern(r"\++ ?exit [1-9]")
_TELLING_KINDS = ("compile", "test", "lint", "exception", "network")
_SUCCESS_STARTS = (*"0123456789=*", "BU", "Bu", "Su", "te", "OK", "Te", "Al", "DO", "ad")


class Surroundings:
    """Where a step's landmarks stand, so that each candidate is placed among them by bisection."""

    def __init__(self, reading: Reading, rules: Rulebook, baseline: Collection[str]) -> None:
        candidates, lines = reading.candidates, reading.lines
        self._rules, self._baseline = rules, baseline
        self._command = reading.step.command.lower()
        self._lines = lines
        self._numbers = [line.number for line in lines]
        self._plain = [number for number in self._numbers if number not in reading.explained]
        self._wrappers = [one.number for one in candidates if one.wraps]
        causes = [one for one in candidates if not one.wraps]
        failures = [one for one in causes if one.block.role is Role.FAILURE]
        self._failures = [one.number for one in failures]
        self._of_tool: dict[str | None, list[int]] = {}
        for one in failures:
            self._of_tool.setdefault(one.block.tool, []).append(one.number)
        self._alarms = [one.number for one in causes if _alarms(one)]
        alarming = set(self._alarms)
        self._calm = [number for number in self._plain if number not in alarming]
        self._marked = [one.number for one in causes if one.block.headline.marked]
        self._commands = [line.number for line in lines if line.text.startswith(_ECHOES)]
        self._exits = [
            line.number for line in lines if line.text.startswith("+") and _EXIT.match(line.text)
        ]
        self._shapes = Counter(shape_of(one.block.headline.text) for one in candidates)
        self._first_of_shape = {shape_of(one.block.headline.text): one for one in candidates[::-1]}
        self._failed_streams = {id(one.stream) for one in candidates if one.wraps}
        self._successes = [
            line.number
            for line in lines
            if line.text.startswith(_SUCCESS_STARTS) and _SUCCESS.match(line.text)
        ]
        self._attempts = [
            line.number
            for line in lines
            if ("ttempt" in line.text or "etry" in line.text) and _NEW_ATTEMPT.search(line.text)
        ]

    def evidence(self, one: Candidate) -> dict[str, float]:
        pieces = (*self._nature(one), *self._wording(one), *self._position(one), *self._kin(one))
        return {name: float(value) for name, value in pieces if value}

    def _nature(self, one: Candidate) -> Evidence:
        block, line = one.block, one.block.headline
        source = "parsed" if one.parsed else "known"
        yield f"{source} {block.role.value}", one.parsed or bool(one.rule)
        yield "parsed, but its message wraps", one.parsed and one.wraps
        yield "parsed, and its message is known", one.parsed and bool(one.rule) and not one.wraps
        yield "the repository's own rule", self._rules.is_own(one.rule)
        yield "names a test", bool(block.test)
        yield "has frames", bool(block.frames)
        yield f"kind {block.kind}", block.kind in _TELLING_KINDS
        ends_the_step = block.kind in ("timeout", "cancelled", "resource") and not one.wraps
        yield "stopped from outside", ends_the_step and self._after(self._plain, one) < 6
        yield "marked by the runner", line.marked and not one.wraps
        yield "the first marked line", self._marked[:1] == [one.number]
        yield f"level {line.level}", bool(line.level) and not line.marked
        yield "the step ran this tool", bool(block.tool and block.tool in self._command)

    def _wording(self, one: Candidate) -> Evidence:
        text = one.block.headline.text
        if one.parsed or one.rule:
            yield "understood, but sounds like a warning", "warning word" in one.wording
            return
        for name in one.wording:
            yield name, 1
        words = text.count(" ") + 1
        yield "one or two words", words < 3
        yield "a sentence", 5 <= words <= 40
        yield "very long", len(text) > 400
        yield "indented", one.block.headline.indent > 1
        yield "leads in", text.endswith(":")
        at = bisect_left(self._numbers, one.number)
        before = self._lines[at - 1].text if at else ""
        led_in = before.endswith(":") and _has(self._alarms, self._numbers[at - 1])
        yield "follows an alarming lead-in", led_in
        yield "sounds calm", not _alarms(one)
        yield "shouts", "FAIL" in text or "ERROR" in text
        yield "quotes a name", _alarms(one) and any(text.count(mark) > 1 for mark in "'\"`")
        following = self._lines[at + 1 : at + 4]
        below = {name for line in following for name in wording_of(line.text)}
        yield (
            "a stack or a caret follows",
            _alarms(one)
            and "stack frame" not in one.wording
            and (
                "stack frame" in below
                or any(line.text.lstrip("|~- ")[:1] == "^" for line in following)
            ),
        )
        deeper = bool(following) and following[0].indent > one.block.headline.indent
        yield "heads an indented block", _alarms(one) and deeper
        yield "share of the step's output", 1 / len(self._lines) ** 0.5

    def _position(self, one: Candidate) -> Evidence:
        after = self._after(self._plain, one)
        sure = one.block.role is Role.FAILURE and not one.wraps
        name = "a failure" if sure else "it"
        yield f"output after {name}", log1p(self._after(self._calm, one))
        yield "last words", after == 0 and not one.wraps
        following = bisect_right(self._wrappers, one.number)
        if following < len(self._wrappers) and not one.wraps:
            between = after - _count_after(self._plain, self._wrappers[following])
            yield "just before a wrapper", 1 / (1 + between)
            yield "just before the first wrapper", (following == 0) / (1 + between / 3)
            commands = self._after(self._commands, one)
            yield (
                "other commands ran before a wrapper came",
                commands > _count_after(self._commands, self._wrappers[following]),
            )
        if self._exits and not one.wraps:
            before_exit = after - _count_after(self._plain, self._exits[0])
            yield (
                "just before a traced exit",
                (one.number < self._exits[0]) / (1 + abs(before_exit) / 6),
            )
            yield "after a traced exit", one.number > self._exits[0]
        yield "after the last wrapper", bool(self._wrappers) and one.number > self._wrappers[-1]
        yield "wrappers before it", log1p(bisect_left(self._wrappers, one.number))
        yield "its stream failed", id(one.stream) in self._failed_streams
        yield f"success reported after {name}", self._after(self._successes, one) > 0
        last_attempt = self._attempts[-1] if self._attempts else 0
        yield (
            "from an earlier attempt",
            _count_after(self._alarms, last_attempt) > 0 and (one.number < last_attempt),
        )

    def _kin(self, one: Candidate) -> Evidence:
        shape = shape_of(one.block.headline.text)
        yield "a passing run prints it too", shape in self._baseline
        yield "said before", self._first_of_shape[shape] is not one
        if one.block.role is Role.FAILURE and not one.wraps:
            same_tool = self._of_tool[one.block.tool]
            earlier = bisect_left(same_tool, one.number)
            yield "the tool's first failure", earlier == 0
            yield "the tool's failures before it", log1p(earlier)
            yield "the step's first failure", one.number == self._failures[0]
            yield (
                "output after the tool's last failure",
                log1p(_count_after(self._plain, same_tool[-1])),
            )
            return
        yield "repeated", log1p(self._shapes[shape] - 1)
        yield "a failure comes before it", bisect_left(self._failures, one.number) > 0
        yield "a failure comes after it", self._after(self._failures, one) > 0
        yield "alarms after it", log1p(self._after(self._alarms, one))
        at = bisect_left(self._numbers, one.number)
        near = self._numbers[max(at - 4, 0)]
        crowded = bisect_left(self._alarms, one.number) > bisect_left(self._alarms, near)
        yield "opens a run of alarms", _alarms(one) and not crowded
        yield "the step's only alarms", _alarms(one) / max(len(self._alarms), 1) ** 0.5
        yield "the step's first alarm", self._alarms[:1] == [one.number]

    @staticmethod
    def _after(numbers: Sequence[int], one: Candidate) -> int:
        return _count_after(numbers, one.number)


def _alarms(one: Candidate) -> bool:
    if one.parsed or one.rule:
        return one.block.role is not Role.WARNING
    return one.block.headline.level == "error" or not ALARMING.isdisjoint(one.wording)


def _count_after(numbers: Sequence[int], number: int) -> int:
    return len(numbers) - bisect_right(numbers, number)


def _has(numbers: Sequence[int], number: int) -> bool:
    return bisect_right(numbers, number) > bisect_left(numbers, number)
