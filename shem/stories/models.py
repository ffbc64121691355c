"""Loads each model once in a process."""

import os
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from shem.files.reading import StrPath

if TYPE_CHECKING:
    from shem.model import Model

ModelSource: TypeAlias = "Model | StrPath | None"
"""A model, its folder or hub id, or None for the one in the package."""


@lru_cache(maxsize=4)
def _load(source: Path | str | None, saved: int | None = None) -> "Model":
    import torch

    from shem.model import load

    if hasattr(os, "register_at_fork"):
        # spaCy and datasets fork their workers, which would wait for ever on the parent's torch threads.
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
    return load(source)


def loaded(model: ModelSource) -> "Model":
    if isinstance(model, str | os.PathLike) and (config := Path(model, "config.json")).is_file():
        # Training may have saved newer weights there.
        return _load(Path(model).resolve(), config.stat().st_mtime_ns)
    if isinstance(model, os.PathLike):
        return _load(Path(model))
    return _load(model) if model is None or isinstance(model, str) else model
