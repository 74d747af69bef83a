"""The `crossgaze` command. Results go to standard output, all else to standard error."""

import logging
import sys

import typer

from crossgaze.cli import align, check, evaluate, export, models, serve, train, translate
from crossgaze.errors import CrossgazeError

app = typer.Typer(
    help="A translation service that shows its work.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    serve.serve,
    translate.translate,
    align.align,
    export.export,
    evaluate.evaluate,
    models.models,
    check.check,
):
    app.command()(command)
app.command(cls=train.TrainCommand)(train.train)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("crossgaze").setLevel(logging.INFO)
    try:
        app(prog_name="crossgaze")
    except CrossgazeError as error:
        sys.exit(f"error: {error}")
