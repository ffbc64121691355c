"""Times a model's methods on one chain, on 200 and on 2,000, and `shem fill` from a cold start.

    python scripts/benchmarks/methods.py CORPUS [--model MODEL]

Exits with 1 if any method scales badly, or if filling misses a target.
"""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import repeat

import typer

import shem
from shem.tasks import Sample

SIZES = (1, 200, 2000)
WORST_GROWTH = 15
FILLS_A_SECOND, SECONDS_A_FILL, SECONDS_FROM_COLD = 200, 0.03, 5
STORY = Path(__file__).parents[2] / "examples" / "story.txt"


def main(corpus: Path, model: str | None = None) -> None:
    loaded = shem.load(model)
    chains = [events[:5] for _, events in Sample("validation", max(SIZES)).stories(corpus, 5)]
    methods = {
        "fill": lambda some: loaded.fill_many(some, at=2, k=10),
        "complete": lambda some: loaded.complete_many(
            [[*c[:4], replace(c[4], object=shem.BLANK)] for c in some]
        ),
        "gaps": loaded.gaps_many,
        "rank": lambda some: loaded.rank_many([c[:1] for c in some], [[c[1:]] for c in some]),
        "embed": loaded.embed_many,
        "frames": loaded.frames_many,
        "surprise": loaded.surprise_many,
    }
    passed = True
    for name, method in methods.items():
        one, small, large = (
            min(repeat(partial(method, chains[:size]), number=1, repeat=3)) for size in SIZES
        )
        speed, growth = len(chains) / large, large / small
        print(f"{name:9}{one * 1000:6.1f} ms for one, {speed:7,.0f} chains/s, growth {growth:.1f}")
        passed &= growth < WORST_GROWTH and (
            name != "fill" or (speed > FILLS_A_SECOND and one < SECONDS_A_FILL)
        )
    command = [sys.executable, "-m", "shem", "fill", STORY, *(["--model", model] if model else [])]
    cold = max(repeat(partial(subprocess.check_output, command), number=1, repeat=3))
    print(f"shem fill takes {cold:.1f} s at worst")
    raise typer.Exit(0 if passed and cold < SECONDS_FROM_COLD else 1)


if __name__ == "__main__":
    typer.run(main)
