"""Read an XML document or fragment as blocks of text, with XLIFF's inline elements as codes."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from crossgaze.text import sizes
from crossgaze.text.document import Kept, Section
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.markup import cdata
from crossgaze.text.markup.blocks import Break, Text, has_prose, object_at
from crossgaze.text.markup.code_types import code_type
from crossgaze.text.markup.html import TRANSLATE_VALUES
from crossgaze.text.markup.icons import is_icon
from crossgaze.text.markup.tag_syntax import Tag, read_tag
from crossgaze.text.markup.tree import MAX_DEPTH, Building, Element, Role, Tree
from crossgaze.text.markup.xliff_inline import INLINE_ELEMENTS, NATIVE_ELEMENTS
from crossgaze.text.markup.xml_parser import prolog_end, scan
from crossgaze.text.spans import Mapped, Span

# HTML's, DocBook's and DITA's names for code.
_CODE = """code pre script style kbd samp math programlisting computeroutput userinput envar
    filename classname methodname varname codeblock codeph filepath cmdname"""
_OPAQUE = frozenset({*_CODE.split(), *NATIVE_ELEMENTS})
# Outside a sentence, other vocabularies keep text in elements of these names.
_OPAQUE_IN_SENTENCES = frozenset({"command", "function", "literal", "option", "parameter"})
# The values of a record that programs read, by their shape or by their element's name.
_DATA = re.compile(
    r"\s*+(?:true|false|null|[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} [\d:]++ [\w+-]++)\s*+</"
)
_KEY_NAME = re.compile(
    r"(?:\w+[_-])?(?i:g?u?u?id|key|ref|sku|slug|lang|locale)|\w+[a-z](?:Id|ID|Key)"
)
_KEY = re.compile(r"\s*+[\w.:/-]++\s*+</")
_LISTS = frozenset({"ul", "ol", "li", "dl", "table", "itemizedlist", "orderedlist", "listitem"})
_PARAGRAPHS = frozenset({"p", "para", "simpara", "div"})
_SPANS = frozenset({"emphasis", "font", "phrase", "span"})
_ROLES: dict[str, Role] = {
    name: "inline" if each.kind in ("paired", "standalone") else "void"
    for name, each in INLINE_ELEMENTS.items()
    if each.content != "empty"
}
_ROLES["br"] = "line"
# Other vocabularies have elements of these names that hold text, such as HTML's <em>.
_ROLES_WHEN_EMPTY: dict[str, Role] = {
    name: "gap" if each.kind == "standalone" else "void"
    for name, each in INLINE_ELEMENTS.items()
    if each.content == "empty" or each.kind == "standalone"
}
_NO_WORDS = frozenset({*_ROLES_WHEN_EMPTY, "a", "anchor", "hr", "lb", "pb", "wbr"})
_OPENERS = {name: each.start for name, each in INLINE_ELEMENTS.items() if each.kind == "end"}
# Angular writes each end of an inline element as an <x/>.
_ANGULAR_INLINE = re.compile(
    r"(START|CLOSE)_(?:LINK|[A-Z]+_TEXT|TAG_(?:SPAN|STRONG|CODE|KBD|MARK|ABBR))(?:_\d+)?"
)
# XLIFF spells as a <cp> the characters that XML cannot hold. These ones part lines or fields.
_SEPARATOR = re.compile("0*+(?:[bc]|1[c-f])", re.IGNORECASE)
_KEPT_CDATA = (
    "the text in a CDATA section is left as it is, unless it is all of an element that "
    "translate_tags names"
)
_KEPT_SPACE = re.compile(r"[ \t]*+\r{0,2}\n[ \t]*+| *+\t[ \t]*+|(?P<spaces> {2,}+)")


@dataclass(frozen=True)
class XmlOptions:
    """What a caller says of the elements with certain names."""

    ignored: Collection[str] = ()
    translated: Collection[str] = ()  # although they usually hold code; or `*`
    roles: Mapping[str, Role] = field(default_factory=dict)  # by name, or by `*`


def read_xml(
    source: str, target_language: str, options: XmlOptions, *, preserves_space: bool = False
) -> Iterator[Section]:
    """`source` has passed `check_xml`. `preserves_space` is the xml:space that it inherits."""
    tree = Tree(source)
    return tree.sections(_build(tree, options, preserves_space), target_language)


def _build(tree: Tree, options: XmlOptions, preserves_space: bool) -> Building:
    preserves = [preserves_space]  # for each open element
    view, done = Mapped.verbatim(tree.source), prolog_end(tree.source)
    start_codes: list[list[Element]] = [[]]  # for each open element, its unmatched start codes
    for match in scan(tree.source):
        yield from _add_text(tree, view, (done, match.start()), keeps_space=preserves[-1])
        done = match.end()
        if match["end"]:
            start_codes.pop()
            preserves.pop()
            _settle_role(tree.stack[-1], start_codes[-1])
            tree.close(len(tree.stack) - 1, match.span())
        elif match.lastgroup == "cdata" and _is_cdata_to_translate(tree, match.span(), options):
            for inline in cdata.inlines(view, match.span()):
                tree.add(inline)
                yield
        elif match.lastgroup == "cdata":
            tree.add(object_at(match.span()))
            if has_prose(view.text[match.start() : min(done, match.start() + 10 * sizes.WHOLE)]):
                kept = [Kept(match.span(), _KEPT_CDATA)]
                tree.add_empty(Element("#note", "note", (done, done), kept=kept))
        elif not match["tag"]:  # a comment or a processing instruction
            tree.add(InlineCode("void", match.span()))
        else:
            tag, _ = read_tag(view, match.start(), fold_case=False)
            assert tag is not None
            if tag.empty:
                tree.add_empty(element := _element(tag, tree.stack[-1], options))
                _settle_role(element, start_codes[-1])
            else:
                element = _element(tag, tree.stack[-1], options)
                if is_icon(tag.name, tree.source, tag.span):
                    element.role = "icon"
                elif element.role == "either" and _holds_data(tag, tree):
                    element.opaque |= not _is_asked_for(element.name, tag, options.translated)
                tree.open(element)
                start_codes.append([])
                space = tag.get("xml:space")
                preserves.append(space == "preserve" if space else preserves[-1])
        yield
    yield from _add_text(tree, view, (done, len(view.text)), keeps_space=preserves[-1])


def _add_text(tree: Tree, view: Mapped, span: Span, *, keeps_space: bool) -> Building:
    """Where white space is preserved, a line end or a tab is a line break, and no mere wrap.
    Several spaces end no sentence, but come back as a line break does."""
    start, end = span
    for space in _KEPT_SPACE.finditer(view.text, start, end) if keeps_space else ():
        yield from tree.add_text(view, start, space.start())
        if space["spaces"]:
            code = InlineCode("line break", space.span())
            tree.add(Text(Mapped.standing_for("\n", space.span()), code=code))
        else:
            tree.add(Break("line", space.span()))
        start = space.end()
        yield
    yield from tree.add_text(view, start, end)


def _is_cdata_to_translate(tree: Tree, section: Span, options: XmlOptions) -> bool:
    """CDATA often guards what a program reads, so the caller must name its element."""
    if tree.stack[-1].name not in {each.rpartition(":")[2] for each in options.translated}:
        return False
    is_beside_text = any(each.has_visible_text for each in tree.stack[-2:])
    return not is_beside_text and cdata.holds_text(tree.source, section)


def _holds_data(tag: Tag, tree: Tree) -> bool:
    """Whether an element is a field of a record, with a value that is no text for people."""
    parent, at = tree.stack[-1], tag.span[1]
    if not parent.name or parent.has_visible_text or tag.get("translate"):
        return False
    is_key = len(tag.name) < 100 and _KEY_NAME.fullmatch(tag.name.rpartition(":")[2])
    return bool(_DATA.match(tree.source, at) or (is_key and _KEY.match(tree.source, at)))


def _is_block(name: str, parent: Element) -> bool:
    """Whether an element ends a sentence even if it has text beside it, as a clause of a patent's
    claim does within another."""
    if name in _LISTS or (name in _PARAGRAPHS and parent.name):
        return True
    # Programs mark up sentences with short names, such as <m>, and nest them freely.
    is_span = len(name) < 4 or name in _SPANS or code_type(name) != "format"
    return name == parent.name and not is_span


def _is_asked_for(name: str, tag: Tag, translated: Collection[str]) -> bool:
    """`*` leaves out XLIFF's and TMX's codes. Their attributes tell them from another vocabulary's
    <it> for italics, or <ph> for a phrase."""
    if name in translated or tag.name in translated:
        return True
    marks = ("pos",) if name == "it" else ("id", "i", "x")
    return "*" in translated and not (name in NATIVE_ELEMENTS and any(map(tag.get, marks)))


def _element(tag: Tag, parent: Element, options: XmlOptions) -> Element:
    name, roles = tag.name.rpartition(":")[2], options.roles
    if name == "x" and (end := _ANGULAR_INLINE.fullmatch(tag.get("id"))):
        name = "bx" if end[1] == "START" else "ex"
    translate = TRANSLATE_VALUES.get(tag.get("translate") or tag.get("its:translate"))
    ignore = name in options.ignored or tag.name in options.ignored
    if ignore or tag.get("mtype") == "protected":
        translate = False
    role = _ROLES.get(name, "either")
    is_opaque = name in _OPAQUE or (name in _OPAQUE_IN_SENTENCES and parent.has_visible_text)
    if is_opaque and _is_asked_for(name, tag, options.translated):
        role, is_opaque = "either" if role == "void" else role, False
    elif name == "cp" and _SEPARATOR.fullmatch(tag.get("hex")):
        name, role = "br", "line"
    element = Element(name, role, tag.span, tag.attributes, translate, ignore or is_opaque)
    element.may_be_word = _ROLES_WHEN_EMPTY.get(name) == "gap" or (
        role == "either" and name not in _NO_WORDS
    )
    usual = role
    if role == "either":
        usual = roles.get("*", "block" if not tag.empty and _is_block(name, parent) else role)
    element.role = roles.get(tag.name) or roles.get(name) or usual
    return element


def _settle_role(element: Element, start_codes: list[Element]) -> None:
    """Pair XLIFF's start and end codes. Only siblings pair, so that no pair crosses an element."""
    if not element.has_children and element.role != "block":
        element.role = _ROLES_WHEN_EMPTY.get(element.name, element.role)
    if element.role != "void":
        return
    if element.name in _OPENERS.values():
        start_codes.append(element)
        del start_codes[:-MAX_DEPTH]
    elif start_codes and start_codes[-1].name == _OPENERS.get(element.name):
        start_codes.pop().role, element.role = "open", "close"
