"""Seeded and quick by default. `FUZZ_EXAMPLES=20000 pytest ...` searches at random for longer."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def fuzz(examples):
    longer = int(os.environ.get("FUZZ_EXAMPLES", 0))
    return settings(
        max_examples=longer or examples,
        derandomize=not longer,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def woven(pieces, most=12):
    """Text put together from the pieces that matter to a parser, and from any others."""
    anything = st.text(st.characters(), max_size=3)
    return st.lists(st.sampled_from(pieces) | anything, max_size=most).map("".join)
