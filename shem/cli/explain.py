"""`shem explain`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from shem.cli.fill import CandidatesOption, TextColumnOption, ThresholdOption, given_documents
from shem.cli.output import ModelOption, printable, progress
from shem.cli.segment import CountOption, GranularityOption, MethodOption
from shem.corpus.inputs.document import Reading
from shem.errors import ShemError
from shem.files.writing import require_new
from shem.page.explaining import explain_document


def explain(
    story: Annotated[str, typer.Argument(help="A text, a file with one story, or - for stdin.")] = "-",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new HTML file.", show_default="standard output")
    ] = None,
    model: ModelOption = None,
    k: CandidatesOption = 3,
    threshold: ThresholdOption = None,
    method: MethodOption = None,
    granularity: GranularityOption = None,
    count: CountOption = None,
    text_column: TextColumnOption = None,
) -> None:
    """Show a story's segments, events, frames, surprises and gaps on one HTML page."""
    if output:
        require_new(output)
    documents = list(islice(given_documents([story], Reading(text_column=text_column)), 2))
    if len(documents) != 1:
        raise ShemError(f"A page shows one story, but the input holds {'several' if documents else 'none'}.")
    page = explain_document(documents[0], model, k, threshold, method, granularity, count)
    if output:
        page.save(output)
        progress.print(printable(f"Wrote {output}."), soft_wrap=True)
    else:
        # The page says that it is UTF-8, whatever the terminal's encoding.
        sys.stdout.buffer.write(page.html.encode())
        sys.stdout.flush()
