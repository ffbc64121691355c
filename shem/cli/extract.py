"""`shem extract`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from shem.cli.output import AsJson, print_json, print_summary, printable, progress


def extract(
    inputs: Annotated[list[Path], typer.Argument(help="Text or JSON Lines files, folders, or - for stdin.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new corpus folder.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn text into events: a corpus with -o, otherwise JSON Lines on standard output."""
    from shem.corpus.building import Summary, build_corpus

    if output is None:
        _stream(inputs, workers)
        return
    with progress.status("Extracting") as status:

        def show(so_far: Summary) -> None:
            status.update(f"Extracting: {so_far.documents:,} documents, {so_far.events:,} events")

        summary = build_corpus(inputs, output, workers, show)
    print_summary(asdict(summary), as_json)


def _stream(inputs: list[Path], workers: int | None) -> None:
    from shem.corpus.building import extract_documents
    from shem.corpus.documents import read_documents

    failed = False
    for document in extract_documents(read_documents(inputs), workers):
        row = {"id": document.id, "events": [event.to_dict() for event in document.events]}
        if document.error:
            failed = True
            progress.print(printable(document.error), soft_wrap=True)
        print_json(row | {"error": document.error} if document.error else row)
    if failed:
        raise typer.Exit(1)
