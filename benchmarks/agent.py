"""What `--format agent` holds of the labelled logs, beside the Markdown and the log's end."""

import argparse
import gzip
import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.accuracy import wilson
from bot.diagnosis import diagnose
from bot.report.agent import MAX_CHARACTERS, render_agent
from bot.report.compose.log import build_log_report
from bot.report.markdown.log import render_markdown

NOISE = re.compile(
    r"^(?:[^\t]*\t[^\t]*\t)?\W{0,3}\d{4}-\d\d-\d\dT[\d:.]+Z|(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]|##\[\w+\]"
)
NAME = re.compile(r"\w+(?:[._/-]\w+)+|\b[A-Za-z]+[a-z][A-Z]\w*|\b[A-Z]+\d\w*")
"""Such as `test_total`, `shop/tax.py`, `1.29.0`, `KeyError` and `TS2345`."""
CHUNK_LINES = 20
"""Of one log, so that a few long chunks do not decide the figure."""


def holds(rows, line):
    """Whether one row is this line. It may lack a prefix or a folder, or be cut at its end."""
    wanted = re.findall(r"\w+", line[:1000])
    least = min(len(set(wanted)), max(2, len(set(wanted[:30])) // 2))
    return any(len(row) >= least and row <= {*wanted} for row in rows)


def judge(case, lines, text):
    """For each figure, whether each of the log's facts is in the text."""
    quoted = re.sub(r"(?m)^[\w ]*\| |\w*…\w*", " ", text).split("\n")
    rows = [set(re.findall(r"\w+", row)) for row in quoted]
    whole = "\n".join(lines)
    names = {name for name in NAME.findall(case.get("summary") or "") if name in whole}
    facts = {"names in the summary": {name: name in text for name in names}}
    if best := case.get("best"):
        facts["best line"] = {lines[best - 1]: holds(rows, lines[best - 1])}
    if case["set"] == "logchunks":
        chunk = (line for first, last in case["accept"] for line in lines[first - 1 : last])
        worded = [line for line in chunk if re.search(r"\w", line)][:CHUNK_LINES]
        facts["labelled lines"] = {line: holds(rows, line) for line in worded}
    if case.get("path") and case.get("line"):
        place = rf"{re.escape(case['path'].rpartition('/')[2])}\W+(line )?{case['line']}\b"
        facts["labelled place"] = {case["path"]: bool(re.search(place, text))}
    return facts


def texts_of(log, lines):
    report = build_log_report("job.log", diagnose(log, conclusion="failure"))
    return {
        "agent": render_agent(report),
        "markdown": render_markdown(report),
        "log's end": "\n".join(lines)[-MAX_CHARACTERS:],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set", choices=("actions", "recent", "logchunks"), default="actions")
    parser.add_argument("--misses", action="store_true", help="list what the agent's text lacks")
    args = parser.parse_args()
    index = args.corpus / ("recent.jsonl" if args.set == "recent" else "tune.jsonl")
    if not index.exists():
        sys.exit(f"no corpus in {args.corpus}")
    figures, sizes = defaultdict(list), defaultdict(list)
    for case in map(json.loads, index.read_text("utf-8").splitlines()):
        if case["set"] != args.set:
            continue
        log = gzip.decompress((args.corpus / case["log"]).read_bytes())
        lines = [NOISE.sub("", line).strip() for line in log.decode(errors="replace").split("\n")]
        for form, text in texts_of(log, lines).items():
            sizes[form].append(len(text))
            for figure, facts in judge(case, lines, text).items():
                figures[figure, form] += facts.values()
                for fact, held in facts.items():
                    if args.misses and form == "agent" and not held:
                        print(f"{case['id']}: {figure}: {fact[:300]}")
    for (figure, form), results in sorted(figures.items()):
        if total := len(results):
            low, high = wilson(hits := sum(results), total)
            share = f"{hits / total:6.1%} ({hits}/{total})"
            print(f"{figure:21} {form:10} {share:17} 95%: {low:.0%} to {high:.0%}")
    for form, each in sizes.items():
        print(
            f"{'characters':21} {form:10} median {statistics.median(each):,.0f}, most {max(each):,}"
        )


if __name__ == "__main__":
    main()
