"""The strings that are translated for a message of Qt's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from crossgaze.formats.arguments import QT_FORMAT, Message
from crossgaze.formats.resources.file_filters import with_filters_blanked
from crossgaze.formats.resources.strings import Dialect, SourceString, source_strings_for_forms
from crossgaze.text.document import Document, Section
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.language.plurals import Plurals
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.markup_in_strings import read_string
from crossgaze.text.spans import OBJECT, Edit, Span

BETWEEN_VARIANTS = "\x9c"  # Qt shows the first variant of a string that fits its widget

_WHOLE_PAGE = re.compile(r"<(?:!DOCTYPE|html|qt)\b", re.IGNORECASE)  # as Qt Designer writes one
# A terminal's escape sequence is left out, since it is recognised and protected as a whole.
_CONTROL = re.compile(r"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]|\x1b(?!\[)")
# In Qt, an & before a letter or a digit marks an accelerator, but not in &lt; or AT&T.
_ACCELERATOR = re.compile(r"(?<!&)&(?=[^\W_])(?!\w++[;=])(?!(?<=[A-Z]&)[A-Z]\b)")
_OPTIONAL_PLURAL = re.compile(r"\b(?P<word>[A-Za-z]{2,}+)\((?P<ending>i?e?s)\)")


@dataclass(frozen=True)
class Qt(Dialect):
    """The dialect of Qt, with the arguments %1, %L1 and %n, and no escape for a per cent sign."""

    def flags(self, text: str) -> tuple[str, ...]:
        has_own = "%" in text and Message(text, (QT_FORMAT,)).arguments
        return (QT_FORMAT,) if has_own else super().flags(text)

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        shown = _CONTROL.sub(OBJECT, text)
        if _WHOLE_PAGE.match(text) and BETWEEN_VARIANTS not in text:
            return replace(replace(text_format, name="html").parse(shown, target), source=text)
        shown = with_filters_blanked(shown).replace(BETWEEN_VARIANTS, "\f")
        document = replace(read_string(shown, text_format, target), source=text)
        signs = [] if "://" in text else [*islice(_ACCELERATOR.finditer(text), 2)]
        if len(signs) != 1:
            return document

        def read() -> Iterator[Section]:
            for section in document.read():
                blocks = [_with_accelerator(each, signs[0].span()) for each in section.blocks]
                yield replace(section, blocks=blocks)

        return replace(document, read=read)

    def written(self, translation: str, source: str) -> str:
        return translation


def numerus_strings(singular: str, plural: str, plurals: Plurals) -> tuple[SourceString, ...]:
    """A string for each form. A model would copy the brackets of "%n file(s)" into every one."""
    one = SourceString(_OPTIONAL_PLURAL.sub(r"\g<word>", singular), Qt(), singular)
    many = SourceString(_OPTIONAL_PLURAL.sub(_plural, plural), Qt(), plural)
    return tuple(source_strings_for_forms(one, many, plurals))


def _with_accelerator(block: Block, sign: Span) -> Block:
    """Take the sign out of the text, as a code that is put back before a letter."""
    start, end = block.content.locate(*sign)
    if block.content.text[start:end] != "&" or block.codes:  # a tag could come between the two
        return block
    codes = [InlineCode("key", sign)]
    return replace(block, content=block.content.edited([Edit(start, end, "")]), codes=codes)


def _plural(optional: re.Match[str]) -> str:
    word, ending = optional["word"], optional["ending"]
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else ending)
