"""Training speed and memory of `base` and `paper`, beside another trainer timed in the same run.

    python scripts/benchmarks/training_speed.py CORPUS --peer "COMMAND"

COMMAND trains the peer, and prints its five-event chains a second on its last line.
Exits with 1 if shem falls short of its targets.
"""

import json
import shlex
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer
from measuring import SHEM, measured
from torch.utils.flop_counter import FlopCounterMode

from shem.corpus.cache import CorpusCache
from shem.corpus.storage import Corpus
from shem.training.data import ChainData
from shem.training.settings import resolve_settings
from shem.training.start import from_nothing

TARGET_RATIOS = {"base": 100, "paper": 5}
PAPERS_CHAINS, LONGEST_PASS_MINUTES = 457_000, 15


def operations_a_chain(corpus: Path, preset: str) -> float:
    """Those of the matrix products, forwards and backwards."""
    settings, cache = resolve_settings(None, {"preset": preset}), CorpusCache(Corpus(corpus))
    network, vocabulary, *_ = from_nothing(cache, settings)
    batch = ChainData(cache, vocabulary, settings).training.batch(0).to(torch.device("meta"))
    with FlopCounterMode(display=False) as counter:
        terms = network.to("meta").losses(batch, torch.Generator(), settings.weights.under("both").keys())
        sum(terms.values()).backward()
    return counter.get_total_flops() / len(batch.mask)


def product_rate(precision: str) -> float:
    """The best of a few large square products, in operations a second."""
    device, size = ("cuda", 8192) if torch.cuda.is_available() else ("cpu", 2048)
    matrix, seconds = torch.randn(size, size, dtype=getattr(torch, precision), device=device), []
    for _ in range(10):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds)


def main(
    corpus: Path,
    preset: Annotated[list[str] | None, typer.Option()] = None,
    peer: str | None = None,
    seconds: int = 120,
    precision: str = "auto",
) -> None:
    passed, theirs = True, measured(shlex.split(peer)) if peer else None
    if theirs:
        print(f"peer: {float(theirs.last_line):,.1f} chains/s, {theirs.resident_gb:.2f} GB")
    for name in preset or TARGET_RATIOS:
        with TemporaryDirectory() as scratch:
            config = Path(scratch, "settings.json")
            config.write_text(json.dumps({"preset": name, "precision": precision}))
            options = ["-o", f"{scratch}/model", "--max-time", seconds, "--config", config, "--json"]
            ours = measured([*SHEM, "train", corpus, *options])
        report = json.loads(ours.last_line)
        speed, best = report["chains_per_second"], product_rate(report["precision"])
        attained, minutes = speed * operations_a_chain(corpus, name), PAPERS_CHAINS / speed / 60
        print(f"{name}: {speed:,.1f} chains/s in {report['precision']}, {ours.resident_gb:.2f} GB")
        print(f"  {attained / 1e9:.0f} GFLOP/s, {attained / best:.0%} of the machine's {best / 1e9:.0f}")
        print(f"  {PAPERS_CHAINS:,} chains take {minutes:.1f} minutes")
        passed &= name != "base" or minutes < LONGEST_PASS_MINUTES
        if theirs:
            ratio = speed / float(theirs.last_line)
            print(f"  {ratio:,.1f} times the peer (target {TARGET_RATIOS[name]})")
            passed &= ratio >= TARGET_RATIOS[name] and ours.resident_gb < theirs.resident_gb
    raise typer.Exit(0 if passed else 1)


if __name__ == "__main__":
    typer.run(main)
