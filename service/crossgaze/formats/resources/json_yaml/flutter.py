"""Flutter's ARB files, whose messages differ from ICU's in their plurals and their quoting."""

import re
from dataclasses import dataclass, replace
from functools import partial

from crossgaze.formats.quoting import with_quotations_intact
from crossgaze.formats.resources.json_yaml.resource import Json
from crossgaze.formats.resources.strings import Dialect
from crossgaze.text.document import Document
from crossgaze.text.markup import TextFormat

_DOUBLED = re.compile("''")


@dataclass(frozen=True)
class _Flutter(Dialect):
    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return replace(super().parse(text, text_format, target), is_flutter=True)

    def written(self, translation: str, source: str) -> str:
        """Flutter prints both of two apostrophes, unless a project has turned on `use-escaping`."""
        if "''" not in source:
            translation = with_quotations_intact(translation, source, partial(_DOUBLED.sub, "’"))
        return super().written(translation, source)


class Arb(Json):
    dialect = _Flutter()
