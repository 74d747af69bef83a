"""How a Fluent pattern is shown to a model, and how its translation is kept valid."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from crossgaze.formats.resources.fluent.patterns import (
    Pattern,
    Placeable,
    Select,
    Text,
    bare,
    elements,
    read_bare,
    with_safe_line_starts,
)
from crossgaze.formats.resources.fluent.variants import Expansion, counter_of, is_plural, sample
from crossgaze.formats.resources.strings import Dialect, SourceString
from crossgaze.text.document import Document, Kept, Section
from crossgaze.text.inline.block import Block, Change, Syntax
from crossgaze.text.language.icu_choices import CHOICE
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.blocks import has_prose
from crossgaze.text.markup.markup_in_strings import read_string
from crossgaze.text.preprocess.icu_branches import MOST_CASES
from crossgaze.text.spans import Edit, Mapped, Span

_BRACE = re.compile("[{}]")
_NUMBER = re.compile(r"\{ *+(?:NUMBER\b|-?[0-9])")
_IN_PIECES = (
    f"a sentence has over {MOST_CASES} cases or is too long to repeat for each, so it is not "
    "translated whole, but each of its variants alone"
)
_LITERAL_KEPT = "the words in a string literal are left as they are"


@dataclass(frozen=True)
class FluentDialect(Dialect):
    """The dialect of a bare pattern.

    A variant's line follows CRLF, and a line of text follows LF. That tells a variant from a line
    of the translation that happens to start with [ or *.
    """

    is_in_pieces: bool = False

    def flags(self, text: str) -> tuple[str, ...]:
        return ()

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        pattern, counts = read_bare(text), dict[int, str]()
        view = Mapped.join([Mapped.verbatim(""), *_shown(pattern, {}, counts, target)])
        document = read_string(view.text, text_format, target)
        literals = [
            (each.span, literal)
            for each in elements(pattern)
            if isinstance(each, Placeable) and (literal := each.literal)
        ]
        kept = [Kept((0, 0), _IN_PIECES)] * self.is_in_pieces
        kept += [Kept(span, _LITERAL_KEPT) for span, literal in literals if has_prose(literal)]

        def read() -> Iterator[Section]:
            yield from [Section(0, [], kept=kept)] if kept else ()
            yield from (_in_source(each, view) for each in document.read())

        # Only in markup does a no-break space come back as it is written.
        is_markup = document.is_markup or any(literal == "\xa0" for _, literal in literals)
        is_literal = bool(CHOICE.search(view.text))  # braces that are quoted start no ICU choice
        return Document(text, read, is_markup, counts=counts, is_literal=is_literal)

    def written(self, translation: str, source: str) -> str:
        return bare(read_bare(with_safe_line_starts(translation)))


def source_string(pattern: Pattern, text: str, source: str, target: str) -> SourceString:
    """The string to translate for a pattern, whose bare text this is."""
    if not any(isinstance(each, Select) for each in pattern):
        return SourceString(text, FluentDialect(), text)
    expansion = Expansion(pattern, source, target)
    original = bare(expansion.pattern) if expansion.has_other_keys else text
    dialect = FluentDialect(expansion.is_in_pieces)
    return SourceString(bare(expansion.pattern, "\r\n"), dialect, original)


@dataclass(frozen=True)
class _Quoting(Syntax):
    """Braces in a translation become string literals, on top of what Markdown escapes."""

    outer: Syntax | None

    def escape(self, text: str) -> list[Edit]:
        edits = self.outer.escape(text) if self.outer else []
        own = [Edit(*each.span(), f'{{"{each[0]}"}}') for each in _BRACE.finditer(text)]
        return sorted(own + [x for x in edits if not _BRACE.search(text, x.start, x.end)])

    def repair(self, changes: list[Change], text: str, source: str, span: Span) -> list[Change]:
        return self.outer.repair(changes, text, source, span) if self.outer else changes


def _shown(
    pattern: Pattern, numbers: Mapping[str | None, float], counts: dict[int, str], target: str
) -> Iterator[Mapped]:
    """The pattern as an app's usual string. `counts` gains the number to show for each count."""
    for element in pattern:
        start, end = element.span
        if isinstance(element, Select):
            counter = counter_of(element, [element]) if is_plural(element, [element]) else None
            yield Mapped.standing_for("\f", (start, start))
            for variant in element.variants:
                number = sample(element, variant.key, target) if counter else None
                own = numbers if number is None else {**numbers, counter: number}
                yield from _shown(variant.pattern, own, counts, target)
                yield Mapped.standing_for("\f", (variant.pattern[-1].span[1],) * 2)
        elif isinstance(element, Placeable):
            if element.variable in numbers:
                counts[start] = str(numbers[element.variable])
            yield Mapped.standing_for(_placeholder(element), element.span)
        elif isinstance(element, Text) and len(element.text) == end - start:
            yield Mapped.verbatim(element.text, start)
        else:
            yield Mapped.standing_for(element.text, element.span)


def _placeholder(placeable: Placeable) -> str:
    """A quoted sign or space is read as itself, and all else as a placeholder in braces."""
    literal = placeable.literal
    if literal is None:
        name = "n" if _NUMBER.match(placeable.text) else placeable.variable or "x"
        return f"{{{name.replace('-', '_')}}}"
    if "\n" in literal and literal.isspace():
        return "\f"
    if not literal.strip(" "):
        return literal[:1]
    is_sign = len(literal) == 1 and unicodedata.category(literal)[0] in "PSZ"
    return literal if is_sign else "{x}"


def _in_source(section: Section, view: Mapped) -> Section:
    """A section that was read from the view, with the positions of the view's source."""

    def block(own: Block) -> Block:
        text, starts, ends = own.content.text, own.content.starts, own.content.ends
        spans = [view.origin(*each) for each in zip(starts, ends, strict=True)]
        standalone = (x._replace(span=view.origin(*x.span)) for x in own.standalone.values())
        return replace(
            own,
            content=Mapped(text, [each[0] for each in spans], [each[1] for each in spans]),
            codes=[each._replace(span=view.origin(*each.span)) for each in own.codes],
            syntax=_Quoting(own.syntax),
            standalone={each.span[0]: each for each in standalone},
        )

    return Section(
        view.origin(section.end, section.end)[0],
        list(map(block, section.blocks)),
        list(map(block, section.attributes)),
        [Edit(*view.origin(start, end), text) for start, end, text in section.edits],
        [each._replace(span=view.origin(*each.span)) for each in section.kept],
    )
