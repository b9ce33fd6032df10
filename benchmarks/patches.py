"""How many offered patches apply, for real formatters on small files with odd traits.

    python -m benchmarks.patches [--list]

A tool that is not on PATH is left out. A patch counts once, by the worst of its four formats. With
the files, the target is that git refuses none.
"""

import argparse
import shutil
from collections import Counter

from bot.diagnosis import Diagnosis, diagnose
from bot.diagnosis.repository.patches import with_checked_patches
from tests.remedy.odd_files import TOOLS, Run, files_in, patches_as_given, run_tool
from tests.remedy.project import ENVIRONMENT

OUTCOMES = ("equal", "differs", "refused", "withheld")


def outcome_of(run: Run, diagnosis: Diagnosis) -> str:
    results = {run.result_of(patch) for patch in set(patches_as_given(diagnosis).values())}
    if not results:
        return "withheld"
    return "refused" if None in results else "equal" if results == {run.after} else "differs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="name each patch that is not equal")
    args = parser.parse_args()
    counts = {"the log alone": Counter[str](), "with the files": Counter[str]()}
    for name, tool in TOOLS.items():
        if not shutil.which(tool.write.split()[0], path=ENVIRONMENT["PATH"]):
            print(f"{name} is not installed")
            continue
        for trait in files_in(tool.language):
            if not (run := run_tool(tool, trait)):
                continue
            alone = diagnose(run.log)
            checked = with_checked_patches(alone, {run.path: run.before})
            for source, diagnosis in zip(counts, (alone, checked), strict=True):
                counts[source][outcome := outcome_of(run, diagnosis)] += 1
                if args.list and outcome != "equal":
                    print(f"{source}: {outcome}: {name}: {trait}")
    for source, count in counts.items():
        print(f"{source}:", ", ".join(f"{count[outcome]} {outcome}" for outcome in OUTCOMES))
    return int(counts["with the files"]["refused"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
