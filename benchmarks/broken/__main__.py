"""Break real packages by one line each, then score the diagnoses of their runners' output."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.accuracy import wilson
from benchmarks.broken import upgrades
from benchmarks.broken.cases import CASES, make
from benchmarks.broken.judge import command_fault, diagnosis_of, faults
from benchmarks.broken.packages import PACKAGES


def score(packages, cache, rounds, *, commands, misses):
    figures = defaultdict(list)
    for package in packages:
        cases = (cache / f"cases/{package.name}-{at + 1}" for at in range(rounds * CASES))
        for case in (one for one in cases if (one / "truth.json").exists()):
            diagnosis = diagnosis_of(case)
            found = faults(case, package, diagnosis)
            if commands:
                found["command reproduces"] = command_fault(case, package, diagnosis, cache)
            for figure, fault in found.items():
                figures["aside" if package.aside else "studied", figure].append(not fault)
                if fault and misses and not package.aside and fault != "see above":
                    print(f"{case.name}: {figure}: {fault[:200]}")
    if not figures:
        sys.exit(f"no cases in {cache}; make them first")
    for (split, figure), results in sorted(figures.items(), key=lambda one: one[0][0]):
        hits, total = sum(results), len(results)
        low, high = wilson(hits, total)
        share = f"{hits / total:6.1%} ({hits}/{total})"
        print(f"{split:8} {figure:30} {share:16} 95%: {low:.0%} to {high:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("make", "score", "upgrades", "twins"))
    parser.add_argument("cache", type=Path, help="for downloads and cases; for twins, the corpus")
    parser.add_argument("only", nargs="*", help="the names of packages or runners")
    parser.add_argument("--rounds", type=int, default=2, help="of five cases to a package")
    parser.add_argument("--aside", action="store_true", help="score the packages kept aside too")
    parser.add_argument("--commands", action="store_true", help="run the `reproduce` commands")
    parser.add_argument("--misses", action="store_true", help="list those of studied packages")
    args = parser.parse_args()
    packages = [one for one in PACKAGES if not args.only or {one.name, one.runner} & {*args.only}]
    if args.action == "make":
        make(packages, args.cache.resolve(), args.rounds)
    elif args.action == "upgrades":
        upgrades.make(args.cache.resolve())
        upgrades.score(args.cache.resolve())
    elif args.action == "twins":
        upgrades.score_twins(args.cache)
    else:
        packages = [one for one in packages if args.aside or not one.aside]
        score(
            packages, args.cache.resolve(), args.rounds, commands=args.commands, misses=args.misses
        )


if __name__ == "__main__":
    main()
