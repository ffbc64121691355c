"""`shem train`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from shem.cli.output import AsJson, print_summary


def train(
    corpus: Annotated[Path, typer.Argument(help="A folder that `shem extract` wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model's folder.")],
    preset: Annotated[str | None, typer.Option(help="base, bart or swcc.", show_default="base")] = None,
    backbone: Annotated[
        str | None, typer.Option(help="A sentence-transformers model that reads the events.")
    ] = None,
    objective: Annotated[
        str | None, typer.Option(help="reconstruction, contrastive or both.", show_default="both")
    ] = None,
    observe: Annotated[float | None, typer.Option(help="Share of frames shown.", show_default="0.7")] = None,
    relation: Annotated[str | None, typer.Option(help="The projection.", show_default="inheritance")] = None,
    seed: Annotated[int | None, typer.Option(help="Decides all randomness.", show_default="0")] = None,
    max_time: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop this run by then.")] = None,
    max_steps: Annotated[int | None, typer.Option(help="Stop at this step.")] = None,
    config: Annotated[Path | None, typer.Option(help="More settings, as YAML, JSON or TOML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model until validation stops improving. Run again, it resumes."""
    from shem import training

    options = {"preset": preset, "observe": observe, "relation": relation, "seed": seed}
    options |= {"backbone": backbone, "objective": objective}
    given: dict = {name: value for name, value in options.items() if value is not None}
    report = training.train(corpus, output, max_time=max_time, max_steps=max_steps, config=config, **given)
    print_summary(asdict(report), as_json)
