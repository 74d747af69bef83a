"""The strings that are translated for an entry of a gettext catalog."""

from dataclasses import dataclass

from crossgaze.formats.po.parser import Entry
from crossgaze.formats.resources.strings import Numbering, SourceString, source_strings_for_forms
from crossgaze.text.document import Document
from crossgaze.text.language.plurals import Plurals
from crossgaze.text.markup import TextFormat


@dataclass(frozen=True)
class _Gettext(Numbering):
    """The dialect of gettext, where flags declare the arguments and the user declares markup."""

    declared: tuple[str, ...] = ()

    def flags(self, text: str) -> tuple[str, ...]:
        return self.declared

    def has_markup(self, text: str) -> bool:
        return False

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        return text_format.parse(text, target)


def source_strings(entry: Entry, plurals: Plurals) -> list[SourceString]:
    """One string, or one for each of the target language's forms if the entry is a plural."""
    dialect = _Gettext(tuple(each for each in entry.flags if each.endswith("-format")))
    singular, *plural = (SourceString(each, dialect) for each in entry.sources)
    return source_strings_for_forms(singular, plural[0], plurals) if plural else [singular]
