"""Means and deviations over seeds, and the tables that hold them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shem.experiments.grid import Run
from shem.experiments.measures import MEASURES
from shem.files.writing import write_csv

Result = tuple[Run, dict[str, float]]


class Spread(NamedTuple):
    """The deviation is the sample's, so one seed has none."""

    mean: float
    deviation: float | None

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.deviation is None else f" ± {self.deviation:.1f}")


class Row(NamedTuple):
    """One combination of the settings that vary, over those of its seeds that did not diverge."""

    settings: dict[str, Any]
    seeds: int
    figures: dict[str, Spread]


def spread(values: list[float]) -> Spread:
    return Spread(statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None)


def summarise(results: Iterable[Result]) -> list[Row]:
    by_label: dict[tuple, list[dict[str, float]]] = defaultdict(list)
    for run, figures in results:
        by_label[tuple(run.label.items())] += [figures] if figures else []

    def spreads(runs: list[dict[str, float]]) -> dict[str, Spread]:
        return {name: spread([run[name] for run in runs]) for name in MEASURES if runs and name in runs[0]}

    return [Row(dict(label), len(runs), spreads(runs)) for label, runs in by_label.items()]


def measured(rows: Sequence[Row]) -> list[str]:
    return [name for name in MEASURES if any(name in row.figures for row in rows)]


def write_tables(folder: Path, results: Sequence[Result], rows: Sequence[Row]) -> None:
    varied, names = list(rows[0].settings), measured(rows)
    write_csv(
        folder / "runs.csv",
        ["run", *varied, "seed", *names],
        ([run.name, *run.label.values(), run.settings.seed, *map(got.get, names)] for run, got in results),
    )
    write_csv(
        folder / "results.csv",
        [*varied, "seeds", *(f"{name}: {part}" for name in names for part in Spread._fields)],
        (
            [
                *row.settings.values(),
                row.seeds,
                *(x for name in names for x in row.figures.get(name, ("", ""))),
            ]
            for row in rows
        ),
    )
