"""`python -m bot` is the `whyred` command."""

import sys

from bot.cli import program

sys.exit(program())
