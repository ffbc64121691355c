"""The figures that a sweep takes of each model: the paper's, and those that check them."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from shem.model import Model
from shem.model.ranking import knows_topics
from shem.nn.latents import BASE_LAYER, COMPRESSION_LAYER
from shem.tasks import Report, Sample, cloze, evaluate_perplexity, missing
from shem.tasks.cloze import items as cloze_items
from shem.tasks.missing.removals import removals
from shem.tasks.missing.scenario import evaluate_scenario
from shem.tasks.perplexity import EXACT
from shem.tasks.report import credit
from shem.tasks.sampling import CHAIN_LENGTH

_FROM_REPORTS = {
    (BASE_LAYER, "reconstruction"): "reconstruction, base",
    (COMPRESSION_LAYER, "reconstruction"): "reconstruction, compression",
    (EXACT, "likelihood"): "true perplexity",
    (BASE_LAYER, "frames inferred"): "frames inferred",
    (BASE_LAYER, "one event hidden"): "missing, base",
    (COMPRESSION_LAYER, "one event hidden"): "missing, compression",
    (missing.FILL, "verb recall at 10"): "verb recall at 10",
}
_FROM_CLOZE = {cloze.LIKELIHOOD: "cloze, likelihood", cloze.RATIO: "cloze, ratio", cloze.RANK: "cloze, rank"}
MEASURES = [*_FROM_REPORTS.values(), *_FROM_CLOZE.values()]


def _reports(model: Model, corpus: Path, sample: Sample) -> Iterable[Report]:
    yield from evaluate_perplexity(model, corpus, sample)
    # Few documents have two events of one scenario, so all are searched.
    stories = replace(sample, limit=sys.maxsize).stories(corpus, CHAIN_LENGTH)
    yield from evaluate_scenario(model, str(corpus), stories, sample)
    if model.generates:
        items = removals(stories[: sample.limit], sample)
        yield missing.evaluate_recall(model, corpus, items, counted_baselines=False)[0]


def measure(model: Model, corpus: Path, sample: Sample) -> dict[str, float]:
    """Those of `MEASURES` that the model's preset has."""
    figures = (figure for report in _reports(model, corpus, sample) for figure in report.figures)
    found = {_FROM_REPORTS[key]: f.value for f in figures if (key := (f.system, f.metric)) in _FROM_REPORTS}
    items = cloze_items.build_items(sample.stories(corpus, cloze_items.CHAIN_LENGTH), sample)["inverse"]
    scores = cloze.likelihood_scores(model, items)
    if knows_topics(model.scorer):
        scores |= cloze.rank_scores(model, items)
    return found | {
        _FROM_CLOZE[name]: 100 * sum(map(credit, rows)) / len(rows) for name, rows in scores.items()
    }
