"""Point at the secrets that a step uses when a credential was refused or could not be read."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, listed
from bot.diagnosis.repository.hints.settings.empty_values import service_words
from bot.diagnosis.repository.hints.settings.remedies import with_general_hint
from bot.diagnosis.repository.hints.workflow_patches import location_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import Setting, step_inputs, variables_of

MAX_SETTINGS = 100

_SECRET = Pattern(r"\bsecrets\.(\w+)")
_REFUSED = Pattern(
    r"(?i)unauthori[sz]ed|unauthenticated|\b(?:E|HTTP |code:? |status:? |error:? )401\b|ENEEDAUTH"
    r"|failed to authenticate|authentication (?:fail|error)|unable to authenticate|bad credentials"
    r"|(?:invalid|incorrect|wrong|expired|malformed|revoked)[ _-](?:\w+ ){0,2}"
    r"(?:api.?key|token|credential|password|grant|client|authentication|private key)"
    r"|(?:token|key|credentials?|password)\b[\w ]{0,40} (?:is|are|was|has) "
    r"(?:invalid|not valid|incorrect|expired)|InvalidAccessKeyId|SignatureDoesNotMatch"
    r"|denied \(publickey|error in libcrypto|no key found|base64: invalid input|no valid OpenPGP"
)
_NOT_JSON = Pattern(r"(?i)not valid JSON|JSONDecodeError|in JSON at position|parse .{0,40}JSON")
_HOLDS_JSON = Pattern(r"(?i)json|service.?account|credentials|\b(?:gcp_)?sa_key")
_NOT_A_CREDENTIAL = Pattern(
    r"(?i)^GITHUB_TOKEN$|(?:HOST|PORT|REGION|BUCKET|(?:ORG|PROJECT|APP)_ID)$"
)
_MENTIONS_DATABASE = Pattern(
    r"(?i)for user|postgres|mysql|mongo|redis|database|(?:^|_)(?:DB|PG|SQL)"
)
_MENTIONS_GITHUB = Pattern(r"(?i)ghcr\.io|github\.com|bad credentials")


def advice_on_refused_secret(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    finding = subject.finding
    if finding.test or finding.kind in ("compile", "lint"):
        return None
    is_refused = bool(_REFUSED.search(finding.message))
    if not (is_refused or _NOT_JSON.search(finding.message)):
        return None
    secrets = _secrets_of(subject, step)
    if "GITHUB_TOKEN" in secrets and _MENTIONS_GITHUB.search(finding.message):
        return None
    is_of_database = bool(_MENTIONS_DATABASE.search(finding.message))
    suspects = {
        name: setting
        for name, setting in secrets.items()
        if not _NOT_A_CREDENTIAL.search(name)
        if not is_of_database or _MENTIONS_DATABASE.search(f"{setting.name}_{name}")
        if is_refused or _HOLDS_JSON.search(f"{setting.name} {name}")
    }
    if not suspects:
        return None
    (name, first), *others = suspects.items()
    where = location_of(first.owner.path, first.node)
    if others or first.name in ("", name):
        fact = f"The step is given {listed(f'secrets.{name}' for name in suspects)}, at {where}."
    else:
        fact = f"The step takes {code(first.name)} from {code(f'secrets.{name}')}, at {where}."
    remedy = "Store a whole and current value under Settings › Secrets and variables."
    return with_general_hint(fact, finding, remedy)


def _secrets_of(subject: FailureInContext, step: WorkflowStep) -> dict[str, Setting]:
    """Return the secrets that the step uses, each with the setting that refers to it.

    A variable of the job or workflow counts only if its name has a word in common with the error or
    the step, which suggests the same service.
    """
    services = service_words(f"{subject.finding.message} {subject.script} {step.node['uses'].text}")
    variables = [
        setting
        for name, setting in list(variables_of(step).items())[:MAX_SETTINGS]
        if step.node["env"][name] or service_words(name) & services
    ]
    settings = [*step_inputs(step)[:MAX_SETTINGS], *variables, Setting("", step.node["run"], step)]
    return {
        match[1]: setting for setting in settings for match in _SECRET.finditer(setting.node.text)
    }
