"""Events embedded a second, beside all-MiniLM-L6-v2 in the same run, and the memory of `shem embed`.

    python scripts/benchmarks/embedding_speed.py CORPUS

The events are distinct. MiniLM gets their finished phrases, at the best of three batch sizes. Exits with 1
if shem is not three times as fast, or if the command's memory grows with its input.
"""

import csv
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import typer
from measuring import SHEM, measured
from sentence_transformers import SentenceTransformer

import shem
from shem.corpus.storage import Corpus
from shem.events import SLOTS
from shem.tasks.baselines import GENERAL_ENCODER

TARGET_RATIO, AIM, WORST_MEMORY_GROWTH = 3, 20, 1.25


def command_memory(events: list[shem.Event], count: int) -> float:
    with TemporaryDirectory() as scratch:
        with Path(scratch, "events.csv").open("w", newline="", encoding="utf-8") as file:
            rows = ([getattr(event, slot) for slot in SLOTS] for event in islice(cycle(events), count))
            csv.writer(file).writerows(chain([SLOTS], rows))
        run = measured([*SHEM, "embed", file.name, "-o", Path(scratch, "vectors.npy")])
    print(f"shem embed: {count:,} events in {run.seconds:.1f} s and {run.resident_gb:.2f} GB")
    return run.resident_gb


def main(corpus: Path, count: int = 20_000) -> None:
    stored = chain.from_iterable(events for _, events in Corpus(corpus).documents("test"))
    by_phrase = dict(islice({shem.phrase(event): event for event in stored}.items(), count))
    phrases, events = list(by_phrase), list(by_phrase.values())
    peer = SentenceTransformer(GENERAL_ENCODER, device="cpu")
    ours = repeat(partial(shem.load().embed, events), number=1, repeat=3)
    theirs = [
        repeat(partial(peer.encode, phrases, batch_size=n), number=1, repeat=1)[0] for n in (32, 128, 512)
    ]
    print(
        f"shem: {len(events) / min(ours):,.0f} events/s, and {len(events) / ours[0]:,.0f} on the first call"
    )
    print(f"MiniLM: {len(events) / min(theirs):,.0f} events/s")
    ratio = min(theirs) / min(ours)
    print(f"shem is {ratio:.1f} times as fast (target {TARGET_RATIO}, aim {AIM})")
    small, large = (command_memory(events, size) for size in (50_000, 500_000))
    raise typer.Exit(int(ratio < TARGET_RATIO or large > WORST_MEMORY_GROWTH * small))


if __name__ == "__main__":
    typer.run(main)
