"""Look lines up in the built-in rules and a repository's own."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role
from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.rules import KnownMessage, known_messages
from bot.diagnosis.words import without_expected

HINT_LINES = 25
"""A hint may rest on the headline, or on this many lines of the message after it."""

_pattern = lru_cache(maxsize=512)(Pattern)


@cache
def _built_in() -> PatternSet:
    return PatternSet([rule.pattern for rule in known_messages()])


class Rulebook:
    def __init__(self, project: ProjectRules) -> None:
        self._own = [
            KnownMessage(rule.id, rule.pattern, Role.FAILURE, rule.kind, hint=rule.hint)
            for rule in project.rules
        ]
        self._own_set = PatternSet([rule.pattern for rule in self._own])
        self._ignored = PatternSet(project.ignore)

    def ignores(self, line: Line) -> bool:
        return bool(self._ignored.matching(line.text))

    def is_own(self, rule: KnownMessage | None) -> bool:
        return any(rule is own for own in self._own)

    def own_rule_for(self, line: Line) -> KnownMessage | None:
        own = self._own_set.matching(line.text)
        return self._own[own[0]] if own else None

    def rule_for(self, line: Line, context: Lines = ()) -> KnownMessage | None:
        """The first rule that applies to the line, a repository's own before the built-in."""
        return next(self._rules_for(line, context), None)

    def rule_with_hint(
        self, headline: Line, lines: Lines, frames: Iterable[Frame]
    ) -> KnownMessage | None:
        """The rule whose hint this message earns. Source code quoted in frames earns none."""
        quoted = {line.number for frame in frames for line in frame.lines}
        rest = [one for one in lines if one.number > headline.number and one.number not in quoted]
        rules = (
            rule
            for line in (headline, *rest[:HINT_LINES])
            for rule in self._rules_for(line, [headline, *lines])
            if rule.hint and (line is headline or rule.role is not Role.WRAPPER)
        )
        return next(rules, None)

    def _rules_for(self, line: Line, context: Lines) -> Iterator[KnownMessage]:
        if own := self.own_rule_for(line):
            yield own
        for at in _built_in().matching(without_expected(line.text)):
            if _holds(rule := known_messages()[at], context):
                yield rule


def block_of(rule: KnownMessage, line: Line, at: int) -> Block:
    block = Block(rule.role, line, range(at, at + 1), kind=rule.kind or "other", tool=rule.tool)
    if "(?P<" not in rule.pattern or not (found := _pattern(rule.pattern).search(line.text)):
        return block
    named = found.groupdict()
    digits = named.get("line") or ""
    number = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None
    frames = [Frame(named["path"], number)] if named.get("path") else []
    return block._replace(test=named.get("test"), frames=frames)


def _holds(rule: KnownMessage, context: Lines) -> bool:
    return not rule.when or any(_pattern(rule.when).search(line.text) for line in context)
