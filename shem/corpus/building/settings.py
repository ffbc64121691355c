"""Everything but the input that decides what an extraction gives."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata, resources
from pathlib import Path

from shem.extraction.parser import PIPELINE

_PACKAGES = "frames", "shem.events", "shem.extraction", "shem.corpus.building"


def _installed(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "missing"


def _checksum(package: str) -> str:
    root = Path(str(resources.files(package)))
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()):
        if not any(part.startswith((".", "__pycache__")) for part in name.split("/")):
            digest.update(name.encode() + hashlib.sha256((root / name).read_bytes()).digest())
    return digest.hexdigest()[:12]


def extractor_fingerprint() -> dict[str, str]:
    """The version or checksum of each part of the extractor that is installed here."""
    versions = {name: _installed(name) for name in ("shem", "spacy", PIPELINE)}
    return versions | {package: _checksum(package) for package in _PACKAGES}


@dataclass(frozen=True)
class Settings:
    lexicon: Mapping[str, str] | None = None
    extractor: dict[str, str] = field(default_factory=extractor_fingerprint)

    def __post_init__(self) -> None:
        # Not every mapping can be sent to another process.
        object.__setattr__(self, "lexicon", None if self.lexicon is None else dict(self.lexicon))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.lexicon, self.extractor], sort_keys=True).encode()).hexdigest()
