"""Find a slash command in a comment. It must open a line that is neither quoted nor code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bot.diagnosis.patterns import Match, Pattern
from bot.report.text import printable

CommandName = Literal["analyse", "job", "mute", "unmute", "help", "rerun", "forget", "explain"]

TRIGGER = "/whyred"
MAX_TEXT_LENGTH = 200
MAX_MARKS = 2_000
"""The search for a command stops after this many backticks and tags outside code blocks."""

_COMMANDS_BY_WORD: dict[str, CommandName] = {
    "": "analyse",
    "analyse": "analyse",
    "analyze": "analyse",
    "job": "job",
    "mute": "mute",
    "unmute": "unmute",
    "help": "help",
    "rerun": "rerun",
    "re-run": "rerun",
    "forget": "forget",
    "explain": "explain",
}
_PUNCTUATION = ".,:;!?"
_CODE_INDENT = 4
# The opening of a code fence, which may follow list markers, as in "- ```python".
_FENCE = Pattern(r"^( *(?:(?:[-+*]|\d{1,9}[.)]) +)*)(?:(`{3,})[^`]*|(~{3,}).*)$")
# The start of a code span, HTML comment or quoting tag, any of which can span lines. Code spans are
# matched in the same scan, so that a tag which is only mentioned in backticks opens nothing.
_BACKTICKS_OR_TAG = Pattern(r"(?i)\\`|`+|<!--|<(pre|code|blockquote)(?:\s[^<>]*)?>")


@dataclass(frozen=True, slots=True)
class Command:
    name: CommandName
    text: str = ""
    """The untrusted text that `job` searches for."""
    unknown: bool = False
    """The name is `help` only because the command was not understood."""


def parse_command(body: str) -> Command | None:
    """Return the comment's first command, if it has one."""
    if TRIGGER not in body.lower():
        return None
    for line in _unquoted_lines(body.encode(errors="replace").decode()):
        trigger, *words = printable(line).split() or [""]
        if trigger.lower().rstrip(_PUNCTUATION) == TRIGGER:
            return _command_from(words)
    return None


def _command_from(words: list[str]) -> Command:
    name = _COMMANDS_BY_WORD.get(words[0].lower().rstrip(_PUNCTUATION) if words else "")
    text = " ".join(words[1:]).strip("`\"'“” ")[:MAX_TEXT_LENGTH] if name == "job" else ""
    if name is None or (name == "job" and not text):
        return Command("help", unknown=True)
    return Command(name, text)


def _unquoted_lines(body: str) -> Iterator[str]:
    """Yield the lines that begin outside any code, quotation or HTML comment."""
    lines = body.replace("\r\n", "\n").replace("\r", "\n").expandtabs(_CODE_INDENT).split("\n")
    fence, fence_indent = "", 0
    closer = ""
    marks = 0
    for number, line in enumerate(lines):
        if not fence:
            marks += line.count("`") + line.count("<")
        if marks > MAX_MARKS:
            return
        indent = len(line) - len(line.lstrip(" "))
        stripped = line.strip()
        if fence:
            closes = stripped.startswith(fence) and not stripped.strip(fence[0])
            if closes and indent < fence_indent + _CODE_INDENT:
                fence = ""
        elif closer:
            closer = _closer_after(line, closer, lines, number)
        elif fence_match := _fence_in(line):
            fence = fence_match[2] or fence_match[3]
            prefix = fence_match[1]
            is_nested = len(prefix) >= _CODE_INDENT or prefix.strip()
            fence_indent = len(prefix) if is_nested else 0
        elif indent < _CODE_INDENT and not stripped.startswith(">"):
            yield line
            closer = _closer_after(line, "", lines, number)


def _fence_in(line: str) -> Match | None:
    return _FENCE.match(line) if "```" in line or "~~~" in line else None


def _closer_after(line: str, closer: str, lines: list[str], number: int) -> str:
    """Return the text that closes whatever is still open at the end of this line, if anything is.

    `closer` is that text for the previous line, such as a run of backticks or `</pre>`.
    """
    if "`" not in line and "<" not in line and ">" not in line:
        return closer
    position = 0
    if closer and not closer.startswith("`"):
        if (end_index := line.lower().find(closer)) < 0:
            return closer
        line, closer = line.lower()[end_index + len(closer) :], ""
    marks = list(_BACKTICKS_OR_TAG.finditer(line))
    last_start = {mark[0]: mark.start() for mark in marks}
    for mark in marks:
        if mark.start() < position or mark[0].startswith("\\"):
            continue
        if closer:
            if mark[0] == closer:
                closer = ""
        elif mark[0].startswith("`"):
            if last_start[mark[0]] > mark.start() or _is_closed_later(mark[0], lines, number):
                closer = mark[0]
        else:
            end_tag = f"</{mark[1].lower()}>" if mark[1] else "-->"
            end_index = line.find(end_tag, mark.end())
            if end_index < 0:
                end_index = line.find(end_tag.upper(), mark.end())
            if end_index < 0:
                return end_tag
            position = end_index
    return closer


def _is_closed_later(ticks: str, lines: list[str], number: int) -> bool:
    """Whether a code span that opens here ends within its paragraph."""
    for line in lines[number + 1 : number + 50]:
        if not line.strip() or _fence_in(line):
            return False
        if ticks in line:
            return True
    return False
