"""Readable views of a parsed document, for the tests of the markup formats."""

from functools import partial
from itertools import pairwise
from types import SimpleNamespace

from crossgaze.text.inline.list_labels_and_menus import menu_items
from crossgaze.text.markup import TextFormat
from crossgaze.text.spans import OBJECT, Mapped

SIGNS = {"open": "⟨", "close": "⟩", "void": "·"}


def pictures(blocks):
    """Each block's content, with a sign for each mark and □ for each object."""
    return [_picture(block) for block in blocks]


def _picture(block):
    signs = [(code.span[0], SIGNS[code.kind]) for code in block.codes]
    letters = zip(block.content.starts, block.content.text.replace(OBJECT, "□"), strict=True)
    return "".join(sign for _, sign in sorted([*signs, *letters], key=lambda x: x[0])).strip()


def spellings(document, character):
    """What this character of the content stands for, each time it occurs."""
    return [
        document.source[slice(*block.content.origin(at, at + 1))]
        for block in document.blocks
        for at, found in enumerate(block.content.text)
        if found == character
    ]


def edited(text, edits):
    return Mapped.verbatim(text).edited(edits).text


def check_spans(document):
    """Characters and marks tile each block with no gap, and everything is in order."""
    for blocks in (document.blocks, document.attributes):
        reached = 0
        for block in blocks:
            letters = list(zip(block.content.starts, block.content.ends, strict=True))
            codes = [code.span for code in block.codes]
            assert len(letters) == len(block.content.text)
            assert letters == sorted(letters) and codes == sorted(codes)
            spans = sorted({*letters, *codes})
            assert all(left[1] == right[0] for left, right in pairwise(spans))
            assert reached <= spans[0][0] and spans[-1][1] <= len(document.source)
            reached = spans[-1][1]
    assert all(left.end <= right.start for left, right in pairwise(document.edits))


def parsed(source, target="de", *, name, **options):
    """All of a document's sections as one."""
    sections = list(TextFormat(name, **options).parse(source, target).read())
    lists = {
        field: [item for section in sections for item in getattr(section, field)]
        for field in ("blocks", "attributes", "edits")
    }
    return SimpleNamespace(source=source, **lists)


def parse_html(source, target="de", **options):
    """With its menus cut into their links, as the segmenter cuts them."""
    page = parsed(source, target, name="html", **options)
    page.blocks = [item for block in page.blocks for item in menu_items(block)]
    return page


parse_xml = partial(parsed, name="xml")
parse_markdown = partial(parsed, name="markdown")


def parse_plain(source, newlines):
    return parsed(source, name="text", newlines=newlines)
