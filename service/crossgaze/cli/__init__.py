"""The `crossgaze` command. Results go to standard output, all else to standard error."""

import sys

import typer

from crossgaze.cli import align, attention, check, evaluate, export, models, serve, train, translate
from crossgaze.errors import CrossgazeError
from crossgaze.logs import configure_logs

app = typer.Typer(
    help="A translation service that shows its work.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    serve.serve,
    translate.translate,
    attention.attention,
    align.align,
    export.export,
    evaluate.evaluate,
    models.models,
    check.check,
):
    app.command()(command)
app.command(cls=train.TrainCommand)(train.train)


def main() -> None:
    configure_logs()
    try:
        app(prog_name="crossgaze")
    except CrossgazeError as error:
        sys.exit(f"error: {error}")
