"""Compiler-style diagnostics of any tool: a place, perhaps a severity, and a message."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.blocks import Block, Line, Lines, Role, block_end, find_back, reads
from bot.diagnosis.formats.compiled.compilers import compiler_of, extension
from bot.diagnosis.formats.compiled.snippets import caret_end, place, surroundings
from bot.diagnosis.formats.spans import filled, number, text_at
from bot.diagnosis.patterns import Pattern

# Only a path that begins at a root may hold spaces. Any other would swallow a logger's words.
_PATH = (
    r"((?:[A-Za-z]:[\\/]|/)(?:[^\s:\"'<>|]| [^\s:\"'<>|/\[-])+?"
    r"|(?:[A-Za-z]:)?[^\s:\"'<>|=\[(][^\s:\"'<>|]*?)"
)
_LEAD = (
    r"(?:\d+>|vet: |Exit code: \d+ - |(?:ERROR|Error|error|WARNING|Warning): ?"
    r"|[❌⚠]\x{FE0F}? +|\[[x!]\] "
    r"|- (?:ERROR|WARN) +\| (?:\[\w+\] +)?(?:xcodebuild: +)?)?"
)
_GNU = Pattern(_LEAD + _PATH + r":(\d{1,9})(?:[:.](\d{1,9}))?(?:-[\d.:]+)?(?:: *| - )(.*)")
_MICROSOFT = Pattern(_LEAD + _PATH + r" ?\((\d{1,9})(?:, ?(\d{1,9}))?[\d,-]*\) ?:? (.*)")
_MAVEN = Pattern(_PATH + r":\[(\d{1,9})(?:,(\d{1,9}))?\]:? (.*)")
_SEVERITY = Pattern(
    r"(?i)(?:AAPT: |fatal |internal compiler |syntax |parse |catastrophic )?"
    r"(error|fatal|warning|note|remark|info|message)(?: ?\[[^\]]+\]| #?[\w-]*\d[\w-]*| [A-Z]+)? ?:"
)
_RULE_NAMED = Pattern(r"^\[?[A-Z]+\d{2,}\b|\S +\[[\w./:-]+\](?: \[\d\])?$|\S \([a-z][\w:/-]+\)$")
_NOT_A_MESSAGE = Pattern(r"\S*$|in \S+$|in [`']|\+?0x|(?:recursively )?required (?:from|by)")
_WARNING_CLASS = Pattern(r"\w*Warning: ")
_PROJECT = Pattern(r" \[[^\[\]]+\.(?:\w*proj|sln|targets)(?:::[^\]]*)?\]$")
_RELAYED = Pattern(
    r"too many errors|exited with code -?\d+|could not import .* \(-: #|failed: \(Exit "
)
_PROBE = Pattern(r"conftest\.c|CMakeTmp|CMakeScratch|meson-private")
"""A build system's tests of the compiler, which are meant to fail where a feature is missing."""
_HOSTS = frozenset(("com", "org", "net", "io", "dev", "local", "internal", "example", "svc", "log"))
_NAMED_FILES = ("Makefile", "Dockerfile", "Gemfile", "Rakefile", "BUILD", "Jenkinsfile")
_EXPLAINS_FIRST = frozenset(("scala", "sbt", "java", "kt", "groovy"))
"""Their compilers may print lines of explanation before the source line and its caret."""


class _Diagnostic(NamedTuple):
    path: str
    line: int | None
    has_column: bool
    message: str
    severity: str
    """Lower-case, or empty if the line has none."""


def without_project(message: str) -> str:
    """MSBuild appends the project that it was building."""
    return _PROJECT.sub("", message) if message.endswith("]") else message


def _split(text: str) -> _Diagnostic | None:
    found = _GNU.match(text) or _MAVEN.match(text)
    parenthesised = found is None
    if (found := found or _MICROSOFT.match(text)) is None:
        return None
    path, line, column, message = found.groups()
    severity = _SEVERITY.match(message)
    suffix = extension(path)
    is_file = suffix[:1].isalpha() and suffix not in _HOSTS and "//" not in path[:2]
    if not (is_file or path.endswith(_NAMED_FILES) or (severity and column and "/" in path)):
        return None
    if parenthesised and not severity:
        return None
    message = without_project(message)
    grade = severity[1].lower() if severity else ""
    return _Diagnostic(path, number(line), bool(column), message, grade)


