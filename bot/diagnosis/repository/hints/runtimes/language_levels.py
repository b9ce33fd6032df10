"""Advise on code that the compiler supports, but the build file's language level rules out."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.runtimes.settings import file_above, is_older, is_same_version
from bot.diagnosis.repository.manifests.formats import JAVA_BUILDS
from bot.diagnosis.repository.subject import FailureInContext

_GO = Pattern(r"requires go(1\.\d+) or later \(-lang was set to go(1\.\d+)")
_GO_LINE = Pattern(r"^go (1\.\d+)")
_JAVA_FEATURES = {
    "switch expressions": "14",
    "switch rules": "14",
    "text blocks": "15",
    "records": "16",
    "pattern matching in instanceof": "16",
    "sealed classes": "17",
    "patterns in switch statements": "21",
    "deconstruction patterns": "21",
}
_JAVA = Pattern(rf"({'|'.join(_JAVA_FEATURES)}) (?:is|are) not supported in -source (?:1\.)?(\d+)")
_JAVA_LINE = Pattern(
    r"(?:<(?:maven\.compiler\.)?(?:source|release)>|<java\.version>"
    r"|(?:sourceCompatibility|options\.release)[^\d\n]*)(?:1[._])?(\d+)"
)
_RUST = Pattern(r"only allowed in Rust (20\d\d) or later|is not permitted in Rust 2015")
_RUST_LINE = Pattern(r'^edition *= *"(20\d\d)"')


def advice_on_language_level(subject: FailureInContext) -> Advice | None:
    text = subject.finding.message
    if go := _GO.search(text):
        return _advice_to_raise_level(subject, "Go", go[1], go[2], ("go.mod",), _GO_LINE)
    if java := _JAVA.search(text):
        return _advice_to_raise_level(
            subject, "Java", _JAVA_FEATURES[java[1]], java[2], JAVA_BUILDS, _JAVA_LINE
        )
    if rust := _RUST.search(text):
        return _advice_to_raise_level(
            subject, "edition", rust[1] or "2018", "", ("Cargo.toml",), _RUST_LINE
        )
    return None


def _advice_to_raise_level(
    subject: FailureInContext,
    title: str,
    required: str,
    reported: str,
    build_files: tuple[str, ...],
    setting: Pattern,
) -> Advice | None:
    """Point at the line of the nearest build file that sets a level older than `required`.

    `reported` is the level that the compiler says it used, or "" if it does not say.
    """
    is_in_repository = any(subject.snapshot.tree.has(frame.path) for frame in subject.stack[:1])
    if not is_in_repository or not (path := file_above(subject, build_files)):
        return None
    for number, line in enumerate((subject.snapshot.text(path) or "").split("\n"), 1):
        match = setting.search(line)
        if (
            match
            and is_older(match[1], required)
            and is_same_version(match[1], reported or match[1])
        ):
            location = code(f"{path}:{number}")
            return Advice(
                f"This code needs {title} {required}, and {location} sets {match[1]}."
                " Raise it there, or write the code without."
            )
    return None
