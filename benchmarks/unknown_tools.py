"""What whyred finds in a tool's output when it knows nothing of that tool.

Each fixture that a real tool printed is diagnosed twice: as usual, and without the folder in
`bot/diagnosis/tools` that read or knew its first finding. The two are compared. A fixture
that no folder knows could not come out otherwise, so it is left out.
"""

import argparse
import tomllib
from collections import Counter
from functools import cache
from unittest.mock import patch

from bot.diagnosis import diagnose, pipeline
from bot.diagnosis.parse.catalogue import Catalogue
from tests.formats.fixture_logs import FIXTURES, as_job_log, gathered_step

without = cache(lambda *folders: Catalogue(without=folders))


def real_fixtures():
    for file in sorted(FIXTURES.glob("*/expected.toml")):
        for name, expected in tomllib.loads(file.read_text(encoding="utf-8")).items():
            if not expected["source"].startswith("written"):
                yield file.parent / f"{name}.log"


def compared(fixture):
    """The first finding with the tool's folder, and without it. None if no folder knows it."""
    log = as_job_log(fixture.read_bytes())
    known = diagnose(log, conclusion="failure").findings[0]
    candidates = gathered_step(log).candidates
    cause = next(one for one in candidates if one.number == known.log_line)
    folder = cause.block.folder or (cause.rule.folder if cause.rule else "")
    if not folder:
        return None
    with patch.object(pipeline, "catalogue", lambda: without(folder)):
        return known, diagnose(log, conclusion="failure").findings[0]


def measure(report=lambda *_: None):
    """For the headline's line, the place and the test: how many were kept, and of how many."""
    kept, total = Counter(), Counter()
    for fixture in real_fixtures():
        if not (findings := compared(fixture)):
            continue
        known, unknown = findings
        for name, field in {"headline": "log_line", "place": "location", "test": "test"}.items():
            if wanted := getattr(known, field):
                total[name] += 1
                kept[name] += wanted == getattr(unknown, field)
                if wanted != getattr(unknown, field):
                    shown = field.replace("log_line", "headline")
                    report(fixture, name, getattr(known, shown), getattr(unknown, shown))
    return {name: (kept[name], total[name]) for name in total}


def print_miss(fixture, name, wanted, found):
    print(f"{fixture.parent.name}/{fixture.stem} {name}: {wanted!s:.90} | {found!s:.90}")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--misses", action="store_true")
    figures = measure(print_miss) if options.parse_args().misses else measure()
    for name, (kept, total) in figures.items():
        print(f"same {name}: {kept} of {total}, {kept / total:.1%}")
