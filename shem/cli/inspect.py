"""`shem inspect`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from shem.cli.output import AsJson, print_json, print_table, results


def inspect(
    corpus: Annotated[Path, typer.Argument(help="A corpus folder.")],
    top: Annotated[int, typer.Option(min=1, help="How many of the commonest frames and verbs.")] = 10,
    samples: Annotated[int, typer.Option(min=0, help="How many sample chains.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Show a corpus's counts, frame coverage, commonest frames and verbs, and sample chains."""
    from shem.corpus.inspection import inspect_corpus

    found = inspect_corpus(corpus, top, samples)
    if as_json:
        print_json(asdict(found))
        return
    rows = [
        (
            name,
            f"{c.documents:,}",
            f"{c.events:,}",
            f"{c.frame_coverage:.1%}",
            f"{c.distinct_frames:,}",
            f"{c.distinct_verbs:,}",
        )
        for name, c in (found.splits | {"all": found.total}).items()
    ]
    print_table(["split", "documents", "events", "with a frame", "frames", "verbs"], rows)
    for kind, commonest in ("frame", found.frames), ("verb", found.verbs):
        results.print()
        shares = [(name, f"{n:,}", f"{n / found.total.events:.1%}") for name, n in commonest.items()]
        print_table([kind, "events", "share"], shares)
    for sample in found.samples:
        results.print()
        events = zip(sample.phrases, (frame or "-" for frame in sample.frames), strict=True)
        print_table(["", ""], events, f"{sample.id} ({len(sample.phrases)} of {sample.events:,} events)")
