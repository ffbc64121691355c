"""`shem export`."""

from pathlib import Path
from typing import Annotated

import typer

from shem.cli.output import AsJson, print_summary, progress


def export(
    corpus: Annotated[Path, typer.Argument(help="A corpus folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder, for each split's files.")],
    file_format: Annotated[str, typer.Option("--format", help="jsonl, csv or tup.")] = "jsonl",
    as_json: AsJson = False,
) -> None:
    """Write a corpus as JSON Lines, CSV, or <TUP> and frame files."""
    from shem.corpus.exporting import export_corpus

    with progress.status("Exporting"):
        counts = export_corpus(corpus, output, file_format.lower())
    print_summary(counts, as_json)
