"""Inverse cloze against training time, for networks whose steps cannot be compared.

    python scripts/benchmarks/learning_curve.py CORPUS --seconds 30 --seconds 120

One run of each preset is stopped at each time, scored on the validation split, and resumed.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import shem
from shem.tasks import Sample, cloze
from shem.tasks.cloze import items as cloze_items
from shem.tasks.report import credit, percentage


def main(
    corpus: Path,
    seconds: Annotated[list[int], typer.Option()],
    preset: Annotated[list[str] | None, typer.Option()] = None,
    limit: int = 500,
) -> None:
    sample = Sample("validation", limit)
    items = cloze_items.build_items(sample.stories(corpus, cloze_items.CHAIN_LENGTH), sample)["inverse"]
    for name in preset or ["base", "paper"]:
        with TemporaryDirectory() as scratch:
            folder, spent = Path(scratch, "model"), 0.0
            for mark in sorted(seconds):
                report = shem.train(
                    corpus, folder, preset=name, max_time=max(mark - spent, 1), progress=False
                )
                spent += report.seconds
                (scores,) = cloze.rank_scores(shem.load(folder), items).values()
                figure = percentage(name, "accuracy", list(map(credit, scores)))
                print(
                    f"{name}: {spent:.0f} s, {report.chains_seen:,} chains, "
                    f"{figure.value:.1f} ({figure.low:.1f} to {figure.high:.1f})",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