def _role(line: Line, found: _Diagnostic, *, has_caret: bool) -> Role | None:
    """Loggers, `grep -n` and stack traces print `file:line:` too, so that alone is no verdict."""
    if _PROBE.search(found.path):
        return Role.WARNING
    if found.severity in ("error", "fatal"):
        logged = extension(found.path) == "go" and not found.has_column
        return None if logged else Role.WRAPPER if _RELAYED.search(found.message) else Role.FAILURE
    if found.severity:
        return Role.WARNING if found.severity == "warning" else Role.NOISE
    if not found.message or _NOT_A_MESSAGE.match(found.message):
        return None
    if line.level == "warning" or line.text.startswith(("⚠", "[!]", "WARNING", "Warning")):
        # Maven's Checkstyle goal lists what it counts as violations, at any level.
        counted = ":[" in line.text and found.message.startswith("(")
        return Role.FAILURE if counted else Role.WARNING
    if _WARNING_CLASS.match(found.message):
        return Role.WARNING
    if line.level == "info":
        return None
    reported = line.marked or (line.level == "error" and extension(found.path) in _EXPLAINS_FIRST)
    if found.has_column or has_caret or reported:
        return Role.WRAPPER if _RELAYED.search(found.message) else Role.FAILURE
    if found.message.endswith(("[1]", "[2]", "[3]", "[4]", "[5]")) and "/" in found.message:
        return Role.FAILURE  # cpplint's category and confidence
    return Role.ERROR if _RULE_NAMED.search(found.message) else None


def read_diagnostic(lines: Lines, at: int) -> Block | None:
    """The diagnostic at a position, with its source lines and notes, if there is one."""
    line = lines[at]
    if (found := _split(line.text)) is None:
        return None
    beautified = line.text.startswith(("❌", "⚠", "[x]"))
    reach = 8 if beautified or extension(found.path) in _EXPLAINS_FIRST else 2
    role = _role(line, found, has_caret=caret_end(lines, at + 1, reach) is not None)
    if role is None:
        return None
    around = surroundings(lines, at, reach)
    graded = bool(found.severity or line.level) or beautified
    tool, kind = compiler_of(
        found.path, line.text, graded=graded, after=text_at(lines, around.span.stop)
    )
    block = Block(
        role,
        line,
        around.span,
        around.shown,
        kind,
        tool,
        frames=[place(found.path, found.line), *around.frames],
        message=found.message,
        identity=around.details,
    )
    return _with_message_below(block, lines, at) if found.message.endswith(":") else block


def _with_message_below(block: Block, lines: Lines, at: int) -> Block:
    """Add the indented lines that a closing colon announces. After a bare `error:` they lead."""
    if block.span.stop > at + 1:
        return block
    end = block_end(lines, at + 1, lambda line: line.indent <= lines[at].indent, 12)
    if not (below := filled(lines, at + 1, end)):
        return block
    block = block._replace(span=range(block.span.start, end), shown=[*block.shown, *below])
    is_bare = " " not in (block.message or "")
    return block._replace(headline=below[0], message=None) if is_bare else block


@reads(r"^(?:\S+: )?error: warnings found and -Werror specified|: warnings found and -Werror spec")
def javac_werror(lines: Lines, at: int) -> Iterator[Block]:
    """javac goes on calling them warnings, and says after the first that they are fatal."""
    above = find_back(lines, at, lambda line: ".java:" in line.text and line is not lines[at], 12)
    warning = None if above is None else read_diagnostic(lines, above)
    if warning and warning.role is Role.WARNING:
        span = range(warning.span.start, at + 1)
        yield warning._replace(role=Role.FAILURE, span=span, shown=[*warning.shown, lines[at]])
    else:
        yield Block(Role.WRAPPER, lines[at], range(at, at + 1), kind="compile")


@reads(r": error C2220: ")
def msvc_werror(lines: Lines, at: int) -> Iterator[Block]:
    """MSVC announces that the next warning is an error."""
    warning = read_diagnostic(lines, at + 1) if at + 1 < len(lines) else None
    if warning and warning.role is Role.WARNING:
        span = range(at, warning.span.stop)
        yield warning._replace(role=Role.FAILURE, span=span, shown=[lines[at], *warning.shown])


@reads(
    r"^(?:- \w+ +\| .* |Exit code: \d+ - |\S+ +)?"
    r"[^\s:]*(?::[\\/][^:]*)?[\w+](?::\d+[:.]|:\d+ - |:\[\d| ?\(\d+[\d, -]*\) ?:? )"
    r"|^/[^:]+:\d+:"
)
def diagnostic(lines: Lines, at: int) -> Iterator[Block]:
    if block := read_diagnostic(lines, at):
        yield block


FORMATS = (javac_werror, msvc_werror, diagnostic)
