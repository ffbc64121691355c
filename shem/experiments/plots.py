"""A picture for each setting that varies, with a panel for each measure."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shem.experiments.summary import Row, measured
from shem.files.writing import staged
from shem.training.settings import SECTIONS, Settings

_PANELS_ACROSS = 3
Series = dict[str, list[Row]]


def _series(rows: Sequence[Row], setting: str) -> Series:
    """Rows that differ in this setting alone, and then the baselines that ignore it but fit the rest."""
    alike = defaultdict(list)
    for row in rows:
        alike[tuple((name, value) for name, value in row.settings.items() if name != setting)].append(row)
    lines = {fixed: own for fixed, own in alike.items() if len(own) > 1 or len(alike) == 1}

    def fits(baseline: tuple, line: tuple) -> bool:
        return all(pair in line for pair in baseline if pair[0] != "preset" and pair[1] is not None)

    lines |= {
        fixed: own
        for fixed, own in alike.items()
        if own[0].settings[setting] is None and any(fits(fixed, line) for line in lines)
    }
    return {
        ", ".join(
            f"{name} {value}".removeprefix("preset ") for name, value in fixed if value is not None
        ): own
        for fixed, own in lines.items()
    }


def _draw(panel: Axes, series: Series, setting: str, measure: str) -> None:
    named = any(isinstance(row.settings[setting], bool | str) for rows in series.values() for row in rows)
    for number, (name, rows) in enumerate(series.items()):
        points = [(row.settings[setting], row.figures[measure]) for row in rows if measure in row.figures]
        style: dict[str, Any] = {"color": f"C{number}", "label": name.replace("$", r"\$")}
        if points and points[0][0] is None:
            mean, deviation = points[0][1].mean, points[0][1].deviation or 0
            panel.axhline(mean, linestyle="--", **style)
            panel.axhspan(mean - deviation, mean + deviation, color=style["color"], alpha=0.15, linewidth=0)
        elif points:
            placed = [(str(value), spread) for value, spread in points] if named else sorted(points)
            places, spreads = zip(*placed, strict=True)
            errors = [spread.deviation or 0 for spread in spreads]
            panel.errorbar(
                places, [s.mean for s in spreads], errors, fmt="o" if named else "o-", capsize=3, **style
            )
            panel.tick_params("x", labelrotation=90 if named and len(places) > 4 else 0)
    panel.set(title=measure, xlabel=setting)


def write_plots(folder: Path, rows: Sequence[Row]) -> None:
    preset, *others = rows[0].settings
    # Those of an earlier grid would not match the tables.
    for setting in [
        *Settings.model_fields,
        *(f"{part}.{name}" for part, own in SECTIONS.items() for name in own.model_fields),
    ]:
        (folder / f"{setting}.png").unlink(missing_ok=True)
    for setting in others or [preset]:
        series = _series(rows, setting)
        if not (measures := measured([row for own in series.values() for row in own])):
            continue
        down = -(-len(measures) // _PANELS_ACROSS)
        figure = Figure((4 * _PANELS_ACROSS, 3.2 * down + 0.6), layout="constrained")
        for number, measure in enumerate(measures, start=1):
            _draw(figure.add_subplot(down, _PANELS_ACROSS, number), series, setting, measure)
        legend = {
            name: mark
            for panel in figure.axes
            for mark, name in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        if legend:
            figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=2, frameon=False)
        with staged(folder / f"{setting}.png") as draft:
            figure.savefig(draft, format="png", dpi=90)
