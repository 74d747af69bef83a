"""crossgaze export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossgaze.catalog.cache import bundles
from crossgaze.catalog.sources import resolve
from crossgaze.cli.loading import ModelOptions
from crossgaze.cli.parsing import option_group
from crossgaze.engine.runtime.device import choose_device
from crossgaze.errors import CrossgazeError
from crossgaze_base.languages import parse_pair
from crossgaze_base.textfile import read_lines


@option_group("options", ModelOptions, only=["precision", "offline", "firefox_registry"])
def export(
    *,
    model: Annotated[
        str, Argument(help="A hub name, a name such as firefox-en-pt, a folder or a bundled model.")
    ],
    output: Annotated[Path, Option(help="The bundle folder to write.")],
    options: ModelOptions,
    pairs: Annotated[
        str | None, Option(help="Language pairs, as in en-de,en-fr. Default: the model's own.")
    ] = None,
    calibration_text: Annotated[
        Path | None,
        Option(help="A few dozen source sentences, one a line, to find the alignment heads with."),
    ] = None,
) -> None:
    """Turn a checkpoint into a bundle: ONNX graphs, tokenizer and manifest."""
    sentences = (
        [each for each in read_lines(calibration_text) if each.strip()] if calibration_text else []
    )
    if calibration_text and not sentences:
        raise CrossgazeError(f"{calibration_text} holds no sentence")
    folder = bundles.export(
        resolve(model, options.firefox_registry),
        output,
        choose_device("auto").best_precision if options.precision == "auto" else options.precision,
        list(dict.fromkeys(map(parse_pair, pairs.split(",")))) if pairs else [],
        sentences,
        offline=options.offline,
    )
    print(folder)
