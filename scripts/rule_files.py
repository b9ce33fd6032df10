"""Read the tools' `rules.toml` files, and refuse them if anything in them is wrong.

The keys and their types are those of the catalogue's classes, and the lists' names those of
`signs.py`. A diagnosis trusts the index, so this is the only check.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import re2
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, create_model

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.catalogue import Format, KnownCommand, KnownMessage, Unless
from bot.diagnosis.patterns import re2_options
from bot.diagnosis.signs import CuedList, PatternList, PatternTable, WordList, WordTable

Entry = dict[str, Any]

EXAMPLE_KEYS = ("matches", "rejects", "source")
"""For the tests and the reader. The index leaves them out."""
WORD_LISTS = tuple(
    key
    for key, declared in get_type_hints(KnownCommand).items()
    if declared == Sequence[str] and key != "calls"
)
"""The keys of a command whose values are written as words with spaces between them."""
_PLAIN_TEXT = {"id", "tool", "hint", "path", "test", "reproduce", "calls", "guard"}
"""Every other key that holds text holds patterns, so that a new key is checked by default."""


class RuleFileError(SystemExit):
    """Ends `make index` with a line for each mistake."""


class RuleFile(NamedTuple):
    path: Path
    text: str
    tables: dict[str, Any]

    def place(self, table: str, position: int | None = None) -> str:
        """Names a table, or an entry of it, with the line at which it begins."""
        header = re.compile(rf"\s*\[\[?\s*{re.escape(table)}\s*\]")
        lines = [n for n, line in enumerate(self.text.split("\n"), 1) if header.match(line)]
        start = "".join(f":{line}" for line in lines[position or 0 :][:1])
        if position is None:
            return f"{self.path}{start}: [{table}]"
        entry = self.tables[table][position]
        name = next((entry[key] for key in ("id", "calls", "tool") if key in entry), position + 1)
        return f"{self.path}{start}: [[{table}]] {name!r}"


def _compiles(source: str) -> str:
    try:
        re2.compile(source, re2_options())
    except re2.error as error:
        reason = error.args[0]
        said = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise ValueError(f"RE2 refuses {source!r}: {said}") from None
    return source


def _has_condition(case: Any) -> Any:
    if not (case.near or case.step or case.ran or case.job):
        raise ValueError("give `near`, `step`, `ran` or `job`")
    return case


_NEEDED_EXAMPLES = (list[str], Field(min_length=1))
_Word = Annotated[str, Field(min_length=1)]
_Pattern = Annotated[str, AfterValidator(_compiles)]
_FullPattern = Annotated[_Word, AfterValidator(_compiles)]
"""An empty pattern would match every line."""


def _written_type(key: str, declared: Any) -> Any:
    """The type that a key has in the file, from the one that it has in the catalogue."""
    kinds = {declared, *get_args(declared)}
    text = str if key in _PLAIN_TEXT else _Pattern
    if key == "pattern":
        return Annotated[list[_FullPattern], Field(min_length=1)]
    if key == "calls":
        return Annotated[list[_Word], Field(min_length=1)]
    if key == "level":
        return Literal["error", "warning", "info"]
    if declared == Sequence[Unless]:
        case = _model_of(Unless, matches=_NEEDED_EXAMPLES)
        return list[Annotated[case, AfterValidator(_has_condition)]]
    if Role in kinds:
        return Literal[tuple(role.value for role in Role)]
    if choices := _choices(declared):
        return Literal[choices]
    if declared == Sequence[str]:
        return list[text]
    return text if declared in (str, str | None) else declared


def _choices(declared: Any) -> tuple[str, ...]:
    if get_origin(declared) is Literal:
        return get_args(declared)
    return tuple(choice for part in get_args(declared) for choice in _choices(part))


def _model(name: str, fields: dict[str, Any]) -> type[BaseModel]:
    return create_model(name, __config__=ConfigDict(extra="forbid", strict=True), **fields)


def _model_of(known: Any, **other_fields: Any) -> type[BaseModel]:
    fields = {
        key: (_written_type(key, declared), None if key in known._field_defaults else ...)
        for key, declared in get_type_hints(known).items()
        if key != "folder"
    }
    return _model(known.__name__, fields | other_fields)


_EXAMPLES = {"matches": (list[str], None), "rejects": (list[str], None), "source": (str, None)}
_TABLES = {
    "rule": _model_of(KnownMessage, **_EXAMPLES | {"matches": _NEEDED_EXAMPLES}),
    "format": _model_of(Format),
    "command": _model_of(KnownCommand, **_EXAMPLES, **dict.fromkeys(WORD_LISTS, (str, None))),
    "signs": _model(
        "Signs",
        dict.fromkeys(get_args(WordList), (list[_Word], None))
        | dict.fromkeys(get_args(PatternList), (list[_FullPattern], None))
        | dict.fromkeys(get_args(CuedList), (list[_FullPattern], None))
        | dict.fromkeys(get_args(WordTable), (dict[_Word, list[_Word]], None))
        | dict.fromkeys(get_args(PatternTable), (dict[_Word, list[_FullPattern]], None)),
    ),
}


@cache
def rule_files(tools: Path) -> list[RuleFile]:
    """Every folder's file. Raises RuleFileError with all the mistakes in them."""
    files, mistakes = [], []
    for path in sorted(tools.glob("*/*.toml")):
        if path.name != "rules.toml":
            mistakes.append(f"{path}: only a file named rules.toml is read")
            continue
        try:
            text = path.read_text(encoding="utf-8-sig")
            file = RuleFile(path, text, tomllib.loads(text))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            mistakes.append(f"{path}: {error}")
            continue
        if found := list(_mistakes_in(file)):
            mistakes += found
        else:
            files.append(file)
    mistakes += _repeated_ids(files)
    if mistakes:
        raise RuleFileError("\n".join(mistakes))
    return files


