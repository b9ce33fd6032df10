"""`whyred doctor`: check a set-up, and say how to fix what is wrong."""

import argparse
import asyncio
from collections import Counter

from bot.cli.formats import wants_colour
from bot.report.text import counted, printable

SOMETHING_FAILED = 1
_COLOURS = {"ok": 32, "warn": 33, "fail": 31, "skip": 2}
_SUBJECT_WIDTH = 14


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It reads the same settings as `whyred serve`, sends one signed ping to the App's webhook "
        "address, and changes nothing. It exits 1 if a check fails; warnings leave it at 0."
    )


def run(args: argparse.Namespace) -> int:
    levels = asyncio.run(_print_results())
    counts = [(levels["fail"], "problem"), (levels["warn"], "warning")]
    summary = " and ".join(counted(number, noun) for number, noun in counts if number)
    print(f"\n{summary or 'All is well'}.")
    return SOMETHING_FAILED if levels["fail"] else 0


async def _print_results() -> Counter[str]:
    """Print each check's result as it arrives, and return how many there were of each level."""
    from bot.server.doctor.examination import run_checks

    levels: Counter[str] = Counter()
    async for result in run_checks():
        levels[result.level] += 1
        mark = f"{result.level:<5}"
        if wants_colour():
            mark = f"\x1b[{_COLOURS[result.level]}m{mark}\x1b[0m"
        print(mark, f"{result.subject:<{_SUBJECT_WIDTH}}", printable(result.message), flush=True)
        if result.remedy:
            print(" " * (6 + _SUBJECT_WIDTH), printable(result.remedy), flush=True)
    return levels
