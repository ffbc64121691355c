"""Recognises users' own train, validation and test splits."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ["dev", "val", "valid", "validation"], "validation"
)


def split_called(name: object) -> str | None:
    return _SPLIT_NAMES.get(name.strip().lower()) if isinstance(name, str) else None


def named_splits(names: Iterable[str], folders: Iterable[Sequence[str]] | None = None) -> list[str | None]:
    """The split that each name, or first its folders, gives: if there are train and another, or else none."""
    words = [re.split(r"[-_.\d]+| (?=\S+$)", name) for name in names]
    named = [own for own in words if any(map(split_called, own))]
    stems = {tuple(word for word in own if not split_called(word)) for own in named}
    if len(stems) == len(named) and 2 * len(named) < len(words):
        words = [[] for _ in words]  # Titles such as Great_Train_Robbery and Test_cricket, among many.
    if folders is not None:
        words = [[*above, *own] for above, own in zip(folders, words, strict=True)]
    splits = [next(filter(None, map(split_called, choices)), None) for choices in words]
    return splits if {"train"} < set(splits) - {None} else [None] * len(splits)


def splits_of_files(paths: Sequence[Path]) -> list[str | None]:
    """Folders that all the files share say nothing."""
    folders = [path.absolute().parent for path in paths]
    shared = len(Path(os.path.commonpath(folders or [Path()])).parts)
    return named_splits((path.name for path in paths), (folder.parts[shared:] for folder in folders))
