"""The names, actions and commands by which a job shows that it deploys or publishes.

"Deploy" stands for both here. A false alarm only leaves a re-run to a person, so these are broad.
"""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.steps.shell import calls_in

MAX_SCRIPT_CHARS = 50_000

_CAMEL_HUMP = Pattern(r"([a-z])([A-Z])")
_NOT_A_LETTER = Pattern(r"[^a-z()]+")
_NAME = Pattern(
    r"\b(?:(?:re|un)?deploy\w*|publish(?:e[rs]|ing)?|release[rs]?|promote|rollout|ship)\b"
    r"|\bdistribute\b|^ ?(?:cd|prod|production) ?$"
    r"|\b(?:push|upload)\b.*"
    r"\b(?:images?|docker|registry|pypi|npm|crates|packages?|store|testflight|pages|bucket|cdn)\b"
)
_HARMLESS_WORDS = Pattern(
    r"\b(?:publish|upload) (?:unit |code |the )?(?:tests?|junit|coverage|results|report)\b"
    r"|\b(?:build|tests?|compile) (?:in |for )?release\b|\brelease (?:build|mode)\b"
)
"""Matches those of the words in `_NAME` that are about test reports or an optimised build."""
_MATRIX_VALUES = Pattern(r"\([^()]*\)")
_ACTION = Pattern(
    r"(?i)gh-pages|github-pages|goreleaser|changesets/action|wrangler|vercel|netlify|heroku"
    r"|fastlane|upload-google-play|git-auto-commit|add-and-commit|github-push"
    r"|ssh-action|scp-action|rsync|pulumi/actions|create-pull-request|automerge|autofix|distribution"
)
_COMMAND = Pattern(
    r"(?i)(?:^|[\s/:('\"])(?:\w+[_-])*(?:(?:re)?deploy|distribute|publish)(?:(?-i:[A-Z_])\w*)?"
    r"(?:$|[^\w=/])"
    r"|\b(?:docker|podman|buildah|nerdctl|git|gem|nuget|helm|oras|crane|buf|cf|db|trunk)\s(?:.*\s)?push\b"
    r"|\s--(?:push|upload)\b|\bpush=true|\b(?:twine|anaconda|cabal|conan|maturin)\s+upload\b"
    r"|\baws\s.*\supdate-|\brailway\s+up\b|\bargocd\s|\bgh\s+pr\s+(?:create|merge)\b"
    r"|\b(?:gh|make|just|task|rake|cargo|run|yarn|pnpm)\s+release\b|\brelease:perform"
    r"|(?:^|[\s/])release\.(?:sh|py|[cm]?js|ts|ps1)\b|semantic-release|release-it|goreleaser"
    r"|\b(?:terraform|tofu|terragrunt|pulumi)\s(?:.*\s)?(?:apply|destroy|up)\b"
    r"|\bkubectl\s(?:.*\s)?(?:apply|rollout|set)\b|\bhelm\s+(?:upgrade|install)\b"
    r"|\b(?:aws s3|gsutil|gcloud storage)\s(?:.*\s)?(?:cp|sync|rsync)\b|\bansible-playbook\b"
    r"|^(?:ssh|scp)\s|\brsync\s.*[@:]|\b(?:vercel|fastlane|gh-pages|jib)\b|\beas (?:submit|update)"
)
_HARMLESS_COMMAND = Pattern(r"^(?:echo|printf) (?:[^$`]|\$[^(])*$|\s--dry-run(?:\s|$)")
_SECRET = Pattern(r"(?i)\bsecrets[.\[)]'?(\w*)")
_CHECKS_SECRET = Pattern(r"(?i)github_token$|codecov|coveralls|codacy|sonar|snyk")


def is_deploy_name(name: str) -> bool:
    """Judge the name of a workflow, a job or a step."""
    spaced = _CAMEL_HUMP.sub(lambda hump: f"{hump[1]} {hump[2]}", name)
    words = _NOT_A_LETTER.sub(" ", spaced.lower().replace("s3", "bucket"))
    # In `build (Release, x64)` the word is a compiler's setting.
    words = _MATRIX_VALUES.sub(lambda values: values[0].replace("release", ""), words)
    return _NAME.search(_HARMLESS_WORDS.sub(" ", words)) is not None


def is_deploy_action(uses: str) -> bool:
    """Judge an action or a reusable workflow by what `uses` calls it."""
    name = uses.partition("@")[0]
    return is_deploy_name(name) or _ACTION.search(name) is not None


def uses_own_secret(text: str) -> bool:
    """Whether a value in a workflow names a secret, other than those that checks commonly need."""
    return any(not _CHECKS_SECRET.match(match[1]) for match in _SECRET.finditer(text))


def is_deploy_script(script: str) -> bool:
    if len(script) > MAX_SCRIPT_CHARS:
        return True
    commands = (" ".join(call.words) for call in calls_in(script))
    return any(
        _COMMAND.search(command) and not _HARMLESS_COMMAND.search(command) for command in commands
    )
