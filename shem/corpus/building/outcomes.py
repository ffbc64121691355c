"""What became of each piece of a shard, as an Arrow table, which moves far faster than events do."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mode

import pyarrow as pa

from shem.corpus.building.settings import Settings
from shem.corpus.building.shards import Piece, Shard
from shem.corpus.storage import SCHEMA, from_arrow, to_arrow
from shem.extraction import Extracted, extract_sections, joined, tag_frames

# `skipped` names the count in the summary that a row without events belongs to.
OUTCOMES = pa.schema(
    [
        SCHEMA.field("events"),
        ("sentences", pa.int64()),
        ("words", pa.int64()),
        ("skipped", pa.string()),
        ("failure", pa.string()),
    ]
)
_LETTER = re.compile(r"[^\W\d_]")
_LATIN_LETTER = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")


def _why_empty(piece: Piece) -> str:
    if piece.error:
        return "broken"
    if piece.section and not piece.text.strip():
        return "no_text"
    mostly_latin = 2 * len(_LATIN_LETTER.findall(piece.text)) >= len(_LETTER.findall(piece.text))
    return "no_event" if mostly_latin else "other_script"


def extract_shard(shard: Shard, settings: Settings) -> pa.Table:
    """A row for each piece. This is the whole of a worker's job, wherever it runs."""
    texts = [piece.section for piece in shard if piece.section and piece.text]
    parsed = iter(extract_sections(texts, lexicon=settings.lexicon) if texts else ())
    ready = iter(tag_frames([event for piece in shard for event in piece.events], settings.lexicon))
    found = [
        next(parsed) if piece.text else Extracted(list(islice(ready, len(piece.events))), 0)
        for piece in shard
    ]
    columns = [
        to_arrow(part.events for part in found),
        [part.sentences for part in found],
        [len(piece.text.split()) for piece in shard],
        [None if part.events else _why_empty(piece) for piece, part in zip(shard, found, strict=True)],
        [None] * len(shard),
    ]
    return pa.table(columns, schema=OUTCOMES)


def failed(cause: str) -> pa.Table:
    """The row of a piece that could not be extracted."""
    return pa.table([[[]], [0], [0], ["failed"], [ascii(cause)[1:-1]]], schema=OUTCOMES)


def _one_document(parts: pa.Table) -> pa.Table:
    if failures := parts.filter(parts["failure"].is_valid()):
        return failures[:1]
    sentences, words, reasons = (parts[name].to_pylist() for name in ("sentences", "words", "skipped"))
    events = joined(map(Extracted, (from_arrow(chain.values) for chain in parts["events"]), sentences))
    skipped = mode(reasons) if all(reasons) else None
    return pa.table([to_arrow([events]), [sum(sentences)], [sum(words)], [skipped], [None]], schema=OUTCOMES)


def by_document(results: Iterable[tuple[Shard, pa.Table]]) -> Iterator[tuple[list[Piece], pa.Table]]:
    """For each shard, the documents that end in it: their last pieces, and one row for each."""
    unfinished: list[pa.Table] = []
    for shard, rows in results:
        whole, start = [], 0
        for number, piece in enumerate(shard):
            if unfinished or not piece.last:
                whole.append(rows[start:number])
                start = number + 1
                unfinished.append(rows[number:start])
                if piece.last:
                    whole.append(_one_document(pa.concat_tables(unfinished)))
                    unfinished = []
        yield [piece for piece in shard if piece.last], pa.concat_tables([*whole, rows[start:]])


def problem(piece: Piece, failure: str | None) -> str | None:
    """What to tell the user about a document that could not be read or extracted."""
    return piece.error or (failure and f"Document {piece.id!r} failed: {failure}")
