"""Read the content of an XLIFF source: inline codes, or else HTML that was escaped into it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from crossgaze.text.document import Document, Section
from crossgaze.text.inline.block import Block
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.entities import IN_TEXT, decode
from crossgaze.text.markup.markup_in_strings import read_string
from crossgaze.text.spans import Mapped


def read_inline(xml: str, text_format: TextFormat, target: str) -> Document:
    if "<" in xml or re.search("&(?!amp;|lt;|gt;|quot;|apos;|#)", xml):
        return replace(text_format, name="xml").parse(xml, target)
    decoded = decode(Mapped.verbatim(xml))
    inner = read_string(decoded.text, replace(text_format, name="text"), target)

    def in_xml(block: Block) -> Block:
        content = block.content
        starts = [decoded.starts[at] for at in content.starts]
        ends = [decoded.ends[at - 1] for at in content.ends]
        codes = [each._replace(span=decoded.origin(*each.span)) for each in block.codes]
        breaks = [x._replace(span=decoded.origin(*x.span)) for x in block.standalone.values()]
        text = Mapped(content.text, starts, ends)
        return Block(text, codes, IN_TEXT, block.unfinished, {x.span[0]: x for x in breaks})

    def read() -> Iterator[Section]:
        yield Section(
            len(xml), [in_xml(each) for section in inner.read() for each in section.blocks]
        )

    return Document(xml, read, is_markup=True)
