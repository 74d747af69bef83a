"""crossgaze models"""

from typing import Annotated

from typer import Option

from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator
from crossgaze.cli.printing import write_output
from crossgaze.serialization import to_json


def models(
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    offline: shared.Offline = False,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    as_json: Annotated[bool, Option("--json", help="Print what /v1/models gives.")] = False,
) -> None:
    """List the models that `serve` would load with the same flags."""
    with open_translator(model, model_dir, offline, device, precision) as translator:
        loaded = translator.models
    if as_json:
        write_output(to_json({"models": loaded}) + b"\n", None)
        return
    width = max(len(each.name) for each in loaded)
    for each in loaded:
        pairs = " ".join(f"{source}-{target}" for source, target in each.pairs)
        print(
            f"{each.name:{width}}  {each.architecture:11}  {each.device}  {each.precision}  {pairs}"
        )
