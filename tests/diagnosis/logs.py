"""Write small job logs in the runner's format."""

from datetime import UTC, datetime, timedelta
from textwrap import dedent

from bot.diagnosis import diagnose

START = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
EXIT = "##[error]Process completed with exit code 1."
ROOT = "/home/runner/work/shop/shop"


def traceback(message="KeyError: 'region'", path=f"{ROOT}/shop/tax.py", line=41, function="rate"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "{path}", line {line}, in {function}\n'
        f"    rate = RATES[order['region']]\n{message}"
    )


def script(command, output="", *, fails=False):
    header = [f"##[group]Run {command.splitlines()[0]}", *command.splitlines()]
    header += ["shell: /usr/bin/bash -e {0}", "##[endgroup]"]
    return [*header, *dedent(output).splitlines(), *[EXIT] * fails]


def action(name, output=""):
    return [f"##[group]Run {name}", "with:", "  a: b", "##[endgroup]", *output.splitlines()]


def post(output=""):
    return ["Post job cleanup.", *output.splitlines()]


def time_of(step):
    """When the step at this position begins. The set-up is at 0, and each takes ten seconds."""
    return START + timedelta(seconds=10 * step)


def job_log(*steps):
    setup = ["Current runner version: '2.330.0'", "Complete job name: test"]
    lines = []
    for position, step in enumerate([setup, *steps, ["Cleaning up orphan processes"]]):
        for at, text in enumerate(step):
            moment = time_of(position) + timedelta(seconds=9 * (at == len(step) - 1 > 0))
            lines.append(f"{moment:%Y-%m-%dT%H:%M:%S}.1234567Z {text}\n")
    return "".join(lines).encode()


def failing(output, command="./ci"):
    """The diagnosis of a job whose only step printed this and failed."""
    return diagnose(job_log(script(command, output, fails=True)))


def first(output, command="./ci"):
    return failing(output, command).findings[0]


def shown(finding):
    return "\n".join(row.text for row in finding.excerpt)
