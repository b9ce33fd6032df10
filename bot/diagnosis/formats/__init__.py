"""One module per family of tool output. Where two triggers match, the earlier format is asked first."""

from bot.diagnosis.blocks import Format
from bot.diagnosis.formats import compiled, javascript, others, python

FORMATS: tuple[Format, ...] = (
    *python.FORMATS,
    *javascript.FORMATS,
    *others.FORMATS,
    *compiled.FORMATS,
)
