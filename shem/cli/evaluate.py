"""`shem evaluate`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from shem.cli.fill import TextColumnOption
from shem.cli.output import AsJson, ModelOption, print_json, print_table, printable, progress, results
from shem.cli.segment import (
    GranularityOption,
    MethodOption,
    PlotOption,
    SettingsOption,
    TimesOption,
    method_settings,
)
from shem.errors import ShemError
from shem.files.writing import require_new, staged

if TYPE_CHECKING:
    from shem.tasks import Figure, Report
    from shem.tasks.boundaries import BoundaryReport

_ENCODER_HELP = "A sentence-transformers baseline for cloze and similarity, or none."

_BOUNDARY_OPTIONS = (
    "human human_column unit lag method granularity count settings tolerance folds times text_column plot"
)


class Task(StrEnum):
    PERPLEXITY = "perplexity"
    CLOZE = "cloze"
    MISSING = "missing"
    SIMILARITY = "similarity"
    FRAMES = "frames"
    BOUNDARIES = "boundaries"


def evaluate(
    context: typer.Context,
    task: Annotated[Task, typer.Argument(case_sensitive=False)],
    data: Annotated[
        list[Path], typer.Argument(help="Corpora, public benchmark files, FrameNet's folder, or stories.")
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
    seed: Annotated[int, typer.Option(min=0, help="Decides which items are built.")] = 0,
    predictions: Annotated[Path | None, typer.Option(help="A new JSON Lines file for every item.")] = None,
    as_json: AsJson = False,
    human: Annotated[
        Path | None, typer.Option(help="For boundaries, as is all below: people's, as a list or presses.")
    ] = None,
    human_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that has people's boundaries.")
    ] = None,
    unit: Annotated[
        str | None, typer.Option(help="What --human counts: ms, s, row, index, word or character.")
    ] = None,
    lag: Annotated[
        float | None, typer.Option(min=0, max=60, help="Seconds that people took to press.")
    ] = None,
    method: MethodOption = None,
    granularity: GranularityOption = None,
    count: Annotated[
        str | None,
        typer.Option("--count", "-n", help="This many boundaries, or human for as many as people's."),
    ] = None,
    settings: SettingsOption = None,
    tolerance: Annotated[
        int | None,
        typer.Option(min=0, help="How many units off a hit may be.", show_default="1; a second of video"),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="For a method that is fitted.", show_default="5")
    ] = None,
    times: TimesOption = None,
    text_column: TextColumnOption = None,
    plot: PlotOption = None,
) -> None:
    """Score a model beside its baselines, with 95% intervals."""
    if predictions is not None:
        require_new(predictions)
    for path in data:
        if not path.exists():
            raise ShemError(f"There is no file or folder {path}.")
    for option in context.command.params if task != Task.BOUNDARIES else ():
        if option.name in _BOUNDARY_OPTIONS.split() and context.params[option.name] not in (None, (), []):
            raise ShemError(f"{option.opts[0]} is for boundaries, not for {task}.")
    if len(data) > 1 and (human or times or plot):
        raise ShemError("--human, --times and --plot are for one story. Evaluate each by itself.")
    if human is None and (unit or lag):
        raise ShemError("--unit and --lag describe the file given with --human.")
    from shem import tasks
    from shem.model.loading import is_sentence_encoder, load

    loaded, sample = cache(lambda: load(model)), tasks.Sample(split.lower(), limit, seed)
    embedder = cache(lambda: model if model and is_sentence_encoder(model) else loaded())
    given = {} if encoder is None else {"encoder": None if encoder.lower() == "none" else encoder}

    def boundaries(path: Path) -> Sequence["Report"]:
        from shem.segmentation import read_stream
        from shem.segmentation.plotting import check_plot_path
        from shem.segmentation.registry import method_for
        from shem.segmentation.video import with_frames
        from shem.tasks.readers.boundaries import own_boundaries

        if plot:
            check_plot_path(plot)
        stream = with_frames(read_stream(path, text_column, times))
        people = (
            tasks.read_human(human, stream, unit, human_column, lag or 0)
            if human
            else own_boundaries(path, stream, human_column)
        )
        _, chosen = method_for(stream.kind, method, method_settings(settings, model))
        wanted = int(count) if count and count.isdecimal() else count and count.lower()
        options: dict[str, Any] = {
            "count": wanted,
            "granularity": granularity,
            "tolerance": tolerance,
            "folds": folds,
        }
        options = {name: value for name, value in options.items() if value is not None}
        (report,) = tasks.evaluate_boundaries(stream, people, chosen, seed=seed, name=str(path), **options)
        if plot:
            report.plot(plot)
        return [report]

    runners: dict[Task, Callable[[Path], Sequence[Report]]] = {
        Task.PERPLEXITY: lambda path: tasks.evaluate_perplexity(loaded(), path, sample),
        Task.CLOZE: lambda path: tasks.evaluate_cloze(loaded(), path, sample, **given),
        Task.MISSING: lambda path: tasks.evaluate_missing(loaded(), path, sample, language_model),
        Task.SIMILARITY: lambda path: tasks.evaluate_similarity(embedder(), path, **given),
        Task.FRAMES: tasks.evaluate_frames,
        Task.BOUNDARIES: boundaries,
    }
    with progress.status(f"Evaluating {task}"):
        reports = [report for path in data for report in runners[task](path)]
    if predictions is not None:
        _write_predictions(predictions, reports)
    if as_json:
        asked = {"task": task, "model": model or "shipped"} | asdict(sample)
        print_json(asked | {"reports": [_summary(report) for report in reports]})
    else:
        for report in reports:
            _print_report(report)


def _write_predictions(path: Path, reports: Sequence["Report"]) -> None:
    with staged(path, new=True) as draft, draft.open("w", encoding="utf-8") as file:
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


def _row_with_null(figure: Any) -> list[str]:
    value, null = (
        "{:.2f} ({:.2f} to {:.2f})".format(*numbers)
        for numbers in [
            (figure.value, figure.low, figure.high),
            (figure.null, figure.null_low, figure.null_high),
        ]
    )
    return [figure.metric, figure.system, value, null, f"{figure.p:.3f}"]


def _print_report(report: "Report") -> None:
    title = f"{report.name[0].upper()}{report.name[1:]}: {report.items:,} items from {report.data}"
    if report.name == Task.BOUNDARIES:
        title += f", against {cast('BoundaryReport', report).human.source}"
        print_table(
            ["measure", "system", "value (95%)", "null (95%)", "p"],
            map(_row_with_null, report.figures),
            title,
        )
    else:
        print_table(["measure", "system", "value", "95% interval"], map(_row, report.figures), title)
    for note in report.notes:
        results.print(printable(note), style="dim")
    results.print()
