"""crossgaze models"""

from typing import Annotated, Any

from typer import Option

from crossgaze.catalog.published.choices import ALL, ModelChoice, choices_for, named_languages
from crossgaze.catalog.published.tables import PublishedModel
from crossgaze.cli.loading import ModelOptions, open_translator
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import write_output
from crossgaze.results import ModelInfo
from crossgaze.serialization import to_json
from crossgaze_base.languages import english_name

_MOST_PAIRS = 40


@option_group("options", ModelOptions, without=["threads"])
def models(
    *,
    options: ModelOptions,
    available: Annotated[
        bool, Option("--available", help="List the catalogue instead, and fetch nothing.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print what /v1/models gives.")] = False,
) -> None:
    """List the models that `serve` would offer with the same flags."""
    if available:
        _list_catalogue(choices_for(named_languages(options.languages or ALL)), as_json)
        return
    with open_translator(options) as translator:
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


def _list_catalogue(choices: list[ModelChoice], as_json: bool) -> None:
    if as_json:
        listed = [
            _fields(taken) | {"alternative": _fields(other) if other else None}
            for taken, other in choices
        ]
        write_output(to_json({"models": listed}) + b"\n", None)
        return
    table = [("From", "To", "Language", "BLEU", "Licence", "Model", "Alternatives (BLEU)")]
    for row, other in choices:
        about = (row.source, row.target, english_name(row.language))
        table.append((*about, row.flores_bleu, row.licence, row.model, _alternatives(row, other)))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def _fields(row: PublishedModel) -> dict[str, Any]:
    scores = ("flores_bleu", "smaller_flores_bleu")
    return {name: _score(text) if name in scores else text for name, text in row._asdict().items()}


def _alternatives(taken: PublishedModel, other: PublishedModel | None) -> str:
    models = [(other.model, other.flores_bleu)] if other else []
    models += [(row.smaller, row.smaller_flores_bleu) for row in (taken, other) if row]
    return ", ".join(f"{name} ({score})" if score else name for name, score in models if name)


def _score(published: str) -> float | None:
    return float(published) if published else None
