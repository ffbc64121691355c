"""`shem fill`."""

import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from shem.cli.output import ModelOption, print_json, print_table, printable, progress, results
from shem.corpus.inputs.document import Document, Reading
from shem.events import BLANK, Event, phrase
from shem.stories.filler import Filler
from shem.stories.given import as_document
from shem.stories.rows import Row, story_rows

if TYPE_CHECKING:
    from shem.model.arguments import FillOptions

CandidatesOption = Annotated[int, typer.Option("-k", "--k", min=1, max=1000, help="Candidates for each gap.")]
ThresholdOption = Annotated[
    float | None,
    typer.Option(
        min=0, max=1, help="Without a [?], fill the places that are at least this likely to be gaps."
    ),
]
TextColumnOption = Annotated[str | None, typer.Option(metavar="NAME", help="The column of texts.")]
IdColumnOption = Annotated[str | None, typer.Option(metavar="NAME", help="The column of ids.")]
StoriesArgument = Annotated[
    list[str] | None, typer.Argument(help="A text, or files and folders.", show_default="standard input")
]


def fill(
    stories: StoriesArgument = None,
    model: ModelOption = None,
    k: CandidatesOption = 5,
    threshold: ThresholdOption = None,
    subject: Annotated[str | None, typer.Option(metavar="WORDS", help="Every candidate's subject.")] = None,
    frame: Annotated[str | None, typer.Option(metavar="NAME", help="Every candidate's frame.")] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Draw candidates at random.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Sample with this seed.", show_default="0")] = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each story.")] = False,
) -> None:
    """Propose events for each [?] in a story; without one, for the likeliest gaps."""
    options: FillOptions = {"frame": frame, "sample": sample, "seed": seed}
    if subject is not None:
        options["subject"] = subject
    documents = given_documents(stories or ["-"], Reading(text_column=text_column, id_column=id_column))
    failed = False
    for row in story_rows(documents, Filler(model, k, threshold, **options)):
        if "error" in row:
            failed = True
            progress.print(printable(row["error"]), soft_wrap=True)
        if as_json:
            print_json(row)
        elif "error" not in row:
            _print_story(row)
        sys.stdout.flush()
    if failed:
        raise typer.Exit(1)


def given_documents(arguments: list[str], reading: Reading) -> Iterator[Document]:
    """A lone argument may be the story itself."""
    if len(arguments) == 1 and not names_a_file(arguments[0]):
        return iter([as_document(arguments[0])])
    from shem.corpus.documents import read_documents

    return read_documents(arguments, reading)


def names_a_file(argument: str) -> bool:
    # Unlike Path.exists, this does not complain when a story is too long for a file's name.
    exists = os.path.exists(argument)  # noqa: PTH110
    return exists or len(argument.split()) == 1 or re.search(r"\S\.[a-z]{2,6}$", argument) is not None


def _print_story(row: Row) -> None:
    name = "" if row["id"] == "text" else f"{row['id']}: "
    if not row["gaps"]:
        reason = "no gap reaches the threshold" if row["events"] else "no events found"
        results.print(printable(f"{name}{reason}."), soft_wrap=True)
    for gap in row["gaps"]:
        at = gap["position"]
        near = [phrase(Event.from_dict(event)) for event in row["events"][max(0, at - 1) : at + 1]]
        near.insert(min(at, 1), BLANK if gap["probability"] == 1 else f"[? {gap['probability']:.0%}]")
        rows = [
            (f"{c['probability']:.2%}", c["phrase"], c["event"]["frame"] or "-") for c in gap["candidates"]
        ]
        print_table(["probability", "event", "frame"], rows, name + " > ".join(near))
        results.print()
