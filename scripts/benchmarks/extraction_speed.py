"""Extraction speed on one core, beside stock spaCy parsing the same text in the same run.

    python scripts/benchmarks/extraction_speed.py INPUT... --words 1000000

shem is timed as a whole command: starting, parsing, tagging and writing. spaCy (en_core_web_sm without
NER, through nlp.pipe) is timed once it has loaded. Exits with 1 if shem falls short of its target.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
import typer
from jobs.inputs import opening_texts
from threadpoolctl import threadpool_limits

TARGET_RATIO, AIM = 1.5, 3


def shem_seconds(texts: list[str]) -> float:
    with TemporaryDirectory() as scratch:
        source = Path(scratch, "texts.jsonl")
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        command = [sys.executable, "-m", "shem", "extract", source, "-o", f"{scratch}/corpus", "--json"]
        started = time.perf_counter()
        report = subprocess.run([*command, "--workers", "1"], check=True, stdout=subprocess.PIPE).stdout
        seconds = time.perf_counter() - started
    if failed := json.loads(report)["failed"]:
        sys.exit(f"{failed} documents failed, so the time means nothing.")
    return seconds


def spacy_seconds(texts: list[str], batch_size: int) -> float:
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.max_length = max(nlp.max_length, *map(len, texts))
    with threadpool_limits(1):
        started = time.perf_counter()
        for _ in nlp.pipe(texts, batch_size=batch_size):
            pass
        return time.perf_counter() - started


def main(inputs: list[str], words: int = 1_000_000, spacy_batch_size: int = 16) -> None:
    # shem's main process and its worker inherit this, and so share the one core.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    texts = opening_texts(inputs, words)
    words = sum(len(text.split()) for text in texts)
    ours, stock = shem_seconds(texts), spacy_seconds(texts, spacy_batch_size)
    print(f"{words:,} words in {len(texts):,} documents")
    print(f"shem: {words / ours:,.0f} words/s")
    print(f"spaCy: {words / stock:,.0f} words/s")
    print(f"shem is {stock / ours:.2f} times as fast (target {TARGET_RATIO}, aim {AIM})")
    raise typer.Exit(0 if stock / ours >= TARGET_RATIO else 1)


if __name__ == "__main__":
    typer.run(main)
