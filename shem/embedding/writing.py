"""Streams vectors to a NumPy or Parquet file."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from shem.corpus.documents import Document, Reading, read_documents
from shem.embedding.blocks import Block, blocks, embed_entries, probe
from shem.errors import ShemError
from shem.files.reading import StrPath, listed_paths
from shem.files.writing import staged
from shem.model import Model
from shem.stories.models import ModelSource, loaded

METADATA_KEY = b"shem-embeddings"


def _write_numpy(path: Path, embedded: Iterable[Block], model: Model, chains: bool) -> None:
    """NumPy leaves room in its header for the number of rows to grow."""
    rows, width = 0, len(probe(model))
    with path.open("wb") as file:

        def write_header() -> None:
            file.seek(0)
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, width)}
            np.lib.format.write_array_header_1_0(file, header)

        write_header()
        for entries, vectors in embedded:
            for error in filter(None, (entry.error for entry in entries)):
                raise ShemError(
                    f"{error} Rows of a .npy file have no ids, so none may be missing: use .parquet."
                )
            kept = vectors if chains else vectors[[bool(entry.events) for entry in entries]]
            file.write(kept.astype("<f4").tobytes())
            rows += len(kept)
        write_header()


def _write_parquet(path: Path, embedded: Iterable[Block], model: Model, chains: bool) -> None:
    schema = embed_entries(model, []).to_arrow().schema
    schema = schema.with_metadata({METADATA_KEY: json.dumps({"probe": probe(model).tolist()})})
    with path.open("wb") as file, pq.ParquetWriter(file, schema, use_dictionary=["id"]) as writer:
        for block in embedded:
            writer.write_batch(block.to_arrow())


_WRITERS = {".npy": _write_numpy, ".parquet": _write_parquet}


def write_vectors(
    documents: Iterable[Document], output: Path, model: ModelSource, chains: bool
) -> dict[str, int]:
    if output.suffix.lower() not in _WRITERS:
        raise ShemError(f"Name an output that ends in .npy or .parquet, not {output.name}.")
    counts = Counter(vectors=0, empty=0, broken=0)

    def counted() -> Iterator[Block]:
        cause = "The input has no events."
        for block in blocks(documents, embedder, chains):
            counts.update("vectors" if e.events else "broken" if e.error else "empty" for e in block.entries)
            cause = next((entry.error for entry in block.entries if entry.error), cause)
            yield block
        if not counts["vectors"]:
            raise ShemError(cause)

    with staged(output, new=True) as draft:
        embedder = loaded(model)
        _WRITERS[output.suffix.lower()](draft, counted(), embedder, chains)
    return dict(counts)


def embed_to_file(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    model: ModelSource = None,
    *,
    chains: bool = False,
    text_column: str | None = None,
    id_column: str | None = None,
) -> dict[str, int]:
    """Write a vector for each event of the inputs, or for each chain. Returns counts of what was written."""
    reading = Reading(text_column=text_column, id_column=id_column, in_parts=not chains)
    return write_vectors(read_documents(listed_paths(inputs), reading), Path(output), model, chains)
