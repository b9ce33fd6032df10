"""Name many jobs in few words: `test (3.11, 3.12 × ubuntu, windows)`."""

from collections.abc import Iterable, Sequence
from math import prod

from bot.diagnosis.patterns import Pattern

MAX_VALUES = 8
MAX_COMBINATIONS = 4

# GitHub appends a matrix's values in brackets, and then the job of a reusable workflow.
_MATRIX_JOB = Pattern(r"^(.+?) \((.+?)\)( / .+)?$")
_RUNS_OF_DIGITS = Pattern(r"\d{1,18}|\D+")


def without_matrix_values(name: str) -> str:
    """Return a job's name without its matrix values."""
    match = _MATRIX_JOB.match(name)
    return f"{match[1]}{match[3] or ''}" if match else name


def compact_job_names(names: Iterable[str]) -> list[str]:
    """Return one label for each matrix. A label never implies a job that is not among `names`."""
    matrices: dict[tuple[str, str, int], list[tuple[str, ...]]] = {}
    for name in sorted(set(names), key=natural_sort_key):
        if match := _MATRIX_JOB.match(name):
            values = tuple(match[2].split(", "))
            matrices.setdefault((match[1], match[3] or "", len(values)), []).append(values)
        else:
            matrices[name, "", 0] = []
    return [
        f"{base} ({_combinations(rows)}){suffix}" if rows else base
        for (base, suffix, _), rows in matrices.items()
    ]


def natural_sort_key(text: str) -> list[tuple[int, str]]:
    """Return a sort key by which 3.9 comes before 3.10."""
    parts = (match[0] for match in _RUNS_OF_DIGITS.finditer(text))
    return [(int(part) if part[0] in "0123456789" else -1, part) for part in parts]


def _combinations(rows: Sequence[tuple[str, ...]]) -> str:
    """Describe a matrix as a product of its axes if every combination is there, else list them."""
    if len(rows) == 1:
        return ", ".join(rows[0])
    axes = [sorted(set(values), key=natural_sort_key) for values in zip(*rows, strict=True)]
    if prod(map(len, axes)) == len(rows):
        return " × ".join(_join_up_to(axis, MAX_VALUES, ", ") for axis in axes)
    return _join_up_to([", ".join(row) for row in rows], MAX_COMBINATIONS, "; ")


def _join_up_to(values: Sequence[str], limit: int, separator: str) -> str:
    if len(values) <= limit:
        return separator.join(values)
    return f"{separator.join(values[: limit - 1])} and {len(values) - limit + 1:,} more"
