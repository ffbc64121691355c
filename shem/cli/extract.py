"""`shem extract`."""

import json
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shem.cli.fill import IdColumnOption, TextColumnOption
from shem.cli.output import AsJson, print_summary, printable, progress
from shem.events import Event

if TYPE_CHECKING:
    from shem.corpus.documents import Document


def extract(
    inputs: Annotated[list[str], typer.Argument(help="Files, folders, hf:OWNER/NAME, or - for stdin.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new corpus folder.")] = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    frames: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file of frames that goes with a <TUP> file.")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own frames: a table of verb and frame.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Turn text into events: a corpus with -o, otherwise JSON Lines on standard output.

    With -o, the same command resumes a run that was stopped.
    """
    from shem.corpus.building import Summary, build_corpus, extract_documents
    from shem.corpus.documents import Reading, read_documents
    from shem.corpus.lexicon import read_lexicon

    reading = Reading(text_column=text_column, id_column=id_column, frames=frames)
    own_frames = read_lexicon(lexicon) if lexicon else None
    if output is None:
        documents = read_documents(inputs, reading)
        with closing(extract_documents(documents, workers, lexicon=own_frames, scheduler=scheduler)) as rows:
            _stream(rows)
        return
    with progress.status("Extracting") as status:

        def show(so_far: Summary) -> None:
            status.update(f"Extracting: {so_far.documents:,} documents, {so_far.events:,} events")

        summary = build_corpus(
            inputs, output, workers, show, reading=reading, lexicon=own_frames, scheduler=scheduler
        )
    print_summary(asdict(summary), as_json)


def _stream(documents: Iterable["Document"]) -> None:
    failed = False
    for document in documents:
        row = {"id": document.id, "events": document.events}
        if document.error:
            failed = True
            row["error"] = document.error
            progress.print(printable(document.error), soft_wrap=True)
        print(json.dumps(row, default=Event.to_dict), flush=True)
    if failed:
        raise typer.Exit(1)
