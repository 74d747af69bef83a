"""Read a Word paragraph into pieces."""

import re
from collections.abc import Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.ooxml.filter import SHOWN_PROPERTIES
from crossgaze.formats.ooxml.relationships import vocabulary
from crossgaze.formats.ooxml.run_properties import style_of
from crossgaze.formats.ooxml.word.fields import Fields, in_own_run, is_text_field
from crossgaze.formats.runs.pieces import Piece, Role, text_of, with_ranges
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import LONGEST_TEXT, ParagraphSize
from crossgaze.text.inline.drop_capitals import INITIAL
from crossgaze.text.markup.blocks import has_prose

DELETIONS = ("del", "moveFrom")

_UNSEEN = frozenset({"lang", "noProof", "hint", "rtl", "cs", "bCs", "iCs", "szCs", "id", "date"})
_HINTS = ("proofErr", "lastRenderedPageBreak")  # Word works these out again
_CONTAINERS = ("hyperlink", "smartTag", "customXml", "ins", "moveTo", "dir", "bdo", "fldSimple")
_PROPERTIES = ("pPr", "smartTagPr", "customXmlPr", "fldData")
_CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": "\xad"}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("footnoteReference", "endnoteReference", "commentReference"), "void"),
    **dict.fromkeys(("footnoteRef", "endnoteRef", "annotationRef", "ptab"), "wall"),
    **dict.fromkeys(("delText", "delInstrText", "instrText"), "void"),
    **dict.fromkeys(("drawing", "pict", "object", "sym", "AlternateContent"), "picture"),
    **dict.fromkeys(("br", "cr"), "line"),
    "tab": "tab",
}
_RANGE = re.compile("(.+)(Start|End)")
_SYMBOL_FONT = re.compile(
    r"rFonts\(.*\bascii=(?:Symbol|Wingdings|Webdings|Material (?:Icon|Symbol))"
)
# Word's and pandoc's character styles for code.
_CODE_STYLE = re.compile(r"rStyle\(val=(?:HTMLCode|VerbatimChar|(?:Inline)?Code(?:Char)?|\w+Tok)\)")
_DEEPEST = 32
_SHOWN = 10_000  # the most characters to read of something that is only copied
_NOT_TEXT = ("date", "checkbox", "citation", "bibliography", "equation")


class Story:
    """Paragraphs that follow each other, such as the body or a text box's."""

    def __init__(self) -> None:
        self.reasons: list[str] = []  # why text in the last paragraph is left as it is
        self.drop_capital: tuple[Node, Piece] | None = None  # if the last paragraph was one
        self._fields = Fields(self.reasons)
        self._depth = 0

    def pieces(self, paragraph: Node) -> list[Piece]:
        """Read a paragraph. Fields are paired first, since bookmarks may cross them."""
        self.reasons.clear()
        self._size = ParagraphSize(paragraph)
        return with_ranges(with_ranges(self._content(paragraph), "wall"), "void")

    def _content(self, parent: Node) -> list[Piece]:
        row: list[Piece] = []
        self._depth += 1
        for piece in self._fields.gathered(self._counted(parent)):
            # A comment's mark belongs right after the end of its range.
            if row and piece.ends == f"mark of {row[-1].ends}":
                assert isinstance(row[-1].xml, list)  # the list is this piece's own, so it may grow
                row[-1].xml.extend(piece.xml)
            else:
                row.append(piece)
        self._depth -= 1
        return row

    def _counted(self, parent: Node) -> Iterator[tuple[Piece, Node]]:
        for piece, node in self._children(parent):
            self._size.add(1, piece.text)
            yield piece, node

    def _children(self, parent: Node) -> Iterator[tuple[Piece, Node]]:
        for node in parent.children:
            checkpoint()
            if node.name == "r" and is_word(node):
                yield from _run(node, self._size)
            elif node.name in ("AlternateContent", "Choice", "Fallback") and node.children:
                yield Piece("wall", xml=[(node.start, node.inner_start)]), node
                yield from self._children(node)
                yield Piece("wall", xml=[(node.inner_end, node.end)]), node
            elif node.name not in (*_HINTS, *_PROPERTIES):
                yield self._element(node), node

    def _element(self, node: Node) -> Piece:
        name = node.name
        if found := _RANGE.fullmatch(name):
            own = f"{found[1]} {node.value('id')}"
            starts, ends = (own, "") if found[2] == "Start" else ("", own)
            return Piece("void", xml=[node.span], starts=starts, ends=ends)
        if name == "fldSimple" and not is_text_field(instruction := node.value("instr")):
            return self._fields.computed(instruction, shown_text(node), [node.span])
        if name == "sdt" and why_fixed(node) is not None:
            return Piece(
                "picture" if any(node.descendants("checkbox")) else "word",
                shown_text(node),
                xml=[node.span],
            )
        holder = (
            node.child("sdtContent") if name == "sdt" else node if name in _CONTAINERS else None
        )
        content = holder.children if holder else ()
        first = next((each for each in content if each.name not in _PROPERTIES), None)
        if first and self._depth > _DEEPEST:
            self.reasons.append(f"text within over {_DEEPEST} links or controls is left as it is")
        elif holder and first:
            return Piece(
                "group",
                xml=[(node.start, first.start)],
                children=self._content(holder),
                closing=Piece("void", xml=[(holder.inner_end, node.end)]),
                link=node.source[node.start : node.inner_start] if name == "hyperlink" else "",
            )
        role: Role = "word" if name == "oMath" else "wall" if name == "oMathPara" else "void"
        return Piece(role, "" if name in DELETIONS else shown_text(node), xml=[node.span])


