"""`shem cognition`: a model's experiment over several seeds, as a table and a figure."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from shem.errors import ShemError, unknown_name
from shem.files.reading import StrPath
from shem.files.writing import require_vacant, staged, write_csv, write_json
from shem.nn.runtime import seeded
from shem.segmentation.method import Settings
from shem.segmentation.registry import name_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shem.experiments.summary import Spread

log = logging.getLogger(__name__)
EXPERIMENTS = {
    "reprise": "reprise.experiment:Vehicles",
    "gatel0rd": "gatel0rd.experiment:Grasping",
    "episodic": "episodic.experiment:Recall",
    "elman-mcrae": "elman_mcrae.experiment:Scripts",
    "prednet": "prednet.experiment:Cuts",
}
Curves = dict[str, np.ndarray]


class Outcome(NamedTuple):
    """Of one seed. `claims` are the paper's findings, and whether each holds."""

    figures: dict[str, Any]
    claims: dict[str, Any]
    curves: Curves


class Findings(NamedTuple):
    """`claims` counts the seeds in which each holds."""

    settings: dict[str, Any]
    seeds: list[int]
    figures: dict[str, "Spread"]
    claims: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"figures": {name: own._asdict() for name, own in self.figures.items()}}


class Experiment(Settings):
    """Its fields are its settings, and `paper` has those of the published size."""

    paper: ClassVar[dict[str, Any]] = {}

    @abstractmethod
    def run(self, seed: int, progress: bool) -> Outcome:
        """Generate the task, train and measure. Torch is already seeded."""

    @abstractmethod
    def draw(self, figure: "Figure", curves: Curves) -> None:
        """Each curve has a first axis of seeds."""


def _write(folder: Path, experiment: Experiment, findings: Findings, outcomes: Sequence[Outcome]) -> None:
    from matplotlib.figure import Figure

    rows = [
        [name, *spread, *(float(outcome.figures[name]) for outcome in outcomes)]
        for name, spread in findings.figures.items()
    ]
    figure = Figure((13, 4), layout="constrained")
    experiment.draw(
        figure, {name: np.stack([own.curves[name] for own in outcomes]) for name in outcomes[0].curves}
    )
    with staged(folder) as draft:
        write_csv(
            draft / "table.csv",
            ["measure", "mean", "deviation", *(f"seed {n}" for n in findings.seeds)],
            rows,
        )
        write_json(draft / "findings.json", findings.to_dict())
        figure.savefig(draft / "figure.png", dpi=100)


def reproduce(
    name: str,
    output: StrPath,
    /,
    *,
    seeds: Sequence[int] = (0, 1, 2),
    paper_size: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Findings:
    """Run a model's experiment, and write table.csv, findings.json and figure.png to a new folder."""
    from shem.experiments.summary import spread

    if (home := EXPERIMENTS.get(name_key(name))) is None:
        raise ShemError(unknown_name("model", name, EXPERIMENTS))
    if not seeds or len(set(seeds)) < len(seeds) or not all(seed in range(2**31) for seed in seeds):
        raise ShemError(f"seeds must be different whole numbers from 0 up, but are {list(seeds)}.")
    kind: type[Experiment] = resolve_name(f"shem.cognition.{home}")
    experiment, outcomes = kind(**(kind.paper if paper_size else {}) | settings), []
    require_vacant(folder := Path(output).resolve())
    for number, seed in enumerate(seeds, start=1):
        log.info("Seed %d, run %d of %d", seed, number, len(seeds))
        # The task must not repeat the random numbers of a model that has this seed.
        with seeded(seed + 2**31):
            outcomes.append(experiment.run(seed, progress))
    figures = {name: spread([float(own.figures[name]) for own in outcomes]) for name in outcomes[0].figures}
    claims = {name: sum(bool(own.claims[name]) for own in outcomes) for name in outcomes[0].claims}
    findings = Findings(experiment.model_dump(mode="json"), list(seeds), figures, claims)
    _write(folder, experiment, findings, outcomes)
    return findings