def entries_in(tools: Path, table: str) -> Iterator[Entry]:
    """Every rule, format or command, as it is written, with its examples and its folder."""
    for file in rule_files(tools):
        for entry in file.tables.get(table, ()):
            yield {"folder": file.path.parent.name} | entry


def sign_rows(tools: Path) -> Iterator[tuple[str, str, list[str] | dict[str, list[str]]]]:
    """A row for each list to which a folder adds: the list's name, the folder and the entries."""
    for file in rule_files(tools):
        for name, entries in file.tables.get("signs", {}).items():
            yield name, file.path.parent.name, entries


def _mistakes_in(file: RuleFile) -> Iterator[str]:
    for table, content in file.tables.items():
        if table not in _TABLES:
            yield f"{file.place(table)}: unknown table{_nearest(table, list(_TABLES))}"
        elif table == "signs":
            if isinstance(content, dict):
                yield from (f"{file.place(table)}: {x}" for x in _mistakes_of(content, table))
            else:
                yield f"{file.place(table)}: write it once, as [signs]"
        elif isinstance(content, list) and all(isinstance(entry, dict) for entry in content):
            for position, entry in enumerate(content):
                for mistake in _mistakes_of(entry, table):
                    yield f"{file.place(table, position)}: {mistake}"
        else:
            yield f"{file.place(table)}: write each entry under [[{table}]]"


def _mistakes_of(entry: Entry, table: str) -> Iterator[str]:
    model = _TABLES[table]
    if isinstance(entry.get("pattern"), str):
        entry = entry | {"pattern": [entry["pattern"]]}
    try:
        model.model_validate(entry)
    except ValidationError as failure:
        for error in failure.errors():
            key, known = str(error["loc"][0]), list(model.model_fields)
            if table == "rule" and key == "unless" and len(error["loc"]) > 2:
                key = f"unless.{error['loc'][2]}"
                known = [f"unless.{name}" for name in (*Unless._fields, "matches")]
            if error["type"] == "extra_forbidden":
                yield f"unknown key `{key}`{_nearest(key, known)}"
            elif error["type"] == "missing":
                yield f"`{key}` is required"
            elif error["type"] == "literal_error":
                value, choices = error["input"], _choices(model.model_fields[key].annotation)
                yield f"`{key}` cannot be {value!r}{_nearest(str(value), choices)}"
            elif error["type"] == "value_error":
                yield f"`{key}`: {error['ctx']['error']}"
            else:
                yield f"`{key}`: {error['msg']}, but is {error['input']!r}"


def _nearest(word: str, known: Sequence[str]) -> str:
    if close := get_close_matches(word.lower(), known, n=1):
        return f"; did you mean `{close[0]}`?"
    return f"; choose from {', '.join(known)}"


def _repeated_ids(files: Sequence[RuleFile]) -> Iterator[str]:
    """Only wrappers and noise may share an id, since they name no cause."""
    first: dict[str, tuple[RuleFile, bool]] = {}
    for file in files:
        for position, rule in enumerate(file.tables.get("rule", ())):
            may_share = rule.get("role") in ("wrapper", "noise")
            if rule["id"] not in first:
                first[rule["id"]] = file, may_share
                continue
            other, other_may_share = first[rule["id"]]
            if not (may_share and other_may_share):
                yield f"{file.place('rule', position)}: this id is already used in {other.path}"
