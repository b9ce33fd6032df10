"""Read what the runner prints about the job, and the header of each step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from bot.diagnosis.describe.runtimes import runtimes_in
from bot.diagnosis.job_facts import MAX_CHARS, MAX_INPUTS, MAX_STEPS, JobFacts, LoggedStep
from bot.diagnosis.model import Diagnosis
from bot.diagnosis.read.reader import Log
from bot.diagnosis.read.variables import entries_in
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.job import Job
from bot.diagnosis.steps.merge import merge_tested
from bot.diagnosis.steps.outcome import jobs_in, outcome_of
from bot.diagnosis.steps.step import RUN_PREFIX, Step

SET_UP_LINES = 400
TOP_STEPS, TOP_BYTES = 10, 4_000
MAX_SCOPE_CHARS = 24
MAX_ERRORS = 3
MAX_LONG_CHARS = 300
"""The limit for an error, and for a job's name, which begins with the names of its callers."""
MAX_MARKER_LINES = 3
"""The runner prints at most this many lines between a composite action's header and its child's."""

_SYSTEMS = {"Ubuntu": "linux", "macOS": "macos", "Microsoft": "windows"}
_SIGNS_OF_SYSTEMS = {
    "windows": (b"shell: C:\\", b"[command]C:\\", b'[command]"C:\\'),
    "macos": (b"directory is '/Users/", b"shell: /opt/homebrew/"),
    # Only Linux runs a job in a container, and macOS has no /usr/bin/bash.
    "linux": (b"shell: /usr/bin/bash", b"directory is '/home/", b"directory is '/__w/"),
}
"""These identify the system of a self-hosted runner, or of a log that lacks the job's set-up."""
_ERROR, _GROUP = "##[error]", "##[group]"
_SET_UP_TITLES = ("Starting ", "Pull down action image", "Build container for action")
_UNRESOLVED = ("Unable to resolve action", "This request has been automatically failed")
"""The runner prints these without a header when it prepares the actions that a local one uses."""
_GROUP_END = b"##[endgroup]"
_CHILD_START, _CHILD_END = b"##[start-action ", b"##[end-action "
_RUNNER_MESSAGES = (b"Prepare all required", b"Getting action download", b"Download action repos")


def job_facts_of(steps: Sequence[Step], redactor: Redactor) -> JobFacts:
    """Return the facts of the log's job, or of the first blamed job in a file of several."""
    jobs = [job for job in jobs_in(steps) if any(step.failed for step in job)]
    if not jobs or len(jobs[0]) == len(steps):
        return _facts_of(steps, redactor)
    blamed = outcome_of(steps, None).blamed[0].step
    blamed_job = next((job for job in jobs if blamed in job), jobs[-1])
    facts = _facts_of(blamed_job, redactor)
    return replace(facts, steps=(*facts.steps, LoggedStep("", blamed_job[-1].last_line + 1)))


def facts_and_scripts(log: Log, steps: Sequence[Step]) -> tuple[JobFacts, dict[int, str]]:
    """Return the job's facts and its failed steps' scripts, for finding the steps in a workflow.

    The scripts are keyed by their step's first line, and are not redacted.
    """
    scripts = {step.first_line: step.command for step in steps if step.failed and step.runs_script}
    return job_facts_of(steps, _redactor_of(log)), scripts


def with_job_name(diagnosis: Diagnosis, job: Job | None, log: Log) -> Diagnosis:
    """Add the job's name from the API, since a job that fails in its set-up has not printed it."""
    if not job or diagnosis.job.name or not diagnosis.job.steps:
        return diagnosis
    name = _redacted([job.name], _redactor_of(log), MAX_LONG_CHARS)[0]
    return replace(diagnosis, job=replace(diagnosis.job, name=name))


def _redactor_of(log: Log) -> Redactor:
    return Redactor(log.project.redact, log.budget, declared=log.declared)


def _facts_of(steps: Sequence[Step], redactor: Redactor) -> JobFacts:
    shown = [step for step in steps if step.title.startswith(RUN_PREFIX) or step.failed]
    if not shown:
        return JobFacts()
    has_set_up = not steps[0].title.startswith(RUN_PREFIX)
    set_up = [text for _, text in steps[0].rows[:SET_UP_LINES]] if has_set_up else []
    complete_name = _value_after("Complete job name: ", set_up)
    kept = shown[-MAX_STEPS:]
    titles = [
        step.title[len(RUN_PREFIX) :] if step.title.startswith(RUN_PREFIX) else "" for step in kept
    ]
    called_workflow = _value_after("Uses: ", set_up).partition("@")[0]
    names = [complete_name or kept[-1].job, called_workflow]
    name, called_workflow, *titles = _redacted([*names, *titles], redactor, MAX_LONG_CHARS)
    system_lines = _lines_of_group("Operating System", set_up)
    system = system_lines[0].partition(" ")[0] if system_lines else ""
    permission_lines = _lines_of_group("GITHUB_TOKEN Permissions", set_up)
    source = _value_after("Secret source: ", set_up)
    nesting = list(_nesting(shown))[-MAX_STEPS:]
    return JobFacts(
        name=name,
        system=_SYSTEMS.get(system) or _system_by_signs(kept),
        secret_source=source if source in ("Actions", "Dependabot", "None") else "",
        permissions=tuple(filter(_is_permission, permission_lines))[:MAX_INPUTS],
        runtimes=runtimes_in(steps),
        called_workflow=called_workflow,
        inputs=_entry_lines(
            ["with:", *_lines_of_group(" Inputs", set_up)], redactor, skip_multiline=True
        ),
        tests_merge=merge_tested(steps) is not None,
        has_all_steps=bool(complete_name) and len(shown) <= MAX_STEPS,
        steps=tuple(
            _logged_step(step, title[:MAX_CHARS], depth, may_be_composite, redactor)
            for step, title, (depth, may_be_composite) in zip(kept, titles, nesting, strict=True)
        ),
    )


