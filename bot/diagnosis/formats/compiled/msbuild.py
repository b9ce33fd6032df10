"""Errors of MSBuild and its tools that name a project, a file or a tool and no line."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, block_end, reads
from bot.diagnosis.formats.compiled.compilers import compiler_of
from bot.diagnosis.formats.compiled.diagnostics import without_project
from bot.diagnosis.patterns import Pattern

_MESSAGE = Pattern(
    r"(?:\d+>)?(?:(.*?) ?: )?((?:fatal |[Cc]ommand line )?(error|warning) ?([A-Z]+\d+)? ?: ?(.*))"
)
_PLACED = Pattern(r"\(\d+(?:,\d+)*\)$")
_RELAYS = ("MSB3073", "MSB6006", "MSB8066", "MSB4181", "LNK1120", "LNK1169", "U1077")


@reads(r"(?:^|: )(?:fatal |[Cc]ommand line )?(?:error|warning) (?:[A-Z]+\d{3,} ?)?: ")
def message(lines: Lines, at: int) -> Iterator[Block]:
    """A message of several lines repeats its origin and code on each."""
    text = lines[at].text
    if not (found := _MESSAGE.match(text)):
        return
    origin, whole, severity, code, said = found.groups()
    origin = origin or ""
    is_placed = bool(_PLACED.search(origin))
    in_targets = ".targets(" in origin or ".props(" in origin
    is_foreign = not code and not in_targets and not origin.endswith(("proj", ".sln", "EXEC"))
    if (
        is_foreign
        or (code or "").startswith("TS")
        or (is_placed and not in_targets and code not in _RELAYS)
    ):
        return
    lead = text.removesuffix(said)
    # Linkers report each symbol under one code; NuGet and MSBuild go on with one message.
    goes_on = not code or code.startswith(("NU", "MSB", "NETSDK"))
    end = block_end(lines, at + 1, lambda x: not x.text.startswith(lead.rstrip()), 40 * goes_on)
    tool, kind = compiler_of(origin, text, graded=True)
    role = (
        Role.WARNING if severity == "warning" else Role.WRAPPER if code in _RELAYS else Role.FAILURE
    )
    yield Block(
        role,
        lines[at],
        range(at, end),
        lines[at:end][:8],
        kind,
        tool or "msbuild",
        frames=[Frame(origin)] if origin.endswith("proj") else (),
        message=without_project(whole),
    )


FORMATS = (message,)
