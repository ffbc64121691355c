"""`shem.sweep`: trains and measures each run of a grid, once."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from shem.corpus.storage import Corpus
from shem.errors import ShemError, differences
from shem.experiments.grid import Run, expand, layered
from shem.experiments.measures import measure
from shem.experiments.plots import write_plots
from shem.experiments.summary import Row, summarise, write_tables
from shem.files.manifest import read_manifest
from shem.files.reading import StrPath
from shem.files.writing import require_vacant, write_json
from shem.model import load
from shem.tasks import Sample
from shem.tasks.cloze import items as cloze_items
from shem.training import train
from shem.training.callbacks import Diverged
from shem.training.processes import best_device
from shem.training.settings import given_settings
from shem.training.workspace import Busy, Workspace, locked

log = logging.getLogger(__name__)
_MANIFEST, _FORMAT_VERSION = "sweep.json", 1


def _claim(folder: Path, terms: dict[str, Any]) -> None:
    """The runs of one table must have the same corpus, steps and items."""
    if not (folder / _MANIFEST).exists():
        require_vacant(folder, in_place=True)
        write_json(folder / _MANIFEST, {"format": "shem-sweep", "format_version": _FORMAT_VERSION} | terms)
    before = read_manifest(folder / _MANIFEST, "sweep", _FORMAT_VERSION)
    if changed := differences(before, terms):
        raise ShemError(f"{folder} holds another sweep: {changed}. Choose a new folder.")


def _require_measurable(runs: list[Run]) -> None:
    for settings, _ in runs:
        losses = settings.weights.under(settings.objective)
        if settings.preset in ("bart", "swcc") or "base_rebuild" not in losses:
            raise ShemError(
                "A sweep measures perplexity and cloze, which models that only embed do not have. Leave out "
                "bart, swcc and the contrastive objective."
            )


def _finish(
    run: Run, corpus: Path, folder: Path, steps: int, sample: Sample, wait: bool, progress: bool
) -> dict[str, float]:
    """The run's figures, from its file if it is done. One that diverged has none."""
    model, result = folder / "runs" / run.name, folder / "runs" / f"{run.name}.json"
    with locked(folder / "runs" / ".locks" / run.name, wait):
        if not result.exists():
            log.info("%s: %s", run.name, ", ".join(f"{k} {v}" for k, v in run.label.items() if v is not None))
            # Patience would stop some runs sooner than others.
            settings: dict[str, Any] = run.settings.model_dump() | {"patience": steps + 1}
            try:
                train(corpus, model, max_steps=steps, progress=progress, **settings)
                write_json(result, measure(load(model, best_device()), corpus, sample))
            except Diverged:
                write_json(result, {})
        Workspace(model).checkpoint.unlink(missing_ok=True)
        return json.loads(result.read_bytes())


def sweep(
    corpus: StrPath,
    output: StrPath,
    *,
    grid: StrPath | None = None,
    split: str = "validation",
    limit: int = 2000,
    progress: bool = True,
    **settings: Any,
) -> list[Row]:
    """Train every combination of the settings, any of which may be a list, for `max_steps` steps each.

    `settings` override those in the file `grid`. Tables, plots and models go in `output`. The same call
    resumes, and several at once share the runs between them.
    """
    given, folder = layered(given_settings(grid), settings), Path(output).resolve()
    steps = given.pop("max_steps", None)
    if not isinstance(steps, int) or steps < 1:
        raise ShemError("A sweep needs max_steps, a whole number above zero, so that every run has as many.")
    runs, sample, source = expand(given), Sample(split.lower(), limit), Corpus(corpus)
    _require_measurable(runs)
    # A split too small to measure on is better found now than after the first run.
    sample.stories(source.folder, cloze_items.CHAIN_LENGTH)
    _claim(folder, {"corpus": source.fingerprint, "max_steps": steps, "split": sample.split, "limit": limit})
    for run in sorted(runs, key=lambda run: run.settings.seed):
        with suppress(Busy):
            _finish(run, source.folder, folder, steps, sample, False, progress)
    results = [(run, _finish(run, source.folder, folder, steps, sample, True, progress)) for run in runs]
    if diverged := [run.name for run, figures in results if not figures]:
        log.warning("These runs diverged, and are left out of the means: %s.", ", ".join(diverged))
    if len({run.settings.network.participants for run in runs}) > 1:
        log.warning("These models have different vocabularies, so their perplexities do not compare.")
    rows = summarise(results)
    write_tables(folder, results, rows)
    write_plots(folder, rows)
    return rows
