"""Read the rule files, and keep the result in `__pycache__` as Python does for a module.

Parsing the TOML would cost more than diagnosing a small log, and so would importing pathlib.
"""
# ruff: noqa: PTH103, PTH105, PTH107, PTH116, PTH118, PTH119, PTH120, PTH123, PTH208

import marshal
import os
import sys
from typing import Any

Rules = list[dict[str, Any]]
_USED_KEYS = ("id", "pattern", "role", "kind", "tool", "hint", "when")
_CACHE_LAYOUT = 1


def load_rules(folder: str) -> Rules:
    """The rules of the folder's TOML files, in the order of their names, without the examples."""
    files = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    files = [file for file in files if file.endswith(".toml")]
    stamp = (_CACHE_LAYOUT, [_stamp(file) for file in files])
    cache = os.path.join(folder, "__pycache__", f"rules.{sys.implementation.cache_tag}.marshal")
    rules = _read_cache(cache, stamp)
    if rules is None:
        rules = [rule for file in files for rule in _parse(file)]
        _write_cache(cache, stamp, rules)
    return rules


def _stamp(file: str) -> tuple[str, int, int]:
    status = os.stat(file)
    return os.path.basename(file), status.st_size, status.st_mtime_ns


def _parse(file: str) -> Rules:
    import tomllib

    with open(file, encoding="utf-8-sig") as source:
        try:
            entries = tomllib.loads(source.read())["rule"]
        except tomllib.TOMLDecodeError as error:
            error.add_note(f"in {file}")
            raise
    for entry in entries:
        if isinstance(entry["pattern"], list):
            entry["pattern"] = "|".join(entry["pattern"])
    return [{key: entry[key] for key in _USED_KEYS if key in entry} for entry in entries]


def _read_cache(cache: str, stamp: object) -> Rules | None:
    from zlib import crc32

    try:
        with open(cache, "rb") as source:
            checksum, data = source.read(4), source.read()
    except OSError:
        return None
    # marshal trusts its input, so damage has to be noticed before it is called.
    if not data or checksum != crc32(data).to_bytes(4):
        return None
    rules: Rules
    cached_stamp, rules = marshal.loads(data)
    return rules if cached_stamp == stamp else None


def _write_cache(cache: str, stamp: Any, rules: Rules) -> None:
    from contextlib import suppress
    from zlib import crc32

    data = marshal.dumps((stamp, rules))
    partial = f"{cache}.{os.urandom(6).hex()}"
    try:
        os.makedirs(os.path.dirname(cache), exist_ok=True)
        with open(partial, "wb") as target:
            target.write(crc32(data).to_bytes(4) + data)
        os.replace(partial, cache)
    except OSError:  # A read-only installation parses the files on each start.
        with suppress(OSError):
            os.remove(partial)
