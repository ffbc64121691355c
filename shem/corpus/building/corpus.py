"""Extraction into a stored corpus, which a later run can resume."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from shem.corpus.building.outcomes import by_document, problem
from shem.corpus.building.scheduling import Scheduler
from shem.corpus.building.settings import Settings
from shem.corpus.building.shards import Piece, Shard, pieces, shard_digest, shards
from shem.corpus.building.summary import Summary
from shem.corpus.building.work_folder import WorkFolder, work_folder
from shem.corpus.documents import Reading, read_documents
from shem.corpus.storage import FORMAT_VERSION, MANIFEST, SCHEMA, SPLITS, Corpus, CorpusWriter, split_of
from shem.errors import ShemError
from shem.files.manifest import read_manifest
from shem.files.reading import NOT_UTF8, StrPath
from shem.files.writing import require_vacant

log = logging.getLogger(__name__)
_STRAY_SHARE = 0.01


def build_corpus(
    inputs: Sequence[StrPath],
    folder: StrPath,
    workers: int | None = None,
    on_progress: Callable[[Summary], None] = lambda summary: None,
    *,
    reading: Reading | None = None,
    lexicon: Mapping[str, str] | None = None,
    scheduler: str | None = None,
) -> Summary:
    """Extract the inputs into a corpus, which appears only once it is whole. Called again, it resumes."""
    started = time.perf_counter()
    folder = Path(folder).resolve()
    settings = Settings(lexicon)
    source = shards(pieces(read_documents(inputs, replace(reading or Reading(), output=folder))))
    _earlier_extraction(folder)  # Refuse someone else's folder before making anything beside it.
    with work_folder(folder) as work:
        if earlier := _earlier_extraction(folder):
            summary = _confirm(folder, earlier, source, settings)
        else:
            with Scheduler(workers, scheduler) as running:
                summary = _write_draft(work, running, source, settings, on_progress)
            work.draft.replace(folder)
        work.discard_all()
    return replace(summary, seconds=time.perf_counter() - started)


def _earlier_extraction(folder: Path) -> dict[str, Any] | None:
    """What the corpus in this folder was made from, or nothing if the folder is free."""
    try:
        return read_manifest(folder / MANIFEST, "corpus", FORMAT_VERSION)["extraction"]
    except (ShemError, KeyError):
        require_vacant(folder)
    return None


def _input_digest(shard_digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(shard_digests).encode()).hexdigest()


def _confirm(folder: Path, earlier: dict[str, Any], source: Iterator[Shard], settings: Settings) -> Summary:
    """Accept a finished corpus only if extracting again would give the same one."""
    advice = "Choose a new folder, or remove this one."
    if earlier.get("settings") != settings.digest:
        raise ShemError(f"{folder} already exists, made with other settings or another extractor. {advice}")
    if earlier.get("input") != _input_digest(shard_digest(shard, settings) for shard in source):
        raise ShemError(f"{folder} already exists, made from different input. {advice}")
    Corpus(folder).verify()
    log.info("%s already holds this extraction.", folder)
    return Summary(**earlier["counts"], shards_reused=earlier["counts"]["shards"])


def _write_draft(
    work: WorkFolder,
    running: Scheduler,
    source: Iterator[Shard],
    settings: Settings,
    on_progress: Callable[[Summary], None],
) -> Summary:
    digests: dict[int, str] = {}

    def stored_or_extracted(number: int, shard: Shard) -> pa.Table:
        digests[number] = shard_digest(shard, settings)
        return work.outcomes(number, digests[number], lambda: running.extract(shard, settings))

    writer, summary, first_problem = CorpusWriter(work.draft), Summary(), None
    misencoded: list[str] = []
    for ends, rows in by_document(running.in_order(stored_or_extracted, source)):
        for message in filter(None, map(problem, ends, rows["failure"].to_pylist())):
            log.warning("Skipped: %s", message)
            first_problem = first_problem or message
            misencoded += [message] * message.endswith(NOT_UTF8)
        _add_to_splits(writer, ends, rows)
        summary.add_shard(rows)
        summary.shards_reused = work.reused
        on_progress(summary)
    if not summary.events:
        work.discard_this_run()
        first = f" The first problem: {first_problem}" if first_problem else ""
        raise ShemError(f"Found no events: {summary.why_no_events()}.{first}")
    if len(misencoded) > _STRAY_SHARE * (summary.documents + summary.broken):
        # What is left would be the records with no accent or curly quote, which is no fair sample.
        work.discard_this_run()
        raise ShemError(f"{len(misencoded):,} records are in another encoding. The first: {misencoded[0]}")
    # The manifest must not depend on how the run went.
    counts = {name: n for name, n in asdict(summary).items() if name not in ("shards_reused", "seconds")}
    writer.finish(
        documents=summary.documents - summary.empty - summary.failed,
        words=summary.words,
        events=summary.events,
        extraction={
            "extractor": settings.extractor,
            "settings": settings.digest,
            "input": _input_digest(digests[number] for number in sorted(digests)),
            "counts": counts,
        },
    )
    return summary


def _add_to_splits(writer: CorpusWriter, documents: list[Piece], rows: pa.Table) -> None:
    ids = [str(document.id) for document in documents]
    splits = [
        None if skipped else document.split or split_of(name)
        for document, name, skipped in zip(documents, ids, rows["skipped"].to_pylist(), strict=True)
    ]
    table = pa.table([ids, rows["events"]], schema=SCHEMA)
    for split in SPLITS:
        writer.add(split, table.filter(pa.array([each == split for each in splits], pa.bool_())))
