"""Holds a trained model to its targets on a corpus's test split, and exits with 1 if it misses any.

    python scripts/benchmarks/quality.py CORPUS NYT_INVERSE_CLOZE_FILE [--model MODEL]

It also trains two short runs, to compare the frames inferred at ε = 0.2 and 0.9.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

import shem
from shem import tasks
from shem.tasks.baselines import GENERAL_ENCODER


def frames_inferred(corpus: Path, observe: float, steps: int) -> tasks.Figure:
    with TemporaryDirectory() as scratch:
        shem.train(corpus, Path(scratch, "model"), observe=observe, max_steps=steps)
        (report,) = tasks.evaluate_perplexity(shem.load(Path(scratch, "model")), corpus)
    figure = next(figure for figure in report.figures if figure.metric == "frames inferred")
    print(f"ε = {observe}: {figure.value:.2f}% of frames inferred ({figure.low:.2f} to {figure.high:.2f})")
    return figure


def checks(corpus: Path, model: shem.Model, nyt: Path, steps: int) -> Iterator[tuple[str, float, bool]]:
    started = time.perf_counter()
    tasks.evaluate_cloze(model, nyt)
    seconds = time.perf_counter() - started
    yield "seconds for the NYT items, under 30", seconds, seconds < 30

    cloze = {report.name: report for report in tasks.evaluate_cloze(model, corpus, encoder=GENERAL_ENCODER)}
    lead = cloze["inverse cloze"].value("all-MiniLM-L6-v2 cosine", "lead of rank")
    yield "inverse cloze lead over MiniLM, at least 3", lead, lead >= 3
    order = cloze["shuffled cloze"].value("shem rank", "accuracy")
    yield "true order preferred, at least 70%", order, order >= 70

    fills, *_, gaps = tasks.evaluate_missing(model, corpus)
    ours, bigrams = (
        fills.value(system, "verb recall at 10") for system in ("shem fill", "two-sided verb bigrams")
    )
    yield "verb recall at 10 over that of bigrams, at least 1.25", ours / bigrams, ours >= 1.25 * bigrams
    ours, fixed = (gaps.value(system, "located, inside") for system in ("shem gaps", "best fixed position"))
    yield "gaps located over the best position, at least 1.3", ours / fixed, ours >= 1.3 * fixed
    area = gaps.value("shem gaps", "AUC, inside")
    yield "AUC of cut against whole chains, at least 0.6", area, area >= 0.6

    (report,) = tasks.evaluate_perplexity(model, corpus)
    for layer in "base layer", "compression layer":
        ratio = report.value(layer, "shuffled latents") / report.value(layer, "reconstruction")
        yield f"{layer} perplexity with shuffled latents, at least 1.2 times", ratio, ratio >= 1.2

    few, most = (frames_inferred(corpus, observe, steps) for observe in (0.2, 0.9))
    yield (
        "points of frames gained from ε = 0.2 to 0.9, intervals apart",
        most.value - few.value,
        most.low > few.high,
    )


def main(corpus: Path, nyt: Path, model: str | None = None, steps: int = 500) -> None:
    missed = False
    for target, value, passed in checks(corpus, shem.load(model), nyt, steps):
        print(f"{'pass' if passed else 'FAIL'}  {value:6.2f}  {target}", flush=True)
        missed |= not passed
    raise typer.Exit(int(missed))


if __name__ == "__main__":
    typer.run(main)
