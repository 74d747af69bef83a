"""What the commands need beyond Typer: groups of flags, and a warning of repeated flags."""

import dataclasses
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from typer.core import TyperCommand

Callback = Callable[..., None]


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
    """A command that warns when a flag with one value is repeated, since only the last counts."""

    def make_parser(self, ctx: Any) -> Any:
        parser: Any = super().make_parser(ctx)
        parse = parser.parse_args

        def parse_and_warn(args: list[str]) -> Any:
            values, rest, occurrences = parse(args)
            for option, count in Counter(occurrences).items():
                if count > 1 and not (option.multiple or option.is_flag):
                    warning = f"{option.opts[0]} is given more than once; the last counts"
                    print(f"warning: {warning}", file=sys.stderr)
            return values, rest, occurrences

        parser.parse_args = parse_and_warn
        return parser
