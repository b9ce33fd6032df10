"""A unified diff.

A diff is printed by jobs that pass too, so it is never a verdict. What its lines say is file
content, and no error.
"""

import codecs
from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import capture, past, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

NOTHING = "/dev/null"
HUNK_HEADER = Pattern(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")

_HEADER = Pattern(
    r"index \w+\.\.|(?:new|deleted) file mode|(?:old|new) mode|similarity index|rename (?:from|to) "
    r"|--- |\+\+\+ |Binary files "
)
_NEW_FILE = Pattern(r"\+\+\+ ([^\t]+?)(?:\s+\d{4}-.*|\s+\(.*\)|\t.*)?$")
_GIT_FILES = Pattern(r'diff --git ("?a/.+ "?b/.+)')
_NEW_PREFIX = Pattern(r"^(?:[bw]|new)/")
_QUOTED = Pattern(r'"(?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7][0-7])+"$')
_NOT_FILES = frozenset(["actual", "expected", "got", "want", "new", "received", "result", "-"])


def unquoted(name: str) -> str:
    """git and GNU diff put an unusual name in quotes, and write its bytes as C does."""
    if not _QUOTED.match(name):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")


def _path_in(header: Lines) -> str:
    """git's line gives the old name and the new one, and either may hold spaces."""
    if names := capture(header, _GIT_FILES):
        old, new = names[: len(names) // 2], names[len(names) // 2 + 1 :]
        if old.replace("a/", "b/", 1) != new:  # The file was renamed.
            old = names.partition(" b/")[0].partition(' "b/')[0]
        return unquoted(old).removeprefix("a/")
    return _NEW_PREFIX.sub("", unquoted(capture(header, _NEW_FILE) or ""))


def _is_change(line: Line) -> bool:
    return not line.indent and line.text.startswith(("+", "-"))


def _hunk_end(lines: Lines, at: int, old: int, new: int) -> int:
    """The counts in a hunk's header say where it ends, unless the log was cut."""
    stop = min(len(lines), at + 2000)
    while at < stop and (old > 0 or new > 0):
        line = lines[at]
        if line.text.startswith(("diff --git ", "@@ -", "Process completed with", 'The command "')):
            break
        sign = line.text[0] if _is_change(line) else " "
        if not line.text.startswith("\\ No newline"):
            old -= sign != "+"
            new -= sign != "-"
        at += 1
    return at + text_at(lines, at).startswith("\\ No newline")


@reads(r"^(?:diff (?:--git|-\w+|\S+\.orig) |--- \S)")
def unified_diff(lines: Lines, at: int) -> Iterator[Block]:
    body = end = past(lines, at + 1, _HEADER, 8)
    path = _path_in(lines[at:body])
    if not path or path.lower() in _NOT_FILES or body == at + 1:
        return
    changed_line = None
    while end - at < 2000 and (hunk := HUNK_HEADER.match(text_at(lines, end))):
        start, end = end + 1, _hunk_end(lines, end + 1, int(hunk[2] or 1), int(hunk[3] or 1))
        if changed_line is None:
            changed_line = int(hunk[1]) + block_end(lines, start, _is_change, end - start) - start
    if end == body and not lines[at].text.startswith("diff --git"):
        return
    changes = [line for line in lines[body:end] if _is_change(line)]
    yield Block(
        Role.ERROR,
        lines[at],
        range(at, end),
        [lines[at], *lines[body : min(end, body + 14)]],
        kind="lint",
        tool="diff",
        frames=[Frame(path, changed_line or None)],
        message=lines[at].text.partition("\t")[0],
        identity=[line.text for line in changes[:2]],
    )
