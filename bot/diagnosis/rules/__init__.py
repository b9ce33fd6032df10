"""Messages that one pattern recognises, and their hints. They are data: see the TOML files here."""

import os
from functools import cache
from typing import Any, NamedTuple

from bot.diagnosis.blocks import Role
from bot.diagnosis.model import Kind
from bot.diagnosis.rules.files import load_rules


class KnownMessage(NamedTuple):
    id: str
    pattern: str
    """RE2, searched for in a Line's text. Named groups `path`, `line` and `test` are used."""
    role: Role = Role.ERROR
    """What a line that matches is, outside any block. Inside one, the format's word stands."""
    kind: Kind | None = None
    tool: str | None = None
    hint: str | None = None
    when: str | None = None
    """The rule applies only if this is found too, in a line of the same block."""


@cache
def known_messages() -> tuple[KnownMessage, ...]:
    """Every built-in rule. Where several apply, the first wins."""
    return tuple(map(_known_message, load_rules(os.path.dirname(__file__))))  # noqa: PTH120


def _known_message(rule: dict[str, Any]) -> KnownMessage:
    fields: dict[str, Any] = rule | {"role": Role(rule.get("role", "error"))}
    return KnownMessage(**fields)
