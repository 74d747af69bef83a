"""A flag that takes one value, and is given several."""

import sys
from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

# With two of these the user expects two results, or both files to be used. Any other flag's last
# value wins, as scripts that override their own defaults rely on.
_NEVER_TWICE = {
    "--to",
    "--from",
    "--input",
    "--output",
    "--glossary",
    "--translation",
    "--reference",
    "--gold",
    "--calibration-text",
    "--model-dir",
    "--pairs",
}


class CheckedCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for flag, values in self._single_values(args).items():
            if len(set(values)) > 1 and flag in _NEVER_TWICE:
                ctx.fail(f"{flag} takes one value, and is given {' and '.join(values)}")
            if len(set(values)) > 1:
                print(f"warning: {flag} is given more than once; the last counts", file=sys.stderr)
        return super().parse_args(ctx, args)

    def _single_values(self, args: list[str]) -> dict[str, list[str]]:
        options = [each for each in self.params if getattr(each, "is_flag", True) is False]
        is_repeatable = {flag: each.multiple for each in options for flag in each.opts}
        given, words = defaultdict[str, list[str]](list), iter(args)
        while (word := next(words, "--")) != "--":
            flag, is_joined, value = word.partition("=")
            if flag in is_repeatable:
                value = value if is_joined else next(words, "")
                given[flag] += [] if is_repeatable[flag] else [value]
        return given
