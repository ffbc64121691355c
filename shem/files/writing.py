"""Writing files that are whole or absent, and never over a user's own."""

import csv
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shem.errors import ShemError

FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def staged(destination: Path, *, new: bool = False) -> Iterator[Path]:
    """A hidden path to write a file or folder at; it takes its final name only once it is whole.

    A `new` file is refused if its name is taken, also by one that appears while it is being written.
    """
    if new:
        require_new(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".{destination.name}.{os.getpid()}.partial")
    try:
        yield draft
        if new:
            require_new(destination)
        draft.replace(destination)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def require_new(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise ShemError(f"{path} already exists. Choose a new file, or remove this one.")
    _require_writable(path.parent)


def require_vacant(folder: Path, *, in_place: bool = False) -> None:
    """Before any work, refuse a place that holds anything or cannot be written.

    Unless it is filled `in_place`, a finished folder must be able to take its name.
    """
    if folder.resolve() == Path.cwd():
        raise ShemError("Name a new folder for the output, not the current one.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ShemError(f"{folder} already exists. Choose a new folder, or remove this one.")
    if folder.is_mount() and not in_place:
        raise ShemError(f"{folder} is a mount point, which cannot be replaced. Name a folder inside it.")
    _require_writable(folder if in_place else folder.parent)


def _require_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ShemError(f"Cannot write in {nearest}. Choose another place for the output.")


def write_csv(
    path: Path,
    header: list[str],
    rows: Iterable[Iterable[object]],
    encoding: str = "utf-8",
    *,
    new: bool = False,
) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which reading takes off again."""
    with staged(path, new=new) as draft, draft.open("w", encoding=encoding, newline="") as file:
        table = csv.writer(file)
        table.writerow(header)
        for row in rows:
            table.writerow([f"'{c}" if isinstance(c, str) and FORMULA.match(c) else c for c in row])
