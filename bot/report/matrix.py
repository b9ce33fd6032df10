"""Name many jobs in few words: `test (3.11, 3.12 × ubuntu, windows)`."""

from collections.abc import Iterable, Sequence
from math import prod

from bot.diagnosis.patterns import Pattern

MAX_VALUES = 8
MAX_COMBINATIONS = 4

# GitHub appends a matrix's values in brackets, and then the job of a reusable workflow.
_MATRIX_JOB = Pattern(r"^(.+?) \((.+?)\)( / .+)?$")
_RUNS_OF_DIGITS = Pattern(r"\d{1,18}|\D+")


def family(name: str) -> str:
    """A job's name without its matrix values."""
    found = _MATRIX_JOB.match(name)
    return f"{found[1]}{found[3] or ''}" if found else name


def compact(names: Iterable[str]) -> list[str]:
    """One label for each matrix, which never implies a job that is not among `names`."""
    matrices: dict[tuple[str, str, int], list[tuple[str, ...]]] = {}
    for name in sorted(set(names), key=natural):
        if found := _MATRIX_JOB.match(name):
            values = tuple(found[2].split(", "))
            matrices.setdefault((found[1], found[3] or "", len(values)), []).append(values)
        else:
            matrices[name, "", 0] = []
    return [
        f"{base} ({_combinations(rows)}){suffix}" if rows else base
        for (base, suffix, _), rows in matrices.items()
    ]


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key by which 3.9 comes before 3.10."""
    parts = (found[0] for found in _RUNS_OF_DIGITS.finditer(text))
    return [(int(part) if part[0] in "0123456789" else -1, part) for part in parts]


def _combinations(rows: Sequence[tuple[str, ...]]) -> str:
    if len(rows) == 1:
        return ", ".join(rows[0])
    axes = [sorted(set(values), key=natural) for values in zip(*rows, strict=True)]
    if prod(map(len, axes)) == len(rows):
        return " × ".join(_some(axis, MAX_VALUES, ", ") for axis in axes)
    return _some([", ".join(row) for row in rows], MAX_COMBINATIONS, "; ")


def _some(values: Sequence[str], most: int, separator: str) -> str:
    if len(values) <= most:
        return separator.join(values)
    return f"{separator.join(values[: most - 1])} and {len(values) - most + 1:,} more"
