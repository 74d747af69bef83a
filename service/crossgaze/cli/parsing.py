"""What the commands need beyond Typer: groups of flags, and a check of repeated flags."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Collection
from copy import copy
from functools import wraps
from typing import Any

from typer.core import TyperCommand, TyperOption

Callback = Callable[..., None]

# Whoever gives two of these expects both to be used, so to drop one would give a wrong result.
_LANGUAGES_AND_FILES = {
    *("--to", "--from", "--pairs", "--input", "--output", "--glossary", "--translation"),
    *("--reference", "--gold", "--calibration-text", "--model-dir"),
}


def option_group(
    name: str, group: type, *, only: Collection[str] = (), without: Collection[str] = ()
) -> Callable[[Callback], Callback]:
    """Give a command a flag for each field of the dataclass `group`, gathered in parameter `name`.

    A field that `only` or `without` leaves out has no flag, and keeps its default.
    """
    fields = [
        inspect.Parameter(
            each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type
        )
        for each in dataclasses.fields(group)
        if each.name not in without and (each.name in only or not only)
    ]

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        def with_group(**values: Any) -> None:
            given = {each.name: values.pop(each.name, each.default) for each in fields}
            command(**values, **{name: group(**given)})

        parameters = [
            flag.replace(kind=flag.KEYWORD_ONLY)
            for each in inspect.signature(command).parameters.values()
            for flag in (fields if each.name == name else [each])
        ]
        with_group.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_group.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_group

    return decorate


class Command(TyperCommand):
    """A command that notices when a flag that takes one value is given different ones."""

    def make_parser(self, ctx: Any) -> Any:
        parser: Any = super().make_parser(ctx)
        options = [each for each in self.params if isinstance(each, TyperOption)]
        single = [each for each in options if not (each.multiple or each.is_flag)]
        for twin in map(copy, single):  # the parser then collects all of a flag's values
            twin.multiple = True
            twin.add_to_parser(parser, ctx)
        parse = parser.parse_args

        def parse_and_check(args: list[str]) -> Any:
            values, *rest = parse(args)
            for option in (each for each in single if each.name in values):
                flag, given = option.opts[0], values[option.name]
                if len(set(given)) > 1 and flag in _LANGUAGES_AND_FILES:
                    ctx.fail(f"{flag} takes one value, and is given {' and '.join(given)}")
                if len(set(given)) > 1:
                    warning = f"{flag} is given more than once; the last counts"
                    print(f"warning: {warning}", file=sys.stderr)
                values[option.name] = given[-1]
            return values, *rest

        parser.parse_args = parse_and_check
        return parser
