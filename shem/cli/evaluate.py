"""`shem evaluate`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shem.cli.output import AsJson, ModelOption, print_json, print_table, progress, results
from shem.errors import ShemError
from shem.files import require_new, staged

if TYPE_CHECKING:
    from shem.tasks import Figure, Report

_ENCODER_HELP = "A sentence-transformers baseline for cloze and similarity, or none."


class Task(StrEnum):
    PERPLEXITY = "perplexity"
    CLOZE = "cloze"
    MISSING = "missing"
    SIMILARITY = "similarity"
    FRAMES = "frames"


def evaluate(
    task: Annotated[Task, typer.Argument(case_sensitive=False)],
    data: Annotated[
        list[Path], typer.Argument(help="Corpora, public benchmark files, or FrameNet's folder.")
    ],
    model: ModelOption = None,
    encoder: Annotated[
        str | None, typer.Option(help=_ENCODER_HELP, show_default="all-MiniLM-L6-v2 for similarity")
    ] = None,
    language_model: Annotated[
        str | None, typer.Option(help="An infilling baseline for missing, such as facebook/bart-base.")
    ] = None,
    split: Annotated[str, typer.Option(help="The split of a corpus.")] = "test",
    limit: Annotated[int, typer.Option(min=2, help="Most documents to take from a corpus.")] = 2000,
    seed: Annotated[int, typer.Option(help="Decides which items are built.")] = 0,
    predictions: Annotated[Path | None, typer.Option(help="A new JSON Lines file for every item.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model beside its baselines, with 95% intervals."""
    if predictions is not None:
        require_new(predictions)
    for path in data:
        if not path.exists():
            raise ShemError(f"There is no file or folder {path}.")
    from shem import tasks
    from shem.model.loading import is_sentence_encoder, load

    loaded, sample = cache(lambda: load(model)), tasks.Sample(split.lower(), limit, seed)
    embedder = cache(lambda: model if model and is_sentence_encoder(model) else loaded())
    given = {} if encoder is None else {"encoder": None if encoder.lower() == "none" else encoder}
    runners: dict[Task, Callable[[Path], list[Report]]] = {
        Task.PERPLEXITY: lambda path: tasks.evaluate_perplexity(loaded(), path, sample),
        Task.CLOZE: lambda path: tasks.evaluate_cloze(loaded(), path, sample, **given),
        Task.MISSING: lambda path: tasks.evaluate_missing(loaded(), path, sample, language_model),
        Task.SIMILARITY: lambda path: tasks.evaluate_similarity(embedder(), path, **given),
        Task.FRAMES: tasks.evaluate_frames,
    }
    with progress.status(f"Evaluating {task}"):
        reports = [report for path in data for report in runners[task](path)]
    if predictions is not None:
        _write_predictions(predictions, reports)
    if as_json:
        print_json({"task": task, "reports": [_summary(report) for report in reports]})
    else:
        for report in reports:
            _print_report(report)


def _write_predictions(path: Path, reports: Sequence["Report"]) -> None:
    with staged(path) as draft, draft.open("w", encoding="utf-8") as file:
        for report in reports:
            for record in report.predictions:
                print(json.dumps({"benchmark": report.name, "data": report.data} | record), file=file)


def _summary(report: "Report") -> dict[str, object]:
    names = "name", "data", "items", "notes", "seconds"
    return {name: getattr(report, name) for name in names} | {"figures": list(map(asdict, report.figures))}


def _row(figure: "Figure") -> list[str]:
    digits = 2 if figure.metric.startswith(("spearman", "AUC")) else 1
    value, low, high = (f"{number:.{digits}f}" for number in (figure.value, figure.low, figure.high))
    return [figure.metric, figure.system, value, f"{low} to {high}"]


def _print_report(report: "Report") -> None:
    title = f"{report.name[0].upper()}{report.name[1:]}: {report.items:,} items from {report.data}"
    print_table(["measure", "system", "value", "95% interval"], map(_row, report.figures), title)
    for note in report.notes:
        results.print(note, style="dim")
    results.print()
