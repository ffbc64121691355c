"""Reading users' text files, and writing files that are whole or absent."""

import io
import json
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from lzma import LZMAError
from os import PathLike, getpid
from pathlib import Path
from typing import Any

from shem.errors import ShemError

StrPath = str | PathLike[str]
STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def describe(path: StrPath) -> str:
    """What a message calls this file."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def _open_bytes(path: StrPath) -> Iterator[Any]:
    if str(path) == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    from fsspec.compression import compr
    from fsspec.utils import infer_compression

    with Path(path).open("rb") as stored:
        yield compr[infer_compression(str(path))](stored, mode="rb")


def require_decoded(line: str) -> None:
    if _UNDECODED_BYTE.search(line):
        raise ShemError("not UTF-8 text. Save it as UTF-8.")


def unchecked_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """`numbered_lines`, with any line that is not Unicode left for the caller to `require_decoded`."""
    try:
        with _open_bytes(path) as source:
            stream = io.BufferedReader(source)
            encoding = json.detect_encoding(stream.peek(4))
            for number, line in enumerate(io.TextIOWrapper(stream, encoding, "surrogateescape"), start=1):
                yield number, line.rstrip("\n")
    except (OSError, EOFError, LZMAError, UnicodeError, zlib.error) as error:
        raise ShemError(f"Cannot read {describe(path)}: {getattr(error, 'strerror', 0) or error}.") from error


def checked(lines: Iterable[tuple[int, str]], path: StrPath) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        with at_line(path, number):
            require_decoded(line)
        yield number, line


def numbered_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """The lines of a Unicode file, which may be compressed, from 1 and without their line ends."""
    return checked(unchecked_lines(path), path)


def read_text(path: StrPath) -> str:
    """A whole text file, with Unix line ends."""
    return "\n".join(line for _, line in numbered_lines(path))


@contextmanager
def at_line(path: StrPath, number: int, unit: str = "line") -> Iterator[None]:
    """Add the file and line to any complaint about what is parsed inside."""
    try:
        yield
    except ValueError as error:
        raise ShemError(f"{describe(path)}, {unit} {number}: {error}") from error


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


def require_vacant(folder: Path) -> None:
    """Refuse to write into a place that holds anything."""
    if folder == Path.cwd():
        raise ShemError("Name a new folder for the output, not the current one.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ShemError(f"{folder} already exists. Choose a new folder, or remove this one.")


def read_manifest(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The JSON file that says a folder is a shem corpus or model, of a format this release opens."""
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
