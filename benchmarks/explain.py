"""Ask the model at EXPLAIN_URL about failed logs, and count the replies that pass the check.

Give it the corpus's folder, or logs of your own. It sends what `whyred diagnose --explain` sends
for each log's first cause, with no cache and no daily limit.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from bot.cli.sources import logs_in
from bot.diagnosis import diagnose, read_log
from bot.explain.client import ask
from bot.explain.errors import NoExplanation
from bot.explain.model_reply import checked_explanation
from bot.explain.question import questions_about_log
from bot.explain.settings import ModelSettings, ModelSettingsError
from bot.report.text import printable


def cases_in(paths, most):
    """Each log's path, with the ranges of lines that its label accepts as the cause."""
    for path in paths:
        if not path.is_dir():
            yield path, []
            continue
        rows = map(json.loads, (path / "tune.jsonl").read_text("utf-8").splitlines())
        actions = [row for row in rows if row["set"] == "actions"]
        random.Random(1).shuffle(actions)
        yield from ((path / row["log"], row["accept"]) for row in actions[:most])


def questions_in(path):
    for saved in logs_in(str(path)):
        diagnosis = diagnose(read_log(saved.chunks), conclusion="failure")
        yield from questions_about_log(path.name, diagnosis)[:1]


async def measure(settings, cases):
    outcomes, labelled, seconds = Counter(), Counter(), []
    for path, accepted in cases:
        for question in questions_in(path):
            started = time.monotonic()
            try:
                said = checked_explanation(
                    await ask(settings, question), question, settings.explain_model
                )
                outcome, cited = "Passed the check.", [line.log_line for line in said.cited]
                told = f"lines {cited}. Cause: {said.cause} Fix: {said.fix}"
            except NoExplanation as error:
                outcome, cited, told = str(error), [], str(error)
            seconds.append(time.monotonic() - started)
            outcomes[outcome] += 1
            if accepted and cited:
                labelled[any(low <= n <= high for n in cited for low, high in accepted)] += 1
            print(printable(f"{path.name}: {told}"), flush=True)
    return outcomes, labelled, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", metavar="CORPUS_OR_LOG")
    parser.add_argument("--logs", type=int, help="take only this many of the corpus's logs")
    args = parser.parse_args()
    try:
        settings = ModelSettings.from_environment(os.environ)
        if not settings.explain_url:
            sys.exit("Set EXPLAIN_URL and EXPLAIN_MODEL.")
        outcomes, labelled, seconds = asyncio.run(
            measure(settings, cases_in(args.paths, args.logs))
        )
    except (ModelSettingsError, OSError) as error:
        sys.exit(str(error))
    if not seconds:
        sys.exit("No log had lines of a failure.")
    median = statistics.median(seconds)
    print(f"\n{settings.explain_model}: {len(seconds)} asked, median {median:.1f} s")
    for outcome, count in outcomes.most_common():
        print(f"{count:4}  {outcome}")
    if labelled:
        print(f"{labelled[True]:4}  of the {labelled.total()} that passed cite a labelled line.")
    print("The check is of quotations. Read the advice above to judge it.")


if __name__ == "__main__":
    main()
