"""Hold a diagnosis against the runner's own report, and against the line that was broken."""

import fcntl
import json
import subprocess
from collections import Counter

from benchmarks.broken import runners
from benchmarks.broken.cases import HARMLESS
from benchmarks.broken.mutants import Mutant, among_mendings
from benchmarks.broken.packages import environment, repository
from bot.cli.changes import read_checkout
from bot.diagnosis import diagnose, files_wanted, parse_diff, with_changes

LISTED = 50
"""A finding lists this many of its tests, and counts the rest."""
COMMANDS = 2
"""Of each case's commands, the first so many are run."""


def diagnosis_of(case):
    diagnosis = diagnose((case / "job.log").read_bytes())
    return _tied(case, diagnosis, parse_diff((case / "pr.diff").read_text()))


def _tied(case, diagnosis, diff):
    return with_changes(
        diagnosis, diff, read_checkout(case / "checkout", files_wanted(diagnosis, diff))
    )


def faults(case, package, diagnosis):
    """For each figure that the case counts in: what is wrong, or None."""
    truth = json.loads((case / "truth.json").read_text())
    findings = [one for one in diagnosis.findings if one.fatal]
    found = {
        "each failed test once": _tests(findings, diagnosis.omitted, truth["failed"]),
        "no two causes on one line": _shared_line(findings),
        "right totals": _totals(diagnosis.tests, truth, runners.RUNNERS[package.runner]),
    }
    found["all three"] = next(filter(None, found.values()), None) and "see above"
    harmful = tuple(truth["harmful"][:2])
    found |= _naming(diagnosis, harmful)
    mended = _naming(_tied(case, diagnosis, mended_diff(case, truth)), harmful)
    return found | {f"mendings: {figure}": fault for figure, fault in mended.items()}


def _naming(diagnosis, harmful):
    changes = (one.change for one in diagnosis.findings if one.fatal and one.change)
    named = {(one.path, one.line): one.reason for one in changes}
    found = {"harmful line named": None if harmful in named else f"{harmful} is not"}
    if named:
        wrong = {place: reason for place, reason in named.items() if place != harmful}
        found["no other line named"] = f"{wrong}" if wrong else None
    return found


def mended_diff(case, truth):
    """Another pull request that leads to the same source, and so to the same log."""
    harmful = Mutant(*truth["harmful"])
    files = parse_diff((case / "pr.diff").read_text()).files
    (was,) = (
        old.text
        for file in files
        for edit in file.edits
        for old, new in zip(edit.removed, edit.added, strict=False)
        if (file.path, new.line) == harmful[:2]
    )
    return parse_diff(among_mendings(case / "checkout", harmful, was, HARMLESS))


def _words(name):
    for mark in ("::", " › ", " > ", ".py", "/", "."):
        name = name.replace(mark, " ")
    return name.split()


def _is_same(listed, failed):
    """Runners write a test's file and suites before its name, or leave them out."""
    start, cut, end = listed.partition("…")
    if cut:
        whole = "".join(_words(failed))
        return whole.endswith("".join(_words(end))) and "".join(_words(start))[-40:] in whole
    short, long = sorted((_words(listed), _words(failed)), key=len)
    return long[-len(short) :] == short


def _tests(findings, omitted, failed):
    """Tests that share a name may be listed as one. Past a diagnosis's bounds, counts must fit."""
    left = Counter(failed)
    for name in (name for one in findings for name in one.tests):
        same = [one for one in left if _is_same(name, one)]
        if not (unused := [one for one in same if left[one]]):
            return f"{name!r} {'is listed twice' if same else 'did not fail'}"
        left[min(unused, key=lambda one: abs(len(one) - len(name)))] -= 1
    if bare := [one for one in findings if len(one.tests) < min(one.count, LISTED)]:
        return f"{bare[0].headline!r} is a cause without its tests"
    unlisted = sum(one.count - len(one.tests) for one in findings)
    missing = [name for name, count in Counter(failed).items() if left[name] == count]
    if unlisted + omitted > left.total():
        return f"{unlisted} tests and {omitted} causes are unlisted, but only {left.total()} failed"
    if len(missing) > unlisted and not omitted:
        return f"{len(missing) - unlisted} are missing, such as {missing[0]!r}"
    return None


def _shared_line(findings):
    places = Counter(str(one.location) for one in findings if one.location and one.location.line)
    places.update(f"line {one.log_line} of the log" for one in findings)
    return next((f"{count} on {place}" for place, count in places.items() if count > 1), None)


def _totals(totals, truth, runner):
    given = totals and (totals.failed, totals.passed)
    wanted = (len(truth["failed"]), truth["passed"]) if runner.prints_totals else None
    return None if given == wanted else f"{given}, not {wanted}"


def command_fault(case, package, diagnosis, cache):
    """A command must fail on the broken package, and pass on the whole one, from the root."""
    commands = [one.reproduce for one in diagnosis.findings if one.fatal][:COMMANDS]
    if not commands or not all(commands):
        return "there is no command"
    with (cache / f"{package.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        saved = case / "commands.json"
        ran = json.loads(saved.read_text()) if saved.exists() else {}
        for command in set(commands) - set(ran):
            root = repository(package, cache)
            whole = runners.run(command, root, environment(cache))[0]
            subprocess.run(["git", "apply", case / "pr.diff"], cwd=root, check=True)
            ran[command] = [whole, runners.run(command, root, environment(cache))[0]]
        saved.write_text(json.dumps(ran))
    for command in commands:
        whole, broken = ran[command]
        if whole != 0 or not broken:
            return f"`{command}` exits with {whole} unbroken, and with {broken} broken"
    return None
