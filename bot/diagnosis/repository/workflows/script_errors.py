"""Read an error's line number in an inline script, which has no file in the repository."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from bot.diagnosis.patterns import Pattern

ScriptProgram = Literal[
    "step", "shell", "python -", "python -c", "node -", "node -e", "github-script"
]
"""The program whose lines are counted. `shell` is the step's script as a shell counts it."""

NEAR_ROWS = 8
POWERSHELL_PREPENDED = 1
"""The runner puts `$ErrorActionPreference = 'stop'` above the script."""
FUNCTION_PREPENDED = 2
"""github-script wraps the script in a function, to which JavaScript adds two heading lines."""

_TEMP = r"_temp[/\\]+[0-9a-f*-]{20,40}"
_SHELL = Pattern(rf"{_TEMP}(?:\.sh)?:(?: line | ?)(\d{{1,6}}): +(.*)")
_CHILD_ENDED = Pattern(r"\d+ +[A-Z]")
_POWERSHELL = Pattern(rf"^\s*(At |\S+: ).*{_TEMP}\.ps1:(\d{{1,6}})(?: char:\d+)?\s*$")
_POWERSHELL_ROW = Pattern(r"\s*(?:Line|\d+)? \|")
_PYTHON = Pattern(r'\s*File "([^"]+)", line (\d{1,6})(?:, in (\S+))?')
_PYTHON_TEMP = Pattern(rf"{_TEMP}(?:\.py)?$")
_NODE = Pattern(rf"(?:\[(eval|stdin)1?\]|{_TEMP}):(\d{{1,6}})(?::\d+\)?)?(?: \{{)?\s*$")
_GITHUB_SCRIPT = Pattern(r"\(eval at callAsyncFunction \(.*\), <anonymous>:(\d{1,6}):\d+\)")
_PROGRAMS: dict[str | None, ScriptProgram] = {
    "<stdin>": "python -",
    "<string>": "python -c",
    "stdin": "node -",
    "eval": "node -e",
}


class ScriptError(NamedTuple):
    program: ScriptProgram
    line: int
    subject: str = ""
    """The command or variable that a shell names."""
    function: str = ""
    """The Python function that the line is in, unless it is at the top level."""


def script_error_in(rows: Sequence[str], index: int) -> ScriptError | None:
    """Return where in an inline script the error is whose headline is `rows[index]`."""
    readers = (_shell_error, _powershell_error, _python_error, _github_script_error, _node_error)
    return next(filter(None, (read(rows, index) for read in readers)), None)


def _shell_error(rows: Sequence[str], index: int) -> ScriptError | None:
    match = _SHELL.search(rows[index])
    # A program that crashed or was killed is no error of the line that started it.
    if not match or _CHILD_ENDED.match(match[2]):
        return None
    subject, has_more, _ = match[2].removeprefix("command not found: ").partition(": ")
    is_named = has_more or match[2].startswith("command not found: ")
    return ScriptError("shell", int(match[1]), subject if is_named else "")


def _powershell_error(rows: Sequence[str], index: int) -> ScriptError | None:
    """Read PowerShell's location: above the message's table in version 7, below it in version 5."""
    top = index
    while top > max(index - NEAR_ROWS, 0) and _POWERSHELL_ROW.match(rows[top]):
        top -= 1
    below = (row for row in rows[index + 1 : index + 4] if row.lstrip().startswith("At "))
    match = next(filter(None, map(_POWERSHELL.match, [rows[top], *below])), None)
    return ScriptError("step", int(match[2]) - POWERSHELL_PREPENDED) if match else None


def _python_error(rows: Sequence[str], index: int) -> ScriptError | None:
    indent = len(rows[index]) - len(rows[index].lstrip())
    stack = list(takewhile(lambda row: row[indent:][:1] in (" ", "…"), reversed(rows[:index])))
    frames = list(filter(None, map(_PYTHON.match, reversed(stack))))
    # Libraries run code from strings too, and pip indents the stacks of such code.
    if not frames or indent or frames[0][3] not in (None, "<module>"):
        return None
    file = frames[0][1]
    program = "step" if _PYTHON_TEMP.search(file) else _PROGRAMS.get(file)
    deepest = list(takewhile(lambda frame: frame[1] == file, frames))[-1]
    function = deepest[3] or ""
    if function.startswith("<"):
        function = ""
    return ScriptError(program, int(deepest[2]), function=function) if program else None


def _frames_below(rows: Sequence[str], index: int) -> list[str]:
    """Return the stack frames below a message, which may go on for a few lines before them."""
    below = rows[index + 1 :]
    starts = (row for row, text in enumerate(below[:NEAR_ROWS]) if _is_frame(text))
    return list(takewhile(_is_frame, below[next(starts, len(below)) :]))


def _is_frame(row: str) -> bool:
    return row.lstrip().startswith("at ")


def _github_script_error(rows: Sequence[str], index: int) -> ScriptError | None:
    """Read the stack that github-script prints before it fails with the message alone."""
    _, is_unhandled, message = rows[index].partition("Unhandled error: ")
    if is_unhandled:
        reason = message.partition(": ")[2] or message
        with_stack = [
            row for row in range(index) if reason in rows[row] and _frames_below(rows, row)
        ]
        if with_stack:
            index = with_stack[-1]
    match = next(filter(None, map(_GITHUB_SCRIPT.search, _frames_below(rows, index))), None)
    return ScriptError("github-script", int(match[1]) - FUNCTION_PREPENDED) if match else None


def _node_error(rows: Sequence[str], index: int) -> ScriptError | None:
    """Read Node's location from the stack, or for a syntax error from above the message.

    A syntax error has no frame in the script.
    """
    places = _frames_below(rows, index)
    if rows[index].startswith("SyntaxError"):
        above = rows[max(index - NEAR_ROWS, 0) : index]
        places += [row for row in above if " " not in row.strip()]
    match = next(filter(None, map(_NODE.search, places)), None)
    return ScriptError(_PROGRAMS.get(match[1], "step"), int(match[2])) if match else None
