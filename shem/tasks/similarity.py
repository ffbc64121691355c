"""Event similarity, from one embedding and its plain cosine."""

from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from shem.errors import ShemError
from shem.extraction import extract_many
from shem.files.reading import StrPath
from shem.model import Model
from shem.tasks.baselines import GENERAL_ENCODER, sentence_vectors
from shem.tasks.readers.rows import triple_event
from shem.tasks.readers.similarity import SimilarityItem, read_similarity
from shem.tasks.report import Figure, Report, bootstrap, credit, percentage


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Zero where either side is constant."""
    constant = np.ptp(first) == 0 or np.ptp(second) == 0
    return 0.0 if constant else float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])


def _cosines(rows: np.ndarray) -> np.ndarray:
    """Of each unit row at an even place with the row after it."""
    return (rows[::2] * rows[1::2]).sum(1)


def _own_vectors(model: Model, data: StrPath, items: list[SimilarityItem]) -> np.ndarray:
    given = [(item.id, event) for item in items for event in item.events]
    if len(given[0][1]) == 3:
        return model.embed([triple_event(*triple) for _, triple in given])
    chains = extract_many([text for _, (text,) in given])
    for place, (text,) in (entry for entry, events in zip(given, chains, strict=True) if not events):
        raise ShemError(
            f"{data}, {place}: found no event in {text[:80]!r}. Write a sentence, or use columns for "
            "the subject, verb and object."
        )
    return model.embed_chain_many(chains)


def evaluate_similarity(
    model: Model | str, data: StrPath, encoder: str | None = GENERAL_ENCODER
) -> list[Report]:
    """Accuracy on a file of hard pairs, or Spearman's correlation on a file of rated pairs.

    `model` may be the name of a sentence-transformers model. Two tricks do well on the hard files, so they
    are shown too: shared words, and the object's vector.
    """
    items = read_similarity(Path(data))
    events = [event for item in items for event in item.events]
    texts = [" ".join(filter(None, event)) for event in events]
    if isinstance(model, str):
        scores = {model: _cosines(sentence_vectors(model, texts))}
    else:
        scores = {"shem embed": _cosines(_own_vectors(model, data, items))}
    if encoder:
        name = Path(encoder).name
        scores[name] = _cosines(sentence_vectors(encoder, texts))
        if len(events[0]) == 3:
            objects = _cosines(sentence_vectors(encoder, [target for *_, target in events]))
            scores |= {f"{name} and its object": (scores[name] + objects) / 2, "object alone": objects}
    words = [set(text.lower().split()) for text in texts]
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
