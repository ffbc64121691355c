"""The file that says what a stored folder is."""

import json
from pathlib import Path
from typing import Any

from shem.errors import ShemError


def read_manifest(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The JSON file that says a folder is a shem corpus or model, of a format this release opens."""
    if not path.parent.exists():
        raise ShemError(f"There is no {kind} folder {path.parent}.")
    if not path.is_file():
        raise ShemError(f"{path.parent} is not a shem {kind}: there is no {path.name} in it.")
    try:
        manifest = json.loads(path.read_bytes())
        found, newer = manifest["format"], manifest["format_version"] > version
    except (ValueError, KeyError, TypeError) as error:
        raise ShemError(f"{path} is damaged, or does not belong to a shem {kind}.") from error
    if found != f"shem-{kind}":
        raise ShemError(f"{path.parent} is not a shem {kind}: its format is {found!r}.")
    if newer:
        raise ShemError(f"{path.parent} was written by a newer shem. Upgrade shem to open it.")
    return manifest
