"""HTML, whole or in fragments, read as leniently as a browser reads it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from crossgaze.text import sizes
from crossgaze.text.document import Section
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.long_strings import search
from crossgaze.text.markup.blocks import WALL, Break, Inline, object_at
from crossgaze.text.markup.html_attributes import adapt
from crossgaze.text.markup.html_exemptions import (
    has_code_class,
    has_untranslated_class,
    is_foreign,
    is_page_mark,
)
from crossgaze.text.markup.icons import is_icon
from crossgaze.text.markup.tag_syntax import Tag, read_tag
from crossgaze.text.markup.tree import Building, Element, Role, Tree
from crossgaze.text.spans import Mapped, Span


def _names(names: str) -> tuple[str, ...]:
    return tuple(names.split())


_HEADINGS = _names("h1 h2 h3 h4 h5 h6")
_ENDS_PARAGRAPH = _HEADINGS + _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup hr li listing main menu nav ol p pre search section summary "
    "table ul xmp"
)
_TABLE_PARTS = _names("caption colgroup tbody td tfoot th thead tr")
_RAW = frozenset(_names("iframe noembed noframes script style textarea title xmp"))
_OPAQUE = _RAW - {"title"} | set(_names("code kbd listing math mjx-container pre samp svg tt var"))
# The components that sites in MDX have for code. Outside MDX their names come in lower case.
CODE_COMPONENTS = _names("Code CodeBlock InlineCode Kbd Mermaid Pre SyntaxHighlighter")
_CODE_COMPONENTS = frozenset(map(str.lower, CODE_COMPONENTS))
_VOID = frozenset(
    _names("area base br col embed frame hr img input link meta param source track wbr")
)
_OTHER_BLOCKS = _names(
    "audio base body canvas col datalist frame frameset head html legend link meta noscript "
    "object optgroup option select template video"
)
_ROLES: dict[str, Role] = {
    **dict.fromkeys((*_ENDS_PARAGRAPH, *_TABLE_PARTS, *_RAW, *_OTHER_BLOCKS), "block"),
    "br": "line",
    **dict.fromkeys(("rp", "rt"), "void"),  # a guide to pronunciation is no part of the sentence
    "button": "control",
}

# A start tag ends the open elements of the first group, unless one of the second is nearer.
_SCOPE = _names("button caption object table td template th")
_IMPLIED_ENDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "a": (("a",), _SCOPE),
    "body": (("head",), ()),
    "button": (("button",), ("table",)),
    "li": (("li",), ("ul", "ol", "menu", *_SCOPE)),
    "option": (("option",), ("select", "datalist")),
    "optgroup": (("option", "optgroup"), ("select",)),
    "tr": (("caption", "colgroup", "td", "th", "tr"), ("table",)),
    **dict.fromkeys(("td", "th"), (("td", "th"), ("table",))),
    **dict.fromkeys(("tbody", "tfoot", "thead"), (_TABLE_PARTS, ("table",))),
    **dict.fromkeys(("dd", "dt"), (("dd", "dt"), ("dl", *_SCOPE))),
    **dict.fromkeys(("rp", "rt"), (("rp", "rt"), ("ruby",))),
    **dict.fromkeys(_HEADINGS, (_HEADINGS, _SCOPE)),
}

_MARKUP = re.compile(
    r"""(?P<aside> <!--(?:-?>|.*?(?:--!?>|\Z)) | <!\[CDATA\[.*?(?:\]\]>|\Z)
                 | <\?(?:php|=).*?(?:\?>|\Z) | <[!?][^<>]*+>
                 | <%(?![a-z]{1,2}>)(?:[^<%]|<(?!%)|%(?!>)){0,10000}+%> )
    | </?[a-zA-Z]""",
    re.VERBOSE | re.DOTALL,
)
_MARKUP_START = re.compile("<(?:[!?%]|/?[a-zA-Z])")
_PRINTING = re.compile(r"<[%?]=|<\?php\s++(?:echo|print|_e|esc_html_e)\b")
_DRAWN_TEXT = re.compile(r"<text[\s>]|</?svg")
_ASIDE_ENDS = {
    "<!--": re.compile("--!?>"),
    "<![CDATA[": re.compile(r"\]\]>"),
    **dict.fromkeys(("<?php", "<?="), re.compile(r"\?>")),
}
_RAW_ENDS = {name: re.compile(rf"</{name}[\s/>]", re.IGNORECASE) for name in _RAW}
TRANSLATE_VALUES = {"yes": True, "no": False}


def read_html(source: str, target_language: str, ignore_tags: Collection[str]) -> Iterator[Section]:
    tree = HtmlTree(source, target_language, ignore_tags)
    return tree.sections(tree.feed(Mapped.verbatim(source)), target_language)


def block_tags(source: str) -> Iterator[Tag]:
    """The tags that no sentence runs over. A whole script or listing counts as one empty tag."""
    view, at = Mapped.verbatim(source), 0
    while match := _MARKUP.search(source, at):
        tag, at = (
            (None, match.end()) if match["aside"] else read_tag(view, match.start(), fold_case=True)
        )
        if tag is None:
            continue
        is_block = _ROLES.get(tag.name) == "block"
        if tag.name in _OPAQUE and not (tag.closing or tag.empty):
            end = re.compile(rf"</{tag.name}\s*+>", re.IGNORECASE).search(source, at)
            at = end.end() if end else at
            tag = replace(tag, span=(tag.span[0], at), empty=True)
        if is_block:
            yield tag


def _aside_end(text: str, start: int) -> int:
    """The end of the comment, CDATA section or instruction that starts here, or else 0."""
    limit = start + sizes.LOOKAHEAD
    match = _MARKUP.match(text, start, limit) or _MARKUP.match(text, start)
    if match and match.end() == limit:
        for opening, ending in _ASIDE_ENDS.items():
            if text.startswith(opening, start):
                found = search(ending, text, limit - len("--!>"))
                return found.end() if found else len(text)
    return match.end() if match else 0


def _aside(head: str, span: Span) -> Inline:
    """A server's code that prints stands for a word. ERB's other code starts or ends a branch."""
    if _PRINTING.match(head):
        return object_at(span)
    return Break("wall", span) if head.startswith("<% ") else InlineCode("void", span)


class HtmlTree(Tree):
    """A tree that is built by HTML's rules, with implied end tags and raw text elements."""

    def __init__(self, source: str, language: str, ignore_tags: Collection[str] = ()) -> None:
        super().__init__(source)
        self._language = language
        self._ignored = {name.lower() for name in ignore_tags}

    def feed(self, view: Mapped) -> Building:
        done = at = 0
        while head := search(_MARKUP_START, view.text, at):
            yield
            tag = None
            start = head.start()
            if head[0][1] in "!?%":
                if not (end := _aside_end(view.text, start)):
                    at = head.end()
                    continue
                at = end
            else:
                tag, at = read_tag(view, start, fold_case=True)
                if tag is None:
                    continue
            yield from self.add_text(view, done, start)
            done = at
            if tag is None:
                self.add(_aside(view.text[start : start + 40], view.origin(start, at)))
                continue
            self.add_tag(tag, view)
            if tag.name in _RAW and not (tag.closing or tag.empty):
                closing = search(_RAW_ENDS[tag.name], view.text, at)
                at = closing.start() if closing else len(view.text)
        yield from self.add_text(view, done, len(view.text))

    def add_tag(self, tag: Tag, view: Mapped) -> None:
        role = _ROLES.get(tag.name, "inline")
        if tag.name in ("text", "desc") and self.depth_of("svg"):
            role = "block"
        if tag.closing:
            if depth := self.depth_of(*(_HEADINGS if tag.name in _HEADINGS else [tag.name])):
                self.close(depth, tag.span)
            elif role == "line":
                self.add(Break("line", tag.span))
            else:
                self.add(WALL if role == "block" else InlineCode("void", tag.span))
            return
        if tag.name in _IMPLIED_ENDS:
            self._imply_ends(*_IMPLIED_ENDS[tag.name])
        if tag.name in _ENDS_PARAGRAPH:
            self._imply_ends(("p",), _SCOPE)
        translate = TRANSLATE_VALUES.get(tag.get("translate").lower())
        is_opaque = tag.name in _OPAQUE or (tag.name == "metadata" and bool(self.depth_of("svg")))
        is_opaque = is_opaque or tag.name.lower() in _CODE_COMPONENTS
        if tag.attributes:
            is_opaque = is_opaque or has_code_class(tag)
            if has_untranslated_class(tag) or (
                translate is None and is_foreign(tag, self.stack, is_inline=role == "inline")
            ):
                translate = False
        if tag.name == "svg" and not tag.empty and self._draws_text(tag):
            role, is_opaque = "block", False
        element = Element(tag.name, role, tag.span, tag.attributes, translate, is_opaque)
        if tag.name in self._ignored:
            element.translate, element.opaque = False, True
        if role == "inline" and is_icon(tag.name, self.source, tag.span):
            element.role = "icon"
        elif tag.attributes and is_page_mark(tag, self.source):
            element.role = "void"
        elif role == "inline" and "-" in tag.name:  # only its style says if it is a block
            element.role = "either"
        adapt(element, tag, view, self._language)
        if tag.empty or tag.name in _VOID:
            self.add_empty(element)
        else:
            self.open(element)

    def _draws_text(self, drawing: Tag) -> bool:
        found = search(_DRAWN_TEXT, self.source, drawing.span[1])
        return bool(found and found[0].startswith("<text"))

    def _imply_ends(self, names: tuple[str, ...], barriers: tuple[str, ...]) -> None:
        while (depth := self.depth_of(*names)) and depth > self.depth_of(*barriers):
            self.close(depth)
