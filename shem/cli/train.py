"""`shem train`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from shem.cli.output import AsJson, print_summary


def use_huge_pages() -> None:
    """Before torch is imported. Page faults otherwise take up to a quarter of a step on a processor."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def train(
    corpus: Annotated[Path, typer.Argument(help="A folder that `shem extract` wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model's folder.")],
    preset: Annotated[
        str | None, typer.Option(help="base, paper, ssdvae, haqae, lm, bart or swcc.", show_default="base")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Fine-tune a folder, a hub id, or: shipped.")
    ] = None,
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
    devices: Annotated[int | None, typer.Option(help="GPUs, or else processes, on each machine.")] = None,
    config: Annotated[Path | None, typer.Option(help="More settings, as YAML, JSON or TOML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model until validation stops improving. Run again, it resumes."""
    use_huge_pages()
    from shem import training

    options = {"preset": preset, "observe": observe, "relation": relation, "seed": seed}
    options |= {"backbone": backbone, "objective": objective}
    given: dict = {name: value for name, value in options.items() if value is not None}
    given |= {"start_from": start_from, "max_time": max_time, "max_steps": max_steps, "devices": devices}
    summary = asdict(training.train(corpus, output, config=config, **given))
    if summary.pop("process") == 0:
        print_summary(summary, as_json)
