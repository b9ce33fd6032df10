"""The keys of `.github/whyred.yml`. `whyred.schema.json` is generated from these models."""

import posixpath
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    StrictBool,
    ValidationInfo,
    field_validator,
)

from bot.diagnosis.errors import PatternError
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.project import MAX_PATTERN_LENGTH, ProjectRules, Rule, check_hint, check_pattern

MAX_ITEMS = 50
MAX_EXAMPLES = 10

# Ways to mistype a pattern: within extra quotes, as JavaScript's `/token-\d+/i`, or as `\\d`.
_QUOTED = Pattern(r"""r?['"‘’‚“”„«»´`](.+)['"‘’“”«»´`],?$""")
_SLASHED = Pattern(r"/(.+)/([gimsu]{0,5})$")
_DOUBLED = Pattern(r"\\(\\[bdswDSW.])")


def _checked_pattern(pattern: str) -> str:
    try:
        check_pattern(pattern)
    except PatternError as error:
        raise ValueError(str(error)) from None
    return pattern


def _with_probable_meanings(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Add each pattern's probable meaning, since one that never matches would silently leak."""
    meant = []
    for pattern in patterns:
        if "${{" in pattern:
            raise ValueError("`${{ }}` is not filled in here; write a pattern for the value")
        # In YAML, double quotes turn `\b` into a backspace, and a block ends in a line break.
        text = pattern.replace("\b", r"\b").strip()
        if "\n" in text:
            raise ValueError("a pattern is searched for in one line, and cannot hold a line break")
        if quoted := _QUOTED.match(text):
            text = quoted[1]
        if slashed := _SLASHED.match(text):
            text = f"(?i){slashed[1]}" if "i" in slashed[2] else slashed[1]
        for reading in (text, _DOUBLED.sub(lambda match: match[1], text)):
            with suppress(PatternError):
                check_pattern(reading)
                meant.append(reading)
    return tuple(dict.fromkeys((*patterns, *meant)))


Regex = Annotated[
    str, Field(min_length=1, max_length=MAX_PATTERN_LENGTH), AfterValidator(_checked_pattern)
]
# A list stops at its first bad pattern, because one that is too complex is slow to compile.
Regexes = Annotated[tuple[Regex, ...], Field(max_length=MAX_ITEMS), FailFast()]
Names = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=200)], ...], Field(max_length=MAX_ITEMS)
]
Examples = Annotated[
    tuple[Annotated[str, Field(max_length=1_000)], ...], Field(max_length=MAX_EXAMPLES)
]

Explain = Literal["off", "command", "unclear", "always"]


def _switch_as_word(value: object) -> object:
    """Read `explain: true` as `command`, and `explain: false` as `off`."""
    if isinstance(value, bool):
        return "command" if value else "off"
    return value


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Skip(_StrictModel):
    """What whyred does not report. `*` stands for any text, and letter case does not matter."""

    workflows: Names = Field(default=(), description="Workflows, by name or by file name.")
    jobs: Names = Field(
        default=(), description="Jobs, by name. A matrix's name covers all of its jobs."
    )


class OwnRule(_StrictModel):
    """A message that the repository's own tools print when they fail."""

    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)
    pattern: Regex = Field(description="An RE2 pattern, searched for in each line.")
    kind: Kind = "other"
    hint: str | None = Field(
        default=None,
        max_length=500,
        description="What to do. May hold `code`, links, and groups as {1} or {name}.",
    )
    transient: StrictBool = Field(default=False, description="Another attempt can mend it.")
    matches: Examples = Field(default=(), description="Lines that the pattern must match.")
    rejects: Examples = Field(default=(), description="Lines that the pattern must not match.")

    @field_validator("hint")
    @classmethod
    def _links_are_fixed(cls, hint: str | None, info: ValidationInfo) -> str | None:
        try:
            check_hint(hint or "", info.data.get("pattern", ""))
        except PatternError as error:
            raise ValueError(str(error)) from None
        return hint

    @field_validator("matches", "rejects")
    @classmethod
    def _examples_hold(cls, examples: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if "pattern" in info.data:
            pattern = Pattern(info.data["pattern"])
            wanted = info.field_name == "matches"
            for number, example in enumerate(examples, 1):
                if (pattern.search(example) is not None) != wanted:
                    verb = "does not match" if wanted else "matches"
                    raise ValueError(f"the pattern {verb} example {number}")
        return examples


class Config(_StrictModel):
    """Settings for whyred in one repository, read from .github/whyred.yml on its default branch."""

    model_config = ConfigDict(title="whyred")

    comment: StrictBool = Field(default=True, description="Comment on pull requests.")
    annotations: StrictBool = Field(default=True, description="Annotate the lines that failed.")
    drafts: StrictBool = Field(default=True, description="Comment on draft pull requests too.")
    suggestions: StrictBool = Field(
        default=False, description="Post a formatter's small fixes as suggested changes."
    )
    issues: StrictBool = Field(
        default=False, description="Keep an issue for each workflow broken on the default branch."
    )
    retry: StrictBool = Field(
        default=False, description="Run failed jobs again, once, if every cause is transient."
    )
    explain: Annotated[
        Explain, BeforeValidator(_switch_as_word, json_schema_input_type=Explain | bool)
    ] = Field(default="off", description="When the operator's model may read a redacted report.")
    skip: Skip = Skip()
    rules: Annotated[tuple[OwnRule, ...], FailFast()] = Field(
        default=(), max_length=MAX_ITEMS, description="The repository's own messages and hints."
    )
    ignore: Regexes = Field(
        default=(), description="RE2 patterns for lines that are never the cause."
    )
    redact: Annotated[Regexes, AfterValidator(_with_probable_meanings)] = Field(
        default=(), description="RE2 patterns for text that is never shown or stored."
    )

    @field_validator("rules")
    @classmethod
    def _ids_differ(cls, rules: tuple[OwnRule, ...]) -> tuple[OwnRule, ...]:
        ids = [rule.id for rule in rules]
        if repeated := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"two rules have the id `{repeated[0]}`")
        return rules

    def skips_workflow(self, name: str, path: str = "") -> bool:
        return _any_matches(self.skip.workflows, (name, path, posixpath.basename(path)))

    def skips_job(self, name: str) -> bool:
        # GitHub appends a matrix's values in brackets, and a reusable workflow's job after a slash.
        caller = name.partition(" / ")[0]
        return _any_matches(self.skip.jobs, (name, caller, name.partition(" (")[0]))

    def project_rules(self) -> ProjectRules:
        rules = (
            Rule(
                id=rule.id,
                pattern=rule.pattern,
                kind=rule.kind,
                hint=rule.hint,
                transient=rule.transient,
            )
            for rule in self.rules
        )
        return ProjectRules(rules=tuple(rules), ignore=self.ignore, redact=self.redact)


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Config.model_json_schema()


def _any_matches(globs: Iterable[str], names: tuple[str, ...]) -> bool:
    return any(
        _matches_glob(_normalised(glob), _normalised(name))
        for glob in globs
        for name in names
        if name
    )


def _normalised(name: str) -> str:
    """Normalise a name, so that letter case and the typing of accents and spaces do not matter."""
    return unicodedata.normalize("NFKC", name).casefold()


def _matches_glob(glob: str, name: str) -> bool:
    """Match a glob in which only `*` is special, since job names often have `[` or `?`."""
    first, *parts = glob.split("*")
    if not parts or not name.startswith(first):
        return glob == name
    position = len(first)
    for part in parts[:-1]:
        if (position := name.find(part, position)) < 0:
            return False
        position += len(part)
    return name[position:].endswith(parts[-1])
