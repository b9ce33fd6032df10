"""Score the corpus: figures with 95% intervals, or `tune` against the floors that CI holds."""

import argparse
import json
import math
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

FLOORS = Path(__file__).with_name("floors.toml")
Z = 1.96


def scored(corpus, *flags):
    command = shlex.join([sys.executable, "-m", "bot"])
    argv = [sys.executable, corpus / "score", "--command", command, "--json", *flags]
    return json.loads(subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout)


def wilson(hits, total):
    middle = (hits + Z**2 / 2) / (total + Z**2)
    half = Z * math.sqrt(hits * (total - hits) / total + Z**2 / 4) / (total + Z**2)
    return middle - half, middle + half


def show(table):
    for name, figures in table.items():
        for figure, (hits, total) in figures.items():
            low, high = wilson(hits, total)
            share = f"{hits / total:6.1%} ({hits}/{total})"
            print(f"{name:16} {figure:11} {share:18} 95%: {low:.0%} to {high:.0%}")


def below_floors(table):
    for name, floors in tomllib.loads(FLOORS.read_text(encoding="utf-8")).items():
        for figure, floor in floors.items() if name.endswith("/tune") else ():
            hits, total = table[name][figure]
            if 100 * hits / total < floor:
                yield f"{name} {figure} is {hits / total:.1%}, below its floor of {floor}%"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=("tune", "check"), default="tune")
    parser.add_argument("--floors", action="store_true", help="fail if `tune` is below a floor")
    args = parser.parse_args()
    if not (args.corpus / "score").exists():
        sys.exit(f"no corpus in {args.corpus}; name its folder with CORPUS=")
    table = scored(args.corpus, "--split", args.split)
    show(table)
    if args.floors and (failures := list(below_floors(table))):
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
