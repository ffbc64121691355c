"""The toy and community-graph experiments of Franklin et al. (2020).

    python scripts/benchmarks/sem.py [--runs 150]

Exits with 1 unless every network solves the toy task, and boundaries are likelier where a walk, and then a
Hamiltonian path, crosses between communities. The effect is small beside the spread between runs, which
take about four seconds each.
"""

from itertools import combinations

import numpy as np
import typer
from scipy.stats import ttest_rel
from sklearn.metrics import adjusted_rand_score

from shem.segmentation.methods.sem import EventMemory

NODES, COMMUNITY, WIDTH, WALK, PATHS, TOY_RUNS = 15, 5, 25, 1400, 40, 5


def toy(blocks: list[int], network: str, seed: int) -> float:
    labels = np.repeat(blocks, 25)
    scenes = np.random.default_rng(seed).normal(1 - 2 * labels[:, None], 0.1, (len(labels), 2))
    steps = EventMemory(2, "toy", network=network, seed=seed).run(scenes)
    return adjusted_rand_score(labels, [step.label for step in steps])


def graph() -> list[list[int]]:
    """Each node's four neighbours."""
    linked = np.zeros((NODES, NODES), bool)
    for first in range(0, NODES, COMMUNITY):
        last = first + COMMUNITY - 1
        for pair in combinations(range(first, last + 1), 2):
            linked[pair] = pair != (first, last)
        linked[last, (last + 1) % NODES] = True
    return [np.flatnonzero(row).tolist() for row in linked | linked.T]


def hamiltonian_path(neighbours: list[list[int]], start: int, draws: np.random.Generator) -> list[int]:
    """Random walks that never return, until one visits every node."""
    while True:
        path = [start]
        while free := [node for node in neighbours[path[-1]] if node not in path]:
            path.append(draws.choice(free))
        if len(path) == NODES:
            return path


def community(seed: int) -> np.ndarray:
    """Mean boundary probability [walk or paths, at crossings or elsewhere]."""
    draws, neighbours = np.random.default_rng(seed), graph()
    nodes = [draws.integers(NODES)]
    while len(nodes) < WALK:
        nodes.append(draws.choice(neighbours[nodes[-1]]))
    for _ in range(PATHS):
        nodes += hamiltonian_path(neighbours, draws.choice(neighbours[nodes[-1]]), draws)
    vectors = draws.normal(0, WIDTH**-0.5, (NODES, WIDTH))
    steps = EventMemory(WIDTH, "community", seed=seed).run(vectors[nodes])
    probabilities = np.array([step.probability for step in steps[1:]])
    crosses, walking = np.diff(np.array(nodes) // COMMUNITY) != 0, np.arange(1, len(nodes)) < WALK
    return np.array(
        [[probabilities[phase & at].mean() for at in (crosses, ~crosses)] for phase in (walking, ~walking)]
    )


def main(runs: int = typer.Option(150, min=2)) -> None:
    passed = True
    for network in "linear", "mlp", "gru", "lstm":
        two, four = (
            [toy(blocks, network, seed) for seed in range(TOY_RUNS)] for blocks in ([0, 1], [0, 1, 0, 1])
        )
        print(
            f"Toy, {network}: adjusted Rand index at least {min(two):.2f}; "
            f"on ABAB {min(four):.2f} to {max(four):.2f}"
        )
        passed &= min(two) == 1
    results = np.array([community(seed) for seed in range(runs)])
    for name, (crossing, elsewhere) in zip(("walk", "paths"), results.transpose(1, 2, 0), strict=True):
        test = ttest_rel(crossing, elsewhere)
        low, high = test.confidence_interval()
        print(
            f"Community {name}: {crossing.mean():.3f} at crossings and {elsewhere.mean():.3f} elsewhere; "
            f"the difference is {low:.3f} to {high:.3f} (95%), "
            f"and positive in {(crossing > elsewhere).sum()} of {runs} runs"
        )
        passed &= crossing.mean() > elsewhere.mean()
    raise typer.Exit(int(not passed))


if __name__ == "__main__":
    typer.run(main)
