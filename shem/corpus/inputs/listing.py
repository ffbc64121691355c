"""Lists what the inputs hold, with a name and perhaps a split for each, before anything is read."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shem.corpus.inputs.document import Document, Reading, Source
from shem.corpus.inputs.formats import read_file
from shem.corpus.inputs.hub import HUB_PREFIX, dataset_parts, read_dataset
from shem.corpus.inputs.pairs import frames_beside
from shem.corpus.inputs.splits import splits_of_files
from shem.corpus.storage import MANIFEST, SPLITS, Corpus
from shem.errors import ShemError
from shem.files.reading import STANDARD_INPUT, StrPath, describe, storable_name


class Input(NamedTuple):
    source: Source
    read: Callable[[Source], Iterator[Document]]
    split: str | None = None


def _is_corpus(folder: Path) -> bool:
    with suppress(OSError), (folder / MANIFEST).open("rb") as manifest:
        return b'"shem-corpus"' in manifest.read(1000)
    return False


def _read_corpus(source: Source) -> Iterator[Document]:
    corpus = Corpus(source.path)
    for split in SPLITS:
        yield from (Document(name, events=events, split=split) for name, events in corpus.documents(split))


def _walk(path: Path, depth: int, roots: list[Path]) -> Iterator[tuple[Path, int]]:
    """Files and stored corpora in name order, each with the number of its path's parts that name it.

    A linked folder is followed unless it overlaps one of the `roots`, which are read already.
    """
    if not path.is_dir() or _is_corpus(path):
        yield path, max(depth, 1)
        return
    for inside in sorted(path.iterdir()):
        if inside.name.startswith(".") or not (inside.is_dir() or inside.is_file()):
            continue
        if inside.is_dir() and inside.is_symlink():
            target = inside.resolve()
            if any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
                continue
            roots.append(target)
        yield from _walk(inside, depth + 1, roots)


def _distinct_names(depths: dict[Path, int]) -> dict[Path, str]:
    """Names take in the folders above them only where they would be the same without."""
    while True:
        names = {path: "/".join(path.absolute().parts[-depth:]) for path, depth in depths.items()}
        counts = Counter(names.values())
        if len(counts) == len(names):
            return names
        depths = {path: depth + (counts[names[path]] > 1) for path, depth in depths.items()}


def _frames_files(files: Sequence[Path], given: Path | None) -> dict[Path, Path]:
    if given is None:
        return frames_beside(files)
    if not given.exists():
        raise ShemError(f"There is no file of frames {given}.")
    others = [path for path in files if path.absolute() != given.absolute()]
    if len(others) != 1:
        raise ShemError(
            f"--frames goes with one <TUP> file, not {len(others)}. For several, keep each file's frames "
            "beside it, as in train_TUP.txt and train_frame.txt."
        )
    return {others[0]: given}


def list_inputs(inputs: Sequence[StrPath], reading: Reading) -> list[Input]:
    """In the order given. A file that is named twice is read once."""
    found: dict[str | Path, str | Path] = {}
    depths: dict[Path, int] = {}
    roots = [Path(given).resolve() for given in inputs if Path(given).is_dir()]
    for given in map(str, inputs):
        if given.startswith(HUB_PREFIX):
            dataset_parts(given)
            found[given] = given
        elif given == STANDARD_INPUT or (given and Path(given).exists()):
            for path, depth in _walk(Path(given), 0, roots):
                if reading.output and path.is_dir() and path.resolve() == reading.output:
                    continue
                if found.setdefault(path.absolute(), path) is path:
                    depths[path] = depth
        else:
            raise ShemError(f"There is no file or folder {given}. For a hub dataset, write hf:OWNER/NAME.")
    files = [path for path in depths if not path.is_dir()]
    frames = _frames_files(files, reading.frames)
    parallel = {path.absolute() for path in frames.values()}
    names, splits = _distinct_names(depths), dict(zip(files, splits_of_files(files), strict=True))

    def entry(item: str | Path) -> Input:
        if isinstance(item, str):
            return Input(Source(item, item, reading), read_dataset)
        own = replace(reading, frames=frames.get(item))
        source = Source(str(item), storable_name(describe(names[item])), own)
        return Input(source, read_file if item in splits else _read_corpus, splits.get(item))

    return [entry(item) for key, item in found.items() if key not in parallel]
