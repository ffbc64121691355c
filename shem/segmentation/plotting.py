"""A picture of a signal, the boundaries taken from it, and people's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.files.writing import require_new, staged
from shem.segmentation.timing import runs_forward

_FORMATS = "png", "svg", "pdf"
_SIGNAL, _OURS, _HUMAN = "#8aa9c4", "#235f8c", "#c2571a"


def check_plot_path(path: StrPath, overwrite: bool = False) -> str:
    """The picture's format."""
    if (kind := Path(path).suffix[1:].lower()) not in _FORMATS:
        raise ShemError(f"A plot's name ends in .png, .svg or .pdf, but got {path}.")
    if not overwrite:
        require_new(Path(path))
    return kind


def save_plot(
    path: StrPath,
    strengths: np.ndarray,
    boundaries: Sequence[int],
    times: np.ndarray | None,
    method: str,
    human: Sequence[int] | None = None,
    agreement: np.ndarray | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """`agreement` is the share of people who marked each unit."""
    from matplotlib.figure import Figure

    kind = check_plot_path(path, overwrite)
    timed = times is not None and runs_forward(times)
    places = times[:, 0] if timed and times is not None else np.arange(1, len(strengths) + 1)
    rows = {method: (list(boundaries), _OURS)} | ({} if human is None else {"people": (list(human), _HUMAN)})
    figure = Figure(figsize=(12, 3.8), dpi=130, layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[7, len(rows)])
    above.plot(places[1:], strengths[1:], color=_SIGNAL, linewidth=1, label="strength")
    if agreement is not None:
        above.plot(places[1:], agreement[1:], color=_HUMAN, linewidth=1, alpha=0.7, label="share of people")
    above.plot(
        places[list(boundaries)], strengths[list(boundaries)], "o", color=_OURS, ms=4, label="boundary"
    )
    for row, (units, colour) in enumerate(rows.values()):
        below.vlines(places[units], row - 0.4, row + 0.4, colour, linewidth=1.5)
    if human is not None:
        above.vlines(places[list(human)], 0, 1, _HUMAN, linewidth=0.6, alpha=0.35, zorder=0)
    above.set(ylim=(0, 1.03), ylabel="strength")
    above.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    below.set(ylim=(len(rows) - 0.5, -0.5), xlabel="seconds" if timed else "sentence or row")
    below.set_yticks(range(len(rows)), list(rows), parse_math=False)
    for axes in above, below:
        axes.spines[["top", "right"]].set_visible(False)
    with staged(Path(path), new=not overwrite) as draft:
        figure.savefig(draft, format=kind)
