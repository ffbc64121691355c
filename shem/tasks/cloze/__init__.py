"""Narrative cloze: pick the true continuation."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from shem.events import Chain, phrase
from shem.files.reading import StrPath
from shem.model import Model
from shem.model.ranking import Continuation, log_likelihoods
from shem.model.runner import regroup
from shem.tasks.baselines import sentence_vectors, shared_word_scores
from shem.tasks.cloze.items import CHAIN_LENGTH, build_items
from shem.tasks.readers.cloze import ClozeItem, read_cloze
from shem.tasks.report import Figure, Report, bootstrap, credit, percentage
from shem.tasks.sampling import Sample

RANK, RATIO, LIKELIHOOD = "shem rank", "shem likelihood ratio", "shem likelihood"
Scores = list[list[float]]


def _by_item(scores: Sequence[float], items: Sequence[ClozeItem]) -> Scores:
    return regroup(scores, (item.candidates for item in items))


def rank_scores(model: Model, items: Sequence[ClozeItem]) -> dict[str, Scores]:
    return {RANK: model.rank_many([item.context for item in items], [item.candidates for item in items])}


def likelihood_scores(model: Model, items: Sequence[ClozeItem]) -> dict[str, Scores]:
    """Plain likelihood favours common words. Its ratio to the likelihood with no context does not."""
    pairs = [Continuation(item.context, events) for item in items for events in item.candidates]
    given, alone = np.array(log_likelihoods(model.scorer, pairs)).T
    return {
        RATIO: _by_item((given - alone).tolist(), items),
        LIKELIHOOD: _by_item(given.tolist(), items),
    }


def _cosine(encoder: str, items: Sequence[ClozeItem]) -> dict[str, Scores]:
    def text(events: Chain) -> str:
        return ". ".join(map(phrase, events))

    contexts = sentence_vectors(encoder, [text(item.context) for item in items])
    candidates = sentence_vectors(encoder, [text(events) for item in items for events in item.candidates])
    repeated = np.repeat(contexts, [len(item.candidates) for item in items], axis=0)
    return {f"{Path(encoder).name} cosine": _by_item((repeated * candidates).sum(1).tolist(), items)}


def _report(name: str, data: Path, items: list[ClozeItem], model: Model, encoder: str | None) -> Report:
    scorers: dict[str, Callable[[Sequence[ClozeItem]], dict[str, Scores]]] = {
        "rank": partial(rank_scores, model),
        "likelihood": partial(likelihood_scores, model),
        **({"encoder": partial(_cosine, encoder)} if encoder else {}),
        "shared words": lambda items: {"shared words": shared_word_scores(items)},
    }
    scores, seconds = {}, {}
    for step, scorer in scorers.items():
        started = time.perf_counter()
        scores.update(scorer(items))
        seconds[step] = time.perf_counter() - started
    credits = {system: np.array([credit(row) for row in rows]) for system, rows in scores.items()}
    credits["chance"] = np.array([1 / len(item.candidates) for item in items])
    figures = [percentage(system, "accuracy", earned) for system, earned in credits.items()]
    figures += [
        Figure(system, "lead of rank", *bootstrap(np.mean, 100 * (credits[RANK] - credits[system])))
        for system in scores
        if system != RANK
    ]
    predictions = [
        {
            "id": item.id,
            "context": [event.to_dict() for event in item.context],
            "candidates": [[event.to_dict() for event in events] for events in item.candidates],
            "answer": 0,
            "scores": {system: rows[number] for system, rows in scores.items()},
            "credit": {system: credits[system][number] for system in scores},
        }
        for number, item in enumerate(items)
    ]
    return Report(f"{name} cloze", str(data), figures, predictions, seconds=seconds)


def evaluate_cloze(
    model: Model, data: StrPath, sample: Sample | None = None, encoder: str | None = None
) -> list[Report]:
    """A report for a public file, or one for each kind of item that a corpus gives.

    `encoder` names a sentence-transformers model whose cosine is scored on the same items.
    """
    data, sample = Path(data), sample or Sample()
    kinds = (
        build_items(sample.stories(data, CHAIN_LENGTH), sample) if data.is_dir() else dict([read_cloze(data)])
    )
    return [_report(kind, data, items, model, encoder) for kind, items in kinds.items() if items]
