"""Find the syntax or library name that an error is about, and the versions that have it."""

import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bot.diagnosis.patterns import pattern_of
from bot.diagnosis.repository.hints.advice import code


class RuntimeFeature(NamedTuple):
    """A piece of syntax or a standard library name that only some runtime versions have."""

    name: str
    """The feature's name, as Markdown that can begin a sentence."""
    since: str = ""
    """The first version that has the feature."""
    until: str = ""
    """The first version that lacks the feature again."""
    instead: str = ""
    """How to change the code to do without the feature, as the end of a sentence."""


@cache
def feature_table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def features_in(
    runtime: str, message: str, failing_line: Callable[[], str]
) -> Iterator[RuntimeFeature]:
    """Yield the features of `runtime` whose absence would cause this error message.

    `failing_line` may have to read a file, so it is called only after the message has matched.
    """
    table = feature_table().get(runtime, {})
    for name in _missing_names(table, message):
        since, until = (_version_listing(name, table.get(key, {})) for key in ("added", "removed"))
        if since or until:
            instead = table.get("instead", {}).get(name, "")
            yield RuntimeFeature(code(name.lstrip(".")), since, until, instead)
    for syntax in table.get("syntax", ()):
        if not pattern_of(syntax["error"]).search(message):
            continue
        if "unless" in syntax and syntax["unless"] in message:
            continue
        if "line" not in syntax or pattern_of(syntax["line"]).search(failing_line()):
            yield RuntimeFeature(
                **{key: syntax[key] for key in RuntimeFeature._fields if key in syntax}
            )


def _missing_names(table: dict[str, Any], message: str) -> Iterator[str]:
    """Yield the dotted names that the message reports as missing, such as `typing.Self`."""
    for source in table.get("missing", ()):
        if match := pattern_of(source).search(message):
            parts = match.groups()
            yield ".".join(reversed(parts) if "last" in match.groupdict() else parts)


def _version_listing(name: str, names_by_version: dict[str, str]) -> str:
    return next(
        (version for version, listed in names_by_version.items() if name in listed.split()), ""
    )
