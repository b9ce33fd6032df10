"""What the name of a task, a script or an option says that it does.

A task's name is accepted only if every word of it is known, so an unknown verb is never offered.
These are the ordinary words and the names of languages. The tools' folders add their own names.
"""

from functools import cache

from bot.diagnosis.parse.catalogue import Effect
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import WordList, signs

_WORD = Pattern(r"(?i:e2e|i18n|a11y|k8s)|[A-Z]?[a-z]+|[A-Z]+")
_RANDOM_SEED = Pattern(r"(?i)seed=\d\d+$|random(?:ly)?[-_.]?seed|hashseed")
_NAME = Pattern(r"\w[\w.:-]*$")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_COMPARES = _set("check checks verify validate")
_CHECKS = _COMPARES | _set(
    """
    test tests unittest unittests runtests doctest doctests spec specs unit integration e2e smoke
    cov cover coverage lint lints linter linters linting vet analyze analyse typecheck typing build
    compile assemble distcheck linkcheck spellcheck
    """
)
_WRITES = _set(
    """
    format formatting fmt reformat fix autofix tidy prettify gen generate generated regen regenerate
    codegen
    """
)
_SUBJECTS = _set(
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
_BUILD_KINDS = _set("prod production")
"""Harmless after `build` alone: `build:prod` is a kind of build, and `test:prod` reaches a site."""
_SETTINGS = _set(
    """
    no timeout jobs workers max min warnings bail color reporter in band watch false true cache
    frozen locked config configuration target mode noemit emit pass with if present
    """
)
_ARGUMENTS = _CHECKS | _SUBJECTS | _SETTINGS
_SWITCHES = _set(
    """
    v q enable enabled disable disabled use skip num threads procs cpu cpus gpu visible devices log
    level trace backtrace warn werror error errors seed hash incremental env sanitize static
    optimize plugin autoload telemetry output on failure
    """
)
"""With the words above, all that the name of a variable may hold."""
_ACTS = _set(
    """
    deploy deployment redeploy publish push upload submit send ship promote sync login logout commit
    merge bump destroy delete remove rm drop purge prune wipe erase reset restore revert rollback
    clean kill migrate seed install uninstall upgrade update updates apply write overwrite rewrite
    inplace fix fixes autofix correct autocorrect record accept approve bless golden regen
    regenerate rebaseline exec execute eval nuke truncate flush teardown
    """
)
_OPTION_ACTS = _set("generate gen refresh create recreate replace save store dump init clear watch")
"""These are ordinary in the name of a folder, a test or a step of a build, but not in an option."""
_OPERATIONS = _set("db database release releases infra infrastructure ops")
_DISTANT = _set("prod production remote live staging mainnet")
_OFF = ("=false", "=0", "=no", "=off")
_NEGATIONS = _set("no not skip skips disable without dry")


@cache
def _with_tools(words: frozenset[str], *names: WordList) -> frozenset[str]:
    return words.union(*map(signs, names))


def words_in(name: str) -> list[str]:
    """`test:e2eChrome_2` has the words test, e2e and chrome."""
    return [found[0].lower() for found in _WORD.finditer(name)]


def effect_of_name(name: str) -> Effect | None:
    """What a task or script of this name does, or None if the name does not say."""
    words = set(words_in(name)) if _NAME.match(name) else set()
    if words >= {"and", "run"}:
        return None
    if words & {"build", "assemble"} and words.isdisjoint(("and", "test", "run")):
        words -= _BUILD_KINDS
    checks, writes = _with_tools(_CHECKS, "check_word"), _with_tools(_WRITES, "write_word")
    subjects = _with_tools(_SUBJECTS, "subject_word")
    if words & writes and words.isdisjoint(_COMPARES):
        harmless = writes | subjects | {"lint", "update", "write", "apply", *signs("fixer_word")}
        return "write" if words <= harmless else None
    # `format:check` only compares. `check:fix` and `format-and-check` write too.
    compared = _set("") if words & {"and", "fix", "autofix"} else writes
    return "check" if words & checks and words <= checks | subjects | compared else None


def is_known_argument(text: str) -> bool:
    """Whether each word of what is passed to a task says only what to check, or how."""
    known = _with_tools(_ARGUMENTS, "check_word", "subject_word")
    return known.issuperset(words_in(text)) or text in signs("harmless_option")


def is_known_switch(name: str) -> bool:
    """Whether each word of a variable's name says only what to check, or how."""
    known = _with_tools(_ARGUMENTS | _SWITCHES, "check_word", "subject_word", "switch_word")
    return known.issuperset(words_in(name))


def acts(text: str) -> bool:
    """Whether a task, a variable or a folder speaks of changing something."""
    return _asks_for(_ACTS, text)


def argument_acts(text: str) -> bool:
    """Whether an option or an operand does."""
    return _asks_for(_ACTS | _OPTION_ACTS, text)


def is_for_operations(path: str) -> bool:
    """Whether a folder or a file is named for running systems, where any script may change them."""
    operations = _with_tools(_OPERATIONS, "operations_word")
    return acts(path) or is_distant(path) or not operations.isdisjoint(words_in(path))


def _asks_for(verbs: frozenset[str], text: str) -> bool:
    words = words_in(text)
    if "seed" in words and _RANDOM_SEED.search(text):
        words.remove("seed")
    negated, is_off = not _NEGATIONS.isdisjoint(words), text.lower().endswith(_OFF)
    if "dry" in words and is_off:
        return True
    return not verbs.isdisjoint(words) and negated == is_off


def is_distant(text: str) -> bool:
    """Whether it speaks of a system that is in use, which a test could damage."""
    return not _DISTANT.isdisjoint(words_in(text))
