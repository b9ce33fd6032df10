"""Judge what a task, a script or an option does by the words of its name.

A task's name is accepted only if every word of it is known, so an unknown verb is never offered.
This module lists ordinary words and names of languages. The tools' folders add their own names.
"""

from functools import cache

from bot.diagnosis.parse.catalogue import Effect
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import WordList, signs

_WORD = Pattern(r"(?i:e2e|i18n|a11y|k8s)|[A-Z]?[a-z]+|[A-Z]+")
_RANDOM_SEED = Pattern(r"(?i)seed=\d\d+$|random(?:ly)?[-_.]?seed|hashseed")
_NAME = Pattern(r"\w[\w.:-]*$")


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_COMPARES = _word_set("check checks verify validate")
_CHECKS = _COMPARES | _word_set(
    """
    test tests unittest unittests runtests doctest doctests spec specs unit integration e2e smoke
    cov cover coverage lint lints linter linters linting vet analyze analyse typecheck typing build
    compile assemble distcheck linkcheck spellcheck
    """
)
_WRITES = _word_set(
    """
    format formatting fmt reformat fix autofix tidy prettify gen generate generated regen regenerate
    codegen
    """
)
_SUBJECTS = _word_set(
    """
    run all and only ci fast quick slow full short long strict verbose quiet silent debug dev
    parallel serial race headless offline core main common shared lib libs src source sources code
    app apps web www site pages ui frontend backend client server api cli sdk package packages
    module modules workspace workspaces component components example examples doc docs html md
    markdown readme type types style styles whitespace spelling links license licenses headers
    imports deps json yaml yml toml xml css scss sql shell sh js jsx ts tsx javascript typescript
    esm cjs python go rust java kotlin scala swift ruby php c cpp cc wasm native
    browser browsers chrome chromium firefox webkit desktop mobile android ios linux mac
    macos windows arm x jvm functional acceptance regression system contract suite a11y i18n
    sqlite proto protos protobuf grpc graphql
    openapi swagger schema schemas mock mocks bindings manifests stubs mod
    """
)
_BUILD_KINDS = _word_set("prod production")
"""These are harmless only with `build`: `build:prod` is a build, but `test:prod` reaches a site."""
_SETTINGS = _word_set(
    """
    no timeout jobs workers max min warnings bail color reporter in band watch false true cache
    frozen locked config configuration target mode noemit emit pass with if present
    """
)
_ARGUMENTS = _CHECKS | _SUBJECTS | _SETTINGS
_SWITCHES = _word_set(
    """
    v q enable enabled disable disabled use skip num threads procs cpu cpus gpu visible devices log
    level trace backtrace warn werror error errors seed hash incremental env sanitize static
    optimize plugin autoload telemetry output on failure
    """
)
"""A variable's name may hold only these words and those of `_ARGUMENTS`."""
_ACTIONS = _word_set(
    """
    deploy deployment redeploy publish push upload submit send ship promote sync login logout commit
    merge bump destroy delete remove rm drop purge prune wipe erase reset restore revert rollback
    clean kill migrate seed install uninstall upgrade update updates apply write overwrite rewrite
    inplace fix fixes autofix correct autocorrect record accept approve bless golden regen
    regenerate rebaseline exec execute eval nuke truncate flush teardown
    """
)
_OPTION_ACTIONS = _word_set(
    "generate gen refresh create recreate replace save store dump init clear watch"
)
"""These are actions in an option, but harmless in the name of a folder, test or build step."""
_OPERATIONS = _word_set("db database release releases infra infrastructure ops")
_LIVE_SYSTEMS = _word_set("prod production remote live staging mainnet")
_OFF = ("=false", "=0", "=no", "=off")
_NEGATIONS = _word_set("no not skip skips disable without dry")


@cache
def _with_tool_words(words: frozenset[str], *names: WordList) -> frozenset[str]:
    return words.union(*map(signs, names))


def words_in(name: str) -> list[str]:
    """Split a name into lowercase words. `test:e2eChrome_2` gives test, e2e and chrome."""
    return [match[0].lower() for match in _WORD.finditer(name)]


def effect_of_name(name: str) -> Effect | None:
    """Return what a task or script of this name does, or None if the name does not say."""
    words = set(words_in(name)) if _NAME.match(name) else set()
    if words >= {"and", "run"}:
        return None
    if words & {"build", "assemble"} and words.isdisjoint(("and", "test", "run")):
        words -= _BUILD_KINDS
    checks = _with_tool_words(_CHECKS, "check_word")
    writes = _with_tool_words(_WRITES, "write_word")
    subjects = _with_tool_words(_SUBJECTS, "subject_word")
    if words & writes and words.isdisjoint(_COMPARES):
        harmless = writes | subjects | {"lint", "update", "write", "apply", *signs("fixer_word")}
        return "write" if words <= harmless else None
    # `format:check` only compares. `check:fix` and `format-and-check` write too.
    allowed = checks | subjects
    if words.isdisjoint(("and", "fix", "autofix")):
        allowed |= writes
    return "check" if words & checks and words <= allowed else None


def is_known_argument(text: str) -> bool:
    """Return whether every word of a task's argument only says what to check, or how."""
    known = _with_tool_words(_ARGUMENTS, "check_word", "subject_word")
    return known.issuperset(words_in(text)) or text in signs("harmless_option")


def is_known_switch(name: str) -> bool:
    """Return whether every word of a variable's name only says what to check, or how."""
    known = _with_tool_words(_ARGUMENTS | _SWITCHES, "check_word", "subject_word", "switch_word")
    return known.issuperset(words_in(name))


def names_action(text: str) -> bool:
    """Return whether the name of a task, a variable or a folder speaks of changing something."""
    return _asks_for(_ACTIONS, text)


def argument_names_action(text: str) -> bool:
    """Return whether an option or an operand speaks of changing something."""
    return _asks_for(_ACTIONS | _OPTION_ACTIONS, text)


def is_for_operations(path: str) -> bool:
    """Return whether a path is named for operations, where any script may change a live system."""
    operations = _with_tool_words(_OPERATIONS, "operations_word")
    return (
        names_action(path) or names_live_system(path) or not operations.isdisjoint(words_in(path))
    )


def _asks_for(verbs: frozenset[str], text: str) -> bool:
    """Return whether the text asks for one of the verbs. `--no-push` and `push=false` do not."""
    words = words_in(text)
    if "seed" in words and _RANDOM_SEED.search(text):
        words.remove("seed")
    negated, is_off = not _NEGATIONS.isdisjoint(words), text.lower().endswith(_OFF)
    if "dry" in words and is_off:
        return True
    # A negation and a false value cancel each other out, as in `--skip-push=false`.
    return not verbs.isdisjoint(words) and negated == is_off


def names_live_system(text: str) -> bool:
    """Return whether the text names a system that is in use, which a test could damage."""
    return not _LIVE_SYSTEMS.isdisjoint(words_in(text))
