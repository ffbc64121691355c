"""The other methods and the peers on the model-labelled development stories, with the right count.

    python scripts/benchmarks/boundary_development.py [--no-peers]

The default has learned these stories, so its held-out figures come from scripts/build/segmenter.py.
"""

import runpy
from collections import defaultdict
from pathlib import Path

import typer
from boundary_peers import PEERS

from shem.segmentation import analyse, method_names

DATA = runpy.run_path(str(Path(__file__).parents[1] / "build" / "boundary_data.py"))


def main(peers: bool = True) -> None:
    results = defaultdict(list)
    for story in DATA["labelled"]():
        found = {
            name: analyse(story.stream, name, count=story.count).boundaries
            for name in method_names("text")[1:]
        }
        found |= {name: units for peer in PEERS if peers for name, units in peer(story.stream, story.count)}
        for name, units in found.items():
            results[name].append((story, units))
    for name, own in results.items():
        print(name)
        DATA["print_scores"](own)


if __name__ == "__main__":
    typer.run(main)
