"""Rebuild shem/segmentation/data: the weights of `combined`, and the counts behind the tree of `dimensions`.

    python scripts/build/segmenter.py WIKIPEDIA GUTENBERG

WIKIPEDIA is a folder of *.jsonl.gz with a "text" field and a paragraph to a line. GUTENBERG is NLTK's
corpus of that name. It prints F1 on held-out stories, from which the threshold is chosen too.
"""

import json
from collections import Counter
from pathlib import Path

import boundary_data
import numpy as np
import typer
from boundary_data import LABELLED, Example
from safetensors.numpy import save
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from shem.segmentation import Signal
from shem.segmentation.choosing import choose
from shem.segmentation.evidence import features
from shem.segmentation.evidence.parsed import Parsed, parse_units
from shem.segmentation.evidence.ratings import derive_ratings
from shem.segmentation.methods.combined import Names, Weights

FOLDER = Path(__file__).parents[2] / "shem" / "segmentation" / "data"
FOLDS, RAREST, NETWORKS, HIDDEN, EPOCHS = 3, 8, 3, 32, 12
# Only the labelled stories mark events as such. The other sources are plentiful, but mark something near.
LABELLED_WEIGHT, OTHER_WEIGHT, USUAL_RATE = 5, 0.5, 0.17
WORDING_SCALE, QUIRK_SCALE, SOURCE_SCALE = 0.7, 0.5, 3


def common_names(stories: list[list[Parsed]]) -> Names:
    def common(marks_of) -> list[str]:
        counts = Counter(mark for units in stories for marks in marks_of(units) for mark in marks)
        return sorted(mark for mark, count in counts.items() if count >= RAREST)

    return Names(list(features.measures(stories[0])), common(features.cues), common(features.wording))


def fit(evidence, starts: np.ndarray, sources: np.ndarray, dense: int) -> Weights:
    """The mean, in log-odds, of a logistic regression and of a few small networks."""
    weights = np.where(np.isin(sources, LABELLED), LABELLED_WEIGHT, OTHER_WEIGHT)
    members = sources[:, None] == np.unique(sources)
    others = members[:, ~np.isin(np.unique(sources), LABELLED)]
    scale = np.where(np.arange(evidence.shape[1]) < dense, 1, WORDING_SCALE)
    # Each source has a rate of its own, and each other source a copy of the columns for its quirks.
    quirks = [sparse.diags_array(QUIRK_SCALE * rows) @ evidence[:, :dense] for rows in others.T]
    columns = sparse.hstack([evidence * scale, *quirks, SOURCE_SCALE * members], format="csr")
    linear = LogisticRegression(C=0.025, max_iter=300).fit(columns, starts, weights)
    rates = members @ [starts[rows].mean() for rows in members.T]
    evened = weights * np.where(starts, USUAL_RATE / rates, (1 - USUAL_RATE) / (1 - rates))
    networks = [MLPClassifier((HIDDEN,), alpha=0.1, random_state=seed) for seed in range(NETWORKS)]
    inputs, draws = evidence[:, :dense].toarray(), np.random.default_rng(0)
    for network in networks * EPOCHS:
        order = draws.permutation(len(starts))
        network.partial_fit(inputs[order], starts[order], sample_weight=evened[order], classes=[False, True])
    return Weights(
        linear=linear.coef_[0, : len(scale)] * scale / 2,
        hidden=np.hstack([network.coefs_[0] for network in networks]),
        hidden_bias=np.hstack([network.intercepts_[0] for network in networks]),
        output=np.hstack([network.coefs_[1][:, 0] for network in networks]) / (2 * NETWORKS),
        bias=(linear.intercept_ + np.mean([network.intercepts_[1] for network in networks])) / 2,
    )


def fit_stories(examples: list[Example], evidence: list, numbers: list[int], dense: int) -> Weights:
    return fit(
        sparse.vstack([evidence[n][1:] for n in numbers], format="csr"),
        np.concatenate([examples[n].starts[1:] for n in numbers]),
        np.array([examples[n].source for n in numbers for _ in examples[n].starts[1:]]),
        dense,
    )


def main(wikipedia: Path, gutenberg: Path) -> None:
    examples = [
        *boundary_data.labelled(),
        *boundary_data.joined_stories(80),
        *boundary_data.wikipedia(wikipedia, 300),
        *boundary_data.novels(gutenberg),
    ]
    stories = [parse_units(example.stream) for example in examples]
    names, numbers = common_names(stories), range(len(examples))
    evidence, dense = list(map(names.evidence, stories)), len(names.measures) + len(names.cues)
    folds = [
        fit_stories(examples, evidence, [n for n in numbers if n % FOLDS != fold], dense)
        for fold in range(FOLDS)
    ]
    held_out = [folds[n % FOLDS].probabilities(evidence[n]) for n in numbers]
    labelled = [n for n in numbers if examples[n].source in LABELLED]

    def found(n: int, threshold: float) -> list[int]:
        return choose(Signal(held_out[n], threshold=threshold))

    def exact_f1(threshold: float) -> float:
        return boundary_data.f1([(examples[n], found(n, threshold)) for n in labelled], tolerance=0)

    threshold = max((step / 20 for step in range(2, 17)), key=exact_f1)
    print("With the right number of boundaries:")
    boundary_data.print_scores(
        [(one, choose(Signal(p), count=one.count)) for one, p in zip(examples, held_out, strict=True)]
    )
    print(f"With its own number, at a threshold of {threshold}:")
    boundary_data.print_scores([(examples[n], found(n, threshold)) for n in numbers])

    weights = fit_stories(examples, evidence, list(numbers), dense)
    halved = {name: part.astype(np.float16) for name, part in weights._asdict().items()}
    (FOLDER / "combined.safetensors").write_bytes(save(halved))
    described = {"threshold": threshold, "names": names._asdict()}
    (FOLDER / "combined.json").write_text(json.dumps(described, separators=(",", ":")) + "\n")
    rows = np.vstack([np.c_[derive_ratings(stories[n]), examples[n].starts][1:] for n in labelled])
    counts = Counter("".join(map(str, row)) for row in rows.astype(int))
    (FOLDER / "dimensions.json").write_text(json.dumps(counts, sort_keys=True) + "\n")


if __name__ == "__main__":
    typer.run(main)
