"""`shem embed`, `shem similar` and `shem export-encoder`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from shem.cli.fill import IdColumnOption, StoriesArgument, TextColumnOption, given_documents
from shem.cli.output import AsJson, ModelOption, print_json, print_summary, print_table, printable, progress
from shem.corpus.inputs.document import Document, Reading
from shem.extraction import tag_frames
from shem.stories.models import loaded


def embed(
    inputs: StoriesArgument = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new .npy or .parquet file.")
    ] = None,
    model: ModelOption = None,
    chains: Annotated[bool, typer.Option("--chains", help="One vector for each document.")] = False,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    as_json: AsJson = False,
) -> None:
    """Embed each event: into a file with -o, otherwise as JSON Lines on standard output."""
    reading = Reading(text_column=text_column, id_column=id_column, in_parts=bool(output) and not chains)
    documents = given_documents(inputs or ["-"], reading)
    if output is None:
        raise typer.Exit(_print_rows(documents, model, chains))
    from shem.embedding.writing import write_vectors

    with progress.status("Embedding"):
        counts = write_vectors(documents, output, model, chains)
    print_summary(counts, as_json)
    if counts["broken"]:
        progress.print(f"The error column of {output} says what is broken.", soft_wrap=True)
        raise typer.Exit(1)


def _print_rows(documents: Iterable[Document], model: str | None, chains: bool) -> int:
    from shem.embedding.blocks import parsed

    embedder, status = loaded(model), 0
    for batch in parsed(documents):
        told = [document.events for document in batch if document.events]
        vectors = iter(embedder.embed_chain_many(told) if chains else embedder.embed_many(told))
        for document in batch:
            row: dict[str, Any] = {
                "id": document.id,
                "events": [event.to_dict() for event in tag_frames(document.events)],
            }
            own = next(vectors).astype(float).round(7).tolist() if document.events else []
            row["embedding" if chains else "embeddings"] = own
            if document.error:
                status, row["error"] = 1, document.error
                progress.print(printable(document.error), soft_wrap=True)
            print_json(row)
        sys.stdout.flush()
    return status


def similar(
    corpus: Annotated[str, typer.Argument(help="A corpus, any input, or a Parquet file from `shem embed`.")],
    query: Annotated[str, typer.Argument(help="A sentence, a story, or subject|verb|object.")],
    model: ModelOption = None,
    k: Annotated[int, typer.Option("-k", "--k", min=1, max=1000, help="Results.")] = 10,
    chains: Annotated[bool, typer.Option("--chains", help="Find documents, even for one event.")] = False,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    as_json: AsJson = False,
) -> None:
    """Find the events that are nearest to a query; for a story, the nearest chains."""
    from shem import embedding

    with progress.status("Searching"):
        matches = embedding.similar(
            query, corpus, k, model, chains=chains, text_column=text_column, id_column=id_column
        )
    if as_json:
        print_json({"matches": [match._asdict() for match in matches]})
        return
    rows = [
        (f"{m.similarity:.2f}", m.phrase, m.id, "" if m.position is None else str(m.position))
        for m in matches
    ]
    print_table(["cosine", "found", "document", "position"], rows)


def export_encoder(
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")], model: ModelOption = None
) -> None:
    """Write the event encoder as a folder that sentence-transformers loads."""
    loaded(model).export_encoder(output)