def _logged_step(
    step: Step, title: str, depth: int, may_be_composite: bool, redactor: Redactor
) -> LoggedStep:
    if not step.failed:
        return LoggedStep(title, step.first_line, may_be_composite=may_be_composite, depth=depth)
    if not step.title.startswith(RUN_PREFIX) or _ends_unresolved(step):
        errors = _redacted(_set_up_errors(step), redactor, MAX_LONG_CHARS)
        return LoggedStep("", step.first_line, failed=True, depth=depth, errors=errors)
    header = step.header[:-1]
    env_start = header.index("env:") if "env:" in header else len(header)
    shell_lines = (i for i, text in enumerate(header[1:]) if text.startswith("shell: "))
    empty = [name for name, value in entries_in(header[env_start:], in_header=True) if not value]
    return LoggedStep(
        title,
        step.first_line,
        failed=True,
        inputs=() if step.runs_script else _entry_lines(header[:env_start], redactor),
        empty_variables=_redacted(empty[:MAX_INPUTS], redactor),
        depth=depth,
        script_lines=next(shell_lines, 0),
    )


def _ends_unresolved(step: Step) -> bool:
    """Return whether the step ends with the runner's error about an action it could not resolve."""
    # Search the bytes first, because cleaning the lines of every failed step takes megabytes.
    end = step.pieces[-1].data[-TOP_BYTES:]
    has_message = any(words.encode() in end for words in _UNRESOLVED)
    return has_message and step.rows[-1][1].removeprefix(_ERROR).startswith(_UNRESOLVED)


def _set_up_errors(step: Step) -> list[str]:
    """Return the runner's errors, followed by what it was setting up when the first occurred."""
    texts = [text for _, text in step.rows]
    errors = [text.removeprefix(_ERROR) for text in texts if text.startswith(_ERROR)]
    before = takewhile(lambda text: not text.startswith(_ERROR), texts)
    groups = [text.removeprefix(_GROUP) for text in before if text.startswith(_GROUP)]
    return [
        *errors[:MAX_ERRORS],
        *(title for title in groups[-1:] if title.startswith(_SET_UP_TITLES)),
    ]


def _system_by_signs(steps: Sequence[Step]) -> str:
    tops = [step.pieces[0].data[:TOP_BYTES] for step in steps[:TOP_STEPS] if step.pieces]
    seen = [
        system
        for system, signs in _SIGNS_OF_SYSTEMS.items()
        if any(sign in top for sign in signs for top in tops)
    ]
    return seen[0] if len(seen) == 1 else ""


def _nesting(steps: Sequence[Step]) -> Iterator[tuple[int, bool]]:
    """Yield each step's depth in composite actions, and whether it may be a composite itself."""
    depth = 0
    for step in steps:
        end = step.pieces[-1].data if step.pieces else b""
        is_silent = not step.failed and not step.runs_script and _prints_nothing(end)
        yield depth, is_silent
        if depth or is_silent:
            depth = max(depth + end.count(_CHILD_START) - end.count(_CHILD_END), 0)


def _prints_nothing(data: bytes) -> bool:
    """Return whether a step prints nothing of its own after its header, as a composite action does.

    A child's marker on the first line settles it, because the runner lets no step print one.
    """
    lines = data.partition(_GROUP_END)[2].split(b"\n", MAX_MARKER_LINES + 1)[1:]
    step_lines = (
        line for line in lines if line and not any(words in line for words in _RUNNER_MESSAGES)
    )
    first = next(step_lines, None)
    return first is None or _CHILD_START in first or _CHILD_END in first or b"##[debug]" in first


def _entry_lines(
    block: Sequence[str], redactor: Redactor, *, skip_multiline: bool = False
) -> tuple[str, ...]:
    """Return the first line of each entry in a `with:` block, redacted.

    With `skip_multiline`, entries of several lines are left out.
    """
    entries = entries_in(block, in_header=True) if len(block) > 1 else ()
    texts = (f"{name}: {value}".partition("\n") for name, value in entries)
    first_lines = [first for first, has_more, _ in texts if not (skip_multiline and has_more)]
    return _redacted(first_lines[:MAX_INPUTS], redactor)


def _is_permission(line: str) -> bool:
    """Return whether a line has the form `Contents: read`. Such a line needs no redaction."""
    scope, _, access = line.partition(": ")
    return scope.isalpha() and len(scope) <= MAX_SCOPE_CHARS and access in ("read", "write", "none")


def _value_after(prefix: str, lines: Sequence[str]) -> str:
    return next(
        (line.removeprefix(prefix).strip() for line in lines if line.startswith(prefix)), ""
    )


def _lines_of_group(title: str, lines: list[str]) -> list[str]:
    if (opening := f"##[group]{title}") not in lines:
        return []
    return list(takewhile(lambda line: line != "##[endgroup]", lines[lines.index(opening) + 1 :]))


def _redacted(
    lines: Sequence[str], redactor: Redactor, max_chars: int = MAX_CHARS
) -> tuple[str, ...]:
    """Redact the lines and then cut them, because no pattern recognises half of a secret."""
    texts = redactor.redact("\n".join(lines)).split("\n") if lines else []
    return tuple(text.strip()[:max_chars] for text in texts)
