"""Missing events: does `fill` find the event that was removed."""

import time
from pathlib import Path

import numpy as np

from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import VERB
from shem.errors import ShemError
from shem.events import BLANK, Event, identity, word_key
from shem.extraction import tag_frames
from shem.files.reading import StrPath
from shem.model import Model
from shem.model.gap_finding import gap_scorer
from shem.tasks.baselines import VerbBigrams
from shem.tasks.missing.infilling import Infiller
from shem.tasks.missing.locating import evaluate_gaps
from shem.tasks.missing.removals import Removal, removals
from shem.tasks.missing.scenario import evaluate_scenario
from shem.tasks.report import Figure, Report, percentage
from shem.tasks.sampling import CHAIN_LENGTH, Sample

_CUTOFFS = (1, 10)
_MATCHED_ON = {"verb": lambda e: word_key(e.verb), "frame": lambda e: e.frame, "event": identity}
FILL, _FREQUENCY, _BIGRAMS = "shem fill", "verb frequency", "two-sided verb bigrams"
Proposals = dict[str, list[list[Event]]]


def _counted(model: Model, data: Path, items: list[Removal], k: int) -> Proposals:
    verbs = {_FREQUENCY: [model.vocabulary.listed(VERB)[:k]] * len(items)}
    if data.is_dir() and next(Corpus(data).tables("train"), None) is not None:
        bigrams = VerbBigrams(Corpus(data))
        verbs[_BIGRAMS] = [bigrams.likeliest(item.verb(-1), item.verb(1), k) for item in items]
    distinct = list({verb for rows in verbs.values() for row in rows for verb in row})
    events = dict(zip(distinct, tag_frames([Event(verb, frame=BLANK) for verb in distinct]), strict=True))
    return {system: [[events[verb] for verb in row] for row in rows] for system, rows in verbs.items()}


def _recalls(items: list[Removal], proposals: Proposals, chances: list[list[float]]) -> list[Figure]:
    figures = []
    for part, key in _MATCHED_ON.items():
        # An event with no frame counts only for its verb and as a whole.
        wanted = [key(item.removed) for item in items]
        scorable = [answer is not None for answer in wanted]
        for cutoff in _CUTOFFS:
            metric = f"{part} recall at {cutoff}"
            for system, rows in proposals.items():
                if part != "event" or system not in (_FREQUENCY, _BIGRAMS):
                    hits = [
                        answer in map(key, row[:cutoff]) for answer, row in zip(wanted, rows, strict=True)
                    ]
                    figures.append(percentage(system, metric, np.logical_and(hits, scorable), scorable))
            if part == "event":
                figures.append(
                    percentage("what fill expects", metric, [sum(row[:cutoff]) for row in chances])
                )
    return figures


def evaluate_recall(
    model: Model,
    data: Path,
    items: list[Removal],
    language_model: str | None = None,
    counted_baselines: bool = True,
) -> list[Report]:
    infiller, k = language_model and Infiller(language_model), max(_CUTOFFS)
    started = time.perf_counter()
    fills = model.fill_many([item.rest for item in items], [item.at for item in items], k)
    seconds = {FILL: time.perf_counter() - started}
    proposals = {FILL: [[fill.event for fill in row] for row in fills]}
    if counted_baselines:
        proposals |= _counted(model, data, items, k)
    if language_model and infiller:
        started = time.perf_counter()
        proposals[language_model] = [infiller.fill(item.rest, item.at, k) for item in items]
        seconds[language_model] = time.perf_counter() - started

    def report(name: str, numbers: list[int], seconds: dict[str, float]) -> Report:
        chosen = {system: [rows[n] for n in numbers] for system, rows in proposals.items()}
        chances = [[fill.probability for fill in fills[n]] for n in numbers]
        predictions = [
            items[n].record()
            | {"proposals": {system: [e.to_dict() for e in rows[n]] for system, rows in proposals.items()}}
            for n in numbers
        ]
        figures = _recalls([items[n] for n in numbers], chosen, chances)
        speeds = [
            f"{system}: {len(numbers) / taken:,.1f} gaps a second, "
            f"{sum(map(len, chosen[system])) / len(numbers):.1f} events a gap."
            for system, taken in seconds.items()
        ]
        return Report(name, str(data), figures, predictions, speeds, seconds)

    reports = [report("missing events", list(range(len(items))), seconds)]
    if alone := [number for number, item in enumerate(items) if item.is_own_sentence]:
        reports.append(report("missing events with no neighbour from the same sentence", alone, {}))
    return reports


def evaluate_missing(
    model: Model, data: StrPath, sample: Sample | None = None, language_model: str | None = None
) -> list[Report]:
    """One five-event chain from each document, with one event removed."""
    data, sample = Path(data), sample or Sample()
    stories = sample.stories(data, CHAIN_LENGTH)
    scenario = evaluate_scenario(model, str(data), stories, sample)
    if model.reconstructs and not model.generates:
        if not scenario:
            raise ShemError(
                f"The preset {model.preset} has only the scenario protocol, and no chain drawn from {data} "
                "has two events of one scenario. Raise --limit."
            )
        scenario[0].notes.append(f"The preset {model.preset} cannot predict events, so it has no recall.")
        return scenario
    reports = evaluate_recall(model, data, removals(stories, sample), language_model) + scenario
    if gap_scorer(model.runner) is not None:
        reports.append(evaluate_gaps(model, str(data), stories, sample))
    return reports
