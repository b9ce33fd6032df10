"""Static site generators: Jekyll and Hugo."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, past
from bot.diagnosis.patterns import Pattern

_LIQUID = Pattern(r"Liquid Exception: .* in (\S+)$")
_AFTERMATH = Pattern(r"-{20}|Jekyll \d|for any additional|from \S+:\d+:in |\S+/gems/\S+:\d+:in ")


@reads(r"^Liquid Exception: ")
def liquid(lines: Lines, at: int) -> Iterator[Block]:
    """Liquid counts lines from below the front matter, so its number is no line of the file."""
    found = _LIQUID.match(lines[at].text)
    span = range(at, past(lines, at + 1, _AFTERMATH))
    frames = [Frame(found[1])] if found else []
    yield Block(Role.FAILURE, lines[at], span, [lines[at]], "compile", "jekyll", frames=frames)


hugo = diagnostic(
    r'(?:ERROR |Error: [Ee]rror building site).*"\S+:\d+:\d+": ',
    r'.*?"(?P<path>[^\s"]+):(?P<line>\d{1,9}):\d+": (?P<message>.+)',
    "hugo",
    "compile",
)

FORMATS = (liquid, hugo)
