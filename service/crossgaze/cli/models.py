"""crossgaze models"""

from typing import Annotated

from typer import Option

from crossgaze.catalog.opus_mt import ALL, Row, admitted, named_languages
from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator
from crossgaze.cli.printing import write_output
from crossgaze.results import ModelInfo
from crossgaze.serialization import to_json
from crossgaze_export.languages import english_name

_MOST_PAIRS = 40


def models(
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    languages: shared.Languages = None,
    offline: shared.Offline = False,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    available: Annotated[
        bool, Option("--available", help="List the catalogue instead, and fetch nothing.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print what /v1/models gives.")] = False,
) -> None:
    """List the models that `serve` would offer with the same flags."""
    if available:
        _list_catalogue(admitted(named_languages(languages or ALL)), as_json)
        return
    with open_translator(
        model, model_dir, offline, device, precision, languages=languages
    ) as translator:
        offered = translator.models
    if as_json:
        write_output(to_json({"models": offered}) + b"\n", None)
        return
    width = max(len(each.name) for each in offered)
    for each in offered:
        runs = f"{each.architecture:11}  {each.device}  {each.precision}"
        print(f"{each.name:{width}}  {runs}  {_tasks(each)}")


def _tasks(model: ModelInfo) -> str:
    if len(model.pairs) > _MOST_PAIRS:
        return f"from {len(model.sources)} languages to {len(model.targets)}"
    return " ".join(f"{source}-{target}" for source, target in model.pairs) or "summaries"


def _list_catalogue(rows: list[Row], as_json: bool) -> None:
    if as_json:
        listed = [
            row._asdict()
            | {
                "flores_bleu": _score(row.flores_bleu),
                "smaller_flores_bleu": _score(row.smaller_flores_bleu),
            }
            for row in rows
        ]
        write_output(to_json({"models": listed}) + b"\n", None)
        return
    table = [("From", "To", "Language", "BLEU", "Licence", "Model", "Smaller")]
    table += [
        (r.source, r.target, english_name(r.language), r.flores_bleu, r.licence, r.model, r.smaller)
        for r in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def _score(published: str) -> float | None:
    return float(published) if published else None
