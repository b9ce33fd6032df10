"""Give a rule's hint, unless the log shows that it is false or has already been followed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from bot.diagnosis.parse.catalogue import KnownMessage, Unless
from bot.diagnosis.patterns import BytesPattern, Pattern, pattern_of
from bot.diagnosis.project import HINT_LINES, MAX_GROUP_CHARS, filled_hint
from bot.diagnosis.rank.candidates import RULE_CONTEXT, Candidate
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.step import Step

MAX_NEAR_LINES = 200
_PLACEHOLDER = Pattern(r"\{([a-z]+)\}")
_WORD = Pattern(r"[A-Za-z0-9]+")


def lines_near(failure: Candidate) -> Lines:
    """Return the failure's lines and those around them.

    A test gets only its own lines, because those around it belong to other tests.
    """
    span = failure.block.span
    reach = 0 if failure.block.test else RULE_CONTEXT
    end = min(span.stop + reach, span.start + MAX_NEAR_LINES)
    return [*failure.stream[max(span.start - reach, 0) : end], *failure.lines]


class RuleHints:
    """Chooses and fills in the hints of rules for the failures of one step."""

    def __init__(self, step: Step, steps: Sequence[Step], redactor: Redactor) -> None:
        self._step, self._redactor = step, redactor
        self._steps_so_far = [other for other in steps if other.first_line <= step.first_line]
        self._found_in_job: dict[str, bool] = {}

    def hint_for(self, rule: KnownMessage, failure: Candidate) -> str | None:
        """Return the rule's hint, or that of the first of its `unless` cases that applies."""
        hint = rule.hint
        near = lines_near(failure) if rule.unless else ()
        groups = self._captured_groups(rule, failure) if rule.unless else {}
        case = next((case for case in rule.unless if self._case_applies(case, near, groups)), None)
        if case:
            hint = case.hint
            if hint and case.step and not _PLACEHOLDER.search(case.step):
                setting = next(filter(pattern_of(case.step).search, _header_of(self._step)), "")
                hint = filled_hint(hint, case.step, [self._redactor.redact(setting)])
        return filled_hint(hint, rule.pattern, self._redacted_lines(failure)) if hint else None

    def supporting_lines(self, rule: KnownMessage, failure: Candidate) -> Lines:
        """Return the line near the failure that made the rule give another hint than usual."""
        if not any(case.near or case.job for case in rule.unless):
            return ()
        near, groups = lines_near(failure), self._captured_groups(rule, failure)
        case = next((case for case in rule.unless if self._case_applies(case, near, groups)), None)
        if not case or not case.hint or not (source := case.near or case.job):
            return ()
        search = pattern_of(_with_groups(source, groups)).search
        # The failure's own lines come first: if one of them matches, no other line is needed.
        return [line for line in (*failure.lines, *near) if search(line.text)][:1]

    def _redacted_lines(self, failure: Candidate) -> Iterator[str]:
        lines = islice((failure.block.headline, *failure.lines), HINT_LINES)
        return (self._redactor.redact(line.text) for line in lines)

    def _captured_groups(self, rule: KnownMessage, failure: Candidate) -> dict[str, str | None]:
        if "(?P<" not in rule.pattern:
            return {}
        matches = map(pattern_of(rule.pattern).search, self._redacted_lines(failure))
        match = next(filter(None, matches), None)
        return match.groupdict() if match else {}

    def _case_applies(self, case: Unless, near: Lines, groups: dict[str, str | None]) -> bool:
        def is_met(source: str, texts: Iterable[str]) -> bool:
            return not source or any(map(pattern_of(_with_groups(source, groups)).search, texts))

        return (
            is_met(case.near, (line.text for line in near))
            and is_met(case.step, _header_of(self._step))
            and is_met(case.ran, (text for step in self._steps_so_far for text in _header_of(step)))
            and (not case.job or self._job_has(_with_groups(case.job, groups)))
        )

    def _job_has(self, source: str) -> bool:
        """Return whether the pattern occurs in this step or an earlier one.

        It searches the raw bytes, because cleaning every earlier line would double the cost.
        """
        if source not in self._found_in_job:
            pattern = BytesPattern(source.encode())
            pieces = (piece.data for step in self._steps_so_far for piece in step.pieces)
            self._found_in_job[source] = any(map(pattern.search, pieces))
        return self._found_in_job[source]


def _header_of(step: Step) -> Iterator[str]:
    """Return the step's script or action, its inputs and its environment, without comments."""
    return (text.strip() for text in step.header if not text.strip().startswith("# "))


def _with_groups(source: str, groups: dict[str, str | None]) -> str:
    """Replace each `{name}` in a pattern by the text that the rule captured under that name.

    The text's words may be joined by `-`, `_`, `.` or `/`, since registries vary in their spelling.
    """

    def name_pattern(name: str) -> str:
        words = [word[0] for word in _WORD.finditer((groups.get(name) or "")[:MAX_GROUP_CHARS])]
        return f"(?i:{'[-_./]'.join(words)})" if words else r"[^\s\S]"

    return _PLACEHOLDER.sub(lambda group: name_pattern(group[1]), source)
