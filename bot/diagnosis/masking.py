"""One log's secrets: those that its steps declare, and the numbers of their masks."""

from collections.abc import Callable, Iterator
from typing import Any

from bot.diagnosis.model import Diagnosis
from bot.diagnosis.read.reader import Log
from bot.diagnosis.redaction import DeclaredSecrets, Masks
from bot.diagnosis.steps.variables import variables_in


def declared_in(log: Log) -> DeclaredSecrets:
    return DeclaredSecrets(variables_in(log))


def with_numbered_masks(diagnosis: Diagnosis, masks: Masks) -> Diagnosis:
    """Number all the masks together, so that a value looks the same in every part."""
    if not masks:
        return diagnosis
    data = diagnosis.to_json()
    return Diagnosis.from_json(_rewritten(data, masks.numbering("\n".join(_texts(data)))))


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)


def _rewritten(data: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {name: _rewritten(item, rewrite) for name, item in data.items()}
    if isinstance(data, list):
        return [_rewritten(item, rewrite) for item in data]
    return rewrite(data) if isinstance(data, str) else data
