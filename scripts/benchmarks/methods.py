"""Times a model's methods on one chain, on 200 and on 2,000, and exits with 1 if any scales badly.

python scripts/benchmarks/methods.py CORPUS MODEL
"""

from functools import partial
from pathlib import Path
from timeit import repeat

import typer

import shem
from shem.tasks import Sample

SIZES = (1, 200, 2000)
WORST_GROWTH = 15


def main(corpus: Path, model: Path) -> None:
    loaded = shem.load(model)
    chains = [events[:5] for _, events in Sample("validation", max(SIZES)).stories(corpus, 5)]
    methods = {
        "fill": lambda some: loaded.fill_many(some, at=2),
        "rank": lambda some: loaded.rank_many([c[:1] for c in some], [[c[1:]] for c in some]),
        "embed": loaded.embed_many,
        "frames": loaded.frames_many,
        "surprise": loaded.surprise_many,
    }
    linear = True
    for name, method in methods.items():
        one, small, large = (
            min(repeat(partial(method, chains[:size]), number=1, repeat=3)) for size in SIZES
        )
        speed, growth = len(chains) / large, large / small
        print(f"{name:9}{one * 1000:6.1f} ms for one, {speed:7,.0f} chains/s, growth {growth:.1f}")
        linear &= growth < WORST_GROWTH
    raise typer.Exit(0 if linear else 1)


if __name__ == "__main__":
    typer.run(main)
