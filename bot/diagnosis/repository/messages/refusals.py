"""Find a word that a tool rejects, such as an unknown option, and the setting that contains it."""

from bot.diagnosis.model import Finding, Location
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import is_own_code
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, is_code, quoted_in
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import is_test_file

MIN_WORD_CHARS = 6
MAX_WORDS = 5

_REFUSES = Pattern(
    r"(?i)unknown|unrecogni[sz]ed|unexpected|unsupported|invalid|deprecated|no longer|must be"
    r"|not (?:\w+ )?(?:declared|allowed|permitted|supported|valid|recogni[sz]ed)"
    r"|no installation candidate"
)
_WORD = Pattern(r"([\w@-][\w@./-]*)(?:=\S*)?$")
# A dotted key that the message calls a setting, as in `server.ssl.enabled property`.
_KEY = Pattern(r"(?:^| )([a-z]\w+(?:\.[a-z]\w+){2,}) (?:\w+ )?(?:property|option|setting)")
_SETTINGS = Pattern(
    r"(?:\.(?:properties|toml|jsonc?|ya?ml|cfg|conf|ini|gradle|kts|xml|plist|\w+proj|props"
    r"|dtsi?|overlay|tf|tfvars|hcl|env)"
    r"|\.config\.\w+|(?:^|/)(?:\.\w+rc|Dockerfile|Makefile|Podfile|Gemfile|CMakeLists\.txt))$"
)
_NOT_IN_USE = Pattern(r"(?i)[._-](?:example|sample)\b|(?:^|/)(?:locales?|i18n|l10n|lang)/")


def refused_words(finding: Finding) -> list[str]:
    """Return the words that the tool rejects.

    Tests and linters give none, because their messages quote code and not settings.
    """
    if finding.test or finding.kind == "lint":
        return []
    lines = [finding.message, *(line.text for line in finding.excerpt)]
    words: list[str] = []
    for line in filter(_REFUSES.search, lines):
        quoted = map(_WORD.match, quoted_in(line.replace("`", "'")))
        words += (match[1] for match in (*_KEY.finditer(line), *quoted) if match)
    return [word for word in dict.fromkeys(words) if len(word) >= MIN_WORD_CHARS][:MAX_WORDS]


def has_word(line: str, word: str) -> bool:
    """Whether the line is code, and the first occurrence of `word` in it is a whole word."""
    before, occurrence, after = line[:SCANNED_CHARS].partition(word)
    is_whole = not any(edge.isalnum() or edge == "_" for edge in (before[-1:], after[:1]))
    return bool(occurrence) and is_whole and is_code(line)


def place_of_refused(finding: Finding, snapshot: Snapshot) -> Location | None:
    """Return the line that has the message's first rejected word, if just one setting has it."""
    word = next((word for word in refused_words(finding) if word in finding.message), None)
    if word is None:
        return None
    paths = filter(is_settings, snapshot.files_with(word) or ())
    places = [
        Location(path, number)
        for path in paths
        for number, line in enumerate((snapshot.text(path) or "").split("\n"), 1)
        if word in line and has_word(line, word)
    ]
    return places[0] if len(places) == 1 else None


def is_settings(path: str) -> bool:
    """Whether the file is configuration in use, and not a sample, a test or a translation."""
    is_in_use = is_own_code(path) and not is_test_file(path) and not _NOT_IN_USE.search(path)
    return is_in_use and bool(_SETTINGS.search(path))
