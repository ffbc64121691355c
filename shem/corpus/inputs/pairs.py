"""Finds the file of frames that lies beside a <TUP> file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shem.corpus.inputs.tuples import holds_tuples
from shem.errors import ShemError
from shem.files.reading import COMPRESSED_SUFFIXES, open_text

_FRAME_WORDS = {"frame", "frames"}
_ROLE_WORDS = _FRAME_WORDS | {"tup", "tuples", "event", "events", "chains", "txt"}


def _words(path: Path) -> list[str]:
    return [
        word for word in re.findall(r"[^\W_]+", path.name.lower()) if f".{word}" not in COMPRESSED_SUFFIXES
    ]


def is_named_as_frames(path: Path) -> bool:
    return not _FRAME_WORDS.isdisjoint(_words(path))


def _stem(path: Path) -> tuple[Path, tuple[str, ...]]:
    """What train_0.6_TUP.txt shares with train_0.6_frame.txt."""
    return path.parent, tuple(word for word in _words(path) if word not in _ROLE_WORDS)


def _is_tuple_file(path: Path) -> bool:
    # A file that cannot be opened is reported when its turn comes.
    with suppress(ShemError), open_text(path) as opened:
        return holds_tuples(path, opened.head)
    return False


def frames_beside(paths: Sequence[Path]) -> dict[Path, Path]:
    """The frames file of each <TUP> file that has one."""
    paths = [path for path in paths if path.is_file()]
    candidates = defaultdict(list)
    for folder in {path.parent for path in paths}:
        for path in sorted(folder.glob("[!.]*")):
            if is_named_as_frames(path) and path.is_file():
                candidates[_stem(path)].append(path)
    pairs = {}
    for path in paths if candidates else ():
        found = [other for other in candidates.get(_stem(path), ()) if other != path]
        if found and _is_tuple_file(path):
            if len(found) > 1:
                raise ShemError(
                    f"The frames of {path} may be {found[0]} or {found[1]}. Choose with --frames."
                )
            pairs[path] = found[0]
    return pairs
