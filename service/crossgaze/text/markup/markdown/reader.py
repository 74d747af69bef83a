"""Markdown as a tree: each paragraph, heading and cell read for its inline markup."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.document import Kept, Section
from crossgaze.text.long_strings import matches
from crossgaze.text.markup.blocks import WALL, Text, in_pieces
from crossgaze.text.markup.entities import IN_QUOTES, decode
from crossgaze.text.markup.html import HtmlTree
from crossgaze.text.markup.markdown.anchors import Anchors, HeadingIds
from crossgaze.text.markup.markdown.embedded import ATTRIBUTE_LIST, KEPT_ARGUMENT
from crossgaze.text.markup.markdown.escape import MarkdownSyntax, Place
from crossgaze.text.markup.markdown.front_matter import read_front_matter
from crossgaze.text.markup.markdown.inline import InlineReader, link_title
from crossgaze.text.markup.markdown.lines import LeafLine, leaf_lines
from crossgaze.text.markup.tag_syntax import refusal
from crossgaze.text.markup.tree import Building, Element
from crossgaze.text.markup.xml_parser import LONGEST_TOKEN
from crossgaze.text.spans import OBJECT, Edit, Mapped

# A task's box, an alert's kind, or the sign of a spoiler or of docsify's notes.
_LEAD_IN = re.compile(r"\[[ xX]\](?=\s)|(?P<alert>\[![\w|:-]++\][-+]?+)(?![(\[])|(?:!|[!?]>)(?= )")
_HEADING_ID = re.compile(rf"(?:{ATTRIBUTE_LIST}|\\\{{#[^{{}}]*+\}}|\{{/\* ?#[^{{}}]*+\}})\Z")
_PLACES: dict[str, Place] = {"heading": "heading", "title": "heading", "cell": "cell"}
_KEPT = {
    "kept": KEPT_ARGUMENT,
    "grid": "a grid table is left as it is, since its cells must line up; write a pipe table",
}
_MARKUP = re.compile(r"[*_~`\[\]<\\&]")
# An embedded image, which would make its link too long to be seen whole.
_DATA = re.compile(r"data:[\w.+-]++/[\w.+-]++[;,][^\s\"'<>()]{1000,}+")


@dataclass(frozen=True)
class MarkdownOptions:
    """The request's options for Markdown."""

    is_mdx: bool
    heading_ids: HeadingIds
    front_matter: bool


def read_markdown(
    source: str, target_language: str, labels: Container[str], options: MarkdownOptions
) -> Iterator[Section]:
    """`labels` are those that the text defines for its links."""
    tree = HtmlTree(source, target_language)
    return tree.sections(_build(tree, Mapped.verbatim(source), labels, options), target_language)


def _build(
    tree: HtmlTree, whole: Mapped, labels: Container[str], options: MarkdownOptions
) -> Building:
    if options.front_matter:
        read_front_matter(tree, whole)
    anchors = Anchors(whole.text, options.heading_ids, is_mdx=options.is_mdx)
    for first, lines in _leaves(leaf_lines(whole.text, is_mdx=options.is_mdx)):
        if first.kind == "html":
            yield from tree.feed(_html_view(whole, first, lines))
            continue
        depth, leaf = len(tree.stack), Element("#leaf", "block", (first.start, first.start))
        if first.kind in ("heading", "underlined"):
            lines = iter(own := list(lines))
            end = own[-1].end
            heading = whole.text[max(first.start, end - sizes.WHOLE) : end]
            if not _HEADING_ID.search(heading) and (name := anchors.needed_id(heading)):
                leaf.edits = [Edit(end, end, anchors.spelt(name))]
        tree.open(leaf)
        if first.kind in _KEPT:
            leaf.kept = [Kept((first.start, first.end), _KEPT[first.kind])]
        elif first.kind == "attribute":
            escapes = IN_QUOTES[whole.text[first.start - 1]]
            tree.add(Text(decode(whole.cut(first.start, first.end)), escapes))
        elif first.kind == "link title":
            view = whole.cut(first.start, first.end)
            syntax = MarkdownSyntax("paragraph", labels, is_mdx=options.is_mdx)
            titles = link_title(view, syntax)
            tree.add_empty(Element("#note", "note", leaf.opening, labels=titles))
        else:
            place = _PLACES.get(first.kind, "paragraph")
            syntax = MarkdownSyntax(place, labels, is_mdx=options.is_mdx)
            yield from _build_leaf(tree, first, _pieces(whole, lines), syntax)
        tree.close(depth)
        yield


