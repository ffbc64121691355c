"""Reading users' text files, which may be compressed or piped."""

import bz2
import gzip
import io
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from shem.errors import ShemError

StrPath = str | PathLike[str]
STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
MAX_CHARACTERS = 200_000_000
TOO_LONG = f"a document may have {MAX_CHARACTERS:,} characters. Split this one."
NOT_UTF8 = "not UTF-8 text; it may be Windows-1252. Save it as UTF-8 (in Excel, as CSV UTF-8)."
_BLOCK = 1 << 16
_READ_ERRORS = (OSError, EOFError, lzma.LZMAError, UnicodeError, zlib.error)


def _open_zstd(stored: Any) -> Any:
    # Arrow's reader complains when a file is cut short, where zstandard's ends in silence.
    import pyarrow as pa

    return pa.CompressedInputStream(stored, "zstd")


# By their first bytes, since a pipe has no suffix.
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\(\xb5/\xfd|P\*M\x18": _open_zstd,
}


def listed_paths(given: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [given] if isinstance(given, str | PathLike) else list(given)


def suffix_of(path: Path) -> str:
    """In lower case, and looking past compression: ".csv" for DATA.CSV.gz."""
    return next((s for s in map(str.lower, reversed(path.suffixes)) if s not in COMPRESSED_SUFFIXES), "")


def describe(path: StrPath) -> str:
    """What a message calls this file."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


class _WholeBlocks(io.RawIOBase):
    """Lets `peek` see a whole block of a pipe, and gives what comes before any damage ahead of the error."""

    def __init__(self, source: Any) -> None:
        self._source, self._ended = source, False
        self._damage: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and not self._ended:
            try:
                part = self._source.read1(len(buffer) - filled)
            except _READ_ERRORS as error:
                part, self._damage = b"", error
            buffer[filled : filled + len(part)] = part
            filled, self._ended = filled + len(part), not part
        if self._damage and not filled:
            raise self._damage
        return filled


class OpenText(NamedTuple):
    """A file at its start, with Unix line ends, and a copy of its first lines."""

    text: TextIO
    head: str


@contextmanager
def open_text(path: StrPath) -> Iterator[OpenText]:
    """A Unicode file, which may be compressed. Bad bytes are left for `require_storable` to find."""
    try:
        with (
            nullcontext(sys.stdin.buffer) if str(path) == STANDARD_INPUT else Path(path).open("rb") as stored
        ):
            stream = io.BufferedReader(_WholeBlocks(stored), _BLOCK)
            for signature, decompress in _DECOMPRESSORS.items():
                if re.match(signature, stream.peek()):
                    stream = io.BufferedReader(_WholeBlocks(decompress(stream)), _BLOCK)
            encoding = json.detect_encoding(stream.peek())
            head = io.TextIOWrapper(io.BytesIO(stream.peek()), encoding, "replace").read()
            yield OpenText(io.TextIOWrapper(stream, encoding, "surrogateescape"), head)
    except _READ_ERRORS as error:
        raise ShemError(f"Cannot read {describe(path)}: {getattr(error, 'strerror', 0) or error}.") from error


def require_storable(text: str) -> str:
    """Refuse what is too long, and the half characters that bad bytes and JSON escapes leave."""
    if len(text) > MAX_CHARACTERS:
        raise ShemError(TOO_LONG)
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        if "\udc80" <= text[error.start] <= "\udcff":
            raise ShemError(NOT_UTF8) from error
        raise ShemError(f"{text[error.start]!a} is half a character, as of a cut emoji.") from error
    return text


def storable_name(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def lines_of(text: TextIO) -> Iterator[tuple[int, str]]:
    """Lines from 1, without their ends. One that is too long is cut just past the limit."""
    for number, line in enumerate(iter(partial(text.readline, MAX_CHARACTERS + 1), ""), start=1):
        yield number, line.removesuffix("\n")
        while line and not line.endswith("\n"):
            line = text.readline(_BLOCK)


def filled_lines(text: TextIO) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in lines_of(text) if line and not line.isspace())


def joined(lines: Iterable[str]) -> str:
    """Lines as one text, refused as soon as it is too long."""
    kept, size = [], 0
    for line in lines:
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            raise ShemError(TOO_LONG)
        kept.append(line)
    return "\n".join(kept)


def whole_text(text: TextIO, path: StrPath) -> str:
    blocks, size, line = [], 0, 1
    while block := text.read(_BLOCK):
        if (size := size + len(block)) > MAX_CHARACTERS:
            raise ShemError(f"{describe(path)}: {TOO_LONG}")
        if not block.isascii() and (bad := re.search("[\ud800-\udfff]", block)):
            with at_line(path, line + block.count("\n", 0, bad.start())):
                require_storable(block)
        blocks.append(block)
        line += block.count("\n")
    return "".join(blocks).removesuffix("\n")


def numbered_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """The lines of a Unicode file, which may be compressed, from 1 and without their line ends."""
    with open_text(path) as opened:
        for number, line in lines_of(opened.text):
            with at_line(path, number):
                require_storable(line)
            yield number, line


def read_text(path: StrPath) -> str:
    """A whole text file, with Unix line ends."""
    with open_text(path) as opened:
        return whole_text(opened.text, path)


@contextmanager
def at_line(path: StrPath, number: int, unit: str = "line") -> Iterator[None]:
    """Add the file and line to any complaint about what is parsed inside."""
    try:
        yield
    except ValueError as error:
        raise ShemError(f"{describe(path)}, {unit} {number}: {error}") from error
