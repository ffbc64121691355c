"""Finds the events or chains that are nearest to a query."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shem.corpus.documents import Reading, read_documents
from shem.embedding.blocks import blocks, probe
from shem.embedding.writing import METADATA_KEY
from shem.errors import ShemError
from shem.events import Chain, Event
from shem.extraction import extract
from shem.files.reading import StrPath, listed_paths
from shem.model import Model
from shem.model.arguments import MAX_CANDIDATES, checked_chain, require_between
from shem.stories.models import ModelSource, loaded

log = logging.getLogger(__name__)
_ROWS_AT_ONCE = 8192


class Match(NamedTuple):
    """`position` is the event's place in the document `id`, and None for a whole chain."""

    similarity: float
    phrase: str
    id: str
    position: int | None


def _query_events(query: str | Event | Chain) -> list[Event]:
    if not isinstance(query, str):
        return checked_chain([query] if isinstance(query, Event) else query, "query")
    if query.count("|") == 2:
        subject, verb, target = query.split("|")
        return [Event(verb, subject, target)]
    if events := extract(query):
        return events
    raise ShemError(f"Found no event in {query[:80]!r}. Write a sentence, or subject|verb|object.")


def _stored_probe(source: Path) -> list[float] | None:
    """None for anything but a file of vectors."""
    with suppress(OSError, pa.ArrowException, KeyError):
        return json.loads((pq.read_schema(source).metadata or {})[METADATA_KEY])["probe"]
    return None


def _embedded(source: StrPath, model: Model, chains: bool, reading: Reading) -> Iterator[pa.RecordBatch]:
    path = Path(source)
    if not path.is_file() or (stored := _stored_probe(path)) is None:
        yield from (block.to_arrow() for block in blocks(read_documents([source], reading), model, chains))
        return
    own = probe(model)
    if len(stored) != len(own) or own @ stored < 0.9999:
        raise ShemError(f"Another model embedded {source}. Search with that model, or embed it again.")
    try:
        yield from pq.ParquetFile(path, pre_buffer=False).iter_batches(_ROWS_AT_ONCE)
    except (OSError, pa.ArrowException) as error:
        raise ShemError(f"{source} is damaged ({error}).") from error


def similar(
    query: str | Event | Chain,
    source: StrPath | Iterable[StrPath],
    k: int = 10,
    model: ModelSource = None,
    *,
    chains: bool = False,
    text_column: str | None = None,
    id_column: str | None = None,
) -> list[Match]:
    """The k nearest events in a corpus or file, each phrase once; for a story, the nearest chains.

    A Parquet file from `embed_to_file` is searched as it is, which is much faster.
    """
    require_between("k", k, 1, MAX_CANDIDATES)
    events, embedder = _query_events(query), loaded(model)
    wanted = embedder.embed_chain(events)
    best: dict[object, Match] = {}
    chains = chains or len({event.sentence for event in events} if isinstance(query, str) else events) > 1
    reading = Reading(text_column=text_column, id_column=id_column, in_parts=not chains)
    for batch in chain.from_iterable(
        _embedded(path, embedder, chains, reading) for path in listed_paths(source)
    ):
        for error in batch["error"].drop_null().to_pylist():
            log.warning("Not searched: %s", error)
        batch = batch.filter(pc.is_valid(batch["phrase"])) if batch["phrase"].null_count else batch
        cosines = batch["embedding"].flatten().to_numpy().reshape(len(batch), len(wanted)) @ wanted
        # Rounding keeps the first of equal events, wherever the batches fall.
        cosines = cosines.astype(float).round(5)
        for row in np.argsort(-cosines, kind="stable"):
            if len(best) == k and cosines[row] <= next(reversed(best.values())).similarity:
                break
            match = Match(float(cosines[row]), *(batch[name][row].as_py() for name in Match._fields[1:]))
            best.setdefault(match[1:] if match.position is None else match.phrase.lower(), match)
            best = dict(sorted(best.items(), key=lambda entry: -entry[1].similarity)[:k])
    if not best:
        raise ShemError(f"{source} has no events.")
    return list(best.values())
