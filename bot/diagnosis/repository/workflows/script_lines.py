"""Map a line of a script as it ran to the line of the workflow file that holds it."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.workflows.expressions import fill_expressions
from bot.diagnosis.repository.workflows.script_errors import ScriptError, ScriptProgram
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.templates import OPENING, split_template

MAX_LINES = 2_000
MAX_PROGRAMS = 20
SUBSTITUTION_LINES = 30

_PYTHON = r"(?:^|[\s/(\"])python[\d.]*(?:\.exe)?\"?(?: +-[A-Zbqsu]+)*"
_NODE = r"(?:^|[\s/(\"])node(?: +--[\w=-]+)*"
_HERE_DOCUMENT = r"""(?: +-(?: [^<|;]*)?)? *(?:>>? *\S+ *)?<<-? *(['"\\]?)(\w+)"""
_OPENINGS: dict[ScriptProgram, Pattern] = {
    "python -": Pattern(_PYTHON + _HERE_DOCUMENT),
    "node -": Pattern(_NODE + _HERE_DOCUMENT),
    "python -c": Pattern(rf"""{_PYTHON} +-c *(['"])"""),
    "node -e": Pattern(rf"""{_NODE} +(?:-[ep]|--eval|--print) +(['"])"""),
}
_CLOSINGS = {"'": Pattern("'"), '"': Pattern(r'(?:^|[^\\])"')}
_SINGLE_LINE_EXPRESSION = Pattern(
    r"(?i)(?:runner\.\w+|github\.\w+|github\.event\.[\w.]*\.(?:number|sha|ref|id|login|title)"
    r"|job\.status|(?:needs|steps)\.[\w-]+\.(?:result|outcome|conclusion))$"
)
"""Matches the expressions whose value never has a line break."""
_QUOTED = Pattern(r"""['"]([\w./@-]+)['"]|(\w+) is not""")


def line_of(error: ScriptError, message: str, step: WorkflowStep, ran_lines: int) -> int | None:
    """Return the workflow's line for the error, or None unless that is certain.

    `ran_lines` is how many lines the log shows of the step's script.
    """
    is_input = error.program == "github-script"
    node = step.node["with"]["script"] if is_input else step.node["run"]
    lines = node.text.rstrip("\n").split("\n")
    if not node.text or len(lines) > MAX_LINES or error.line < 1:
        return None
    if not node.keeps_lines and len(lines) > 1:
        return None
    if error.program in _OPENINGS:
        index = _index_in_program(error, message, lines)
        if index is not None and not _is_unmoved(index, lines, step, ran_lines):
            return None
    else:
        index = _written_index(error.line - 1, lines, step, 0 if is_input else ran_lines)
        if index is not None and error.program == "shell":
            index = _index_of_subject(index, error.subject, lines)
    if index is None or not _is_code(lines[index]):
        return None
    return node.text_line + index


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))


def _is_unmoved(index: int, lines: Sequence[str], step: WorkflowStep, ran_lines: int) -> bool:
    return _written_index(index, lines, step, ran_lines) == index and (
        ran_lines == len(lines) or not _may_grow(lines[index], step)
    )


def _written_index(
    index: int, lines: Sequence[str], step: WorkflowStep, ran_lines: int
) -> int | None:
    """Map the index of a line as it ran to its index as written, or to None if that is unknown.

    An expression can stand for several lines, and so move all that follows it.
    """
    growing = [row for row, line in enumerate(lines) if _may_grow(line, step)]
    added = ran_lines - len(lines)
    if ran_lines and added and not growing:
        return None  # Another version of the script ran.
    if not growing or index <= growing[0]:
        return index if index < len(lines) else None
    has_multiline_expression = any(OPENING in split_template(lines[row])[0][-1] for row in growing)
    if not ran_lines or added < 0 or has_multiline_expression or index >= ran_lines:
        return None
    if not added or index - added > growing[-1]:
        return index - added
    return growing[0] if len(growing) == 1 else None


def _may_grow(line: str, step: WorkflowStep) -> bool:
    """Whether an expression in this line may stand for several lines."""
    if OPENING not in line:
        return False
    # The log shows only the first line of a value, so only the matrix's values are used.
    values = {name: value for name, value in step.values.items() if name.startswith("matrix.")}
    literals, expressions = split_template(line := fill_expressions(line, values))
    return (
        "\n" in line
        or OPENING in literals[-1]
        or not all(map(_SINGLE_LINE_EXPRESSION.match, expressions))
    )


def _index_of_subject(index: int, subject: str, lines: Sequence[str]) -> int | None:
    """Correct the index of a shell's error, using the command or variable that the error names.

    Within a `$(…)` of several lines, bash counts from the line that closes it.
    """
    if subject and subject in lines[index]:
        return index
    near = range(max(index - SUBSTITUTION_LINES, 0), index + 1)
    if not any(lines[row].count("$(") > lines[row].count(")") for row in near):
        return index
    naming = [row for row in near if subject and subject in lines[row].split()]
    return naming[0] if len(naming) == 1 else None


def _index_in_program(error: ScriptError, message: str, lines: Sequence[str]) -> int | None:
    """Return the index of the failing line of a Python or Node program inside the script.

    If the script has several such programs, the words that `message` quotes must single one out.
    """
    words = [quoted[1] or quoted[2] for quoted in _QUOTED.finditer(message)]
    possible, confirmed = [], []
    for rows, is_expanded in _inline_programs(error.program, lines):
        if error.line > len(rows) or not _is_code(lines[index := rows[error.line - 1]]):
            continue
        above = lines[rows.start : index]
        if error.function and not any(f"def {error.function}(" in line for line in above):
            continue
        # The shell joins lines that end in a backslash, and a variable can hold several lines.
        is_sure = not (is_expanded and any("$" in line or line.endswith("\\") for line in above))
        possible.append(index if is_sure else None)
        if any(word in lines[index] for word in words):
            confirmed.append(index)
    if len(confirmed) == 1:
        return confirmed[0]
    return possible[0] if len(possible) == 1 else None


def _inline_programs(program: ScriptProgram, lines: Sequence[str]) -> Iterator[tuple[range, bool]]:
    """Yield the lines of each such program in the script, and whether the shell expands them."""
    openings = [
        (index, match)
        for index, line in enumerate(lines)
        if (match := _OPENINGS[program].search(line))
    ]
    if len(openings) > MAX_PROGRAMS:
        return
    for index, opening in openings:
        later = range(index + 1, len(lines))
        if program.endswith("-"):
            end = next((row for row in later if lines[row].strip() == opening[2]), len(lines))
            yield range(index + 1, end), not opening[1]
            continue
        closing = _CLOSINGS[opening[1]]
        if closing.search(lines[index][opening.end() :]):
            end = index
        else:
            end = next((row for row in later if closing.search(lines[row])), index)
        yield range(index, end + 1), opening[1] == '"'
