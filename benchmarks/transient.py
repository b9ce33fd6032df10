"""Measure which failed jobs of the corpus whyred calls transient, against labels and targets.

A job is called transient if it has a fatal finding and every one of them is transient.
"""

import argparse
import gzip
import json
import sys
import tomllib
from pathlib import Path

from benchmarks.accuracy import show
from bot.diagnosis import DiagnosisError, diagnose

LABELS = Path(__file__).with_name("transient_labels.toml")
MENDED = ("download", "runner", "flaky")
TARGETS = {"recall": 70, "precision": 95}
"""Percentages."""


def logs_of(corpus, name):
    """Each log's path by its id. The rows of `check` are in a file that is not read."""
    if name == "unlabelled":
        files = sorted((corpus / "recent/unlabelled").glob("*.log.gz"))
        return {file.name.removesuffix(".log.gz"): file for file in files}
    files = (corpus / f"{stem}.jsonl" for stem in ("tune", "recent", "commits"))
    rows = (json.loads(row) for file in files for row in file.open(encoding="utf-8"))
    return {row["id"]: corpus / row["log"] for row in rows if row["split"] == "tune"}


def is_called_transient(file, conclusion):
    try:
        diagnosis = diagnose(gzip.decompress(file.read_bytes()), conclusion=conclusion)
    except DiagnosisError:
        return False
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    return bool(fatal) and all(finding.transient for finding in fatal)


def figures_of(labels, called):
    """The hits and total of each figure that has a case, and the logs that were misjudged."""
    mended = {log for label in MENDED for log in labels[label]}
    groups = {"recall": mended} | {label: set(labels[label]) for label in MENDED}
    figures = {name: (len(logs & called), len(logs)) for name, logs in groups.items()}
    figures["precision"] = (len(called & mended), len(called))
    return {name: counts for name, counts in figures.items() if counts[1]}, called ^ mended


def below_targets(name, figures):
    for figure, target in TARGETS.items():
        if figure not in figures:
            print(f"{name} has no case for {figure}")
            continue
        hits, total = figures[figure]
        if 100 * hits / total < target:
            yield f"{name} {figure} is {hits}/{total}, below its target of {target}%"


def main():
    labels_by_set = tomllib.loads(LABELS.read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set", choices=list(labels_by_set), default="tune")
    args = parser.parse_args()
    if not (args.corpus / "tune.jsonl").exists():
        sys.exit(f"no corpus in {args.corpus}")
    logs, labels = logs_of(args.corpus, args.set), labels_by_set[args.set]
    if unknown := {log for ids in labels.values() for log in ids} - logs.keys():
        sys.exit(f"the corpus has no log {', '.join(sorted(unknown))}")
    # Some of the unlabelled logs passed, so their conclusion is left to whyred.
    conclusion = "failure" if args.set == "tune" else None
    called = {log for log, file in logs.items() if is_called_transient(file, conclusion)}
    figures, misjudged = figures_of(labels, called)
    show({args.set: figures})
    print(f"{len(logs)} logs: {len(called)} called transient, {len(labels['doubtful'])} doubtful")
    for log in sorted(misjudged):
        print("wrongly called transient:" if log in called else "missed:", log)
    if failures := list(below_targets(args.set, figures)):
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
