"""npm's error report, every line of which begins with `npm error` or `npm ERR!`."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import in_order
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
# The output of an install script is relayed too. The first of these that occurs in it is the cause.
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


class _Said(NamedTuple):
    line: Line
    text: str


@reads(r"^npm (?:error|ERR!)")
def npm_error(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at, lambda line: not line.text.startswith(_PREFIXES))
    span = range(at, end)
    said = [_Said(line, text) for line in lines[at:end] if (text := _relayed(line))]
    code = next((one.text[5:] for one in said if one.text.startswith("code ")), "")
    words = [one for one in said if not _FIELD.match(one.text)]
    if not words or (not code and _ADVICE.match(words[0].text)):
        yield Block(Role.NOISE, lines[at], span, tool="npm")
    elif any(_SCRIPT_FAILED.match(one.text) for one in said):
        yield _script_failure(words, span)
    else:
        advice = next((n for n, one in enumerate(words) if n and _ADVICE.match(one.text)), None)
        shown = [said[0].line, *(one.line for one in words[:advice][:12])]
        details = [one.text for one in words if one.text.startswith((*_DETAILS, "peer "))][:3]
        kind = _KINDS.get(code, "dependency")
        block = Block(Role.FAILURE, words[0].line, span, in_order(shown), kind, "npm")
        yield block._replace(message=words[0].text, identity=details)


def _relayed(line: Line) -> str:
    return line.text.removeprefix(_PREFIXES[0]).removeprefix(_PREFIXES[1]).strip()


def _script_failure(words: list[_Said], span: range) -> Block:
    ran = next((n for n, one in enumerate(words) if one.text.startswith("command ") and n), None)
    output = [] if ran is None else words[ran + 1 :]
    output = [one for one in output if not _SCRIPT_FAILED.match(one.text)]
    causes = (
        n for cause in _SCRIPT_CAUSES for n, one in enumerate(output) if cause.search(one.text)
    )
    at = next(causes, len(output) - 1)
    if not output:
        return Block(Role.WRAPPER, words[0].line, span, [one.line for one in words[:4]], tool="npm")
    found = (frame_in(Line(one.line.number, one.text)) for one in output[at + 1 : at + 12])
    frames: list[Frame] = [frame._replace(lines=()) for frame in found if frame]
    shown = [one.line for one in (*words[ran : (ran or 0) + 1], *output[max(at - 3, 0) : at + 4])]
    block = Block(Role.FAILURE, output[at].line, span, shown, "dependency", "npm", frames=frames)
    return block._replace(message=output[at].text)
