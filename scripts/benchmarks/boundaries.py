"""The default method beside its peers on Pieman and Sherlock, and derived ratings beside people's.

    python scripts/benchmarks/boundaries.py FOLDER [--methods]

docs/segmentation.md lists the folder's files. Every system sees the text alone, and gives as many boundaries
as people did. Exits with 1 unless the default's F1 beats its null (p < 0.05) on both stories, and each peer
in the form that did best on the development stories.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer
from boundary_peers import CHOSEN, PEERS
from sklearn.metrics import cohen_kappa_score

from shem.cli.output import print_table
from shem.segmentation import Stream, analyse, method_names, read_stream
from shem.segmentation.evidence.parsed import parse_units
from shem.segmentation.evidence.ratings import derive_ratings
from shem.segmentation.stream import DIMENSIONS
from shem.tasks import Human, read_human
from shem.tasks.boundaries import compare
from shem.tasks.readers.boundaries import own_boundaries

AIM = 1.5


def stories(folder: Path) -> Iterator[tuple[str, Stream, Human]]:
    pieman = read_stream(folder / "pieman/pieman_transcript.txt", times=folder / "pieman/rep_results.csv")
    yield "Pieman", pieman, read_human(folder / "pieman/michelmann_consensus_ms.txt", pieman)
    table = folder / "sherlock/sherlock_segments.csv"
    sherlock = read_stream(table, "Scene Details - A Level")
    yield "Sherlock", sherlock, own_boundaries(table, sherlock, "Scene Segments")


def race(name: str, stream: Stream, human: Human, methods: list[str]) -> bool:
    count, text = len(human.boundaries), Stream(stream.text, stream.spans)
    ours = {method: analyse(text, method, count=count).boundaries for method in methods}
    peers = {label: found for peer in PEERS for label, found in peer(text, count)}
    scores, rows = {}, []
    for label, found in (ours | peers).items():
        figures = {figure.metric: figure for figure in compare(label, found, human, text)}
        f1 = scores[label] = figures["F1"]
        exact = len(set(found) & set(human.boundaries)) / count
        values = f1.value, f1.low, f1.high, f1.null, f1.p, exact, figures["WindowDiff"].value
        rows.append([label + " *" * (label in CHOSEN), *(f"{value:.3f}" for value in values)])
    header = ["system", "F1", "low", "high", "null", "p", "exact", "WindowDiff"]
    print_table(header, rows, f"{name}: {len(stream)} units, {count} boundaries")
    default = scores[methods[0]]
    best, luckiest = (max(scores[label].value for label in labels) for labels in (CHOSEN, peers))
    print(f"The default has {default.value / best:.2f} times the F1 of the best peer marked * (aim {AIM}),")
    print(f"and {default.value / luckiest:.2f} times that of the best of all their forms.\n")
    return default.p < 0.05 and default.value > best


def kappas(first: np.ndarray, second: np.ndarray) -> list[str]:
    """A dash where a rater left a dimension empty."""
    return [
        f"{cohen_kappa_score(ours, theirs):.2f}" if ours.any() and theirs.any() else "-"
        for ours, theirs in zip(first[1:].T, second[1:].T, strict=True)
    ]


def agreement(folder: Path) -> None:
    names = "pieman/pieman_joint.csv", "tunnel/tunnel_rater_1.csv", "tunnel/tunnel_rater_2.csv"
    rated = {Path(name).stem: read_stream(folder / name) for name in names}
    rows = [
        [f"shem and {name}", *kappas(derive_ratings(parse_units(one)), one.ratings)]
        for name, one in rated.items()
    ]
    rows.append(
        ["Tunnel's two raters", *kappas(rated["tunnel_rater_1"].ratings, rated["tunnel_rater_2"].ratings)]
    )
    print_table(["", *DIMENSIONS], rows, "Cohen's kappa of the ratings")


def main(
    folder: Path, methods: bool = typer.Option(False, help="Score every method, not only the default.")
) -> None:
    passed = [race(*story, method_names("text")[: None if methods else 1]) for story in stories(folder)]
    agreement(folder)
    raise typer.Exit(int(not all(passed)))


if __name__ == "__main__":
    typer.run(main)
