"""Compiled languages and their build tools. The general `file:line` reader comes last."""

from bot.diagnosis.blocks import Format
from bot.diagnosis.formats.compiled import diagnostics

FORMATS: tuple[Format, ...] = (*diagnostics.FORMATS,)
