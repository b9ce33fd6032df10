"""Reduce a step or a script to statements, without names, comments and layout, and compare them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.sides import Side, Sides
from bot.diagnosis.repository.diff import DiffRow, Edit
from bot.diagnosis.repository.workflows.document import Node

MAX_STATEMENTS = 500
MAX_STEPS = 100
MAX_DEPTH = 5
MAX_CHARS = 1_000

_WORD = Pattern(r"\w(?:[\w.@/+-]*\w)?")
_COMMENT = Pattern(r"""^\s*#.*|\s#[^'"]*$""")
_LABELS = ("name", "id", "description", "desc")


class Statement(NamedTuple):
    """One line of a script, or one setting of a step or a job."""

    key: str
    """The setting's path, such as `with.java-version`. It is `run` for a line of a script file."""
    text: str
    line: int
    condition: str = ""
    """The `if:` of the statement's step. It is set only where several steps are compared."""

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def is_command(self) -> bool:
        return self.key in ("run", "with.script", "with.run", "with.command")

    @property
    def comparison_key(self) -> tuple[str, str, str]:
        return self.key, "".join(self.text.replace("'", '"').split()), self.condition


class Difference(NamedTuple):
    """A statement that only one side has."""

    statement: Statement
    edit: Edit
    row: DiffRow
    words: frozenset[str]
    """The statement's words that no differing statement on the other side has."""

    @property
    def is_added(self) -> bool:
        return self.row.sign == "+"


def words_in(text: str) -> set[str]:
    """Return the words in lower case. A path, an option or a version counts as one word."""
    return {match[0] for match in _WORD.finditer(text[:MAX_CHARS].lower())}


def script_statements(lines: Iterable[tuple[int, str]], key: str = "run") -> list[Statement]:
    bare = ((number, _COMMENT.sub("", line) if "#" in line else line) for number, line in lines)
    texts = ((number, line.strip().removesuffix("\\").strip()) for number, line in bare)
    return [Statement(key, text, number) for number, text in texts if text]


def statements_of(node: Node, skipped: Container[str] = ()) -> list[Statement]:
    """Return the statements of a step or a job, in the order of their lines.

    Their number is bounded, because YAML aliases can make a small file expand enormously.
    """
    entries = node.entries.items()
    queue = [(key, value, 1) for key, value in entries if key not in _LABELS and key not in skipped]
    statements: list[Statement] = []
    for visited, (key, value, depth) in enumerate(queue):
        if max(visited, len(statements)) > MAX_STATEMENTS:
            break
        if depth < MAX_DEPTH and len(queue) < MAX_STATEMENTS:
            queue += [(f"{key}.{name}", inner, depth + 1) for name, inner in value.entries.items()]
            queue += [(key, item, depth + 1) for item in value.items]
        if value.keeps_lines:
            lines = value.text.split("\n", MAX_STATEMENTS)[:MAX_STATEMENTS]
            statements += script_statements(enumerate(lines, value.text_line), key)
        elif value.text:
            statements += script_statements([(value.line, value.text.replace("\n", " "))], key)
    return sorted(statements, key=lambda statement: statement.line)


def are_equivalent(old: Sequence[Statement], new: Sequence[Statement]) -> bool:
    return texts_by_key(old) == texts_by_key(new)


def texts_by_key(statements: Sequence[Statement]) -> dict[str, str]:
    """Return the text of each key without whitespace, so that rewrapped lines compare equal."""
    texts: dict[str, list[str]] = {}
    for statement in statements:
        texts.setdefault(statement.key, []).append(statement.comparison_key[1])
    return {key: "".join(parts) for key, parts in texts.items()}


def differences(
    sides: Sides, old: Sequence[Statement], new: Sequence[Statement]
) -> list[Difference]:
    """Return the statements that only one side has, the added ones first."""
    if are_equivalent(old, new) and _conditions_of(old) == _conditions_of(new):
        return []
    added, removed = list(_only_in(new, old, sides.new)), list(_only_in(old, new, sides.old))
    return [
        *_as_differences(added, removed, sides.new),
        *_as_differences(removed, added, sides.old),
    ]


def _conditions_of(statements: Sequence[Statement]) -> set[str]:
    return {statement.condition for statement in statements}


def _only_in(
    statements: Sequence[Statement], others: Sequence[Statement], side: Side
) -> Iterator[Statement]:
    unpaired = Counter(statement.comparison_key for statement in others)
    # Of equal statements, those that the diff leaves alone are paired off first.
    for statement in sorted(statements, key=lambda statement: statement.line in side.changed):
        unpaired[statement.comparison_key] -= 1
        if unpaired[statement.comparison_key] < 0:
            yield statement


def _as_differences(
    statements: list[Statement], others: list[Statement], side: Side
) -> Iterator[Difference]:
    known: dict[str, set[str]] = {}
    for statement in others:
        known.setdefault(statement.condition, set()).update(_words_of(statement))
    for statement in statements:
        if edit_and_row := _row_of(statement, side):
            words = _words_of(statement) - known.get(statement.condition, set())
            yield Difference(statement, *edit_and_row, frozenset(words))


def _row_of(statement: Statement, side: Side) -> tuple[Edit, DiffRow] | None:
    """Return the changed row of a statement. For a folded value, that may be below the key."""
    for line in range(statement.line, min(statement.line + MAX_STEPS, len(side.lines)) + 1):
        if line > statement.line and side.lines[line - 1].strip() not in statement.text:
            break
        if line in side.changed:
            return side.changed[line]
    return None


def _words_of(statement: Statement) -> set[str]:
    has_name = statement.key.startswith(("env.", "with.", "services."))
    return words_in(f"{statement.name if has_name else ''} {statement.text}")
