"""A located diagnostic on one line: a place, perhaps a severity, and a message."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Role, block_end, reads
from bot.diagnosis.parse.shapes.choice import lines_to_quote, offering
from bot.diagnosis.parse.shapes.frames import NAMED_FILES, NAMES_A_PLACE, SOURCES, is_frame
from bot.diagnosis.parse.shapes.snippets import (
    caret_end,
    is_quoted,
    place,
    quoted_end,
    surroundings,
)
from bot.diagnosis.parse.spans import filled, number
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern, signs

# Only a path that begins at a root may hold spaces. Any other would swallow a logger's words.
_PATH = (
    r"((?:[A-Za-z]:[\\/]|/)(?:[^\s:\"'<>|]| [^\s:\"'<>|/\[-])+?"
    r"|(?:file://(?:/[A-Za-z]:)?|[A-Za-z]:)?[^\s:\"'<>|=\[(][^\s:\"'<>|]*?)"
)
_LEAD = (
    r"(\d+>|[ew]: \[\w+\] |(?:[a-z][\w.]*|ERROR|Error|WARNING|Warning): "
    r"|(?i:error|warning): ?|Exit code: \d+ - "
    r"|(?i:error|warning|info) - |[❌⚠]\x{FE0F}? +|\[[x!]\] "
    r"|- (?:ERROR|WARN) +\| (?:\[\w+\] +)?(?:\w+: +)?)?"
)
_SPELLINGS = (
    Pattern(_LEAD + _PATH + r":(\d{1,9})(?:[:.](\d{1,9}))?(?:-[\d.:]+)?(?:: *| - | +)(.*)"),
    Pattern(_LEAD + _PATH + r":\[(\d{1,9})(?:,(\d{1,9}))?\]:? (.*)"),
    Pattern(_LEAD + _PATH + r":? ?\((\d{1,9})(?:, ?(\d{1,9}))?[\d,-]*\) ?:? (.*)"),
    Pattern(_LEAD + _PATH + r": line (\d{1,9}), col (\d{1,9}), (.*)"),
)
_SEVERITY = Pattern(
    r"(?i)(?:AAPT: |fatal |internal compiler |syntax |parse |catastrophic |[A-Z]+\d+ )?"
    r"(error|fatal|warning|note|remark|info|message)(?: ?\[[^\]]+\]| #?[\w-]*\d[\w-]*| [A-Z]+)? ?:"
    r"|[\[(]?(error|warning|info)(?:\]|/\d\))? "
)
_RULE_NAMED = Pattern(
    r"^\[?[A-Z]+\d{2,}\b|\S +\[[\w./:+-]+\](?: \[\d\])?$|\S \([a-z][\w:/-]+\)$| ==> "
)
_NOT_A_MESSAGE = Pattern(r"\S*$|in \S+$|in [`']|\+?0x|(?:recursively )?required (?:from|by)")
_BARE = Pattern(r"\S*(?: \[[^\]]*\])*$")
_WARNS = Pattern(r"(?i)⚠|\[!\]|w(?:arn\w*)?\b|info - ")
_HOSTS = frozenset(("com", "org", "net", "io", "dev", "local", "internal", "example", "svc", "log"))


class _Diagnostic(NamedTuple):
    lead: str
    path: str
    line: int | None
    has_column: bool
    message: str
    severity: str
    """Lower-case, or empty if the line has none."""


def extension(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def _explains_first(path: str) -> bool:
    """Whether its compiler may print lines of explanation before the source line and its caret."""
    return extension(path) in signs("explains_first")


def _split(text: str) -> _Diagnostic | None:
    if not (found := next(filter(None, (one.match(text) for one in _SPELLINGS)), None)):
        return None
    lead, path, line, column, message = found.groups()
    severity, suffix = _SEVERITY.match(message), extension(path)
    is_file = suffix[:1].isalpha() and suffix not in _HOSTS and "//" not in path[:2]
    if not (is_file or path.endswith(NAMED_FILES) or (severity and column and "/" in path)):
        return None
    joint = text[found.end(2) : found.start(5)]
    loose = "(" in joint or not joint.rstrip().endswith((":", "-", "]"))
    if loose and not (severity or _RULE_NAMED.search(message) or (column and SOURCES.search(path))):
        return None
    if message.endswith("]"):
        message = sign_pattern("message_suffix").sub("", message)
    grade = (severity[1] or severity[2]).lower() if severity else ""
    return _Diagnostic(lead or "", path, number(line), bool(column), message, grade)


def _role(line: Line, found: _Diagnostic, *, has_caret: bool) -> Role | None:
    """Loggers, `grep -n` and stack traces print `file:line:` too, so that alone is no verdict."""
    if any(part in found.path for part in signs("probe_path")):
        return Role.WARNING
    if found.severity in ("error", "fatal"):
        logged = extension(found.path) == "go" and not found.has_column
        return None if logged else Role.FAILURE
    if found.severity:
        return Role.WARNING if found.severity == "warning" else Role.NOISE
    if _NOT_A_MESSAGE.match(found.message) or is_frame(line):
        return None
    warns = found.message.partition(" ")[0].endswith("Warning:") or _WARNS.match(found.lead)
    if warns or line.level == "warning":
        return Role.WARNING
    if line.level == "info":
        return None
    reported = line.level == "error" and _explains_first(found.path)
    if found.has_column or has_caret or reported:
        return Role.FAILURE
    # A problem matcher marks whatever has a diagnostic's form, harmless or not.
    if line.marked and _RULE_NAMED.search(found.message):
        return Role.FAILURE
    return Role.ERROR if line.marked or _RULE_NAMED.search(found.message) else None


def read_diagnostic(lines: Lines, at: int) -> Block | None:
    """The diagnostic at a position, with its source lines and notes, if there is one."""
    line = lines[at]
    if (found := _split(line.text)) is None:
        return None
    beautified = line.text.startswith(("❌", "⚠", "[x]"))
    reach = 8 if beautified or _explains_first(found.path) else 4
    role = _role(line, found, has_caret=caret_end(lines, at + 1, reach) is not None)
    if role is None:
        return None
    around = surroundings(lines, at, reach)
    end = around.span.stop
    if end == at + 1:
        end = block_end(lines, end, lambda one: one.indent <= line.indent or _split(one.text), 12)
    # Source may be set off by a blank line.
    end = quoted_end(lines, end)
    below = filled(lines, around.span.stop, end)[:12]
    bare = _BARE.match(found.message) and not is_quoted(found.message)
    graded = found.severity or line.level or beautified or found.lead.startswith(("e:", "w:"))
    block = Block(
        role,
        line,
        range(around.span.start, end),
        [*around.shown, *below],
        "compile" if graded else "lint",
        frames=[place(found.path, found.line), *around.frames],
        message=found.message,
        identity=around.details,
    )
    return offering(block, lines_to_quote(lines[at + 1 : end])) if bare else block


@reads(rf"{NAMES_A_PLACE}|^\S*/\S+:\d+:\d|\w:? \(\d+, ?\d+\)")
def diagnostic(lines: Lines, at: int) -> Iterator[Block]:
    if block := read_diagnostic(lines, at):
        yield block
