"""One module per family of tool output, imported when one of its triggers is first seen.

Where two triggers match, the earlier format is asked first: by `PACKAGES`, then the package's
`MODULES`, then the module's `FORMATS`.
"""

from functools import cache
from importlib import import_module

from bot.diagnosis.blocks import Format
from bot.diagnosis.disk_cache import derived, files_in

PACKAGES = ("python", "javascript", "others", "compiled")

Entry = tuple[str, str, int]
"""A trigger, its module, and its position in that module's FORMATS."""


@cache
def catalogue() -> list[Entry]:
    folder = __path__[0]
    folders = [folder, *(f"{folder}/{package}" for package in PACKAGES)]
    files = [file for one in folders for file in files_in(one, ".py")]
    return derived(folder, "catalogue", files, _entries)


@cache
def format_at(index: int) -> Format:
    _, module, position = catalogue()[index]
    found: Format = import_module(module).FORMATS[position]
    return found


def _entries() -> list[Entry]:
    packages = [import_module(f"{__name__}.{package}") for package in PACKAGES]
    modules = [f"{package.__name__}.{name}" for package in packages for name in package.MODULES]
    return [
        (one.trigger, module, position)
        for module in modules
        for position, one in enumerate(import_module(module).FORMATS)
    ]
