"""Extracts documents on several processes, into a stream or a stored corpus."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
from threadpoolctl import threadpool_limits

from shem.corpus.documents import Document, read_documents
from shem.corpus.storage import SPLITS, CorpusWriter, split_of, to_table
from shem.errors import ShemError
from shem.extraction import extract_many
from shem.files import StrPath, require_vacant, staged

log = logging.getLogger(__name__)
Result = TypeVar("Result")
_CHARACTERS_PER_TASK = 200_000
_CHARACTERS_PER_EVENT = 80


@dataclass
class Summary:
    """What an extraction read. `empty` documents gave no event; `broken` records could not be read."""

    documents: int = 0
    words: int = 0
    events: int = 0
    empty: int = 0
    broken: int = 0
    seconds: float = 0.0


def _tasks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    task: list[Document] = []
    size = 0
    for document in documents:
        task.append(document)
        size += len(document.text or "") + _CHARACTERS_PER_EVENT * (1 + len(document.events))
        if size >= _CHARACTERS_PER_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _extract_task(task: list[Document]) -> list[Document]:
    chains = extract_many([document.text or "" for document in task])
    return [replace(doc, events=doc.events or events) for doc, events in zip(task, chains, strict=True)]


def _store_task(task: list[Document]) -> tuple[dict[str, pa.Table], Summary, list[str]]:
    """Tables by split, which cross between processes far faster than events do."""
    errors = [document.error for document in task if document.error]
    read = [document for document in _extract_task(task) if not document.error]
    kept = [document for document in read if document.events]
    tables = {}
    for split in SPLITS:
        part = [document for document in kept if (document.split or split_of(str(document.id))) == split]
        tables[split] = to_table([str(document.id) for document in part], [doc.events for doc in part])
    words = sum(len(document.text.split()) for document in read if document.text)
    events = sum(len(document.events) for document in kept)
    return tables, Summary(len(read), words, events, len(read) - len(kept), len(errors)), errors


def _use_one_thread() -> None:
    threadpool_limits(1)


def _in_order(
    work: Callable[[list[Document]], Result], documents: Iterable[Document], workers: int | None
) -> Iterator[Result]:
    """Map over tasks with only a few in flight, so that memory does not grow with the input."""
    workers = workers or (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    )
    tasks = _tasks(documents)
    opening = list(islice(tasks, 3))
    # Starting processes takes longer than a small input does.
    if workers in (1, None) or len(opening) < 3:
        yield from map(work, chain(opening, tasks))
        return
    with ProcessPoolExecutor(workers, get_context("spawn"), _use_one_thread) as pool:
        running: deque[Future[Result]] = deque()
        for task in chain(opening, tasks):
            running.append(pool.submit(work, task))
            if len(running) > 2 * (workers or 1):
                yield running.popleft().result()
        yield from (future.result() for future in running)


def extract_documents(documents: Iterable[Document], workers: int | None = None) -> Iterator[Document]:
    """Every document with its events, in order."""
    return chain.from_iterable(_in_order(_extract_task, documents, workers))


def build_corpus(
    inputs: Sequence[StrPath],
    folder: StrPath,
    workers: int | None = None,
    on_progress: Callable[[Summary], None] = lambda summary: None,
) -> Summary:
    """Extract the inputs into a new corpus, which appears only once it is whole."""
    started = time.perf_counter()
    folder = Path(folder).resolve()
    require_vacant(folder)
    total = Summary()
    with staged(folder) as draft:
        writer = CorpusWriter(draft)
        for tables, summary, errors in _in_order(_store_task, read_documents(inputs), workers):
            for error in errors:
                log.warning("Skipped: %s", error)
            for split, table in tables.items():
                writer.add(split, table)
            total = Summary(**{name: count + getattr(summary, name) for name, count in vars(total).items()})
            on_progress(total)
        if not total.events:
            raise ShemError(
                f"Found no events: {total.documents} documents had no English clause with a participant, "
                f"and {total.broken} records could not be read."
            )
        writer.finish(documents=total.documents - total.empty, words=total.words, events=total.events)
    return replace(total, seconds=time.perf_counter() - started)
