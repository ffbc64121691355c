"""Writing files that are whole or absent, and never over a user's own."""

import csv
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import getpid
from pathlib import Path

from shem.errors import ShemError

FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """A hidden path to write a file or folder at; it takes its final name only once it is whole."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".{destination.name}.{getpid()}.partial")
    try:
        yield draft
        draft.replace(destination)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def require_new(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise ShemError(f"{path} already exists. Choose a new file, or remove this one.")


def require_vacant(folder: Path) -> None:
    """Refuse to write into a place that holds anything."""
    if folder == Path.cwd():
        raise ShemError("Name a new folder for the output, not the current one.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ShemError(f"{folder} already exists. Choose a new folder, or remove this one.")


def write_csv(
    path: Path, header: list[str], rows: Iterable[Iterable[object]], encoding: str = "utf-8"
) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which reading takes off again."""
    with staged(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        table = csv.writer(file)
        table.writerow(header)
        for row in rows:
            table.writerow([f"'{c}" if isinstance(c, str) and FORMULA.match(c) else c for c in row])
