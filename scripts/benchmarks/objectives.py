"""What reconstruction, contrast and both do to a pretrained backbone's similarity scores, beside SWCC.

    python scripts/benchmarks/objectives.py CORPUS WORKSPACE [--backbone NAME] [--steps N]

It only trains, each model on as many chains. Score the folders in WORKSPACE with similarity.py.
"""

from pathlib import Path

import typer

import shem
from shem.tasks.baselines import GENERAL_ENCODER

RUNS = {objective: {"objective": objective} for objective in ("reconstruction", "contrastive", "both")}
RUNS["swcc"] = {"preset": "swcc"}
SHARED = {"batch_size": 32, "backbone_learning_rate": 1e-4, "warmup_steps": 20, "validation_chains": 64}


def main(corpus: Path, workspace: Path, backbone: str = GENERAL_ENCODER, steps: int = 200) -> None:
    for name, settings in RUNS.items():
        print(
            name,
            shem.train(corpus, workspace / name, backbone=backbone, max_steps=steps, **SHARED, **settings),
        )


if __name__ == "__main__":
    typer.run(main)
