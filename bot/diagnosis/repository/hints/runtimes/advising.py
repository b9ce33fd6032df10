"""Advise on code or a package that needs another runtime version than the job has."""

from functools import cache, partial
from itertools import pairwise

from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.repository.code.outline import SCANNED_CHARS
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.runtimes.demands import (
    RuntimeRequirement,
    runtime_requirements_in,
)
from bot.diagnosis.repository.hints.runtimes.features import RuntimeFeature, features_in
from bot.diagnosis.repository.hints.runtimes.language_levels import advice_on_language_level
from bot.diagnosis.repository.hints.runtimes.settings import (
    RUNTIMES,
    how_to_change,
    is_older,
    lower_bound_of,
    supported_by_project,
)
from bot.diagnosis.repository.messages.context import failing_line, raising_package, reasons_of
from bot.diagnosis.repository.sources import is_test_file, language_of
from bot.diagnosis.repository.subject import FailureInContext

_PYTHON_FRAME = Pattern(r'\s*File ".*", line \d')
_CARET = Pattern(r"\s*~*\^[~^]*\s*$")
_HAS_OWN_RUNTIME = Pattern(r"\b(?:docker|podman|tox|nox|hatch|conda|pixi|bun|deno)\b")
"""These programs may run code with another runtime than the one that the job set up."""
_BARE_VERSION = Pattern(r"[\d.]+$")


def advice_on_runtime(subject: FailureInContext) -> Advice | None:
    finding = subject.finding
    if finding.assertion:
        return None
    if finding.kind == "dependency" and finding.excerpt:
        # An installer may print the reason above its last error.
        details = [row.text for row in finding.excerpt]
    else:
        details = reasons_of(finding)
    text = "\n".join([finding.message, *details])
    for requirement in runtime_requirements_in(text):
        if advice := _advice_on_requirement(subject, requirement):
            return advice
    return advice_on_language_level(subject) or _advice_on_feature(subject, text)


def _advice_on_requirement(
    subject: FailureInContext, requirement: RuntimeRequirement
) -> Advice | None:
    version = requirement.found_version or _version_in_use(subject, requirement.runtime)
    is_too_old = is_older(version, lower_bound_of(requirement.required_version))
    flutter_version = ""
    if requirement.runtime == "dart" and not version:
        # Flutter bundles its own Dart, whose version no step prints.
        flutter_version = _set_up_version(subject, "flutter")
    if not (is_too_old or requirement.found_version or flutter_version):
        return None
    in_use = f"the one of Flutter {flutter_version}" if flutter_version else version
    title = RUNTIMES[requirement.runtime].title
    required = requirement.required_version
    if not _BARE_VERSION.match(required):
        required = code(required)
    verb = "raise" if is_too_old else "change"
    change = how_to_change(subject, requirement.runtime, version, verb)
    if not change:
        change = f"run it on {'a newer' if is_too_old else 'another'} {title}"
    fact = f"{requirement.required_by} needs {title} {required}, and this job runs {in_use}."
    return Advice(f"{fact} {_capitalized(change)}.")


def _advice_on_feature(subject: FailureInContext, text: str) -> Advice | None:
    """Advise on syntax or a standard library name that the job's runtime version lacks."""
    finding = subject.finding
    if finding.kind == "lint":  # A linter has a target version of its own.
        return None
    language = language_of(subject.stack[0].path) if subject.stack else None
    get_failing_line = cache(partial(_line_at_fault, subject))
    for name, runtime in RUNTIMES.items():
        if language in (None, runtime.language) and (version := _version_in_use(subject, name)):
            # Cargo prints the reason below its message.
            message = text if name == "rust" else finding.message
            for feature in features_in(name, message, get_failing_line):
                is_removed = feature.until and not is_older(version, feature.until)
                if is_removed or is_older(version, feature.since):
                    return Advice(_feature_hint(subject, name, version, feature))
    return None


def _feature_hint(
    subject: FailureInContext, name: str, version: str, feature: RuntimeFeature
) -> str:
    runtime = RUNTIMES[name]
    title, package = runtime.title, raising_package(subject.finding)
    instead = feature.instead or "do without it"
    if feature.until:
        fact = (
            f"{feature.name} was removed in {title} {feature.until}, and this job runs {version}."
        )
        if package:
            return f"{fact} {code(package)} uses it, so upgrade that package."
        remedy = feature.instead or "upgrade or rewrite what uses it"
        return f"{fact} {_capitalized(remedy)}."
    fact = f"{feature.name} needs {title} {feature.since}, and this job runs {version}."
    change = how_to_change(subject, name, version, "raise") or f"run it on a newer {title}"
    if package:
        alternative = f"use a release of {code(package)} that supports {version}"
        return f"{fact} {_capitalized(change)}, or {alternative}."
    if supported := supported_by_project(subject, runtime):
        path, versions = map(code, supported)
        least = lower_bound_of(supported[1])
        if not is_older(version, least):
            supports = f"{path} still supports that version ({versions})"
            return f"{fact} {supports}, so {_remedy_for_old_version(subject, instead)}."
        if not is_older(least, feature.since):
            return f"{fact} {path} asks for {versions}, so {change}."
    return f"{fact} {_capitalized(change)}, or {instead}."


def _remedy_for_old_version(subject: FailureInContext, instead: str) -> str:
    """Return the remedy for a project that still supports a version without the feature.

    A test may exist to exercise that very feature, so it can be skipped. But a skip does not help
    in a file that does not parse.
    """
    if not subject.stack or not is_test_file(subject.stack[0].path):
        return instead
    if "SyntaxError" not in subject.finding.message:
        return f"skip the test on it, or {instead}"
    return (
        "move the tests that need this to a file which that version does not load: "
        "a skip inside the file comes too late"
    )


def _version_in_use(subject: FailureInContext, name: str) -> str:
    """Return the version of the runtime that ran the failing code, or "" if it is unknown.

    A version in the error's own text, usually in a path, is more reliable than the job's set-up.
    """
    finding = subject.finding
    text = "\n".join([finding.message, *(row.text for row in finding.excerpt)])
    if match := pattern_of(RUNTIMES[name].version_pattern).search(text):
        return str(match[1])
    # .NET takes the newest SDK on the machine, which may not be the one that was set up.
    if name == "dotnet" or _HAS_OWN_RUNTIME.search(subject.script):
        return ""
    step = subject.logged_step
    if step and step.title.startswith("docker/"):
        return ""
    return _set_up_version(subject, name)


def _set_up_version(subject: FailureInContext, name: str) -> str:
    """Return the version of this runtime that the job set up, or "" if it set up none."""
    runtimes = (runtime.partition(" ") for runtime in subject.job.runtimes)
    return next((version for runtime_name, _, version in runtimes if runtime_name == name), "")


def _line_at_fault(subject: FailureInContext) -> str:
    """Return the failing line of source code.

    The line that a syntax error quotes is preferred, since it may be in an installed package.
    """
    rows = [row.text.removeprefix("E ") for row in subject.finding.excerpt]
    quoted = [
        below if _PYTHON_FRAME.match(line) else line
        for line, below in pairwise(rows)
        if _PYTHON_FRAME.match(line) or _CARET.match(below)
    ]
    if quoted and "SyntaxError" in subject.finding.message and "SyntaxError" not in quoted[-1]:
        return quoted[-1][:SCANNED_CHARS]
    return failing_line(subject)


def _capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]
