"""crossgaze train"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crossgaze.cli import flags
from crossgaze.cli.interrupts import exiting_on_interrupt
from crossgaze.cli.loading import ModelOptions
from crossgaze.cli.parsing import Command, option_group
from crossgaze.errors import CrossgazeError
from crossgaze.request_fields import language_code
from crossgaze_models.checkpoint import About
from crossgaze_models.config import load_recipe, shipped_recipes

_FILES = "One TSV file, or a source file and a target file."


class TrainCommand(Command):
    """A command whose --train and --dev take any number of files without being repeated."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for argument in args:
            flag = spelled_out[-2] if len(spelled_out) > 1 else None
            if flag in ("--train", "--dev") and not argument.startswith("-"):
                spelled_out.append(flag)
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


@contextmanager
def importing_the_extra() -> Iterator[None]:
    try:
        with exiting_on_interrupt():
            yield
    except ModuleNotFoundError as error:
        raise CrossgazeError(
            f"training needs {error.name}: install the train extra, as in pip install '.[train]'"
        ) from error


@option_group("options", ModelOptions, only=["device", "threads"])
def train(
    *,
    recipe: Annotated[str, Argument(help=f"A TOML file, or: {', '.join(shipped_recipes())}.")],
    source: flags.Source,
    target: flags.Target,
    train_files: Annotated[list[Path], Option("--train", metavar="FILE...", help=_FILES)],
    dev_files: Annotated[list[Path], Option("--dev", metavar="FILE...", help=_FILES)],
    output: Annotated[Path, Option(help="The model's folder. An unfinished run there resumes.")],
    epochs: Annotated[int | None, Option(min=1, help="Default: the recipe's.")] = None,
    credit: Annotated[str, Option(help="Who made the data, and its licence.")] = "",
    options: ModelOptions,
) -> None:
    """Train a model on parallel text. Start it with torchrun to use several processes."""
    chosen = load_recipe(recipe)
    if epochs:
        training = chosen.training.model_copy(update={"epochs": epochs})
        chosen = chosen.model_copy(update={"training": training})
    languages = {"source": language_code(source, "--from"), "target": language_code(target, "--to")}
    with importing_the_extra():
        from crossgaze_models.training import run
    about = About(recipe=chosen, credit=credit, **languages)
    if run.train(about, train_files, dev_files, output, options.device, options.threads):
        print(output)
