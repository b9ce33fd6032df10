"""Read a unified diff.

Jobs that pass print diffs too, so a diff never has the role FAILURE. Its lines are file content,
so error words in them mean nothing.
"""

import codecs
from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import first_capture, index_after_matching, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

DEV_NULL = "/dev/null"
HUNK_HEADER = Pattern(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")

_HEADER = Pattern(
    r"index \w+\.\.|(?:new|deleted) file mode|(?:old|new) mode|similarity index|rename (?:from|to) "
    r"|--- |\+\+\+ |Binary files "
)
_NEW_FILE = Pattern(r"\+\+\+ ([^\t]+?)(?:\s+\d{4}-.*|\s+\(.*\)|\t.*)?$")
_GIT_FILES = Pattern(r'diff --git ("?a/.+ "?b/.+)')
_NEW_PREFIX = Pattern(r"^(?:[bw]|new)/")
_QUOTED_NAME = Pattern(r'"(?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7][0-7])+"$')
_NOT_FILES = frozenset(["actual", "expected", "got", "want", "new", "received", "result", "-"])


def unquoted_file_name(name: str) -> str:
    """Return a file name without the quotes and C escapes that git and GNU diff give odd names."""
    if not _QUOTED_NAME.match(name):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")


def _path_in(header: Lines) -> str:
    """Return the path of the file that a diff's header names."""
    # git's line gives the old name and then the new one, and either may hold spaces.
    if names := first_capture(header, _GIT_FILES):
        old, new = names[: len(names) // 2], names[len(names) // 2 + 1 :]
        if old.replace("a/", "b/", 1) != new:  # The file was renamed.
            old = names.partition(" b/")[0].partition(' "b/')[0]
        return unquoted_file_name(old).removeprefix("a/")
    return _NEW_PREFIX.sub("", unquoted_file_name(first_capture(header, _NEW_FILE) or ""))


def _is_change(line: Line) -> bool:
    return not line.indent and line.text.startswith(("+", "-"))


def _hunk_end(lines: Lines, index: int, old_left: int, new_left: int) -> int:
    """Return the index after a hunk, by the line counts in its header, unless the log was cut."""
    stop = min(len(lines), index + 2000)
    while index < stop and (old_left > 0 or new_left > 0):
        line = lines[index]
        if line.text.startswith(("diff --git ", "@@ -", "Process completed with", 'The command "')):
            break
        sign = line.text[0] if _is_change(line) else " "
        if not line.text.startswith("\\ No newline"):
            if sign != "+":
                old_left -= 1
            if sign != "-":
                new_left -= 1
        index += 1
    if text_at(lines, index).startswith("\\ No newline"):
        index += 1
    return index


@reads(r"^(?:diff (?:--git|-\w+|\S+\.orig) |--- \S)")
def unified_diff(lines: Lines, index: int) -> Iterator[Block]:
    body_start = end = index_after_matching(lines, index + 1, _HEADER, 8)
    path = _path_in(lines[index:body_start])
    if not path or path.lower() in _NOT_FILES or body_start == index + 1:
        return
    changed_line = None
    while end - index < 2000 and (hunk := HUNK_HEADER.match(text_at(lines, end))):
        start = end + 1
        end = _hunk_end(lines, start, old_left=int(hunk[2] or 1), new_left=int(hunk[3] or 1))
        if changed_line is None:
            context_lines = block_end(lines, start, _is_change, end - start) - start
            changed_line = int(hunk[1]) + context_lines
    if end == body_start and not lines[index].text.startswith("diff --git"):
        return
    changes = [line for line in lines[body_start:end] if _is_change(line)]
    yield Block(
        Role.ERROR,
        lines[index],
        range(index, end),
        [lines[index], *lines[body_start : min(end, body_start + 14)]],
        kind="lint",
        tool="diff",
        frames=[Frame(path, changed_line or None)],
        message=lines[index].text.partition("\t")[0],
        identity=[line.text for line in changes[:2]],
    )
