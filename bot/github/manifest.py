"""The App's manifest, `app.yml`: the events and permissions that it asks for."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent.parent


def load_manifest() -> dict[str, Any]:
    # A wheel holds it in the package, a checkout beside it.
    path = next(p for p in (_PACKAGE / "app.yml", _PACKAGE.parent / "app.yml") if p.exists())
    manifest: dict[str, Any] = yaml.safe_load(path.read_bytes())
    return manifest
