"""Words segmented a second beside GPT-2 surprise, and how time and memory grow up to a novel.

    python scripts/benchmarks/segmentation_speed.py NOVEL.txt

The novel needs 200,000 words, as Moby Dick has. Everything runs on one thread and is timed in CPU seconds,
after loading. GPT-2 reads each token once, in whole windows, which is the least work that it can do. Exits
with 1 if shem is not ten times as fast, or if a word costs half as much again in the whole novel.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
import typer
from jobs.peers import gpt2_surprise
from threadpoolctl import threadpool_limits

import shem
from shem.files.reading import read_text

TARGET_RATIO, WORST_GROWTH = 10, 1.5
SIZES, PEER_WORDS = (12_500, 50_000, 200_000), 3000


def seconds_of(work: Callable[[list[str]], object], words: list[str]) -> float:
    torch.set_num_threads(1)
    work(["She", "came", "home.", "He", "went", "out.", "It", "rained", "all", "day."])
    with threadpool_limits(1):
        started = time.process_time()
        work(words)
        return time.process_time() - started


def shem_cost(words: list[str]) -> tuple[float, float]:
    """Seconds, and the process's peak megabytes."""
    seconds = seconds_of(lambda some: shem.segment(" ".join(some)), words)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def main(novel: Path) -> None:
    words = read_text(novel).split()
    if len(words) < SIZES[-1]:
        raise SystemExit(f"The novel needs {SIZES[-1]:,} words, but has {len(words):,}.")
    # A process for each size, so that each has a peak of its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        seconds, memory = zip(*pool.map(shem_cost, [words[-size:] for size in SIZES]), strict=True)
    for size, took, peak in zip(SIZES, seconds, memory, strict=True):
        print(f"shem, {size:,} words: {took:.1f} s, {size / took:,.0f} words/s, {peak:,.0f} MB at the peak")
    theirs = PEER_WORDS / seconds_of(gpt2_surprise(), words[-PEER_WORDS:])
    ratio = min(size / took for size, took in zip(SIZES, seconds, strict=True)) / theirs
    print(
        f"GPT-2 surprise: {theirs:,.0f} words/s. "
        f"shem is at least {ratio:.1f} times as fast (target {TARGET_RATIO})."
    )
    slower = seconds[-1] / SIZES[-1] / (seconds[0] / SIZES[0])
    early, late = ((memory[n + 1] - memory[n]) / (SIZES[n + 1] - SIZES[n]) for n in (0, 1))
    print(f"A word takes {slower:.2f} times as long in the whole novel as in the shortest part.")
    print(f"A further word takes {1000 * early:.2f} kB at first, and {1000 * late:.2f} kB later.")
    raise typer.Exit(
        int(ratio < TARGET_RATIO or slower > WORST_GROWTH or late > WORST_GROWTH * max(early, 1e-3))
    )


if __name__ == "__main__":
    typer.run(main)
