"""OCaml: the compiler's diagnostics, alone and under dune."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import frame_of, past, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r'File "(?P<path>[^"]+)", lines? (?P<line>\d{1,9})')
_SOURCE = Pattern(r"\d+ \||\^+$|\.\.\.$")
_STOP = Pattern(r'$|File "')


@reads(r'^File "[^"]+", lines? [\d-]+(?:, characters [\d-]+)?:$')
def compiler(lines: Lines, at: int) -> Iterator[Block]:
    said = past(lines, at + 1, _SOURCE, 30)
    message = text_at(lines, said)
    if (place := _PLACE.match(lines[at].text)) and message.startswith(
        ("Error", "Warning", "Alert")
    ):
        role = Role.FAILURE if message.startswith("Error") else Role.WARNING
        span = range(at, until(lines, said + 1, _STOP, 6))
        yield Block(role, lines[said], span, (), "compile", "ocaml", frames=[frame_of(place)])


FORMATS = (compiler,)
