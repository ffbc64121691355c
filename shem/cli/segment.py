"""`shem segment`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shem.cli.fill import IdColumnOption, TextColumnOption, given_documents, names_a_file
from shem.cli.output import ModelOption, print_json, print_table, printable, progress, results
from shem.corpus.inputs.document import Document, Reading
from shem.errors import ShemError
from shem.files.reading import describe
from shem.files.writing import require_new, write_csv

if TYPE_CHECKING:
    from shem.segmentation import Method, Segmentation, Stream

_SHOWN_CHARACTERS = 160
_COLUMNS = [
    "id",
    "segment",
    "first_row",
    "start",
    "end",
    "start_time",
    "end_time",
    "strength",
    "label",
    "reason",
    "text",
]


class Granularity(StrEnum):
    COARSE = "coarse"
    MEDIUM = "medium"
    FINE = "fine"


MethodOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="For boundaries: combined, surprise, dimensions, sem, bayesian-surprise, gatel0rd, reprise, "
        "prednet or an installed one.",
        show_default="combined; sem for arrays; prednet for video",
    ),
]
GranularityOption = Annotated[
    Granularity | None, typer.Option(case_sensitive=False, help="Fewer or more boundaries.")
]
CountOption = Annotated[int | None, typer.Option("--count", "-n", min=0, help="This many boundaries.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method. Repeat it for more."),
]
TimesOption = Annotated[
    Path | None, typer.Option(help="Subtitles or a table that has the story's words with times.")
]
PlotOption = Annotated[
    Path | None, typer.Option(help="A new PNG, SVG or PDF of the signal and the boundaries.")
]


def method_settings(pairs: list[str] | None, model: str | None = None) -> dict[str, Any]:
    settings: dict[str, Any] = {"model": model} if model else {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise ShemError(f"--set takes NAME=VALUE, but got {pair!r}.")
        settings[name.strip().lower().replace("-", "_")] = None if value.lower() == "none" else value
    return settings


def segment(
    story: Annotated[
        str, typer.Argument(help="A text; a file of text, rows, subtitles, vectors or video; or - for stdin.")
    ] = "-",
    method: MethodOption = None,
    granularity: GranularityOption = None,
    count: CountOption = None,
    settings: SettingsOption = None,
    model: ModelOption = None,
    fit: Annotated[
        Path | None, typer.Option(help="A story with known boundaries, to fit the method on.")
    ] = None,
    times: TimesOption = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    each_row: Annotated[bool, typer.Option("--each-row", help="Each row of a table is a story.")] = False,
    plot: PlotOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the segments to a new CSV file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each story.")] = False,
) -> None:
    """Find where one event ends and the next begins."""
    from shem.segmentation import Stream, analyse
    from shem.segmentation.choosing import check_request
    from shem.segmentation.inputs import stream_of, timed
    from shem.segmentation.plotting import check_plot_path
    from shem.segmentation.registry import method_for

    check_request(granularity, count)
    if plot:
        check_plot_path(plot)
    if output:
        require_new(output)
    stories = _stories(story, Reading(text_column=text_column, id_column=id_column), each_row)
    if not (first := list(islice(stories, 2))):
        return
    if len(first) > 1 and (plot or times):
        raise ShemError("--plot and --times are for one story, but the input holds several.")
    kind = first[0][1].kind if isinstance(first[0][1], Stream) else "text"
    name, chosen = method_for(kind, method, method_settings(settings, model))
    if fit:
        _fit(name, chosen, fit, text_column)
    failed, table = False, list[list[Any]]()
    for label, given in chain(first, stories):
        try:
            stream = timed(given if isinstance(given, Stream) else stream_of(given), times)
        except ShemError as error:
            failed = True
            progress.print(printable(str(error)), soft_wrap=True)
            if as_json:
                print_json(
                    {"id": label, "method": name, "boundaries": [], "segments": [], "error": str(error)}
                )
            continue
        found = analyse(stream, chosen, granularity=granularity, count=count)
        if as_json:
            print_json(_row(label, found))
        else:
            _print_story(f"{label}: " if len(first) > 1 else "", found)
        sys.stdout.flush()
        if plot:
            found.plot(plot)
        if output:
            table += _table_rows(label, found)
    if output:
        # Without the byte-order mark, Excel garbles accented names.
        write_csv(output, _COLUMNS, table, "utf-8-sig", new=True)
    if failed:
        raise typer.Exit(1)


def _stories(
    argument: str, reading: Reading, each_row: bool
) -> Iterator[tuple[str | int, "Stream | Document"]]:
    from shem.segmentation.inputs import read_own_format, rereadable

    if each_row or not names_a_file(argument):
        yield from ((document.id, document) for document in given_documents([argument], reading))
        return
    with rereadable(argument) as path:
        if (stream := read_own_format(path, reading.text_column)) is not None:
            yield Path(describe(argument)).name, stream
        else:
            for document in given_documents([str(path)], reading):
                error = document.error and document.error.replace(str(path), describe(argument))
                yield document.id, replace(document, error=error)


def _fit(name: str, method: "Method", path: Path, text_column: str | None) -> None:
    from shem.segmentation import FittedMethod, read_stream
    from shem.tasks.readers.boundaries import own_boundaries

    if not isinstance(method, FittedMethod):
        raise ShemError(f"The method {name} cannot be fitted. Try --method dimensions.")
    stream = read_stream(path, text_column)
    method.fit(stream, own_boundaries(path, stream).boundaries)


def _row(label: str | int, found: "Segmentation") -> dict[str, Any]:
    text, summary = found.stream.text, found.signal.summary
    segments = [
        part.to_dict() | ({} if text is None else {"text": text[part.start : part.end]})
        for part in found.segments
    ]
    row = {"id": label, "method": found.method, "boundaries": found.boundaries, "segments": segments}
    return row | ({"summary": summary} if summary else {})


def _table_rows(label: str | int, found: "Segmentation") -> Iterator[list[Any]]:
    parts = zip(_row(label, found)["segments"], [0, *found.boundaries], strict=False)
    for number, (part, unit) in enumerate(parts, start=1):
        yield [label, number, unit + 1, *map(part.get, _COLUMNS[3:])]


def _shown(name: str, value: Any) -> str:
    if name == "text":
        return shorten(value[: 10 * _SHOWN_CHARACTERS], _SHOWN_CHARACTERS, placeholder=" ...")
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _print_story(title: str, found: "Segmentation") -> None:
    if found.signal.summary:
        results.print(printable(found.signal.summary) + "\n", soft_wrap=True)
    segments, count = _row("", found)["segments"], len(found.boundaries)
    names = list(segments[-1]) if segments else []
    rows = [[_shown(name, part.get(name, "")) for name in names] for part in segments]
    header = [name.replace("_", " ") for name in names]
    print_table(header, rows, f"{title}{count:,} {'boundary' if count == 1 else 'boundaries'}")
