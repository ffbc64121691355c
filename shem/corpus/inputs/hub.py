"""Hugging Face datasets, streamed: hf:NAME, hf:NAME:CONFIG or hf:NAME:CONFIG:SPLIT."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from shem.corpus.inputs.columns import column_key, needed_columns
from shem.corpus.inputs.document import Document, Row, Source
from shem.corpus.inputs.records import read_rows
from shem.corpus.inputs.splits import named_splits
from shem.errors import ShemError, unknown_name

HUB_PREFIX = "hf:"


def dataset_parts(spelling: str) -> tuple[str, str, str]:
    """The name, configuration and split; the last two may be empty."""
    name, _, rest = spelling.removeprefix(HUB_PREFIX).partition(":")
    config, _, split = rest.partition(":")
    if (not name or name.startswith((".", "/", "~")) or name.count("/") > 1) and not (
        name and Path(name).is_dir()
    ):
        raise ShemError(f"{spelling} names no folder, and a dataset is spelt hf:OWNER/NAME[:CONFIG[:SPLIT]].")
    return name, config, split


def _rows(part: Any, source: Source) -> Iterator[Row]:
    if part.column_names:
        # Columns of images or sound would be decoded for nothing.
        needed = needed_columns(list(map(column_key, part.column_names)), source.reading)
        part = part.select_columns([name for name in part.column_names if column_key(name) in needed])
    for number, row in enumerate(part, start=1):
        yield Row(number, f"row {number}", {column_key(name): value for name, value in row.items()})


def read_dataset(source: Source) -> Iterator[Document]:
    import datasets

    name, config, wanted = dataset_parts(source.path)
    label = Path(name).resolve().name if Path(name).is_dir() else name
    try:
        parts = {str(k): v for k, v in datasets.load_dataset(name, config or None, streaming=True).items()}
        if wanted and wanted not in parts:
            raise ShemError(unknown_name("split", wanted, parts))
        for (official, part), split in zip(parts.items(), named_splits(parts), strict=True):
            if wanted in ("", official):
                prefix = "/".join(filter(None, [label, config, official]))
                inner = Source(f"{source.path} ({official})", prefix, source.reading)
                for document in read_rows(_rows(part, inner), inner):
                    yield replace(document, split=split or document.split)
    except Exception as error:  # datasets passes on the errors of whichever library fetches and parses
        raise ShemError(f"Cannot read {source.path}: {error}") from error
