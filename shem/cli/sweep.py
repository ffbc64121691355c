"""`shem sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shem.cli.output import AsJson, print_json, print_table
from shem.cli.train import use_huge_pages


def _several(what: str, default: str) -> Any:
    return typer.Option(help=f"{what}, with commas between them.", show_default=default)


def sweep(
    corpus: Annotated[Path, typer.Argument(help="A folder that `shem extract` wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for tables, plots and models.")],
    preset: Annotated[list[str] | None, _several("Presets", "base")] = None,
    observe: Annotated[list[str] | None, _several("Shares of frames shown", "0.7")] = None,
    relation: Annotated[list[str] | None, _several("Projections", "inheritance")] = None,
    seeds: Annotated[list[str] | None, _several("Seeds", "0,1,2")] = None,
    max_steps: Annotated[int | None, typer.Option(help="The steps of every run.")] = None,
    grid: Annotated[
        Path | None, typer.Option(help="Settings or lists of them, as YAML, JSON or TOML.")
    ] = None,
    split: Annotated[str, typer.Option(help="The split to measure on.")] = "validation",
    limit: Annotated[int, typer.Option(min=2, help="Most documents to measure on.")] = 2000,
    as_json: AsJson = False,
) -> None:
    """Train every combination of some settings, and compare them. Run again, it resumes."""
    use_huge_pages()
    from shem import experiments
    from shem.experiments.summary import measured

    lists = {"preset": preset, "observe": observe, "relation": relation, "seed": seeds}
    given: dict = {name: " ".join(own).replace(",", " ").split() for name, own in lists.items() if own}
    given |= {} if max_steps is None else {"max_steps": max_steps}
    rows = experiments.sweep(corpus, output, grid=grid, split=split, limit=limit, **given)
    if as_json:
        figures = ({name: spread._asdict() for name, spread in row.figures.items()} for row in rows)
        print_json(
            {"rows": [row._asdict() | {"figures": own} for row, own in zip(rows, figures, strict=True)]}
        )
        return
    labels = [["" if value is None else str(value) for value in row.settings.values()] for row in rows]
    names = measured(rows)
    # Three measures at a time fit a terminal.
    for some in (names[start : start + 3] for start in range(0, len(names), 3)):
        cells = (
            [*label, *(str(row.figures.get(name, "")) for name in some)]
            for label, row in zip(labels, rows, strict=True)
        )
        print_table([*rows[0].settings, *some], cells)
        print()
