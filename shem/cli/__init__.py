"""The `shem` command: arguments and printing only. Each command imports its work when it runs."""

import atexit
import gc
import logging
import sys
from io import TextIOWrapper

import typer

from shem.cli import (
    cognition,
    embed,
    evaluate,
    explain,
    export,
    extract,
    fill,
    inspect,
    segment,
    sweep,
    train,
)
from shem.cli.output import printable
from shem.errors import ShemError

_CLOSED_PIPE = 141
app = typer.Typer(
    help="Learn how events follow one another.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    fill.fill,
    segment.segment,
    explain.explain,
    embed.embed,
    embed.similar,
    extract.extract,
    inspect.inspect,
    export.export,
    train.train,
    sweep.sweep,
    evaluate.evaluate,
    cognition.cognition,
    embed.export_encoder,
):
    app.command()(command)


@app.callback()
def _show_warnings() -> None:
    logger = logging.getLogger("shem")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)


def main() -> None:
    # The collector would spend a fifth of a short command looking through torch's objects, most as it exits.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        # A terminal that cannot show a name must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="shem")
    except (ShemError, OSError) as error:
        print(f"shem: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
    except SystemExit as stop:
        # As for any other program, so that a script can tell a closed pipe from a broken row.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
