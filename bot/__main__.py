"""`python -m bot` is the `whyred` command."""

import sys

from bot.cli import main

sys.exit(main())
