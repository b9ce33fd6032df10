"""Read from a failure which packages it names and which ecosystems it involves."""

from dataclasses import replace

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.repository.messages.context import reasons_of
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.versions import packages_named
from bot.diagnosis.signs import any_pattern, sign_table

MAX_KEYS = 200

_WITH_VERSION = Pattern(
    r"""(@?[A-Za-z][\w./:-]*?)(?:\[[\w,-]*\])?["'`]?"""
    r"""(?: ?\(?(?:[<>=!~^@]+ ?)+["']?[~^<>=]*v?\d| \(?v?\d+\.[\dx]|:(?:jar:|pom:)?\d+\.\d)"""
)
_IN_EVERY_MESSAGE = Pattern(
    r"(?:python|pip|uv|poetry|node|p?npm|yarn|go|toolchain|ruby|bundler|php|java|gradle|maven"
    r"|sdk|flutter|build|install|error|version|package|module)$"
)
"""Names that a manifest may list, but that tools also print whatever went wrong."""
_ERROR_ABOUT_PROJECT_NAME = Pattern(
    r"\b(?:Key|Name|Reference|UnboundLocal|FileNotFound)Error\b|\bENOENT\b|Cannot find name"
)
_MEMBER = Pattern(r"(?:attribute|argument|[Pp]roperty|reading|method|field) ['`][\w$]+['`]")
_PACKAGE_OF_TOOL = {"tsc": "typescript", "rustc": "rust", "clippy": "rust", "rustfmt": "rust"}
_MORE_LANGUAGE_PATTERNS = {
    "js": r"\b(?:ERR_PNPM|YN0)",
    "py": r"\b(?:pip3?|pipenv|conda)\b",
    "go": r"\bgo(?::| mod\b)",
    "java": r"\b(?:maven|javac|kotlinc?)\b",
    "php": r"\b(?:php\w*|composer)\b",
    "dart": r"\b(?:dart|flutter)\b",
    "c": r"\b(?:swift|xcodebuild|pod)\b",
    "ex": r"\bmix\b",
}
_NON_LANGUAGE_ECOSYSTEMS = {
    "docker": Pattern(r"\b(?:docker|podman|buildah|buildx)\b"),
    "pre-commit": Pattern(r"\b(?:pre[-_]commit|prek)\b"),
}


def keys_in_error(finding: Finding) -> list[str]:
    """Return the keys of possible package names in the message and in an installer's reasons."""
    if _ERROR_ABOUT_PROJECT_NAME.search(finding.message):
        return []
    message = _MEMBER.sub("", finding.message)
    keys = packages_named(replace(finding, message=message), in_frames=False)
    keys = [key for key in keys if not _IN_EVERY_MESSAGE.match(key)]
    if not finding.assertion:
        lines = [message]
        if finding.kind == "dependency":
            lines += reasons_of(finding)
        keys += (key_of(match[1]) for line in lines for match in _WITH_VERSION.finditer(line))
    return list(dict.fromkeys(keys))[:MAX_KEYS]


def tool_keys(finding: Finding) -> list[str]:
    """Return the key of the package that provides the tool which reported the failure, if any."""
    tool = key_of(finding.tool or "")
    return [] if _IN_EVERY_MESSAGE.match(tool) else [_PACKAGE_OF_TOOL.get(tool, tool)]


def ecosystems_of(subject: FailureInContext) -> set[str]:
    """Return the ecosystems that the failed step is seen to use.

    If the result has no language in it, the step may use any language.
    """
    finding, step = subject.finding, subject.logged_step
    text = "\n".join([subject.script, step.title if step else "", finding.tool or ""])
    runners = {name for name, pattern in _NON_LANGUAGE_ECOSYSTEMS.items() if pattern.search(text)}
    languages = {language_of(frame.path) or "sh" for frame in subject.stack} - {"sh"}
    if languages and finding.kind != "dependency":
        return runners | languages
    text += f"\n{finding.message}"
    sources = [(name, any_pattern(parts)) for name, parts in sign_table("language").items()]
    sources += _MORE_LANGUAGE_PATTERNS.items()
    seen = (name for name, source in sources if pattern_of(source).search(text))
    return runners | languages | set(seen)
