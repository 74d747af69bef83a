"""Read the content of an XLIFF source: inline codes, or else HTML that was escaped into it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from crossgaze.formats.xliff.code_order import CodeOrder
from crossgaze.formats.xliff.flows import Flows, Scope, flows_of
from crossgaze.text.document import Document, Section
from crossgaze.text.inline.block import Block, Syntax
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.entities import IN_TEXT, decode
from crossgaze.text.markup.markup_in_strings import read_string
from crossgaze.text.markup.xml import XmlOptions, read_xml
from crossgaze.text.spans import Edit, Mapped, Span, with_edits

_NEEDS_XML_READER = re.compile("<|&(?!amp;|lt;|gt;|quot;|apos;|#)")
_SPACES = re.compile(r"(?<!\s) {2,}+(?!\s)")
_MAY_HAVE_FLOWS = re.compile(r"translate\s*+=|mtype\s*+=|[<:]sub[\s>]")


def read_inline(xml: str, scope: Scope, text_format: TextFormat, target: str) -> Document:
    def sections(text: str, span: Span) -> Iterator[Section]:
        view = Mapped.verbatim(text[slice(*span)], span[0])
        if not _NEEDS_XML_READER.search(view.text):
            view = decode(view)
            for each in read_string(view.text, replace(text_format, name="text"), target).read():
                blocks = (
                    map(_with_spaces_kept, each.blocks) if scope.preserves_space else each.blocks
                )
                yield Section(span[1], [_placed(block, view, IN_TEXT) for block in blocks])
            return
        order, preserves = CodeOrder(view.text), scope.preserves_space
        for each in read_xml(view.text, target, XmlOptions(), preserves_space=preserves):
            yield Section(
                span[1],
                [_placed(order.applied_to(block), view, block.syntax) for block in each.blocks],
                [_placed(block, view, block.syntax) for block in each.attributes],
                [Edit(*view.origin(start, end), new) for start, end, new in each.edits],
            )

    def read() -> Iterator[Section]:
        has_flows = scope.markers or not scope.translate or _MAY_HAVE_FLOWS.search(xml)
        flows = flows_of(xml, scope) if has_flows else Flows([(0, len(xml))])
        respelt = with_edits(xml, flows.respellings)
        main = [each for span in flows.main for each in sections(respelt, span)]
        within_tags = [block for each in main for block in each.attributes]
        for section in (each for span in flows.inner for each in sections(xml, span)):
            within_tags += (replace(block, unfinished=False) for block in section.blocks)
        yield Section(
            len(xml),
            [block for each in main for block in each.blocks],
            sorted(within_tags, key=lambda block: block.content.origin(0, 0)),
            [edit for each in main for edit in each.edits],
        )

    return Document(xml, read, is_markup=True)


def _with_spaces_kept(block: Block) -> Block:
    """Several spaces in a row come back as a line break does, in the place of a space."""
    content, runs = block.content, [each.span() for each in _SPACES.finditer(block.content.text)]
    codes = [InlineCode("line break", content.origin(*each)) for each in runs]
    return replace(
        block,
        content=content.edited(Edit(start, end, "\n".ljust(end - start)) for start, end in runs),
        standalone={each.span[0]: each for each in codes} | {**block.standalone},
    )


def _placed(block: Block, view: Mapped, syntax: Syntax | None) -> Block:
    """A block that was read from a view's text, with the positions of the whole source."""
    content = block.content
    starts = [view.starts[at] for at in content.starts]
    ends = [view.ends[at - 1] for at in content.ends]
    codes = [each._replace(span=view.origin(*each.span)) for each in block.codes]
    alone = [each._replace(span=view.origin(*each.span)) for each in block.standalone.values()]
    return replace(
        block,
        content=Mapped(content.text, starts, ends),
        codes=codes,
        syntax=syntax,
        standalone={each.span[0]: each for each in alone},
    )
