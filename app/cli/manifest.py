"""The App that `app.yml` describes."""

from pathlib import Path
from typing import Any

import yaml

import app


def load_manifest() -> dict[str, Any]:
    package = Path(app.__file__).parent
    in_wheel, in_checkout = package / "app.yml", package.parent / "app.yml"
    manifest: dict[str, Any] = yaml.safe_load((in_wheel if in_wheel.exists() else in_checkout).read_bytes())
    return manifest
