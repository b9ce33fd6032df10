"""Advise on a log that gives no reason because the script hides a command's output."""

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.job import JobActivity, ScriptLine
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.steps import WorkflowStep

_ECHOED = Pattern(r"^[$>] ([a-z].*)")
"""A package manager prints each script in this way before it runs it."""
_FAILED = Pattern(r"ELIFECYCLE|Exit status \d|(?:failed|exited) with (?:exit )?code|exit code \d")
_CANNOT_FAIL_THE_STEP = Pattern(
    r"^(?:#|(?:if|elif|while|until|for|done|fi|echo|printf|cat|cd|set|export|mkdir|sleep|ls)\b|[{}!]|$)"
    r"|\|\||&$|GITHUB_(?:ENV|OUTPUT|PATH|STEP_SUMMARY)"
)
_CAPTURED = Pattern(r"""^(\w+)="?\$\((.*)""")
_QUIET = Pattern(r"\bcurl\b.* (?:-[a-zA-RT-Z]*s[a-zA-RT-Z]*|--silent)(?: |$)")
_SHOWS_ERRORS = Pattern(r" (?:-[a-zA-Z]*S|--show-error)")


def advice_on_hidden_output(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    finding = subject.finding
    if finding.hint or finding.location or finding.test:
        return None
    if (echoed := _last_silent_script(finding)) and (file := ScriptLine(echoed, "", 0).output_file):
        return Advice(f"{code(echoed)} {_describe_redirection(file)}")
    if not finding.exit_code_only or "set +e" in subject.script:
        return None
    lines = [
        line
        for line in JobActivity(subject).step_lines
        if not _CANNOT_FAIL_THE_STEP.search(line.text)
    ]
    # If the step also has a command that is not silenced, it is unknown which of them failed.
    is_unambiguous = len(lines) == 1 or all(map(_describe_hiding, lines))
    if not (lines and is_unambiguous and (description := _describe_hiding(lines[0]))):
        return None
    others = " The step's other commands are as silent." if len(lines) > 1 else ""
    return Advice(f"The command at {lines[0].place} {description}{others}")


def _last_silent_script(finding: Finding) -> str:
    """Return the package script that ran last, if its failure is reported right below it."""
    rows = [row.text for row in finding.excerpt]
    echoed_scripts = [
        (index, match[1]) for index, row in enumerate(rows) if (match := _ECHOED.match(row))
    ]
    if not echoed_scripts or (finding.confidence == "high" and not finding.exit_code_only):
        return ""
    index, command = echoed_scripts[-1]
    return command if any(map(_FAILED.search, rows[index + 1 : index + 4])) else ""


def _describe_hiding(line: ScriptLine) -> str:
    """Return the end of a sentence on how this line hides its output, or "" if it does not."""
    if file := line.output_file:
        return _describe_redirection(file)
    if _QUIET.search(line.text) and not _SHOWS_ERRORS.search(line.text):
        return "runs `curl` with `-s`, which hides its errors. Add `-S` to see the reason."
    if captured := _CAPTURED.match(line.text):
        return (
            f"keeps its output in {code(captured[1])}, and if it fails the step ends before that"
            " can be printed. Run it once without `$(…)` to see the reason."
        )
    return ""


def _describe_redirection(file: str) -> str:
    remedy = "drop that redirection" if file == "/dev/null" else "print that file after a failure"
    return f"sends its output to {code(file)}, so the log lacks it. To see the reason, {remedy}."
