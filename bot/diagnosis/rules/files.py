"""Read the rule files."""

from typing import Any

from bot.diagnosis.disk_cache import derived, files_in

Rules = list[dict[str, Any]]
_USED_KEYS = ("id", "pattern", "role", "kind", "tool", "hint", "when")


def load_rules(folder: str) -> Rules:
    """The rules of the folder's TOML files, in the order of their names, without the examples."""
    files = files_in(folder, ".toml")
    return derived(folder, "rules", files, lambda: [one for file in files for one in _parse(file)])


def _parse(file: str) -> Rules:
    import tomllib

    with open(file, encoding="utf-8-sig") as source:  # noqa: PTH123
        try:
            entries = tomllib.loads(source.read())["rule"]
        except tomllib.TOMLDecodeError as error:
            error.add_note(f"in {file}")
            raise
    for entry in entries:
        if isinstance(entry["pattern"], list):
            entry["pattern"] = "|".join(entry["pattern"])
    return [{key: entry[key] for key in _USED_KEYS if key in entry} for entry in entries]
