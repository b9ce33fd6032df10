"""npm's error report, every line of which begins with `npm error` or `npm ERR!`."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import in_log_order
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import frame_in

_PREFIXES = ("npm error", "npm ERR!")
_FIELD = Pattern(
    r"^(?:(?:code|errno|syscall|path|dest|file|signal|cwd|argv|workspace|location|engine) \S*$"
    r"|argv |node +v|npm +v|Linux \d|Darwin \d|Windows_NT |A complete log|Log files were"
    r"|\S+[/\\]_logs[/\\]|(?:in workspace|at location):)"
)
_SCRIPT_FAILED = Pattern(
    r"^(?:code ELIFECYCLE|command failed|Error: command failed|Test failed|Lifecycle script"
    r"|Exit status \d|Failed at the )"
)
_ADVICE = Pattern(
    r"^(?:\S+ )?(?:Clean install a project|Usage:|Fix the upstream|In most cases|To see a list"
    r"|If you need help|This is probably not|Note that you can also|This is a problem related"
    r"|Please include the following)"
)
# npm relays an install script's output too. The first of these patterns to occur marks the cause.
_SCRIPT_CAUSES = (
    Pattern(r":\d+(?::\d+)?: (?:fatal )?error\b|\): (?:fatal )?error C\d+"),
    Pattern(r"^[\w.]*(?:Error|Exception)(?: \[\w+\])?: "),
    Pattern(r"(?i)^(?:sh|bash|/bin/sh|make): .*not found|^error\b|was not found in the pkg-config"),
    Pattern(r"ERR! stack \w*Error: "),
    Pattern(r"(?i)\berror\b|\bfailed\b|ERR!"),
)
_DETAILS = ("Missing: ", "Invalid: ")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("E401", "E403", "ENEEDAUTH", "EACCES", "EPERM", "EOTP"), "permission"),
    **dict.fromkeys(("ETIMEDOUT", "ECONNRESET", "ECONNREFUSED", "ENOTFOUND"), "network"),
    **dict.fromkeys(("EAI_AGAIN", "ERR_SOCKET_TIMEOUT", "E500", "E502", "E503", "E429"), "network"),
    **dict.fromkeys(("ENOENT", "EJSONPARSE", ""), "config"),
    "ENOSPC": "resource",
}


class _NpmLine(NamedTuple):
    """A line of npm's report, and its text without the `npm error` prefix."""

    line: Line
    text: str


@reads(r"^npm (?:error|ERR!)")
def npm_error(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index, lambda line: not line.text.startswith(_PREFIXES))
    span = range(index, end)
    rows = [_NpmLine(line, text) for line in lines[index:end] if (text := _without_prefix(line))]
    code = next((row.text[5:] for row in rows if row.text.startswith("code ")), "")
    message = [row for row in rows if not _FIELD.match(row.text)]
    if not message or (not code and _ADVICE.match(message[0].text)):
        yield Block(Role.NOISE, lines[index], span, tool="npm")
    elif any(_SCRIPT_FAILED.match(row.text) for row in rows):
        yield _script_failure(message, span)
    else:
        advice = next((i for i in range(1, len(message)) if _ADVICE.match(message[i].text)), None)
        shown = [rows[0].line, *(row.line for row in message[:advice][:12])]
        details = [row.text for row in message if row.text.startswith((*_DETAILS, "peer "))][:3]
        kind = _KINDS.get(code, "dependency")
        block = Block(Role.FAILURE, message[0].line, span, in_log_order(shown), kind, "npm")
        yield block._replace(message=message[0].text, identity=details)


def _without_prefix(line: Line) -> str:
    return line.text.removeprefix(_PREFIXES[0]).removeprefix(_PREFIXES[1]).strip()


def _script_failure(message: list[_NpmLine], span: range) -> Block:
    """Return the error in a failed script's output, or a wrapper if npm relays no output."""
    command_rows = (i for i in range(1, len(message)) if message[i].text.startswith("command "))
    command_index = next(command_rows, len(message))
    output = [row for row in message[command_index + 1 :] if not _SCRIPT_FAILED.match(row.text)]
    if not output:
        shown = [row.line for row in message[:4]]
        return Block(Role.WRAPPER, message[0].line, span, shown, tool="npm")
    causes = (
        i for pattern in _SCRIPT_CAUSES for i, row in enumerate(output) if pattern.search(row.text)
    )
    cause = next(causes, len(output) - 1)
    stack = (frame_in(Line(row.line.number, row.text)) for row in output[cause + 1 : cause + 12])
    frames: list[Frame] = [frame._replace(lines=()) for frame in stack if frame]
    around_cause = output[max(cause - 3, 0) : cause + 4]
    shown = [row.line for row in (message[command_index], *around_cause)]
    block = Block(Role.FAILURE, output[cause].line, span, shown, "dependency", "npm", frames=frames)
    return block._replace(message=output[cause].text)
