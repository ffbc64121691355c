"""`shem cognition`."""

from pathlib import Path
from typing import Annotated

import typer

from shem.cli.output import AsJson, print_json, print_table, progress
from shem.cli.segment import method_settings
from shem.errors import ShemError


def cognition(
    name: Annotated[str, typer.Argument(help="reprise, gatel0rd, episodic, elman-mcrae or prednet.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A new folder for the table and figure.", show_default="NAME"),
    ] = None,
    seeds: Annotated[str, typer.Option(help="Seeds, with commas between them.")] = "0,1,2",
    paper_size: Annotated[
        bool, typer.Option("--paper-size", help="The published sizes, which may take hours.")
    ] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the experiment. Repeat it for more."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the published experiment of a model of event comprehension."""
    if not all(map(str.isdecimal, listed := seeds.replace(",", " ").split())):
        raise ShemError(f"--seeds takes whole numbers, such as 0,1,2, but got {seeds!r}.")
    given, folder = method_settings(settings), output or Path(name)
    for own in given.keys() & {"seeds", "paper_size", "progress"}:
        raise ShemError(f"{own} is not a setting for --set. See shem cognition --help.")
    from shem.cognition import reproduce

    found = reproduce(name, folder, seeds=list(map(int, listed)), paper_size=paper_size, **given)
    progress.print(f"The table and the figure are in {folder}.", soft_wrap=True)
    if as_json:
        print_json(found.to_dict())
        return
    rows = (
        [measure, f"{mean:.3g}", "" if deviation is None else f"{deviation:.2g}"]
        for measure, (mean, deviation) in found.figures.items()
    )
    print_table(["measure", "mean", "deviation"], rows)
    print()
    print_table(
        ["finding", "holds in"], ([claim, f"{n} of {len(listed)}"] for claim, n in found.claims.items())
    )
