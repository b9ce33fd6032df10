"""Advise on the empty input, variable or expression of a step that its error is about."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.job_facts import MAX_INPUTS
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.settings.references import (
    REFERENCE,
    EmptyReason,
    ReferenceTracer,
)
from bot.diagnosis.repository.hints.settings.remedies import with_general_hint
from bot.diagnosis.repository.hints.workflow_patches import location_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    Setting,
    is_in_action,
    step_inputs,
    texts_in,
    variables_of,
)

MAX_VALUES = 100
MAX_REFERENCES = 10
MAX_OTHER_SECRETS = 4

_REQUIRED_INPUT = Pattern(r"Input required and not supplied: ([\w-]+)")
_CREDENTIALS = Pattern(
    r"(?i)unauthori[sz]ed|unauthenticated|authenticat|authorization|\b401\b|credential|ENEEDAUTH"
    r"|api.?key|\btoken\b|password|passphrase|\bsecret|private.?key|ssh.?key|publickey|logged in"
    r"|\blog ?in\b|non.TTY device|error in libcrypto|keystore|missing server host|service.?account"
)
_PARSER_TOKEN = Pattern(r"(?i)(?:unexpected|unknown|expected|before) (?:\S+ )?token\b")
_NO_VALUE = Pattern(
    r"(?i)\bempty\b|missing|required|requires|not (?:set|provided|supplied|defined|specified|found)"
    r"|must (?:be|provide|specify|set)|\bunset\b|undefined|invalid|expected|\bno value|needs an arg"
    r"|\bNone\b|\bnull\b|''|\"\"|\bprovide\b|please set|\bwithout\b"
)
_NO_ARGUMENT = Pattern(
    r"(?i)invalid (?:reference format|tag)|unary operator expected|ambiguous redirect"
    r"|missing (?:\w+ )*(?:operand|argument)|(?:requires|needs|expected) (?:an|one|\w+ \d) arg"
    r"|argument missing|no URL specified|(?:cannot|must not) be empty|empty string"
)
_VARIABLE = r"['\"`$]*([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)['\"`]?"
_UNSET = (
    Pattern(
        rf"{_VARIABLE}:? (?i:(?:env\w* var\w* )?(?:is |was )?(?:not set|unset|must be set)"
        r"|env\w* var\w* (?:is )?(?:missing|required|not (?:found|defined)))"
    ),
    Pattern(
        rf"(?i:(?:missing|set the) (?:required )?env\w* var\w*|env\w* var\w* not found):?"
        rf" {_VARIABLE}"
    ),
    Pattern(rf"environ\[{_VARIABLE}\].* KeyError: "),
    Pattern(rf"(?i:setting|set) the {_VARIABLE} environment variable"),
)
_WORD = Pattern(r"[\w-]+")
_NAME_PART = Pattern(r"[a-z0-9]{3,}")
_GENERIC_WORDS = frozenset(
    {"api", "key", "token", "secret", "access", "auth", "password", "user", "username", "url"}
    | {"private", "public", "client", "test", "app", "name", "github"}
)
_ARGUMENT_CHARS = Pattern(r"[\w./:@-]*")


class EmptyValue(NamedTuple):
    """An input, a variable or an expression of the failed step that evaluated to nothing."""

    name: str
    """The name of the input or variable. It is empty for an expression within a script."""
    reason: EmptyReason
    is_set_on_step: bool = True
    """Whether the step itself sets the value, and not its job or workflow."""
    adjacent_text: str = ""
    """The rest of the word that the expression is part of, such as `app:` in `app:${{ … }}`."""


def advice_on_empty_value(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    finding = subject.finding
    if finding.kind in ("compile", "lint"):
        return None
    empty = list(_empty_values(subject, step))
    if required := _REQUIRED_INPUT.search(finding.message):
        return _advice_on_required(required[1], empty, step)
    relevant = _named_values(finding.message, empty) or _empty_credentials(subject, step, empty)
    if not relevant and not finding.test:
        relevant = _empty_arguments(finding.message, empty)
    return _advice_on_values(relevant) if relevant else _advice_on_unset(subject, step)


def _empty_values(subject: FailureInContext, step: WorkflowStep) -> Iterator[EmptyValue]:
    if (logged := subject.logged_step) is None or not (logged.failed and logged.title):
        return
    tracer = ReferenceTracer(subject.job, step)
    logged_inputs = {line.partition(":")[0].lower() for line in logged.inputs}
    # The runner omits empty inputs from the log. So an input that is not listed was empty, provided
    # that the list is complete and belongs to this step.
    logs_all_inputs = not step.only_calls and len(logged.inputs) < MAX_INPUTS
    for setting in step_inputs(step)[:MAX_VALUES]:
        is_empty = logs_all_inputs and setting.name.lower() not in logged_inputs
        yield from _empty_values_in(setting, is_empty, True, tracer)
    for name, setting in list(variables_of(step).items())[:MAX_VALUES]:
        is_set_on_step = bool(step.node["env"][name])
        yield from _empty_values_in(setting, name in logged.empty_variables, is_set_on_step, tracer)
    script, executed_lines = step.node["run"], {line.strip() for line in subject.script.split("\n")}
    lines = [(index, line) for index, line in enumerate(script.text.split("\n")) if "${{" in line]
    for index, line in lines[:MAX_VALUES]:
        is_empty = REFERENCE.sub("", line).strip() in executed_lines
        number = script.text_line + (index if script.keeps_lines else 0)
        if not line.lstrip().startswith("#") and not _only_prints(line):
            for reason, adjacent_text in _reasons_for_empty(line, is_empty, step, number, tracer):
                yield EmptyValue("", reason, adjacent_text=adjacent_text)


def _only_prints(line: str) -> bool:
    return line.lstrip().startswith("echo") and "|" not in line and ">" not in line


def _empty_values_in(
    setting: Setting, is_empty: bool, is_set_on_step: bool, tracer: ReferenceTracer
) -> Iterator[EmptyValue]:
    node = setting.node
    for reason, adjacent_text in _reasons_for_empty(
        node.text, is_empty, setting.owner, node.line, tracer
    ):
        yield EmptyValue(setting.name, reason, is_set_on_step, adjacent_text)


def _reasons_for_empty(
    text: str, is_empty: bool, step: WorkflowStep, line: int, tracer: ReferenceTracer
) -> Iterator[tuple[EmptyReason, str]]:
    """Yield why each reference in `text` is empty, with the rest of the word that it is part of.

    `is_empty` says that the log shows the value to be empty. Without that, only the reasons that
    the workflow alone proves are yielded.
    """
    for match in islice(REFERENCE.finditer(text), MAX_REFERENCES):
        reason = tracer.why_empty(match[1], step, line)
        if reason and (is_empty or reason.is_certain):
            left = _ARGUMENT_CHARS.match(text[: match.start()][::-1])
            right = _ARGUMENT_CHARS.match(text[match.end() :])
            before = left[0][::-1] if left else ""
            after = right[0] if right else ""
            yield reason, before + after


def _advice_on_required(name: str, empty: list[EmptyValue], step: WorkflowStep) -> Advice | None:
    if chosen := [value for value in empty if value.name.lower() == name.lower()]:
        return _advice_on_values(chosen)
    written = {setting.name.lower() for setting in step_inputs(step)}
    if name.lower() in written or not step.node["uses"] or step.only_calls:
        return None
    where = location_of(step.path, step.node)
    return Advice(f"The step at {where} does not give {code(name)}. Add it to that step's `with:`.")


def _named_values(message: str, empty: list[EmptyValue]) -> list[EmptyValue]:
    """Return the empty values that the message names.

    An input's name may be an everyday word, so it counts only if the message also says that a value
    is missing.
    """
    words = {match[0] for match in _WORD.finditer(message)}
    lowered = {word.lower() for word in words} if _NO_VALUE.search(message) else set()
    return [
        value
        for value in empty
        if (value.name.isupper() and "_" in value.name and value.name in words)
        or value.reason.secret in words
        or (value.is_set_on_step and value.name.lower() in lowered)
    ]


def _empty_credentials(
    subject: FailureInContext, step: WorkflowStep, empty: list[EmptyValue]
) -> list[EmptyValue]:
    """Return the empty secrets that may have caused an authentication error.

    A secret that is set for the whole job counts only if it is for the service that refused.
    """
    message = subject.finding.message
    if not _CREDENTIALS.search(_PARSER_TOKEN.sub("", message)) or subject.finding.assertion:
        return []
    secrets = [value for value in empty if value.reason.secret]
    services = service_words(f"{message} {subject.script} {step.node['uses'].text}")
    of_service = [
        value
        for value in secrets
        if service_words(f"{value.name} {value.reason.secret}") & services
    ]
    if of_service or subject.finding.test:
        return of_service
    # Where another of the step's secrets has a value, that may be the one that was refused.
    step_secrets = [value for value in secrets if value.is_set_on_step]
    secret_count = sum(text.count("secrets.") for text in texts_in(step.node))
    return step_secrets if len(step_secrets) >= secret_count else []


def service_words(text: str) -> set[str]:
    """Return the words that may name a service, such as `netlify` in `NETLIFY_AUTH_TOKEN`."""
    return {match[0] for match in _NAME_PART.finditer(text.lower())} - _GENERIC_WORDS


def _empty_arguments(message: str, empty: list[EmptyValue]) -> list[EmptyValue]:
    """Return the empty values that may have left a command with an incomplete argument.

    Either the message quotes the word without its empty part, or it is a typical error for a
    missing argument and the step sets only one empty value.
    """
    words = {match[0].rstrip(".:") for match in _ARGUMENT_CHARS.finditer(message)}
    quoted = [
        value
        for value in empty
        if len(value.adjacent_text) > 3 and value.adjacent_text.rstrip(".:") in words
    ]
    if quoted:
        return quoted
    step_values = [value for value in empty if value.is_set_on_step]
    if len(step_values) == 1 and _NO_ARGUMENT.search(message):
        return step_values
    return []


def _advice_on_values(values: list[EmptyValue]) -> Advice:
    """Give the reason for the first value. If that is a secret, name the other empty secrets."""
    first = values[0].reason
    if not first.secret:
        return Advice(first.text)
    secrets = dict.fromkeys(value.reason.secret for value in values)
    names = [code(name) for name in secrets if name and name != first.secret][:MAX_OTHER_SECRETS]
    if not names:
        return Advice(first.text)
    verb = "is" if len(names) == 1 else "are"
    return Advice(f"{first.text} {', '.join(names)} {verb} empty too.")


def _advice_on_unset(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    """Advise on an unset variable that the workflow sets only for another step, or not at all."""
    message = subject.finding.message
    if message.startswith("KeyError"):
        # Only the line that raised the error shows whether the key is one of `os.environ`.
        lines = (
            row.text
            for row in subject.finding.excerpt
            if message.partition(" ")[2] in row.text.replace('"', "'")
        )
        message = " ".join([*lines, message])
    match = next(filter(None, (pattern.search(message) for pattern in _UNSET)), None)
    if not match or subject.finding.assertion or is_in_action(step) or step.only_calls:
        return None
    name, where = match[1], location_of(step.path, step.node)
    steps = step.job["steps"].items
    if name in variables_of(step) or any(name in node["run"].text for node in steps):
        return None
    if other := next((node["env"][name] for node in steps if node["env"][name]), None):
        return Advice(
            f"{code(name)} is set at {location_of(step.path, other)} for another step only."
            f" Add it to the `env:` of the step at {where} too."
        )
    fact = f"No `env:` of the step, its job or the workflow sets {code(name)}."
    if name.endswith(("_HOME", "_ROOT")):
        # Such a variable says where a tool is installed, and the tool's set-up step sets it.
        return with_general_hint(
            fact, subject.finding, f"Set that tool up above the step at {where}."
        )
    return Advice(
        f"{fact} Add it to the step at {where}; a secret reaches a program only that way."
    )
