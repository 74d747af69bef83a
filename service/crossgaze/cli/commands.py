"""The commands, gathered into one application."""

from typing import Annotated

import typer

from crossgaze.cli import (
    align,
    attention,
    check,
    evaluate,
    export,
    finetune,
    models,
    pull,
    serve,
    summarize,
    sync,
    train,
    translate,
    usage,
)
from crossgaze.cli.parsing import Command
from crossgaze.version import __version__

app = typer.Typer(
    help="A translation service that shows its work.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    serve.serve,
    translate.translate,
    sync.sync,
    attention.attention,
    align.align,
    summarize.summarize,
    pull.pull,
    export.export,
    evaluate.evaluate,
    models.models,
    check.check,
    usage.usage,
):
    app.command(cls=Command)(command)
app.command(cls=train.TrainCommand)(train.train)
app.command(cls=train.TrainCommand)(finetune.finetune)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"crossgaze {__version__}")
        raise typer.Exit


@app.callback()
def _common_flags(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None: ...
