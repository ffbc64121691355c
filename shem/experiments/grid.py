"""From lists of settings to the runs that they ask for."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from shem.errors import ShemError
from shem.training.settings import Settings, given_settings, resolve_settings

MAX_RUNS = 10_000
_DEFAULT_SEEDS = [0, 1, 2]
_PROJECTION = ("relation", "shuffle_links")
_IGNORED = {"ssdvae": _PROJECTION} | dict.fromkeys(["haqae", "lm", "swcc"], ("observe", *_PROJECTION))


class Run(NamedTuple):
    """`label` has the settings that vary in the grid, but for the seed; None where the preset ignores one."""

    settings: Settings
    label: dict[str, Any]

    @property
    def name(self) -> str:
        """The same in any grid, so a grid can grow and keep its finished runs."""
        digest = hashlib.sha256(self.settings.model_dump_json(exclude={"seed"}).encode()).hexdigest()
        return f"{self.settings.preset}-{digest[:8]}-seed-{self.settings.seed}"


def _axes(grid: Mapping[str, Any], section: str = "") -> dict[str, list[Any]]:
    """Each setting's values, under a name such as network.width."""
    axes: dict[str, list[Any]] = {}
    for name, value in grid.items():
        if isinstance(value, Mapping):
            axes |= _axes(value, f"{section}{name}.")
        elif not (values := list(value) if isinstance(value, list | tuple | range) else [value]):
            raise ShemError(f"The grid has no value for {section}{name}.")
        else:
            axes[section + name] = values
    return axes


def _points(axes: dict[str, list[Any]]) -> Iterator[Settings]:
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        ignored = _IGNORED.get(str(point.get("preset")).lower(), ())
        nested = (
            reduce(lambda inner, outer: {outer: inner}, reversed(name.split(".")), value)
            for name, value in point.items()
            if name not in ignored
        )
        yield resolve_settings(None, *nested)


def _value(settings: Settings, name: str) -> Any:
    if name in _IGNORED.get(settings.preset, ()):
        return None
    value = reduce(getattr, name.split("."), settings)
    return "none" if value is None else value


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, and `seeds` is another name for `seed`."""
    spelt = (given_settings(None, layer) for layer in layers)
    return given_settings(
        None, *({"seed" if n == "seeds" else n: v for n, v in own.items()} for own in spelt)
    )


def expand(grid: Mapping[str, Any]) -> list[Run]:
    """Every combination, once. Each entry under `grids` is a grid that is laid over the other settings."""
    parts = grid.get("grids") or [{}]
    if not isinstance(parts, list) or not all(isinstance(part, Mapping) for part in parts):
        raise ShemError("grids must be a list, with the settings of one grid in each entry.")
    shared = {"seed": _DEFAULT_SEEDS} | {name: value for name, value in grid.items() if name != "grids"}
    grids = [_axes(layered(shared, part)) for part in parts]
    if (size := sum(math.prod(map(len, axes.values())) for axes in grids)) > MAX_RUNS:
        raise ShemError(f"The grid has {size:,} runs, and a sweep may have {MAX_RUNS:,}.")
    points = list(dict.fromkeys(settings for axes in grids for settings in _points(axes)))
    named = dict.fromkeys(name for axes in grids for name in axes if name not in ("preset", "seed"))
    varied = [name for name in named if len({_value(point, name) for point in points} - {None}) > 1]
    return [Run(point, {name: _value(point, name) for name in ["preset", *varied]}) for point in points]
