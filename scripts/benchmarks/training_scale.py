"""Private memory and start-up time of training, on a corpus cut or repeated to 1M and to 50M events.

    python scripts/benchmarks/training_scale.py CORPUS

Exits with 1 if either grows with the corpus, once its cache is built.
"""

import os
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from measuring import SHEM, Measured, measured

from shem.corpus.storage import Corpus, CorpusWriter, count_events

FLAT_GROWTH = 1.25


def replicate(source: Corpus, folder: Path, events: int) -> None:
    writer, written = CorpusWriter(folder), 0
    for table in source.tables("validation"):
        writer.add("validation", table)
    for table in cycle(source.tables("train")):
        writer.add("train", table)
        if (written := written + count_events(table)) >= events:
            break
    writer.finish()


def train(corpus: Path, name: str, steps: int) -> Measured:
    return measured([*SHEM, "train", corpus, "-o", corpus.with_name(name), "--max-steps", steps, "--json"])


def main(corpus: Path, small: int = 1_000_000, large: int = 50_000_000, steps: int = 50) -> None:
    figures = []
    for events in small, large:
        with TemporaryDirectory() as scratch:
            os.environ["SHEM_CACHE"], folder = f"{scratch}/cache", Path(scratch, "corpus")
            replicate(Corpus(corpus), folder, events)
            first, second, longer = (train(folder, *run) for run in [("a", 1), ("b", 1), ("c", steps)])
        print(
            f"{events:,} events: one step takes {first.seconds:.1f} s and {first.private_gb:.2f} GB with no "
            f"cache, then {second.seconds:.1f} s; {steps} steps take {longer.private_gb:.2f} GB",
            flush=True,
        )
        figures.append((second.seconds, longer.private_gb))
    raise typer.Exit(int(any(late > FLAT_GROWTH * early for early, late in zip(*figures, strict=True))))


if __name__ == "__main__":
    typer.run(main)
