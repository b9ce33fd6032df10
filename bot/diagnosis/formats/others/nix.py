"""Nix: evaluation errors with their trace, failed builders, and hashes that do not match."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import diagnostic, first, frame_of, past
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r"at (?:/nix/store/\w+-source/)?(?P<path>\S+\.nix):(?P<line>\d{1,9})")
_SOURCE = Pattern(r"$|\d*\|")


@reads(r"^at \S+\.nix:\d+:\d+:$")
def evaluation(lines: Lines, at: int) -> Iterator[Block]:
    """Each step of the trace has a place too. The error itself comes last."""
    said = find_back(lines, at, lambda line: line.text, 2)
    if said is not None and (place := _PLACE.match(lines[at].text)):
        role = Role.FAILURE if lines[said].text.startswith("error: ") else Role.NOISE
        span = range(said, past(lines, at + 1, _SOURCE, 8))
        yield Block(role, lines[said], span, (), "config", "nix", frames=[frame_of(place)])


_QUOTED_LOG = Pattern(
    r">|[Ll]ast \d+ log lines:|For full logs|Reason: |Output paths:|/nix/store/\S+$|nix log "
)
_TELLING = Pattern(r"(?i)> .*(?:\berror\b|not found|no such file|\bfailed\b)")


@reads(r"^error: (?:builder for '|Cannot build '|\d+ dependencies of derivation)")
def builder(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _QUOTED_LOG, 60)
    telling = first(lines[at:end], _TELLING)
    yield Block(
        Role.ERROR if telling else Role.WRAPPER,
        telling or lines[at],
        range(at, end),
        tool="nix",
        message=telling.text[1:].strip() if telling else None,
    )


hash_mismatch = diagnostic(
    r"^error: hash mismatch in ", "", "nix", "dependency", detail=r"(?:likely URL|specified|got): "
)

FORMATS = (evaluation, builder, hash_mismatch)
