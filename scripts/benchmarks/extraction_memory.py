"""Peak memory and time of extraction, for a tenth of the documents and for all, each given as one file.

    python scripts/benchmarks/extraction_memory.py INPUT... --keep CORPUS

--keep saves the corpus of the whole input. Exits with 1 if a process passes the limit, or if the
largest grows with the input.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from shem.corpus.documents import read_documents
from shem.files.writing import require_vacant

MEMORY_LIMIT_GB = 1.5
FLAT_GROWTH = 1.25

# The command, followed by the peaks of its own process and of its largest worker. On Linux a worker's
# figure is never below what the main process had used by the time it started the worker.
MEASURED_SHEM = """
import atexit, resource
from shem.cli import main
peaks = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
atexit.register(lambda: print(*(resource.getrusage(who).ru_maxrss for who in peaks)))
main()
"""


def write_inputs(inputs: list[str], tenth: Path, whole: Path) -> None:
    with tenth.open("w") as some, whole.open("w") as every:
        for number, document in enumerate(each for each in read_documents(inputs) if each.text):
            row = json.dumps({"id": document.id, "text": document.text}) + "\n"
            every.write(row)
            if number % 10 == 0:
                some.write(row)


def peak_gigabytes(source: Path, corpus: Path, workers: int | None) -> float:
    options = ["-o", corpus, "--json", *(["--workers", str(workers)] if workers else [])]
    command = [sys.executable, "-c", MEASURED_SHEM, "extract", source, *options]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    report = json.loads(printed[-2])
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    reader, worker = (int(peak) * bytes_per_unit / 1e9 for peak in printed[-1].split())
    print(
        f"{report['words']:,} words, {report['events']:,} events, {report['failed']} documents failed: "
        f"{report['seconds']:,.0f} s, {report['words'] / report['seconds']:,.0f} words/s; "
        f"main process {reader:.2f} GB, largest worker {worker:.2f} GB",
        flush=True,
    )
    return max(reader, worker)


def main(inputs: list[str], keep: Path | None = None, workers: int | None = None) -> None:
    if keep:
        require_vacant(keep)
    with TemporaryDirectory() as scratch:
        tenth, whole = Path(scratch, "tenth.jsonl"), Path(scratch, "whole.jsonl")
        write_inputs(inputs, tenth, whole)
        small = peak_gigabytes(tenth, Path(scratch, "tenth"), workers)
        large = peak_gigabytes(whole, keep or Path(scratch, "whole"), workers)
    print(f"peak {large:.2f} GB (limit {MEMORY_LIMIT_GB}), {large / small:.2f} times (limit {FLAT_GROWTH})")
    raise typer.Exit(0 if large < MEMORY_LIMIT_GB and large / small <= FLAT_GROWTH else 1)


if __name__ == "__main__":
    typer.run(main)
