"""What a step is for, judged by its command.

A log does not say whether a failure ended the job. But after a fatal one only the steps under
`if: always()` or `if: failure()` still run, and those tidy up and report.
"""

from collections.abc import Sequence
from typing import Literal

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_pattern
from bot.diagnosis.steps.step import Step

Purpose = Literal["work", "aftermath", "unclear"]

GATE_STEPS = 4
"""A job that only checks other jobs has hardly any steps."""
GATE_LINES = 200
READ_CHARS = 10_000

_TOOL = (
    r"(?:^|[\s/])(?:npm|npx|yarn|pnpm|bun|pip3?|uv|poetry|make|cmake|ninja|cargo|go|mvnw?|gradlew?"
    r"|sbt|dotnet|msbuild|bundle|composer|mix|bazel|xcodebuild|swift|flutter|apt(?:-get)?|brew)"
)
_PLAINLY_WORK = Pattern(
    rf"(?m){_TOOL} (?:.* )?(?:test|build|verify|check|lint|package|compile|ci)(?:[ :]|$)"
    r"|(?:^|\s)(?:pytest|unittest|tox|nox|ctest|jest|vitest|rspec|phpunit|mypy|ruff|eslint|tsc)"
    r"(?: |$)"
)
_LIKELY_WORK = Pattern(
    rf"(?m){_TOOL}(?: |$)|/(?:setup-|checkout@|download-artifact|build-push)"
    r"|^\S*(?:test|build|check|lint)\w*\.(?:sh|py|ps1)\b"
)
_AFTERMATH = Pattern(
    r"(?i)upload|report|coverage|codecov|coveralls|jacoco|sonar|summary|comment|notif|slack|cache"
    r"|clean|tear-?down|\bstop\b|\bdown\b|\blogs?\b|\bkill\b|prune|chown|stats|collect|dump"
    r"|results|\barchive|tmate"
)
_HOUSEKEEPING = Pattern(
    r"^(?:\s*(?:sudo )?(?:cat|tail|ls|find|cp|mv|rm|tar|zip|df|ps|mkdir) .*\n?)+$"
)
_GATE = Pattern(
    r"alls-green|merge-gatekeeper|wait-for-status-checks|wait-on-check|\bNEEDS\w*:"
    r"|\bneeds\.[\w*-]+\.(?:result|outcome)|\"result\": ?\"(?:failure|cancelled)\""
    r"|[\"'](?:failure|cancelled)[\"'] (?:[!=]=?|-ne|-eq) |(?:\[|test) (?:failure|cancelled) [!=]"
)
"""The runner fills in `needs.*.result` before it echoes a script."""
_BLAMES_JOBS = Pattern(
    r"(?i)\b(?:jobs?|checks|builds|tests|dependenc\w+|workflows?|ci)\b"
    r".*(?:fail|cancel|not (?:pass|succ))"
)
_ONLY_PRINTS = Pattern(r"^(?:(?:echo|printf)\b.*\n?)+$|^actions/checkout@")
_ONLY_DECIDES = Pattern(
    r"^(?:\s*(?:(?:if|elif|then|else) )*(?:(?:\[\[?|test|echo|printf|exit|set) [^;\n(`]*"
    r"|then|else|fi|true|false)\s*(?:[;\n]|$))+$"
)
"""A script that runs no program: it compares what the runner filled in, prints and exits."""
_ONLY_EXITS = Pattern(r"^(?:(?:echo|printf)\b.*\n)*(?:exit [1-9]\d*|false)\s*$")


def purpose_of(step: Step) -> Purpose:
    command = step.command[:READ_CHARS]
    if _PLAINLY_WORK.search(command) or sign_pattern("work_step").search(command):
        return "work"
    if step.post or _AFTERMATH.search(command) or _HOUSEKEEPING.match(command):
        return "aftermath"
    return "work" if _LIKELY_WORK.search(command) else "unclear"


def only_exits(step: Step) -> bool:
    return bool(_ONLY_EXITS.match(step.command))


def is_gate(steps: Sequence[Step], failed: Step) -> bool:
    """Whether the job does nothing but fail when other jobs did."""
    ordinary = [one for one in steps[1:] if not one.post]
    if len(ordinary) > GATE_STEPS or len(failed.output) > GATE_LINES:
        return False
    busy = [one for one in ordinary if not _ONLY_PRINTS.match(one.command)]
    if busy == [failed] and _ONLY_DECIDES.match(failed.command):
        silent = only_exits(failed) and "\n" not in failed.command.strip()
        if silent or _BLAMES_JOBS.search(failed.command):
            return True
    idle = all(purpose_of(one) != "work" for one in busy)
    return idle and any(_GATE.search("\n".join(one.header)) for one in ordinary)
