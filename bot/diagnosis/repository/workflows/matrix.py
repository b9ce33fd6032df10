"""Check whether a workflow's job has the log's name, and read its matrix values from the name."""

from collections.abc import Iterator
from itertools import islice, product
from math import prod
from typing import NamedTuple

from bot.diagnosis.redaction import MASK
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.expressions import Values, fill_expressions
from bot.diagnosis.repository.workflows.templates import CLOSING, OPENING, captured_values, fits

MAX_COMBINATIONS = 256
"""This is GitHub's own limit."""
MAX_VARIABLES = 30
MAX_NAME_CHARS = 1_000
CUT_NAME_CHARS = 97
"""GitHub cuts a job's name here, and adds three dots."""

_UNKNOWN = OPENING + CLOSING
_Variables = dict[str, str]


class _Combination(NamedTuple):
    variables: _Variables
    listed: _Variables
    """The variables that GitHub lists after the job's name. It omits what `include` adds."""


def name_of(key: str, job: Node, outer: Values) -> str:
    return fill_expressions(job["name"].text[:MAX_NAME_CHARS], outer) or key


def may_be_named(written: str, matrix: Node, name: str) -> bool:
    """Check the name quickly, allowing any values for the matrix. An empty name fits any job."""
    return not name or _is_named(written, name, _UNKNOWN if matrix else "")


def size_of(matrix: Node) -> int:
    """Estimate the work that `values_in` has with this matrix."""
    lengths = [len(node.items) for node in islice(matrix.entries.values(), MAX_VARIABLES)]
    return min(prod(filter(None, lengths)), 8 * MAX_COMBINATIONS) + sum(lengths)


def values_in(written: str, matrix: Node, name: str, outer: Values) -> Values | None:
    """Return the values known for the job with this name, or None if no combination has it."""
    combinations = _combinations(matrix)
    if combinations is None:
        return {**outer, **captured_values(written, name), **_listed_in(name, written, matrix)}
    if not name:
        return {**outer, **_common_values(combinations, combinations)}
    fitting = [
        combination
        for combination in combinations
        for filled_name in [fill_expressions(written, _without_expressions(combination.variables))]
        if _is_named(filled_name, name, _label(combination.listed))
        or _is_named(filled_name, name, _label(combination.variables))
    ]
    # The name may list its values in an unexpected way, so a failure to match rules out nothing.
    values = _common_values(fitting or combinations, combinations)
    if not fitting and "matrix." in written:
        return None
    return {**outer, **captured_values(written, name), **values}


def _is_named(written: str, name: str, label: str) -> bool:
    is_cut = len(name) >= CUT_NAME_CHARS
    name = name[:CUT_NAME_CHARS]
    forms = [written, f"{written} ({label})"] if label else [written]
    return any(fits(form, name, is_cut=is_cut) for form in forms)


def _label(variables: _Variables) -> str:
    return ", ".join(filter(None, variables.values()))


def _common_values(fitting: list[_Combination], combinations: list[_Combination]) -> _Variables:
    """Return the values that all of `fitting` share. A variable that they lack counts as empty."""
    names = {name for combination in combinations for name in combination.variables}
    choices = {
        name: {combination.variables.get(name, "") for combination in fitting} for name in names
    }
    agreed = {name: values.pop() for name, values in choices.items() if len(values) == 1}
    return _without_expressions(agreed)


def _without_expressions(variables: _Variables) -> _Variables:
    return {name: value for name, value in variables.items() if OPENING not in value}


def _listed_in(name: str, written: str, matrix: Node) -> _Variables:
    """Read a computed matrix's values from the job's name, which lists them in the keys' order."""
    keys = [key for key in matrix.entries if key != "exclude"]
    listed = name.removeprefix(f"{written} (")
    values = listed.removesuffix(")").split(", ")
    if listed == name or len(keys) != len(values) or "include" in keys or not name.endswith(")"):
        return {}
    pairs = zip(keys, values, strict=True)
    return {f"matrix.{key.lower()}": value for key, value in pairs if MASK not in value}


def _combinations(matrix: Node) -> list[_Combination] | None:
    """Expand the matrix. Return None if there is none, or it is computed or exceeds the limits."""
    axes = {key: node for key, node in matrix.entries.items() if key not in ("include", "exclude")}
    is_computed = any(node.text for node in matrix.entries.values())
    if not matrix.entries or is_computed or len(axes) > MAX_VARIABLES:
        return None
    choices = [
        [_variables({key: item}) for item in node.items[:MAX_COMBINATIONS]]
        for key, node in axes.items()
    ]
    rows = list(islice(product(*choices), MAX_COMBINATIONS + 1)) if axes else []
    if len(rows) > MAX_COMBINATIONS:
        return None
    excluded = [_variables(row.entries) for row in matrix["exclude"].items[:MAX_COMBINATIONS]]
    merged = ({name: value for part in row for name, value in part.items()} for row in rows)
    originals = [
        _Combination(dict(row), row)
        for row in merged
        if not any(unwanted.items() <= row.items() for unwanted in excluded)
    ]
    added = []
    for row in matrix["include"].items[:MAX_COMBINATIONS]:
        variables = _variables(row.entries)
        extended = [
            original
            for original in originals
            if all(original.listed.get(name, value) == value for name, value in variables.items())
        ]
        for original in extended:
            original.variables.update(variables)
        if not extended:
            added.append(_Combination(variables, variables))
    return [*originals, *added]


def _variables(entries: dict[str, Node]) -> _Variables:
    return dict(islice(_leaves("matrix", entries, 3), MAX_VARIABLES))


def _leaves(path: str, entries: dict[str, Node], depth: int) -> Iterator[tuple[str, str]]:
    for key, node in islice(entries.items(), MAX_VARIABLES):
        name = f"{path}.{key.lower()}"
        if node.entries and depth:
            yield from _leaves(name, node.entries, depth - 1)
        else:
            is_scalar = not node.entries and not node.items
            yield name, node.printed[:MAX_NAME_CHARS] if is_scalar else _UNKNOWN
