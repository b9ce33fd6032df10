"""How many of the corpus's `tune` Actions logs are told what to do: a hint, a patch or a command.

Only the first finding counts, and a command that is the step's own does not.
"""

import argparse
import gzip
import json
import sys
from pathlib import Path

from benchmarks.accuracy import wilson
from bot.diagnosis import diagnose


def cases(corpus, name):
    if name == "unlabelled":
        return [{"id": x.name, "log": x} for x in sorted(corpus.glob("recent/unlabelled/*.gz"))]
    rows = (corpus / ("recent.jsonl" if name == "recent" else "tune.jsonl")).read_text("utf-8")
    return [row for row in map(json.loads, rows.splitlines()) if row.get("set", name) == name]


def remedies(diagnosis):
    first = diagnosis.findings[0]
    scripts = [" ".join((step.command or "").split()) for step in diagnosis.steps]
    words = " ".join((first.reproduce or "").split())
    # A script is given on one line, perhaps after a `cd`.
    own = words and any(all(part in text for part in _parts(words)) for text in scripts)
    given = {"hint": first.hint, "patch": first.patch, "command": None if own else first.reproduce}
    return given | {"any of these": any(given.values()), "the step's command": own}


def _parts(command):
    parts = command.replace(";", "&&").split("&&")
    return [part.strip() for part in parts if not part.strip().startswith("cd ")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set", choices=("actions", "recent", "unlabelled"), default="actions")
    parser.add_argument("--list", action="store_true", help="print what each log is told")
    args = parser.parse_args()
    if not (args.corpus / "tune.jsonl").exists():
        sys.exit(f"no corpus in {args.corpus}")
    results = []
    for case in cases(args.corpus.resolve(), args.set):
        log = gzip.decompress((args.corpus / case["log"]).read_bytes())
        diagnosis = diagnose(log, conclusion=None if args.set == "unlabelled" else "failure")
        if diagnosis.verdict != "failed":
            continue
        results.append(given := remedies(diagnosis))
        if args.list:
            first = diagnosis.findings[0]
            print("+" if given["any of these"] else "-", case["id"], case.get("summary", ""))
            shown = {"says": first.headline, "hint": first.hint and first.rule}
            shown |= {"command": first.reproduce, "patch": first.patch and first.patch[:80]}
            print(*(f"    {key}: {text!r}" for key, text in shown.items() if text), sep="\n")
    for figure in results[0]:
        hits, total = sum(bool(one[figure]) for one in results), len(results)
        low, high = wilson(hits, total)
        print(f"{figure:20} {hits / total:6.1%} ({hits}/{total})  95%: {low:.0%} to {high:.0%}")


if __name__ == "__main__":
    main()
