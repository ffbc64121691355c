"""Results to standard output, progress to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of a table.")]
ModelOption = Annotated[str | None, typer.Option("--model", "-m", help="A model's folder, or its hub id.")]

# A table that goes to a file or a pipe is not wrapped.
results = Console(width=None if sys.stdout.isatty() else 400, markup=False, emoji=False, highlight=False)
progress = Console(stderr=True, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """Users' text without the control codes that a terminal would act on."""
    text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def print_json(content: object) -> None:
    print(json.dumps(content))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(header))
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    if title:
        results.print(printable(title), style="bold", soft_wrap=True)
    results.print(table)


def print_summary(summary: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    print_table(["", ""], [(name.replace("_", " "), _shown(value)) for name, value in summary.items()])


def _shown(value: str | float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else f"{round(value, 2):,}"
