"""crossgaze pull"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from crossgaze.catalog import pulling
from crossgaze.catalog.entries import entries_for
from crossgaze.catalog.opus_mt import named_languages
from crossgaze.cli import shared


def pull(
    languages: shared.Languages = None,
    model: shared.Models = None,
    output: Annotated[
        Path | None, Option(help="A folder for serve --model-dir. Default: only fill the cache.")
    ] = None,
    offline: shared.Offline = False,
    precision: shared.Precision = "auto",
) -> None:
    """Fetch and export models ahead of their use, as for a machine with no network."""
    fixed, codes = None if precision == "auto" else precision, named_languages(languages or ())
    entries, failed = entries_for(model or [], codes, "auto", fixed, offline), False
    for outcome in pulling.pull(entries, output, offline):
        if isinstance(outcome, Path):
            print(outcome, flush=True)
        else:
            print(f"error: {outcome}", file=sys.stderr)
            failed = True
    if failed:
        raise Exit(1)
