"""Keep what was derived from the package's own files in `__pycache__`, as Python does for a module.

Parsing the rules and importing every format would cost more than diagnosing a small log. So would
importing pathlib, hence `os.path`.
"""

import marshal
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar
from zlib import crc32

T = TypeVar("T")

_LAYOUT = 1


def files_in(folder: str, ending: str) -> list[str]:
    names = sorted(name for name in os.listdir(folder) if name.endswith(ending))
    return [os.path.join(folder, name) for name in names]


def derived(folder: str, name: str, files: Sequence[str], derive: Callable[[], T]) -> T:
    """What `derive` gives, which marshal must be able to store, until one of `files` changes."""
    stamp = (_LAYOUT, [_stamp(file) for file in files])
    cache = os.path.join(folder, "__pycache__", f"{name}.{sys.implementation.cache_tag}.marshal")
    with suppress(OSError), open(cache, "rb") as source:
        checksum, data = source.read(4), source.read()
        # marshal trusts its input, so damage has to be noticed before it is called.
        if data and checksum == crc32(data).to_bytes(4):
            kept: tuple[object, T] = marshal.loads(data)
            if kept[0] == stamp:
                return kept[1]
    value = derive()
    _write(cache, marshal.dumps((stamp, value)))  # type: ignore[arg-type]
    return value


def _stamp(file: str) -> tuple[str, int, int]:
    status = os.stat(file)
    return os.path.basename(file), status.st_size, status.st_mtime_ns


def _write(cache: str, data: bytes) -> None:
    partial = f"{cache}.{os.urandom(6).hex()}"
    try:
        os.makedirs(os.path.dirname(cache), exist_ok=True)
        with open(partial, "wb") as target:
            target.write(crc32(data).to_bytes(4) + data)
        os.replace(partial, cache)
    except OSError:  # A read-only installation derives it on each start.
        with suppress(OSError):
            os.remove(partial)
