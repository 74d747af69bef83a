"""Excel's strings: plain and rich text, and the codes in a printed header."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from crossgaze.formats.ooxml.filter import in_attribute
from crossgaze.formats.ooxml.run_properties import style_of
from crossgaze.formats.runs.paragraph import UnfitError
from crossgaze.formats.runs.pieces import Piece, text_of
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped.filter import TextUnit
from crossgaze.formats.zipped.limits import ParagraphSize
from crossgaze.formats.zipped.patches import Patch, Xml

MOST_IN_CELL = 32_767
_MOST_IN_HEADER = 255

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)|[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_HEADER_CODE = re.compile(r"""(&(?:"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|P[+-]\d+|\[\w+\]|.|$))""", re.S)
_HEADER_NUMBERS, _HEADER_WORDS = ("&P", "&N"), ("&D", "&T", "&F", "&A", "&Z", "&[")


def decoded(text: str) -> str:
    """Decode _xHHHH_, which is how Excel writes a code unit that XML cannot hold."""
    text = text.replace("\r\n", "\n")  # as XML is read
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def encoded(text: str) -> str:
    return _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def string_pieces(string: Node) -> list[Piece]:
    """The pieces of a shared or inline string, a comment, or an element of plain text."""
    if not string.descendant_count:
        return [Piece("text", decoded(string.text))]
    pieces, size = [], ParagraphSize(string)
    for node in string.children:
        if node.name == "t":
            pieces.append(Piece("text", decoded(node.text)))
        elif node.name == "r" and (written := node.child("t")):
            style = style_of(node, ("charset", "family"))
            pieces.append(Piece("text", decoded(written.text), style))
        else:
            size.add()
            continue
        size.add(1 + len(pieces[-1].style.properties), pieces[-1].text)
    return pieces


def rewritten_string(string: Node, pieces: list[Piece]) -> Iterator[Patch]:
    """Write a string anew. Its phonetic runs are dropped, since they spell out the source's
    words."""
    _check_length(text_of(pieces), MOST_IN_CELL)
    if not string.children:
        yield Patch.of(string.filling(escaped(encoded(text_of(pieces)))))
        return
    is_rich = string.child("r") is not None
    xml = (part for each in pieces for part in _run(string.prefix, each, is_rich=is_rich))
    settings = [each.span for each in string.children if each.name == "phoneticPr"]
    yield Patch(string.inner_start, string.inner_end, chain(xml, settings))


def _run(prefix: str, piece: Piece, *, is_rich: bool) -> Xml:
    has_layout = piece.text != " ".join(piece.text.split())
    space = ' xml:space="preserve"' * has_layout
    text = f"<{prefix}t{space}>{escaped(encoded(piece.text))}</{prefix}t>"
    properties = piece.style.run.child("rPr") if piece.style.run else None
    if not is_rich:
        return [text]
    return [f"<{prefix}r>", properties.span if properties else "", text, f"</{prefix}r>"]


def label_unit(node: Node, attribute: str, most: int, where: str) -> TextUnit:
    def rewrite(pieces: list[Piece]) -> list[Patch]:
        _check_length(text := text_of(pieces), most)
        return [Patch(*node.attributes()[attribute], [in_attribute(encoded(text))])]

    return TextUnit(where, node.start, [Piece("text", decoded(node.get(attribute)))], rewrite)


def header_unit(node: Node, where: str) -> TextUnit:
    """A printed header or footer. A code such as &P becomes a piece whose `xml` is that code."""
    pieces, text = [], decoded(node.text)
    ParagraphSize(node).add(2 * text.count("&"))
    for index, part in enumerate(_HEADER_CODE.split(text)):
        if index % 2 == 0 or part == "&&":
            pieces.append(Piece("text", part.replace("&&", "&")))
        elif part.startswith(_HEADER_NUMBERS):
            pieces.append(Piece("word", "1", xml=[part]))
        else:
            pieces.append(Piece("word" if part.startswith(_HEADER_WORDS) else "wall", xml=[part]))
    return TextUnit(where, node.start, pieces, partial(_rewritten_header, node))


def _rewritten_header(node: Node, pieces: list[Piece]) -> list[Patch]:
    header, ends_in_size = "", False
    for piece in pieces:
        part = str(piece.xml[0]) if piece.xml else piece.text.replace("&", "&&")
        header += " " * (ends_in_size and part[:1].isdigit()) + part
        ends_in_size = bool(piece.xml) and part[1:].isdigit()
    _check_length(header, _MOST_IN_HEADER)
    return [Patch.of(node.filling(escaped(encoded(header))))]


def _check_length(text: str, most: int) -> None:
    if len(text.encode("utf-16-le", "surrogatepass")) > 2 * most:
        raise UnfitError(f"the translation is over the {most} characters that Excel allows here")
