"""Rebuild the PredNet in the package, from synthetic clips alone.

    python scripts/build/prednet.py

It then prints the F1 of each `ratio` on other synthetic films, by which the default was chosen.
"""

import shutil

import numpy as np
import torch
import typer

from shem.cognition.prednet import cuts, task
from shem.cognition.prednet.experiment import Cuts
from shem.nn.runtime import seeded

SHOTS, SHOT_LENGTH = 150, 16


def film() -> np.ndarray:
    """Every second cut is soft. Some shots are dim, and in some the picture moves three times as fast."""
    shots = []
    for _ in range(SHOTS // 2):
        world, light = task.Worlds(1, 32), 0.3 + 0.7 * torch.rand(())
        for pace in torch.randint(1, 4, (2,)).tolist():
            shots.append(light * world.shot(pace * SHOT_LENGTH)[0, ::pace, :24])
    return (255 * torch.cat(shots)).byte().numpy()


def main(steps: int = 4000) -> None:
    model = Cuts(steps=steps).trained(seed=100, progress=True)
    shutil.rmtree(cuts.SHIPPED, ignore_errors=True)
    model.save(cuts.SHIPPED)
    with seeded(101):
        squared = cuts.errors(model, film())
    truth = set(range(SHOT_LENGTH, len(squared), SHOT_LENGTH))
    for ratio in 1.5, 2, 2.5, 3, 4, 6:
        found = set(cuts.peaks(squared, ratio).boundaries)
        print(f"ratio {ratio}: F1 {2 * len(found & truth) / (len(found) + len(truth)):.3f}")


if __name__ == "__main__":
    typer.run(main)
