"""Do gates open at the scripted events, does the skip network foresee their ends, and where does it look?"""

from typing import Any, ClassVar

import numpy as np
import torch
from matplotlib.figure import Figure
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from shem.cognition.experiment import Curves, Experiment, Outcome
from shem.cognition.gatel0rd import task
from shem.cognition.gatel0rd.attention import Attentive
from shem.cognition.gatel0rd.model import GateL0RD

_TRAINING_SEQUENCES, _TEST_SEQUENCES = 3200, 300
_AROUND = np.arange(-8, 9)
_UNCERTAINTIES = {"forward": 1.0, "both": 0.5, "skip": 0.0}


def _around(values: Tensor, contact: Tensor) -> np.ndarray:
    """The mean of values [B, T] at each distance from contact."""
    distance = (torch.arange(task.LENGTH) - contact[:, None]).numpy()
    return np.array([values.float().numpy()[distance == offset].mean() for offset in _AROUND])


def _gates(model: GateL0RD, steps: Tensor, events: Tensor) -> Outcome:
    opened = torch.tensor(np.stack([trace.boundaries for trace in model.run_many(steps)]))[:, 1:] > 0
    changes = events.diff() != 0

    def near(flags: Tensor) -> Tensor:
        return functional.max_pool1d(flags.float(), 3, 1, 1) > 0

    found, elsewhere = (100 * own.float().mean() for own in (near(opened)[changes], opened[~near(changes)]))
    figures = {
        "scripted changes with a gate open within a step, %": found,
        "other steps with one open, %": elsewhere,
    }
    claims = {"Gates open at the scripted events, and rarely elsewhere": found > 75 and elsewhere < 10}
    curve = _around(*task.grasps(functional.pad(opened, (1, 0)), events))
    return Outcome(figures, claims, {"gates": curve})


def _skips(model: GateL0RD, steps: Tensor, contact: Tensor) -> Outcome:
    """Early in a reach, how far each guess is from where the hand will touch the object."""
    hand, early = task.ENTITIES["hand"], 1
    truth = steps[torch.arange(len(steps)), contact, hand].numpy()
    guesses = {
        "skip network": np.stack([model.endings(sequence)[early] for sequence in steps]),
        "forward model": np.stack([trace.predictions[early + 1] for trace in model.run_many(steps)]),
    }
    guesses = {name: own[:, hand] for name, own in guesses.items()} | {"the mean end": truth.mean(0)}
    misses = {name: 1000 * np.linalg.norm(own - truth, axis=1).mean() for name, own in guesses.items()}
    figures = {f"miss of the reach's end, mm, {name}": miss for name, miss in misses.items()}
    nearer = misses.pop("skip network") < min(misses.values()) / 2
    return Outcome(figures, {"The skip network predicts the end (with half the miss of either)": nearer}, {})


def _gaze(model: Attentive, steps: Tensor, contact: Tensor) -> Outcome:
    figures, curves, first = {}, {}, {}
    for name, share in _UNCERTAINTIES.items():
        foci = model.foci(steps, share)
        for number, entity in enumerate(["hand", "object"]):
            curves[f"{name} {entity}"] = _around(foci == number, contact)
            # One that is never looked at counts as seen after the last step.
            first[name, entity] = float((((foci == number).cumsum(1) == 0).sum(1) - contact).float().mean())
            figures[f"first look at the {entity}, steps after contact, {name}"] = first[name, entity]
    claims = {
        "With both uncertainties: hand, then object, before contact": first["both", "hand"]
        < first["both", "object"]
        < 0
    }
    return Outcome(figures, claims, curves)


class Grasping(Experiment):
    paper: ClassVar[dict[str, Any]] = {
        "steps": 100_000,
        "skip_steps": 50_000,
        "batch_size": 192,
        "learning_rate": 5e-4,
    }

    steps: int = Field(3000, ge=1)
    skip_steps: int = Field(1500, ge=1)
    batch_size: int = Field(48, ge=1)
    layers: int = Field(3, ge=1)
    learning_rate: float = Field(3e-3, gt=0)
    hidden: int = Field(64, ge=2)
    sparsity: float = Field(3, ge=0)
    attention_sparsity: float = Field(6, ge=0)

    def run(self, seed: int, progress: bool) -> Outcome:
        settings = self.model_dump(exclude={"attention_sparsity"}) | {"controls": task.CONTROLS, "seed": seed}
        training, _ = task.every_script(_TRAINING_SEQUENCES)
        plain = GateL0RD(**settings).fit(training, progress=progress)
        attentive = Attentive(**settings | {"sparsity": self.attention_sparsity}).fit(
            training, progress=progress
        )
        steps, events = task.every_script(_TEST_SEQUENCES)
        grasps, contact = task.grasps(steps, events)
        parts = (
            _gates(plain, steps, events),
            _skips(plain, grasps, contact),
            _gaze(attentive, grasps, contact),
        )
        return Outcome(*(first | second | third for first, second, third in zip(*parts, strict=True)))

    def draw(self, figure: Figure, curves: Curves) -> None:
        gates, *panels = figure.subplots(1, 4, sharey=True)
        gates.plot(_AROUND, curves["gates"].T, color="C2")
        gates.set(title="A gate is open, by seed", ylabel="share of grasps")
        for panel, name in zip(panels, _UNCERTAINTIES, strict=True):
            for entity in "hand", "object":
                panel.plot(_AROUND, curves[f"{name} {entity}"].mean(0), label=entity)
            panel.set(title=f"Focus, by uncertainty: {name}")
            panel.legend()
        for panel in gates, *panels:
            panel.axvline(0, color="grey", linestyle=":")
            panel.set(xlabel="steps after contact")
