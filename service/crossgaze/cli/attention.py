"""crossgaze attention"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say, write_output
from crossgaze.errors import CrossgazeError
from crossgaze.serialization import to_json, to_npz, to_svg

_ENCODERS = {".svg": to_svg, ".json": to_json, ".npz": to_npz}


@option_group("models", ModelOptions)
def attention(
    *,
    text: Annotated[str, Argument(help="One sentence.")],
    target: flags.Target,
    source: flags.Source = "auto",
    output: Annotated[
        Path | None, Option(help="A .svg, .json or .npz file. Default: SVG on standard output.")
    ] = None,
    translation: Annotated[str | None, Option(help="Force this, instead of searching.")] = None,
    kind: Annotated[list[str] | None, Option(help="cross, encoder or decoder. Repeatable.")] = None,
    layer: Annotated[list[int] | None, Option(help="From 0. Repeatable.")] = None,
    head: Annotated[list[int] | None, Option(help="From 0. Repeatable.")] = None,
    raw: flags.Raw = False,
    beam_size: flags.BeamSize = None,
    models: ModelOptions,
) -> None:
    """Draw a sentence's attention as a heatmap, or save its weights."""
    encode = _ENCODERS.get(output.suffix.lower() if output else ".svg")
    if encode is None:
        raise CrossgazeError(f"--output: {output} must end in one of {', '.join(_ENCODERS)}")
    with open_translator(models, pair=(source, target)) as loaded:
        result = loaded.attention(
            text,
            source=source,
            target=target,
            translation=translation,
            kinds=kind or ["cross"],
            layers=layer,
            heads=head,
            raw=raw,
            beam_size=beam_size,
        )
    write_output(encode(result), output)
    print(result.translation, file=sys.stdout if output else sys.stderr)
    for warning in result.warnings:
        say(f"warning: {warning.code}: {warning.message}")
