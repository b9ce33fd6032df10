"""Look lines up in the built-in rules and a repository's own."""

from bot.diagnosis.parse.blocks import Block, Frame, Role
from bot.diagnosis.parse.catalogue import Catalogue, KnownMessage
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored, with_plain_path
from bot.diagnosis.parse.words import without_expected
from bot.diagnosis.patterns import PatternBudget, PatternSet, pattern_of
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.read.lines import Line, Lines


class Rulebook:
    def __init__(
        self, project: ProjectRules, catalogue: Catalogue, budget: PatternBudget | None = None
    ) -> None:
        self.catalogue = catalogue
        self._project_rules = [
            KnownMessage(
                rule.id,
                rule.pattern,
                Role.FAILURE,
                rule.kind,
                hint=rule.hint,
                transient=rule.transient,
            )
            for rule in project.rules
        ]
        self.has_transient_project_rule = any(rule.transient for rule in project.rules)
        self._project_patterns = PatternSet([rule.pattern for rule in self._project_rules], budget)
        self._ignored = PatternSet(project.ignore, budget)

    def ignores(self, line: Line) -> bool:
        return bool(self._ignored.matching(line.text))

    def is_project_rule(self, rule: KnownMessage | None) -> bool:
        """Return whether the rule is one of the repository's own."""
        return any(rule is project_rule for project_rule in self._project_rules)

    def project_rule_for(self, line: Line) -> KnownMessage | None:
        """Return the first of the repository's own rules that matches the line."""
        indexes = self._project_patterns.matching(line.text)
        return self._project_rules[indexes[0]] if indexes else None

    def may_have_rule_for(self, line: Line) -> bool:
        """Return whether a built-in rule may match. This is much quicker than `rule_for`."""
        return bool(self.catalogue.line_gate.indexes_found_in(line.text.encode(errors="replace")))

    def rule_for(self, line: Line, context: Lines = ()) -> KnownMessage | None:
        """Return the rule that fits the line best. A repository's own rule beats a built-in one."""
        if project_rule := self.project_rule_for(line):
            return project_rule
        text = without_expected(line.text)
        rules = [self.catalogue.rules[index] for index in self.catalogue.patterns.matching(text)]
        if len(rules) > 1:
            rules.sort(key=lambda rule: _precedence(rule, text))
        return next((rule for rule in rules if _when_is_met(rule, context)), None)


def block_of(rule: KnownMessage, line: Line, index: int) -> Block:
    """Return the block for a line that matches a rule, with the place and test that it captures."""
    span = range(index, index + 1)
    block = Block(rule.role, line, span, kind=rule.kind or "other", tool=rule.tool)
    if "(?P<" not in rule.pattern or not (match := pattern_of(rule.pattern).search(line.text)):
        return block
    # A rule's pattern need not allow for spaces and brackets in a path.
    match = pattern_of(rule.pattern).search(with_plain_path(line.text)) or match
    groups = {
        name: with_odd_paths_restored(text) if text else text
        for name, text in match.groupdict().items()
    }
    digits = groups.get("line") or ""
    number = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None
    frames = [Frame(groups["path"], number)] if groups.get("path") else []
    return block._replace(test=groups.get("test"), frames=frames)


def _precedence(rule: KnownMessage, text: str) -> tuple[int, ...]:
    """Return a sort key that puts the most specific rule first.

    Noise comes before all others, because a passing test may quote any message.
    """
    match = pattern_of(rule.pattern).search(text)
    return (
        rule.role is not Role.NOISE,
        rule.role is Role.WRAPPER,
        not rule.when,
        not rule.hint,
        rule.role is Role.WRAPPER and not rule.kind,
        rule.folder == "general",
        *((-match.end(), match.start()) if match else ()),
    )


def _when_is_met(rule: KnownMessage, context: Lines) -> bool:
    return not rule.when or any(pattern_of(rule.when).search(line.text) for line in context)
