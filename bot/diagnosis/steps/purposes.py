"""What a step is for, judged by its command.

A log does not say whether a failure ended the job. But after a fatal one only the steps under
`if: always()` or `if: failure()` still run, and those clean up and report ("aftermath").
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import any_pattern, any_word, signs
from bot.diagnosis.steps.shell import calls_in
from bot.diagnosis.steps.step import Step

Purpose = Literal["work", "aftermath", "unclear"]

GATE_STEPS = 4
"""A job that only checks other jobs has hardly any steps."""
GATE_LINES = 200
READ_CHARS = 10_000

_WORK_SUBCOMMAND = r" (?:.* )?(?:test|build|verify|check|lint|package|compile|ci)(?:[ :]|$)"
_WORK_ACTION_OR_SCRIPT = (
    r"/(?:setup-|checkout@|download-artifact|build-push)"
    r"|^\S*(?:test|build|check|lint)\w*\.(?:sh|py|ps1)\b"
)
_AFTERMATH = (
    r"upload|report|coverage|summary|comment|notif|cache|clean|tear-?down|\bstop\b|\bdown\b"
    r"|\blogs?\b|\bkill\b|prune|chown|stats|collect|dump|results|\barchive"
)
_HOUSEKEEPING = Pattern(
    r"^(?:\s*(?:sudo )?(?:cat|tail|ls|find|cp|mv|rm|tar|zip|df|ps|mkdir) .*\n?)+$"
)
_GATE = Pattern(
    r"\bNEEDS\w*:|\bneeds\.[\w*-]+\.(?:result|outcome)|\"result\": ?\"(?:failure|cancelled)\""
    r"|[\"'](?:failure|cancelled)[\"'] (?:[!=]=?|-ne|-eq) |(?:\[|test) (?:failure|cancelled) [!=]"
)
"""Matches a check of other jobs' results. The runner fills in `needs.*.result` before the echo."""
_BLAMES_JOBS = Pattern(
    r"(?i)\b(?:jobs?|checks|builds|tests|dependenc\w+|workflows?|ci)\b"
    r".*(?:fail|cancel|not (?:pass|succ))"
)
_ONLY_PRINTS = Pattern(r"^(?:(?:echo|printf)\b.*\n?)+$|^actions/checkout@")
_DECIDING_COMMANDS = ("[", "[[", "test", "echo", "printf", "exit", "set", "true", "false")
_ONLY_EXITS = Pattern(r"^(?:(?:echo|printf)\b.*\n)*(?:exit [1-9]\d*|false)\s*$")


@cache
def _certain_work_pattern() -> Pattern:
    builder, checker = any_word("builder"), any_word("checker")
    return Pattern(
        rf"(?m)(?:^|[\s/]){builder}{_WORK_SUBCOMMAND}|(?:^|\s){checker}(?: |$)"
        f"|{any_pattern(signs('work_step'))}"
    )


@cache
def _likely_work_pattern() -> Pattern:
    return Pattern(rf"(?m)(?:^|[\s/]){any_word('builder')}(?: |$)|{_WORK_ACTION_OR_SCRIPT}")


@cache
def _aftermath_pattern() -> Pattern:
    return Pattern(f"(?i){_AFTERMATH}|{any_word('reporter')}")


def purpose_of(step: Step) -> Purpose:
    command = step.command[:READ_CHARS]
    if _certain_work_pattern().search(command):
        return "work"
    if step.is_post or _aftermath_pattern().search(command) or _HOUSEKEEPING.match(command):
        return "aftermath"
    return "work" if _likely_work_pattern().search(command) else "unclear"


def only_exits(step: Step) -> bool:
    return bool(_ONLY_EXITS.match(step.command))


def only_decides(step: Step) -> bool:
    """Whether the step's script runs no program, but only compares, prints and exits."""
    script = step.command
    if not step.runs_script or len(script) >= READ_CHARS or "$(" in script or "`" in script:
        return False
    return all(
        call.words[0] in _DECIDING_COMMANDS or "=" in call.words[0] for call in calls_in(script)
    )


def is_gate(steps: Sequence[Step], failed: Step) -> bool:
    """Whether the job does nothing but fail when other jobs did."""
    ordinary = [step for step in steps[1:] if not step.is_post]
    if len(ordinary) > GATE_STEPS or len(failed.output) > GATE_LINES:
        return False
    busy = [step for step in ordinary if not _ONLY_PRINTS.match(step.command)]
    if busy == [failed] and only_decides(failed):
        silent = only_exits(failed) and "\n" not in failed.command.strip()
        if silent or _BLAMES_JOBS.search(failed.command):
            return True
    does_no_work = all(purpose_of(step) != "work" for step in busy)
    return does_no_work and any(_checks_jobs("\n".join(step.header)) for step in ordinary)


def _checks_jobs(header: str) -> bool:
    return any(action in header for action in signs("gate_action")) or bool(_GATE.search(header))
