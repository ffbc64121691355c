"""Training speed of a cognitive model at its published size, beside a peer timed in the same run.

    python scripts/benchmarks/cognition_speed.py episodic --peer "COMMAND"

COMMAND trains the peer on one thread, and prints its sequences a second on its last line.
`episodic` is the actor and critic, task included, with 16 features and 194 units. `gatel0rd` is the cell
(15 inputs, 16 latents, 32 outputs, three layers) on a squared error, for 192 sequences of 25 steps.
Exits with 1 if shem falls short of its target.
"""

import shlex
import time
from itertools import repeat

import torch
import typer
from measuring import measured
from torch import Tensor

from shem.cognition.episodic.agent import Agent
from shem.cognition.gatel0rd.cell import Cell
from shem.cognition.training import Stage, train

TARGET_RATIOS = {"episodic": 2, "gatel0rd": 1}
USUAL_BATCHES = {"episodic": 64, "gatel0rd": 192}


def stage(name: str, batch: int, steps: int) -> Stage:
    if name == "episodic":
        return Agent(16, 194, 128).stages(batch, steps, steps, 7e-4)[1]
    cell, data = Cell(15, 16, 32, 3), (torch.randn(batch, 25, 15), torch.randn(batch, 25, 32))

    def loss(inputs: Tensor, targets: Tensor) -> Tensor:
        gated = cell(inputs, torch.zeros(batch, 16))
        return (gated.outputs - targets).square().mean() + gated.opened.mean()

    return Stage(name, cell, loss, repeat(data), steps, 5e-4, 0.1)


def main(name: str, peer: str | None = None, batch: int | None = None, steps: int = 300) -> None:
    torch.set_num_threads(1)
    batch = batch or USUAL_BATCHES[name]
    train(stage(name, batch, 3), progress=False)
    started = time.perf_counter()
    train(stage(name, batch, steps), progress=False)
    speed = batch * steps / (time.perf_counter() - started)
    print(f"shem, {batch} a batch: {speed:,.0f} sequences/s")
    if peer:
        theirs = float(measured(shlex.split(peer)).last_line)
        print(f"peer: {theirs:,.0f} sequences/s; {speed / theirs:.1f} times (target {TARGET_RATIOS[name]})")
        raise typer.Exit(int(speed < TARGET_RATIOS[name] * theirs))


if __name__ == "__main__":
    typer.run(main)
