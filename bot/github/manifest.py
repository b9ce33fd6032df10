"""The App's manifest, `app.yml`: the events and permissions that it asks for."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent.parent


def load_manifest() -> dict[str, Any]:
    # A wheel has the file inside the package, and a checkout has it beside the package.
    candidates = (_PACKAGE / "app.yml", _PACKAGE.parent / "app.yml")
    path = next(candidate for candidate in candidates if candidate.exists())
    manifest: dict[str, Any] = yaml.safe_load(path.read_bytes())
    return manifest
