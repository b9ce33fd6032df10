"""The files behind `--diff` and `--checkout`."""

import sys
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from bot.cli.sources import STANDARD_INPUT
from bot.diagnosis import MAX_SOURCE_BYTES, Diff, DiffError, parse_diff

MAX_DIFF_BYTES = 20 << 20


def read_diff(path: str) -> Diff:
    """Raises OSError or DiffError."""
    with sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb") as file:
        data = file.read(MAX_DIFF_BYTES + 1)
    if len(data) > MAX_DIFF_BYTES:
        raise DiffError(f"larger than the limit of {MAX_DIFF_BYTES >> 20} MiB for a diff")
    if (text := _text(data)) is None:
        raise DiffError("not a diff: it is not text")
    return parse_diff(text)


def checkout_at(path: str) -> Path:
    """Raises OSError or ValueError."""
    if not (folder := Path(path).resolve(strict=True)).is_dir():
        raise ValueError("not a folder")
    return folder


def read_checkout(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    """Strangers wrote the paths, and may have made links: nothing outside the folder is read."""
    texts = {}
    for path in paths:
        try:
            file = (folder / path).resolve(strict=True)
            fits = file.is_relative_to(folder) and file.stat().st_size <= MAX_SOURCE_BYTES
            if fits and file.is_file() and (text := _text(file.read_bytes())):
                texts[path] = text
        except (OSError, ValueError, RuntimeError):
            continue
    return texts


def _text(data: bytes) -> str | None:
    match = from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return None if match is None else str(match)
