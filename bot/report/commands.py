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
"""Backticks and tags outside code blocks, past which no command is looked for."""

_WORDS: dict[str, CommandName] = {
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
_FENCE = Pattern(r"^( *(?:(?:[-+*]|\d{1,9}[.)]) +)*)(?:(`{3,})[^`]*|(~{3,}).*)$")
# What can span lines within prose and is not the writer's own voice. Code spans come first in the
# scan, so that a tag which is only mentioned in backticks opens nothing.
_BACKTICKS_OR_TAG = Pattern(r"(?i)\\`|`+|<!--|<(pre|code|blockquote)(?:\s[^<>]*)?>")


@dataclass(frozen=True, slots=True)
class Command:
    name: CommandName
    text: str = ""
    """What `job` searches for. A stranger wrote it."""
    unknown: bool = False
    """The help was not asked for: the command was not understood."""


def parse_command(body: str) -> Command | None:
    """The comment's first command, if it has one."""
    if TRIGGER not in body.lower():
        return None
    for line in _own_lines(body.encode(errors="replace").decode()):
        trigger, *words = printable(line).split() or [""]
        if trigger.lower().rstrip(_PUNCTUATION) == TRIGGER:
            return _command(words)
    return None


def _command(words: list[str]) -> Command:
    name = _WORDS.get(words[0].lower().rstrip(_PUNCTUATION) if words else "")
    text = " ".join(words[1:]).strip("`\"'“” ")[:MAX_TEXT_LENGTH] if name == "job" else ""
    if name is None or (name == "job" and not text):
        return Command("help", unknown=True)
    return Command(name, text)


def _own_lines(body: str) -> Iterator[str]:
    lines = body.replace("\r\n", "\n").replace("\r", "\n").expandtabs(_CODE_INDENT).split("\n")
    fence, fence_indent = "", 0
    closer = ""
    marks = 0
    for number, line in enumerate(lines):
        marks += 0 if fence else line.count("`") + line.count("<")
        if marks > MAX_MARKS:
            return
        indent = len(line) - len(line.lstrip(" "))
        bare = line.strip()
        if fence:
            closes = bare.startswith(fence) and not bare.strip(fence[0])
            if closes and indent < fence_indent + _CODE_INDENT:
                fence = ""
        elif closer:
            closer = _left_open(line, closer, lines, number)
        elif opened := _fence_in(line):
            fence = opened[2] or opened[3]
            fence_indent = (
                len(opened[1]) if len(opened[1]) >= _CODE_INDENT or opened[1].strip() else 0
            )
        elif indent < _CODE_INDENT and not bare.startswith(">"):
            yield line
            closer = _left_open(line, "", lines, number)


def _fence_in(line: str) -> Match | None:
    return _FENCE.match(line) if "```" in line or "~~~" in line else None


def _left_open(line: str, closer: str, lines: list[str], number: int) -> str:
    """What must be seen, after this line, before the writer speaks again."""
    if "`" not in line and "<" not in line and ">" not in line:
        return closer
    position = 0
    if closer and not closer.startswith("`"):
        if (found := line.lower().find(closer)) < 0:
            return closer
        line, closer = line.lower()[found + len(closer) :], ""
    marks = list(_BACKTICKS_OR_TAG.finditer(line))
    last = {mark[0]: mark.start() for mark in marks}
    for mark in marks:
        if mark.start() < position or mark[0].startswith("\\"):
            continue
        if closer:
            closer = "" if mark[0] == closer else closer
        elif mark[0].startswith("`"):
            if last[mark[0]] > mark.start() or _closed_later(mark[0], lines, number):
                closer = mark[0]
        else:
            end = f"</{mark[1].lower()}>" if mark[1] else "-->"
            found = line.find(end, mark.end())
            found = found if found >= 0 else line.find(end.upper(), mark.end())
            if found < 0:
                return end
            position = found
    return closer


def _closed_later(ticks: str, lines: list[str], number: int) -> bool:
    """Whether a code span that opens here ends within its paragraph."""
    for line in lines[number + 1 : number + 50]:
        if not line.strip() or _fence_in(line):
            return False
        if ticks in line:
            return True
    return False
