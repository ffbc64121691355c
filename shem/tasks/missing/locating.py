"""Does `gaps` find where an event was removed, and whether one was."""

import numpy as np
from scipy.stats import rankdata

from shem.model import Model
from shem.tasks.missing.removals import removals
from shem.tasks.report import Figure, Report, bootstrap, percentage
from shem.tasks.sampling import CHAIN_LENGTH, Sample, Story

_PLACES = {"anywhere": range(CHAIN_LENGTH), "inside": range(1, CHAIN_LENGTH - 1)}


def _area_under_curve(cut: np.ndarray, whole: np.ndarray) -> float:
    """The chance that a cut chain scores above a whole one."""
    ranks = rankdata(np.concatenate([cut, whole]))[: len(cut)]
    return (ranks.mean() - (len(cut) + 1) / 2) / len(whole)


def evaluate_gaps(model: Model, data: str, stories: list[Story], sample: Sample) -> Report:
    """A chain that lost its first or last event is still a whole one, so those are also left out in turn."""
    figures = []
    predictions: list[dict[str, object]] = [{"id": name} for name, _ in stories]
    for where, places in _PLACES.items():
        items = removals(stories, sample, places)
        wholes = [item.chain[1:] if number % 2 else item.chain[:-1] for number, item in enumerate(items)]
        cut, whole = (
            np.array(model.gaps_many(chains))[:, places] for chains in ([i.rest for i in items], wholes)
        )
        truth = np.array([places.index(item.at) for item in items])
        area = bootstrap(_area_under_curve, cut.sum(1), whole.sum(1))
        figures += [
            percentage("shem gaps", f"located, {where}", cut.argmax(1) == truth),
            percentage("best fixed position", f"located, {where}", truth == np.bincount(truth).argmax()),
            Figure("shem gaps", f"AUC, {where}", *area),
        ]
        for record, item, *rows in zip(predictions, items, cut.tolist(), whole.tolist(), strict=True):
            record[where] = item.record() | dict(zip(["cut", "whole"], rows, strict=True))
    return Report("locating the gap", data, figures, predictions)
