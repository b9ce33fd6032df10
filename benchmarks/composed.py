"""Steps in which several tools fail: is every failure reported, and nothing else?

A log is an error that the script survives, noise, and the real output of one to three test runners,
compilers or linters. It is right if its causes are those that each output gives alone. A third of
the scripts collect statuses with `||`, a third use `set +e`, and a third do not name their tools.
"""

import argparse
import random
from collections import Counter
from functools import cache

from benchmarks.unknown_tools import real_fixtures
from bot.diagnosis import diagnose
from tests.formats.fixture_logs import as_job_log

KINDS = ("test", "lint", "compile")
SURVIVED = {
    "python warm_cache.py": [
        "Traceback (most recent call last):",
        '  File "/home/runner/work/app/app/warm_cache.py", line 8, in <module>',
        "    fetch(URL)",
        "ConnectionRefusedError: [Errno 111] Connection refused",
    ],
    "node scripts/telemetry.js": [
        "Error: connect ECONNREFUSED 127.0.0.1:4318",
        "    at TCPConnectWrap.afterConnect [as oncomplete] (node:net:1555:16)",
        "    at report (/home/runner/work/app/app/scripts/telemetry.js:12:9)",
    ],
    "git describe --tags": ["fatal: No names found, cannot describe anything."],
    "curl -fsS localhost:8080/health": [
        "curl: (7) Failed to connect to localhost port 8080 after 0 ms: Couldn't connect to server"
    ],
    "rm build/stale.lock": ["rm: cannot remove 'build/stale.lock': No such file or directory"],
    "docker pull shop/cache": ["Error response from daemon: manifest for shop/cache not found"],
    "ccache --zero-stats": ["./ci.sh: line 3: ccache: command not found"],
    "java -jar agent.jar": [
        "java.io.FileNotFoundException: agent.properties (No such file or directory)",
        "\tat java.base/java.io.FileInputStream.open0(Native Method)",
        "\tat com.shop.Agent.main(Agent.java:14)",
    ],
}
NOISE = (
    "Downloading error-ex-1.3.{}.tgz",
    "Copying assets/errors/{}.html",
    "[info] migrated 00{}_add_failure_reason",
    "Restored {} files from the cache",
    "warning: the option `legacy-{}` is deprecated",
    "Generating docs for module_{}",
)
STYLES = ("||", "set +e", "unnamed")


def causes_of(log):
    findings = diagnose(log, conclusion="failure").findings
    return [one for one in findings if one.fatal and one.confidence != "low"]


@cache
def alone(fixture):
    """The causes in a tool's output, by their positions in it."""
    header = as_job_log(b"\0").partition(b"\0")[0].count(b"\n")
    return {one.log_line - header: one for one in causes_of(as_job_log(fixture.read_bytes()))}


def first_of(fixture):
    return next(iter(alone(fixture).values()), None)


def script_of(style, survivor, tools):
    if style == "unnamed":
        return ["./ci.sh"]
    if style == "||":
        return [f"{survivor} || true", *(f"{tool} || status=1" for tool in tools), "exit $status"]
    calls = (line for tool in tools for line in (tool, "status=$((status + $?))"))
    return ["set +e", survivor, *calls, "exit $status"]


def compose(dice, fixtures, style):
    """A log, its tools' outputs, and the lines of its causes."""
    chosen, wanted = {}, dice.randint(1, 3)
    while len(chosen) < wanted:
        fixture = dice.choice(fixtures)
        first = first_of(fixture)
        taken = [*chosen, *(one.parent.name for one in chosen.values())]
        if first and first.kind in KINDS and not {first.tool, fixture.parent.name} & set(taken):
            chosen[first.tool or fixture.parent.name] = fixture
    survivor = dice.choice(sorted(SURVIVED))
    script = script_of(style, survivor, chosen)
    noise = (dice.choice(NOISE).format(n) for n in range(dice.randint(5, 60)))
    lines = [text.encode() for text in (*SURVIVED[survivor], *noise)]
    causes = set()
    for fixture in chosen.values():
        causes.update(len(script) + 3 + len(lines) + at for at in alone(fixture))
        lines += fixture.read_bytes().rstrip(b"\n").split(b"\n")
    return as_job_log(b"\n".join(lines), script), list(chosen.values()), causes


def measure(count, seed=0, report=lambda *_: None):
    """How many logs were right, and of how many, for each style of script."""
    dice, fixtures = random.Random(seed), list(real_fixtures())
    right, total = Counter(), Counter()
    for at in range(count):
        style = STYLES[at % len(STYLES)]
        log, chosen, wanted = compose(dice, fixtures, style)
        found = {one.log_line for one in causes_of(log)}
        total[style] += 1
        right[style] += found == wanted
        if found != wanted:
            report(at, log, chosen, wanted, found)
    return {style: (right[style], total[style]) for style in STYLES}


def print_miss(at, log, chosen, wanted, found):
    names = (f"{one.parent.name}/{one.stem}" for one in chosen)
    print(at, STYLES[at % len(STYLES)], *names)
    for number in sorted(wanted ^ found)[:3]:
        text = log.split(b"\n")[number - 1][29:].decode(errors="replace").strip()
        print(f"    {'missed' if number in wanted else 'extra'}: {text[:100]!r}")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--logs", type=int, default=600)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--misses", action="store_true")
    args = options.parse_args()
    figures = measure(args.logs, args.seed, *[print_miss] * args.misses)
    figures["all"] = tuple(map(sum, zip(*figures.values(), strict=True)))
    for style, (right, total) in figures.items():
        print(f"{style}: {right} of {total}, {right / total:.1%}")
