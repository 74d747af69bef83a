"""The filter for Word documents."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.ooxml.drawings import DRAWN, drawn, drawn_in
from crossgaze.formats.ooxml.filter import OfficeFile, Part, attribute_units
from crossgaze.formats.ooxml.word.reader import DELETIONS, Story, drop_capital, is_word, why_fixed
from crossgaze.formats.ooxml.word.writer import ParagraphWriter
from crossgaze.formats.runs.pieces import Piece, leaves, text_of
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.filter import Found, TextUnit, Untranslated
from crossgaze.formats.zipped.limits import ParagraphSize

_STORIES = ("footnotes", "endnotes", "comments", "header", "footer")
_NOTES = ("footnote", "endnote", "comment")
_LABELS = {
    "hyperlink": ("tooltip",),
    "listItem": ("displayText",),
    **dict.fromkeys(("tblCaption", "tblDescription", "listEntry"), ("val",)),
}
_WITHOUT_TEXT = (*DELETIONS, "rPr", "pPr")
_LIST_NUMBER = re.compile(r"(%\d)")
_WORD = re.compile(r"[^\W\d_]{3}")
_IMPORTED = "an imported file is left as it is; save the document in Word to make it text"


class WordDocument(OfficeFile):
    """The filter for a Word document, with its headers, notes, comments and drawings."""

    root_name = "document"

    def _gather(self, main: Part) -> None:
        self._parts[main.name] = main
        self._writer = ParagraphWriter(self._proofing)
        self._add_related(main.name, "", [*_STORIES, *DRAWN, "numbering"])

    def _texts_in(self, part: Part) -> Iterator[Found]:
        if part.kind == "numbering":
            return _list_labels(part.root)
        if part.kind in DRAWN:
            where = "SmartArt" if part.kind.startswith("diagram") else "chart"
            return drawn_in(part.root, where, self._proofing)
        return self._stories(part)

    def _stories(self, part: Part) -> Iterator[Found]:
        """Walk a part. In warnings, a text box is named after the paragraph that anchors it."""
        counts: Counter[str] = Counter()
        name = part.kind if part.kind in ("header", "footer") else ""
        pending = [(iter([part.root]), Story(), name)]
        while pending:
            checkpoint()
            siblings, story, where = pending[-1]
            if (node := next(siblings, None)) is None:
                pending.pop()
                continue
            if not is_word(node):
                yield from drawn(node, where, self._proofing)
            elif node.name in _WITHOUT_TEXT:
                continue
            elif node.name == "p":
                if where == name and part.kind == "officeDocument":
                    counts["p"] += 1
                    where = f"paragraph {counts['p']}"
                yield from self._paragraph(node, story, where) if node.descendant_count else ()
            elif node.name == "txbxContent":
                story, where = Story(), f"{where}, text box"
            elif node.name in _NOTES:
                counts[node.name] += node.value("type") in ("", "normal")  # not a separator
                story, where = Story(), f"{node.name} {counts[node.name]}"
            else:
                near = where or f"paragraph {counts['p'] + 1}"
                if node.name == "sdt" and (reason := why_fixed(node)) is not None:
                    counts["p"] += 0 if where else sum(1 for _ in node.descendants("p"))
                    yield from [Untranslated(near, node.start, reason)] if reason else ()
                    continue
                if node.name == "altChunk":
                    yield Untranslated(near, node.start, _IMPORTED)
                elif node.name in _LABELS:
                    yield from attribute_units(node, _LABELS[node.name], near)
                elif node.name in ("helpText", "statusText") and node.value("type") == "text":
                    yield from attribute_units(node, ["val"], near)
            if node.descendant_count:
                pending.append((iter(node.children), story, where))

    def _paragraph(self, node: Node, story: Story, where: str) -> Iterator[Found]:
        pieces, frame = story.pieces(node), story.drop_capital
        story.drop_capital = (node, group) if (group := drop_capital(node, pieces)) else None
        if group:  # it is translated with the next paragraph, whose first letter it is
            return
        turns = self._proofing.turns(text_of(leaves(pieces)))
        rewrite = partial(self._writer.patches, node, turns)
        if frame and not node.source[frame[0].end : node.start].strip():
            pieces = [frame[1], *pieces]
            rewrite = partial(self._writer.with_drop_capital, frame[0], node, turns)
        yield TextUnit(where, node.start, pieces, rewrite)
        for reason in dict.fromkeys(story.reasons):
            yield Untranslated(where, node.start, reason)


def _list_labels(numbering: Node) -> Iterator[Found]:
    """The labels of numbered lists that have words, such as "Chapter %1"."""
    for node in numbering.descendants("lvlText"):
        for label in attribute_units(node, ["val"], "list numbering"):
            if _WORD.search(text := text_of(label.pieces)):
                ParagraphSize(node).add(2 * text.count("%"))
                parts = enumerate(_LIST_NUMBER.split(text))
                pieces = [Piece("word" if at % 2 else "text", part) for at, part in parts]
                yield replace(label, pieces=pieces)