def drop_capital(paragraph: Node, pieces: list[Piece]) -> Piece | None:
    """Word keeps a drop capital in a framed paragraph of its own. This gives it as a group."""
    layout = paragraph.child("pPr")
    frame = layout.child("framePr") if layout else None
    is_framed = frame and frame.value("dropCap") in ("drop", "margin")
    if not (is_framed and INITIAL.fullmatch(text_of(pieces))):
        return None
    closing = Piece("void", xml=[""])
    return Piece("group", xml=[""], children=pieces, closing=closing, is_drop_capital=True)


def is_word(node: Node) -> bool:
    return vocabulary(node.namespace) == "wordprocessingml/main"


def shown_text(node: Node, most: int = _SHOWN) -> str:
    """The text within an element. Reading stops soon after `most` characters."""
    parts, size = [], 0
    for each in node.descendants("t"):
        if text := each.text:
            parts.append(text)
            if (size := size + len(text)) > most:
                break
    return "".join(parts)


def why_fixed(control: Node) -> str | None:
    """Why a content control is not translated: a warning, or "" if none is due. None if it is."""
    properties = control.child("sdtPr")
    if properties is None or properties.child("showingPlcHdr"):
        return None
    if any(properties.child(name) for name in _NOT_TEXT):
        is_prose = has_prose(shown_text(control))
        return "a citation or another computed control is left as it is" if is_prose else ""
    bound = properties.child("dataBinding")
    binding = bound.value("xpath") if bound else ""
    stored = re.search(r"coreProperties(?:\[1\])?/\w+:(\w+)", binding)
    if not binding or (stored and stored[1] in SHOWN_PROPERTIES):
        return None
    has_letters = any(map(str.isalpha, shown_text(control)))
    return "a control that Word fills from stored data is left as it is" if has_letters else ""


def _run(run: Node, size: ParagraphSize) -> Iterator[tuple[Piece, Node]]:
    """A piece for each child of a run. A child that is not text is written in a run of its own."""
    own = (style := style_of(run, _UNSEEN)).properties
    size.add(len(own))
    is_hidden, is_symbol = "vanish()" in own, any(map(_SYMBOL_FONT.match, own))
    for node in run.children:
        checkpoint()
        name = node.name
        if name == "rPr" or name in _HINTS:
            continue
        xml = in_own_run(run, node)
        if is_hidden:
            yield Piece("void", xml=xml), node
        elif name == "t" and is_symbol and node.text.strip():
            yield Piece("picture", node.text, xml=xml), node
        elif name == "t" and any(map(_CODE_STYLE.match, own)) and node.text.strip():
            yield Piece("word", node.text, xml=xml), node
        elif name == "t" or name in _CHARACTERS:
            yield Piece("text", _CHARACTERS.get(name) or node.text, style), node
        elif name == "ruby" and (base := node.child("rubyBase")):
            # A guide to pronunciation has no place over other words.
            yield Piece("text", shown_text(base, LONGEST_TEXT), style), node
        else:
            ends = f"mark of commentRange {node.value('id')}" * (name == "commentReference")
            yield Piece(_role(node), xml=xml, ends=ends), node


def _role(node: Node) -> Role:
    role = _ROLES.get(node.name, "word")
    if role == "picture":
        for each in node.descendants():
            if each.name == "anchor" or "position:absolute" in each.get("style"):
                return "void"  # it floats
            if each.name in ("inline", "txbxContent"):
                break
    return role
