"""Reads the files that can be segmented. Plain text and JSON Lines go to the corpus's readers."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from shem.corpus.inputs.document import Document, Reading
from shem.corpus.inputs.tables import TABLE_SUFFIXES, is_table
from shem.errors import ShemError
from shem.files.reading import STANDARD_INPUT, StrPath, describe, open_text, read_text, suffix_of
from shem.segmentation.inputs.subtitles import CUE, WHISPER, read_subtitles, read_whisper
from shem.segmentation.inputs.tables import read_rows
from shem.segmentation.inputs.transcripts import is_transcript, read_transcript
from shem.segmentation.stream import Stream
from shem.segmentation.timing import aligned, as_sentences

# A dialogue may have many turns of one word, and a list of words a few entries of two.
_WORD_TABLE_SHARE = 0.9
_VIDEOS = {
    ".mp4",
    ".m4v",
    ".mkv",
    ".mov",
    ".avi",
    ".webm",
    ".mpg",
    ".mpeg",
    ".ogv",
    ".ts",
    ".mts",
    ".wmv",
    ".flv",
}


@contextmanager
def rereadable(path: StrPath) -> Iterator[Path]:
    """A file is read once to tell its format and then again, so a pipe is copied first."""
    piped = str(path) == STANDARD_INPUT
    if not piped and not Path(path).is_fifo():
        yield Path(path)
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "stdin")
        with (
            nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as source,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(source, file)
        try:
            yield copy
        except ShemError as error:
            raise ShemError(str(error).replace(str(copy), describe(path))) from error


def _read_array(path: Path) -> Stream:
    try:
        return Stream.of_vectors(np.asarray(np.load(path, mmap_mode="r")))
    except ShemError as error:
        raise ShemError(f"{path}: {error}") from error
    except (ValueError, EOFError) as error:
        raise ShemError(f"{path} is not a whole NumPy array of numbers. Write it with numpy.save.") from error


def _read_pieces(path: Path, text_column: str | None) -> tuple[Stream, bool] | None:
    """The file's own units, and whether they are only parts of sentences. None for any other format."""
    if path.is_dir():
        return None
    suffix = suffix_of(path)
    with open_text(path) as (_, head):
        pass
    if suffix in _VIDEOS:
        return Stream(video=path), False
    if suffix == ".npy" or head[1:6] == "NUMPY":
        return _read_array(path), False
    if suffix in (".srt", ".vtt") or CUE.search(head[:2000]):
        return read_subtitles(path), True
    if WHISPER.match(head) and suffix != ".jsonl" and (spoken := read_whisper(path)) is not None:
        return spoken, True
    if suffix in TABLE_SUFFIXES or (
        not head.startswith("{") and is_table(head, Reading(text_column=text_column))
    ):
        rows = replace(read_rows(path, text_column), is_table=True) if head.strip() else Stream.of_text("")
        words = [len(unit.split()) for unit in rows.units]
        return rows, rows.ratings is None and words.count(1) > _WORD_TABLE_SHARE * len(words)
    if is_transcript(head):
        return read_transcript(read_text(path)), True
    return None


def read_own_format(path: Path, text_column: str | None = None) -> Stream | None:
    """A table, subtitles, a timed transcript, an array or a video. None for a file of documents."""
    if (found := _read_pieces(path, text_column)) is None:
        return None
    stream, in_parts = found
    return as_sentences(stream) if in_parts else stream


def stream_of(document: Document) -> Stream:
    if document.error:
        raise ShemError(document.error)
    if document.events and document.text is None:
        raise ShemError(
            f"{document.id} has events but no text. Segment its text, or an array of its vectors."
        )
    return Stream.of_text(document.text or "")


def timed(stream: Stream, times: StrPath | None) -> Stream:
    """With the times of a second file, which has the same words."""
    if times is not None and stream.video:
        raise ShemError("A video has its own times. Leave out --times.")
    if times is None or not len(stream):
        return stream
    with rereadable(times) as path:
        found = _read_pieces(path, None)
        if found is None or found[0].times is None or found[0].text is None:
            raise ShemError(
                f"{path} has no timed words. Give subtitles, or a table with a header such as word,onset."
            )
        try:
            return aligned(stream, found[0])
        except ShemError as error:
            raise ShemError(f"{path}: {error}") from error


def read_stream(path: StrPath, text_column: str | None = None, times: StrPath | None = None) -> Stream:
    """One story: plain text, a table with a unit to a row, subtitles, a NumPy array or a video."""
    from shem.corpus.documents import read_documents

    with rereadable(path) as file:
        if (stream := read_own_format(file, text_column)) is None:
            documents = list(islice(read_documents([file], Reading(text_column=text_column)), 2))
            if len(documents) != 1:
                raise ShemError(f"Expected one story, but {file} holds {'several' if documents else 'none'}.")
            stream = stream_of(documents[0])
    return timed(stream, times)
