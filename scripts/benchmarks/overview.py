"""Times every library call and command from cold, on a small input and on ten times that, beside its peer.

    python scripts/benchmarks/overview.py ARTICLES CORPUS [--only NAME]...

Each runs in a new process. Exits with 1 if any grows faster than its input, is not twice as fast as its
peer, or if filling misses a target of its own.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer
from jobs import Call, Command
from jobs.inputs import ITEMS, write_inputs
from jobs.own import CALLS, COMMANDS
from jobs.peers import PEERS
from measuring import SHEM, measured

SIZES = (0, 1, 10)
WORST_GROWTH, TARGET_RATIO = 15, 2
FILLS_A_SECOND, SECONDS_FROM_COLD = 200, 5
JOBS = PEERS | CALLS | COMMANDS


class Timing(NamedTuple):
    """Seconds; `cold` is a whole process on the least input. `rate` and `peak_gb` are of the large one."""

    cold: float
    small: float
    large: float
    rate: float
    peak_gb: float


def run_call(name: str, *folders: str) -> None:
    """In the new process: prints each input's size and seconds. The first also warms the call up."""
    call, figures = (PEERS | CALLS)[name], []
    work = call.start()
    for number, folder in enumerate(folders):
        items = ITEMS[call.unit](Path(folder))
        items = items[: max(1, round(len(items) * call.share))] if number else items
        started = time.perf_counter()
        work(items)
        figures.append((len(items), time.perf_counter() - started))
    print(json.dumps(figures))


def time_call(name: str, folders: list[Path]) -> Timing:
    command = [sys.executable, "-c", "import overview, sys; overview.run_call(*sys.argv[1:])", name]
    with chdir(Path(__file__).parent):
        cold, whole = (measured([*command, *own], subprocess.DEVNULL) for own in (folders[:1], folders))
    _, (_, small), (count, large) = json.loads(whole.last_line)
    return Timing(cold.seconds, small, large, count / large, whole.resident_gb)


def time_command(command: Command, folders: list[Path]) -> Timing:
    runs = []
    for folder in folders:
        counts = {unit: max(len(ITEMS[unit](folder)), least) for unit, least in [("steps", 1), ("chains", 6)]}
        with TemporaryDirectory() as scratch, chdir(folder):
            words = [word.replace("OUT", f"{scratch}/out") for word in command.arguments.split()]
            runs.append(measured([*SHEM, *(word.format(**counts) for word in words)], subprocess.DEVNULL))
    count = len(ITEMS[command.unit](folders[-1])) if command.unit else 1
    cold, small, large = (run.seconds for run in runs)
    return Timing(cold, small, large, count / large, runs[-1].resident_gb)


def shortfalls(name: str, timing: Timing, ratio: float | None) -> Iterator[str]:
    if timing.large > WORST_GROWTH * timing.small:
        yield f"{name} takes {timing.large / timing.small:.0f} times as long on ten times the input."
    if ratio is not None and ratio < TARGET_RATIO:
        yield f"{name} is only {ratio:.1f} times as fast as its peer."
    if name == "fill" and timing.rate < FILLS_A_SECOND:
        yield f"fill is below {FILLS_A_SECOND} gaps a second."
    if name == "shem fill" and timing.cold > SECONDS_FROM_COLD:
        yield f"shem fill takes over {SECONDS_FROM_COLD} s from cold."


def main(articles: str, corpus: Path, only: Annotated[list[str] | None, typer.Option()] = None) -> None:
    chosen = {name: JOBS[name] for name in only} if only else CALLS | COMMANDS
    chosen = {job.peer: PEERS[job.peer] for job in chosen.values() if job.peer} | chosen
    timings, missed = {}, []
    print("| Job | Cold, s | Small, s | Ten times, s | A second | Peak, GB | Times its peer |")
    print("|---" * 7 + "|")
    with TemporaryDirectory() as scratch:
        os.environ["SHEM_CACHE"], folders = f"{scratch}/cache", [Path(scratch, str(size)) for size in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            write_inputs(folder, articles, corpus, size)
        for name, job in chosen.items():
            took = time_call(name, folders) if isinstance(job, Call) else time_command(job, folders)
            timings[name] = took
            ratio = took.rate / timings[job.peer].rate if job.peer else None
            rate = f"{took.rate:,.{int(took.rate < 10)}f} {job.unit.split()[-1]}" if job.unit else ""
            beside = "" if ratio is None else f"{ratio:,.{int(ratio < 10)}f}, {job.peer}"
            cells = name, f"{took.cold:.1f}", f"{took.small:.2f}", f"{took.large:.1f}", rate
            print("|", " | ".join([*cells, f"{took.peak_gb:.2f}", beside]), "|", flush=True)
            missed += [] if name in PEERS else shortfalls(name, took, ratio)
    print(*missed, sep="\n")
    raise typer.Exit(int(bool(missed)))


if __name__ == "__main__":
    typer.run(main)
