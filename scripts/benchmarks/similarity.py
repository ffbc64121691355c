"""Similarity of several models, such as the seeds of one recipe, and their mean.

    python scripts/benchmarks/similarity.py PUBLIC_FOLDER [MODEL...]

PUBLIC_FOLDER has hard.txt, hard_extend.txt and transitive.txt. A model is shem's or sentence-transformers';
with none, it is the one in the package. Exits with 1 if the mean misses a target.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import shem
from shem.model.loading import is_sentence_encoder
from shem.tasks import evaluate_similarity

PUBLIC_TARGETS = {"hard": 70, "hard_extend": 65, "transitive": 0.74}
OWN_TARGETS = {"subject": 50, "verb": 50, "roles": 50}


def main(public: Path, models: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    files = [public / f"{name}.txt" for name in PUBLIC_TARGETS]
    files += [Path(__file__).with_suffix("") / f"{name}.txt" for name in OWN_TARGETS]
    targets, rows = PUBLIC_TARGETS | OWN_TARGETS, []
    print(*targets, sep="\t")
    for name in models or [None]:
        model = name if name and is_sentence_encoder(name) else shem.load(name)
        rows.append([evaluate_similarity(model, path, None)[0].figures[0].value for path in files])
        print(*(f"{value:.3g}" for value in rows[-1]), name or "shipped", sep="\t", flush=True)
    means = np.mean(rows, axis=0)
    print(*(f"{value:.3g}" for value in means), "mean", sep="\t")
    raise typer.Exit(int(any(means < list(targets.values()))))


if __name__ == "__main__":
    typer.run(main)
