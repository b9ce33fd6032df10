"""Read a diagnostic that has a place, perhaps a severity, and a message on one line."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Role, block_end, reads
from bot.diagnosis.parse.shapes.choice import lines_to_quote, offering
from bot.diagnosis.parse.shapes.frames import NAMED_FILES, NAMES_A_PLACE, SOURCE_FILE, is_frame
from bot.diagnosis.parse.shapes.snippets import (
    caret_end,
    diagnostic_context,
    diagnostic_frame,
    is_quoted,
    quoted_end,
)
from bot.diagnosis.parse.spans import non_blank_lines, parse_line_number
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern, signs

# Only an absolute path may hold spaces. A relative one would swallow a logger's words before it.
_PATH = (
    r"((?:[A-Za-z]:[\\/]|/)(?:[^\s:\"'<>|]| [^\s:\"'<>|/\[-])+?"
    r"|(?:file://(?:/[A-Za-z]:)?|[A-Za-z]:)?[^\s:\"'<>|=\[(][^\s:\"'<>|]*?)"
)
_PREFIX = (
    r"(\d+>|[ew]: \[\w+\] |(?:[a-z][\w.]*|ERROR|Error|WARNING|Warning): "
    r"|(?i:error|warning): ?|Exit code: \d+ - "
    r"|(?i:error|warning|info) - |[❌⚠]\x{FE0F}? +|\[[x!]\] "
    r"|- (?:ERROR|WARN) +\| (?:\[\w+\] +)?(?:\w+: +)?)?"
)
_DIAGNOSTIC_FORMS = (
    Pattern(_PREFIX + _PATH + r":(\d{1,9})(?:[:.](\d{1,9}))?(?:-[\d.:]+)?(?:: *| - | +)(.*)"),
    Pattern(_PREFIX + _PATH + r":\[(\d{1,9})(?:,(\d{1,9}))?\]:? (.*)"),
    Pattern(_PREFIX + _PATH + r":? ?\((\d{1,9})(?:, ?(\d{1,9}))?[\d,-]*\) ?:? (.*)"),
    Pattern(_PREFIX + _PATH + r": line (\d{1,9}), col (\d{1,9}), (.*)"),
)
"""The forms `a.c:3:5: …`, `a.c:[3,5] …`, `a.c(3,5): …` and `a.c: line 3, col 5, …`.

The groups are the prefix, the path, the line, the column and the message.
"""
_SEVERITY = Pattern(
    r"(?i)(?:AAPT: |fatal |internal compiler |syntax |parse |catastrophic |[A-Z]+\d+ )?"
    r"(error|fatal|warning|note|remark|info|message)(?: ?\[[^\]]+\]| #?[\w-]*\d[\w-]*| [A-Z]+)? ?:"
    r"|[\[(]?(error|warning|info)(?:\]|/\d\))? "
)
_NAMES_A_RULE = Pattern(
    r"^\[?[A-Z]+\d{2,}\b|\S +\[[\w./:+-]+\](?: \[\d\])?$|\S \([a-z][\w:/-]+\)$| ==> "
)
"""Finds a linter's rule in a message: `E501 …`, `… [no-undef]` or `… (no-undef)`."""
_NOT_A_MESSAGE = Pattern(r"\S*$|in \S+$|in [`']|\+?0x|(?:recursively )?required (?:from|by)")
_BARE_MESSAGE = Pattern(r"\S*(?: \[[^\]]*\])*$")
_WARNING_PREFIX = Pattern(r"(?i)⚠|\[!\]|w(?:arn\w*)?\b|info - ")
_HOST_ENDINGS = frozenset(
    ("com", "org", "net", "io", "dev", "local", "internal", "example", "svc", "log")
)


class _OneLineDiagnostic(NamedTuple):
    prefix: str
    path: str
    line: int | None
    has_column: bool
    message: str
    severity: str
    """The severity in lower case, or "" if the line has none."""


