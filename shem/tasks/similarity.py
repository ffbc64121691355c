"""Event similarity, from one embedding and its plain cosine."""

from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from shem.files import StrPath
from shem.model import Model
from shem.tasks.baselines import GENERAL_ENCODER, sentence_vectors
from shem.tasks.public_files import read_similarity, triple_event
from shem.tasks.report import Figure, Report, bootstrap, credit, percentage


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Zero where either side is constant."""
    constant = np.ptp(first) == 0 or np.ptp(second) == 0
    return 0.0 if constant else float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])


def _cosines(rows: np.ndarray) -> np.ndarray:
    """Of each unit row at an even place with the row after it."""
    return (rows[::2] * rows[1::2]).sum(1)


def evaluate_similarity(model: Model, data: StrPath, encoder: str | None = GENERAL_ENCODER) -> list[Report]:
    """Accuracy on a file of hard pairs, or Spearman's correlation on a file of rated pairs.

    Two tricks do well on the hard files, so they are shown too: shared words, and the object's vector.
    """
    items = read_similarity(Path(data))
    triples = [triple for item in items for triple in item.triples]
    scores = {"shem embed": _cosines(model.embed([triple_event(*triple) for triple in triples]))}
    if encoder:
        name = Path(encoder).name
        sentences = _cosines(sentence_vectors(encoder, [" ".join(triple) for triple in triples]))
        objects = _cosines(sentence_vectors(encoder, [target for *_, target in triples]))
        scores |= {
            name: sentences,
            f"{name} and its object": (sentences + objects) / 2,
            "object alone": objects,
        }
    words = [set(" ".join(triple).lower().split()) for triple in triples]
    scores["fewer shared words"] = np.array(
        [-len(a & b) for a, b in zip(words[::2], words[1::2], strict=True)]
    )

    by_item = {system: values.reshape(len(items), -1).tolist() for system, values in scores.items()}
    ratings = [item.rating for item in items if item.rating is not None]
    if ratings:
        figures = [
            Figure(system, "spearman", *bootstrap(_spearman, values, ratings))
            for system, values in scores.items()
        ]
    else:
        figures = [
            percentage(system, "accuracy", list(map(credit, rows))) for system, rows in by_item.items()
        ]
    predictions = [
        item._asdict() | {"scores": {system: rows[number] for system, rows in by_item.items()}}
        for number, item in enumerate(items)
    ]
    return [Report("rated similarity" if ratings else "hard similarity", str(data), figures, predictions)]
