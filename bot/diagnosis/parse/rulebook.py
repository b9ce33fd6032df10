"""Look lines up in the built-in rules and a repository's own."""

from bot.diagnosis.parse.blocks import Block, Frame, Role
from bot.diagnosis.parse.catalogue import Catalogue, KnownMessage
from bot.diagnosis.parse.shapes.odd_paths import as_printed, with_plain_path
from bot.diagnosis.parse.words import without_expected
from bot.diagnosis.patterns import Budget, PatternSet, pattern_of
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.read.lines import Line, Lines


class Rulebook:
    def __init__(
        self, project: ProjectRules, catalogue: Catalogue, budget: Budget | None = None
    ) -> None:
        self.catalogue = catalogue
        self._own = [
            KnownMessage(rule.id, rule.pattern, Role.FAILURE, rule.kind, hint=rule.hint)
            for rule in project.rules
        ]
        self._own_set = PatternSet([rule.pattern for rule in self._own], budget)
        self._ignored = PatternSet(project.ignore, budget)

    def ignores(self, line: Line) -> bool:
        return bool(self._ignored.matching(line.text))

    def is_own(self, rule: KnownMessage | None) -> bool:
        return any(rule is own for own in self._own)

    def own_rule_for(self, line: Line) -> KnownMessage | None:
        own = self._own_set.matching(line.text)
        return self._own[own[0]] if own else None

    def may_know(self, line: Line) -> bool:
        """Much quicker than looking it up."""
        return bool(self.catalogue.line_gate.held_by(line.text.encode(errors="replace")))

    def rule_for(self, line: Line, context: Lines = ()) -> KnownMessage | None:
        """The rule that fits the line best, a repository's own before the built-in."""
        if own := self.own_rule_for(line):
            return own
        text = without_expected(line.text)
        found = [self.catalogue.rules[at] for at in self.catalogue.patterns.matching(text)]
        if len(found) > 1:
            found.sort(key=lambda rule: _precedence(rule, text))
        return next((rule for rule in found if _holds(rule, context)), None)


def block_of(rule: KnownMessage, line: Line, at: int) -> Block:
    block = Block(rule.role, line, range(at, at + 1), kind=rule.kind or "other", tool=rule.tool)
    if "(?P<" not in rule.pattern or not (found := pattern_of(rule.pattern).search(line.text)):
        return block
    # A rule's pattern need not allow for spaces and brackets in a path.
    found = pattern_of(rule.pattern).search(with_plain_path(line.text)) or found
    named = {name: text and as_printed(text) for name, text in found.groupdict().items()}
    digits = named.get("line") or ""
    number = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None
    frames = [Frame(named["path"], number)] if named.get("path") else []
    return block._replace(test=named.get("test"), frames=frames)


def _precedence(rule: KnownMessage, text: str) -> tuple[int, ...]:
    """The most particular rule first. A passing test may quote any message, so noise leads."""
    found = pattern_of(rule.pattern).search(text)
    return (
        rule.role is not Role.NOISE,
        rule.role is Role.WRAPPER,
        not rule.when,
        not rule.hint,
        rule.role is Role.WRAPPER and not rule.kind,
        rule.folder == "general",
        *((-found.end(), found.start()) if found else ()),
    )


def _holds(rule: KnownMessage, context: Lines) -> bool:
    return not rule.when or any(pattern_of(rule.when).search(line.text) for line in context)