def extension(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def _prints_details_before_source(path: str) -> bool:
    """Return whether the file's compiler may print details before the source line and its caret."""
    return extension(path) in signs("explains_first")


def _parse_diagnostic(text: str) -> _OneLineDiagnostic | None:
    if not (match := next(filter(None, (form.match(text) for form in _DIAGNOSTIC_FORMS)), None)):
        return None
    prefix, path, line, column, message = match.groups()
    severity, suffix = _SEVERITY.match(message), extension(path)
    is_file = suffix[:1].isalpha() and suffix not in _HOST_ENDINGS and not path.startswith("//")
    if not (is_file or path.endswith(NAMED_FILES) or (severity and column and "/" in path)):
        return None
    # Other text looks like `a.c(3) …` or `a.c:3 …` too, so these need another sign of a diagnostic.
    position = text[match.end(2) : match.start(5)]
    is_ambiguous = "(" in position or not position.rstrip().endswith((":", "-", "]"))
    if is_ambiguous and not (
        severity or _NAMES_A_RULE.search(message) or (column and SOURCE_FILE.search(path))
    ):
        return None
    if message.endswith("]"):
        message = sign_pattern("message_suffix").sub("", message)
    severity_word = (severity[1] or severity[2]).lower() if severity else ""
    return _OneLineDiagnostic(
        prefix or "", path, parse_line_number(line), bool(column), message, severity_word
    )


def _role(line: Line, parsed: _OneLineDiagnostic, *, has_caret: bool) -> Role | None:
    """Return the diagnostic's role, or None if the line only looks like a diagnostic.

    Loggers, `grep -n` and stack traces print `file:line:` too, so that alone is not a failure.
    """
    if any(part in parsed.path for part in signs("probe_path")):
        return Role.WARNING
    if parsed.severity in ("error", "fatal"):
        is_from_logger = extension(parsed.path) == "go" and not parsed.has_column
        return None if is_from_logger else Role.FAILURE
    if parsed.severity:
        return Role.WARNING if parsed.severity == "warning" else Role.NOISE
    if _NOT_A_MESSAGE.match(parsed.message) or is_frame(line):
        return None
    names_warning_class = parsed.message.partition(" ")[0].endswith("Warning:")
    if names_warning_class or _WARNING_PREFIX.match(parsed.prefix) or line.level == "warning":
        return Role.WARNING
    if line.level == "info":
        return None
    is_compiler_error = line.level == "error" and _prints_details_before_source(parsed.path)
    if parsed.has_column or has_caret or is_compiler_error:
        return Role.FAILURE
    # A problem matcher marks any line in a diagnostic's form, so a mark alone is not a failure.
    if line.marked and _NAMES_A_RULE.search(parsed.message):
        return Role.FAILURE
    return Role.ERROR if line.marked or _NAMES_A_RULE.search(parsed.message) else None


def read_diagnostic(lines: Lines, index: int) -> Block | None:
    """Return the diagnostic at an index with its source lines and notes, if there is one."""
    line = lines[index]
    if (parsed := _parse_diagnostic(line.text)) is None:
        return None
    is_beautified = line.text.startswith(("❌", "⚠", "[x]"))
    caret_within = 8 if is_beautified or _prints_details_before_source(parsed.path) else 4
    role = _role(line, parsed, has_caret=caret_end(lines, index + 1, caret_within) is not None)
    if role is None:
        return None
    context = diagnostic_context(lines, index, caret_within)
    end = context.span.stop
    if end == index + 1:
        end = block_end(
            lines,
            end,
            lambda below: below.indent <= line.indent or _parse_diagnostic(below.text),
            12,
        )
    # The quoted source may come after a blank line.
    end = quoted_end(lines, end)
    details = non_blank_lines(lines, context.span.stop, end)[:12]
    is_bare = _BARE_MESSAGE.match(parsed.message) and not is_quoted(parsed.message)
    has_severity = (
        parsed.severity or line.level or is_beautified or parsed.prefix.startswith(("e:", "w:"))
    )
    block = Block(
        role,
        line,
        range(context.span.start, end),
        shown=[*context.shown, *details],
        kind="compile" if has_severity else "lint",
        frames=[diagnostic_frame(parsed.path, parsed.line), *context.frames],
        message=parsed.message,
        identity=context.details,
    )
    return offering(block, lines_to_quote(lines[index + 1 : end])) if is_bare else block


@reads(rf"{NAMES_A_PLACE}|^\S*/\S+:\d+:\d|\w:? \(\d+, ?\d+\)")
def diagnostic(lines: Lines, index: int) -> Iterator[Block]:
    if block := read_diagnostic(lines, index):
        yield block
