"""TeX and LaTeX: `! message`, or `file:line: message`, with the input line below."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import frame_of, until, without
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_SAID = Pattern(r"(?:!|(?P<path>\S+):(?P<line>\d{1,9}):) +(?P<message>.+)")
_STOP = Pattern(r"l\.\d+|! |\S+\.(?:tex|sty|cls):\d+: ")
_INPUT_LINE = Pattern(r"l\.\d+ ?(.*)")
_GAVE_UP = ("Emergency stop", "==> Fatal error")
_PROMPT = Pattern(
    r"Type +[XH] |or enter new name|Enter file name|See the .* for explanation|\.\.\.$"
)


@reads(r"^(?:! +[A-Z=p]|\S+\.(?:tex|sty|cls):\d+: )")
def error(lines: Lines, at: int) -> Iterator[Block]:
    if not (said := _SAID.match(lines[at].text)):
        return
    stop = until(lines, at + 1, _STOP, 20)
    source = _INPUT_LINE.match(text_at(lines, stop))
    gave_up = said["message"].startswith(_GAVE_UP)
    if not (source or gave_up or "TeX" in said["message"] or " Error: " in said["message"]):
        return
    end = min(stop + 2, len(lines)) if source else at + 1
    yield Block(
        Role.WRAPPER if gave_up else Role.FAILURE,
        lines[at],
        range(at, end),
        without(lines[at:end], _PROMPT),
        kind="compile",
        tool="tex",
        frames=[frame_of(said)] if said["path"] else (),
        message=said["message"],
        identity=[source[1]] if source else (),
    )


FORMATS = (error,)
