"""The evidence for and against each candidate of a step. `weights` says what each piece counts."""

from math import log1p, sqrt

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.step import ParsedStep
from bot.diagnosis.parse.words import ALARMING, likeness_of, wording_of
from bot.diagnosis.rank.consequences import follows
from bot.diagnosis.rank.landmarks import Landmarks
from bot.diagnosis.rank.script import Script

Evidence = dict[str, float]

_TELLING_KINDS = ("compile", "test", "lint", "exception", "network")
_STOPPING_KINDS = ("timeout", "cancelled", "resource")
_JUST = 12
_BUILD_STOPS_WITHIN = 200
"""Lines. A build says that it failed soon after its last error, unless it was meant to fail."""


class Witness:
    """Gives the evidence on the candidates of one step."""

    def __init__(self, parsed: ParsedStep, marks: Landmarks, rules: Rulebook) -> None:
        self._rules = rules
        self._command = parsed.step.command.lower()
        self._script = Script(parsed.step.command)
        self._lines = parsed.lines
        self._marks = marks

    def evidence(self, one: Candidate) -> Evidence:
        reported = one.block.role is Role.FAILURE and not one.wraps
        pieces = {
            **self._nature(one),
            **({} if one.understood else self._wording(one)),
            **self._position(one, "a failure" if reported else "it"),
            **({} if one.wraps else self._before_the_end(one)),
            **(self._among_failures(one) if reported else self._among_alarms(one)),
        }
        return {name: float(value) for name, value in pieces.items() if value}

    def _nature(self, one: Candidate) -> Evidence:
        block, line, shape = one.block, one.block.headline, likeness_of(one.block.headline.text)
        stopping = block.kind in _STOPPING_KINDS and not (one.wraps or block.test)
        return {
            f"{'parsed' if one.parsed else 'known'} {block.role.value}": one.understood,
            "parsed, but its message wraps": one.parsed and one.wraps,
            "parsed, and its message is known": one.parsed and bool(one.rule) and not one.wraps,
            "understood, but sounds like a warning": one.understood and one.warns,
            "an exit code with a meaning": one.wraps and bool(one.rule and one.rule.hint),
            "the repository's own rule": self._rules.is_own(one.rule),
            "read by a shape alone": one.parsed
            and not block.folder
            and not (one.rule and not block.test),
            "a calm line above a stack": block.kind == "exception"
            and not (block.folder or one.rule)
            and ALARMING.isdisjoint(one.wording),
            "follows from another failure": not one.wraps and follows(one),
            "names a test": bool(block.test),
            "has frames": bool(block.frames),
            f"kind {block.kind}": block.kind in _TELLING_KINDS,
            "stopped from outside": stopping and self._marks.plain.after(one.number) < 6,
            "marked by the runner": line.marked and not one.wraps,
            "the first marked line": self._marks.marked[:1] == [one.number],
            "marked lines before it": line.marked * log1p(self._marks.marked.before(one.number)),
            f"level {line.level}": bool(line.level) and not line.marked,
            "the step ran this tool": bool(block.tool and block.tool in self._command),
            "the script tolerates this tool": self._script.fate(block.tool) == "ignores",
            "the script overlooks this tool": self._script.fate(block.tool) == "overlooks",
            "said before": self._marks.first_said[shape] != one.number,
        }

    def _wording(self, one: Candidate) -> Evidence:
        line, marks = one.block.headline, self._marks
        at = marks.lines.before(one.number)
        above, below = self._lines[max(at - 1, 0) : at], self._lines[at + 1 : at + 4]
        words = line.text.count(" ") + 1
        evidence: Evidence = dict.fromkeys(one.wording, 1) | {
            "one or two words": words < 3,
            "a sentence": 5 <= words <= 40,
            "very long": len(line.text) > 400,
            "indented": line.indent > 1,
            "leads in": line.text.endswith(":"),
            "follows an alarming lead-in": len(one.block.span) > 1
            or any(other.text.endswith(":") and marks.alarms.has(other.number) for other in above),
            "follows advice": any("advice" in wording_of(other.text) for other in above),
            "sounds calm": not one.alarms,
            "shouts": "FAIL" in line.text or "ERROR" in line.text,
            "share of the step's output": 1 / sqrt(len(self._lines)),
        }
        if not one.alarms or "stack frame" in one.wording:
            return evidence
        return evidence | {
            "quotes a name": any(line.text.count(mark) > 1 for mark in "'\"`"),
            "heads an indented block": any(other.indent > line.indent for other in below[:1]),
            "a stack or a caret follows": any(
                other.text.lstrip("|~- ").startswith("^") or "stack frame" in wording_of(other.text)
                for other in below
            ),
        }

    def _position(self, one: Candidate, it: str) -> Evidence:
        marks, number = self._marks, one.number
        last_attempt = marks.attempts[-1] if marks.attempts else 0
        retried = number < last_attempt
        return {
            f"output after {it}": _distance(marks.calm.after(number)),
            f"success reported after {it}": marks.successes.after(number) > 0,
            "wrappers before it": log1p(marks.wrappers.before(number)),
            "after the last wrapper": bool(marks.wrappers) and number > marks.wrappers[-1],
            "its stream failed": id(one.stream) in marks.failed_streams,
            "from an earlier attempt": retried and marks.alarms.after(last_attempt) > 0,
            "a later attempt succeeded": retried and marks.successes.after(last_attempt) > 0,
        }

    def _before_the_end(self, one: Candidate) -> Evidence:
        """A tool says why it fails, and then whatever ran it says that it failed."""
        marks, number = self._marks, one.number
        evidence: Evidence = {"last words": not marks.plain.after(number)}
        if wrapper := marks.wrappers.following(number):
            gap = marks.plain.between(number, wrapper)
            evidence |= {
                "just before a wrapper": 1 / (1 + gap),
                "just before the first wrapper": (wrapper == marks.wrappers[0]) / (1 + gap / 3),
                "other commands ran before a wrapper": marks.commands.between(number, wrapper) > 0,
            }
        if marks.exits and number < marks.exits[0]:
            gap = marks.plain.between(number, marks.exits[0])
            evidence["just before a traced exit"] = 1 / (1 + gap / 6)
        return evidence | {"after a traced exit": marks.exits.before(number) > 0}

    def _among_failures(self, one: Candidate) -> Evidence:
        marks, number = self._marks, one.number
        siblings = marks.failures_of[one.block.tool]
        opening = one.stream[one.block.span.start].number
        closing = marks.wrappers.following(siblings[-1]) or marks.lines[-1]
        return {
            "the tool's first failure": number == siblings[0],
            "the tool's failures before it": log1p(siblings.before(number)),
            "the step's first failure": number == marks.failures[0],
            "output after the tool's last failure": _distance(marks.plain.after(siblings[-1])),
            "an exception, before other tools' failures": one.block.kind == "exception"
            and not one.block.test
            and (
                marks.failures.after(number) > siblings.after(number) or number < marks.tests_begin
            ),
            "an exception, just after a diagnostic": one.block.kind == "exception"
            and not one.block.test
            and marks.diagnostics.between(opening - _JUST, opening) > 0,
            "the step went on after a compile error": one.block.kind == "compile"
            and marks.calm.between(siblings[-1], closing) > _BUILD_STOPS_WITHIN,
            "no test, after failed tests": not one.block.test
            and marks.failed_tests.before(number) > 0,
        }

    def _among_alarms(self, one: Candidate) -> Evidence:
        marks, number = self._marks, one.number
        near = marks.lines[max(marks.lines.before(number) - 4, 0)]
        return {
            "repeated": log1p(marks.repeats[likeness_of(one.block.headline.text)] - 1),
            "a failure comes before it": marks.failures.before(number) > 0,
            "a failure comes after it": marks.failures.after(number) > 0,
            "alarms after it": log1p(marks.alarms.after(number)),
            "opens a run of alarms": one.alarms and not marks.alarms.between(near - 1, number),
            "the step's only alarms": one.alarms / sqrt(len(marks.alarms) or 1),
            "the step's first alarm": marks.alarms[:1] == [number],
            "a warning, and nothing alarms": one.warns and not marks.alarms,
        }


def _distance(lines: int) -> float:
    """Past a thousand lines, further makes no difference."""
    return log1p(min(lines, 1_000))
