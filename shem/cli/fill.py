"""`shem fill`."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shem.cli.output import ModelOption, print_json, print_table, printable, progress, results
from shem.events import Event, phrase

if TYPE_CHECKING:
    from shem.corpus.documents import Document
    from shem.model import Model

_DOCUMENTS_AT_ONCE = 64


def fill(
    story: Annotated[str, typer.Argument(help="Text, a text or JSON Lines file, or - for stdin.")] = "-",
    model: ModelOption = None,
    k: Annotated[int, typer.Option("-k", "--k", min=1, max=1000, help="Candidates for each gap.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each story.")] = False,
) -> None:
    """Propose events for each [?] in a story; without one, for what comes next."""
    from shem.corpus.building import extract_documents
    from shem.corpus.documents import Document, read_documents
    from shem.model import load

    loaded = load(model)
    documents = extract_documents(
        read_documents([story]) if _names_a_file(story) else [Document("text", story)], workers=1
    )
    failed = False
    for row in _filled(loaded, documents, k):
        if "error" in row:
            failed = True
            progress.print(printable(row["error"]), soft_wrap=True)
        if as_json:
            print_json(row)
        elif "error" not in row:
            _print_story(row)
    if failed:
        raise typer.Exit(1)


def _names_a_file(argument: str) -> bool:
    # Unlike Path.exists, this does not complain when a story is too long for a file's name.
    exists = os.path.exists(argument)  # noqa: PTH110
    return exists or len(argument.split()) == 1 or re.search(r"\S\.[a-z]{2,6}$", argument) is not None


def _filled(model: "Model", documents: Iterable["Document"], k: int) -> Iterator[dict[str, Any]]:
    from shem.corpus.gaps import marked_story

    remaining = iter(documents)
    while batch := list(islice(remaining, _DOCUMENTS_AT_ONCE)):
        stories = [marked_story(document) for document in batch]
        gaps = [(story.gaps or [len(story.events)]) if story.events else [] for story in stories]
        chains = [story.events for story, places in zip(stories, gaps, strict=True) for _ in places]
        fills = iter(model.fill_many(chains, [at for places in gaps for at in places], k))
        for document, story, places in zip(batch, stories, gaps, strict=True):
            yield {
                "id": document.id,
                "events": [event.to_dict() for event in story.events],
                "gaps": [
                    {
                        "position": at,
                        "candidates": [
                            {"event": event.to_dict(), "phrase": phrase(event), "probability": probability}
                            for event, probability in next(fills)
                        ],
                    }
                    for at in places
                ],
                **({"error": document.error} if document.error else {}),
            }


def _print_story(row: dict[str, Any]) -> None:
    if not row["events"]:
        results.print(printable(f"{row['id']}: no events found."))
    for gap in row["gaps"]:
        at = gap["position"]
        near = [phrase(Event.from_dict(event)) for event in row["events"][max(0, at - 1) : at + 1]]
        near.insert(min(at, 1), "[?]")
        rows = [(f"{c['probability']:.2%}", c["phrase"], c["event"]["frame"]) for c in gap["candidates"]]
        print_table(["probability", "event", "frame"], rows, " > ".join(near))
        results.print()
