"""Extraction without a corpus: one result for each document, as soon as it is ready."""

import sys
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty, Queue
from threading import Event, Thread

from shem.corpus.building.outcomes import by_document, problem
from shem.corpus.building.scheduling import Scheduler
from shem.corpus.building.settings import Settings
from shem.corpus.building.shards import Piece, pieces, shards
from shem.corpus.documents import Document
from shem.corpus.storage import from_arrow

_PIECES_READ_AHEAD = 64
_PATIENCE_SECONDS = 0.1


def _with_pauses(source: Iterable[Piece]) -> Generator[Piece | None]:
    """The pieces, and a `None` each time that a slow source has kept the caller waiting for a while."""
    arrivals: Queue[Piece | BaseException] = Queue(_PIECES_READ_AHEAD)
    unwanted = Event()

    # Python aborts if it closes standard input at exit under a thread that reads it, so hold on to it.
    def read(stdin: object = sys.stdin) -> None:
        try:
            for piece in source:
                arrivals.put(piece)
                if unwanted.is_set():
                    return
            arrivals.put(StopIteration())
        except BaseException as error:
            arrivals.put(error)

    Thread(target=read, daemon=True).start()
    patience = _PATIENCE_SECONDS
    try:
        while True:
            started = time.monotonic()
            try:
                arrival = arrivals.get(timeout=max(patience, 0))
            except Empty:
                patience = _PATIENCE_SECONDS
                yield None
                continue
            patience -= time.monotonic() - started
            if isinstance(arrival, StopIteration):
                return
            if isinstance(arrival, BaseException):
                raise arrival
            yield arrival
    finally:
        unwanted.set()
        with suppress(Empty):
            while True:
                arrivals.get_nowait()


def extract_documents(
    documents: Iterable[Document],
    workers: int | None = None,
    *,
    lexicon: Mapping[str, str] | None = None,
    scheduler: str | None = None,
) -> Generator[Document]:
    """Every document with its events, or with an `error`, in order."""
    settings = Settings(lexicon)
    waiting: deque[Document] = deque()

    def remembered() -> Iterator[Document]:
        for document in documents:
            waiting.append(document)
            yield document

    with Scheduler(workers, scheduler) as running, closing(_with_pauses(pieces(remembered()))) as source:
        results = running.in_order(lambda _, shard: running.extract(shard, settings), shards(source))
        for ends, rows in by_document(results):
            for piece, chain, failure in zip(ends, rows["events"], rows["failure"].to_pylist(), strict=True):
                yield replace(
                    waiting.popleft(), events=from_arrow(chain.values), error=problem(piece, failure)
                )