def _leaves(lines: Iterator[LeafLine]) -> Iterator[tuple[LeafLine, Iterator[LeafLine]]]:
    """Each block's first line, and all its lines."""
    first = LeafLine("paragraph", 0, 0)

    def first_of_its_block(line: LeafLine) -> LeafLine:
        nonlocal first
        first = first if line.continues else line
        return first

    return groupby(lines, first_of_its_block)


def _build_leaf(
    tree: HtmlTree, first: LeafLine, pieces: Iterable[Mapped], syntax: MarkdownSyntax
) -> Building:
    """Build a paragraph, heading or cell. A long one is cut where no link or emphasis is open."""
    may_lead_in = first.kind == "paragraph"
    held: list[Mapped] = []
    size = 0
    for piece in chain(pieces, [None]):
        if piece:
            held.append(piece)
            if (size := size + _weight(piece.text)) < 2 * sizes.SECTION:
                continue
        view = Mapped.join(held)
        if may_lead_in and (lead_in := _LEAD_IN.match(view.text)):
            view = view.cut(lead_in.end())
            if lead_in["alert"] and (end := view.text.find("\n")) > 0:  # its title ends there
                InlineReader(view.cut(0, end), syntax).read_into(tree)
                tree.add(WALL)
                view = view.cut(end)
        may_lead_in = False
        if piece:
            end = InlineReader(view, syntax).last_calm_place(len(view.text) // 2)
        elif first.kind in ("heading", "underlined") and (anchor := _HEADING_ID.search(view.text)):
            end = anchor.start()
        else:
            end = len(view.text)
        InlineReader(view.cut(0, end), syntax).read_into(tree)
        held, size = [view.cut(end)], _weight(view.text[end:])
        yield


def _weight(text: str) -> int:
    """What a text costs to hold. Markup counts most, so that a long address fits in one part."""
    return len(text) // 8 + sizes.TAG // 4 * len(_MARKUP.findall(text)) + 1


def _pieces(whole: Mapped, lines: Iterable[LeafLine]) -> Iterator[Mapped]:
    """The lines' text, with a line break that stands for all that lies between two."""
    done = None
    for _, start, end, _ in lines:
        if done is not None:
            yield Mapped.standing_for("\n", (done, start))
        done = end
        for data in matches(_DATA, whole.text, start, end):
            yield from in_pieces(whole, start, data.start())
            yield Mapped.standing_for(OBJECT, data.span())
            start = data.end()
        yield from in_pieces(whole, start, end)


def _html_view(whole: Mapped, first: LeafLine, lines: Iterable[LeafLine]) -> Mapped:
    """A block of HTML as a text, without the quote marks that may stand between its lines."""
    runs: list[LeafLine] = []  # of lines with none between them
    for line in lines:
        checkpoint()
        if runs and ">" not in whole.text[runs[-1].end : line.start]:
            runs[-1] = runs[-1]._replace(end=line.end)
        else:
            runs.append(line)
        if len(runs) > 1 and line.end - first.start > 10 * sizes.WHOLE:
            problem = f"a block of HTML in a quotation has over {10 * sizes.WHOLE} characters"
            raise refusal(whole.text, first.start, problem)
        if line.end - first.start > LONGEST_TOKEN:
            problem = f"a block of HTML has over {LONGEST_TOKEN} characters"
            raise refusal(whole.text, first.start, problem)
    if len(runs) == 1:
        return whole.cut(runs[0].start, runs[0].end)
    return Mapped.join(list(_pieces(whole, runs)))
