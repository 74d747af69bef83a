"""How a format of subtitles spells what is not words: its tags, and its entities if it has any."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crossgaze.formats.subtitles.overrides import override_codes
from crossgaze.text.document import Section
from crossgaze.text.inline.block import Syntax
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.markup.blocks import Inline, Text, in_pieces, sections
from crossgaze.text.markup.entities import IN_TEXT, decode
from crossgaze.text.markup.html import HtmlTree
from crossgaze.text.markup.plain import text_start
from crossgaze.text.markup.tag_syntax import read_tag
from crossgaze.text.markup.tree import Building
from crossgaze.text.spans import OBJECT, Edit, Mapped
from crossgaze.util.lazy import cached_property

_STYLE = r"\{\\[^{}]{0,200}+\}|[\s♪♫\u200e\u200f\u202a-\u202c]"
_POSITION = r"\{\\[^{}]*+\}"


@dataclass(frozen=True)
class Styling:
    """The inline markup of one subtitle format."""

    tag: re.Pattern[str]  # with the groups `closes` and `name`; one without a name has no partner
    edge: str  # the pattern of what may stand before or after a line's words
    read: Callable[[str, str], Iterator[Section]]  # takes a text and the target language
    has_entities: bool = False
    nests_strictly: bool = False  # tags end in order, and one adds to an open one of its name
    has_hard_spaces: bool = False  # which it spells \h

    @cached_property
    def lead(self) -> re.Pattern[str]:
        arrows = ">>|&gt;&gt;" if self.has_entities else ">>"
        return re.compile(rf"(?:{self.edge}|{_STYLE}|[-‐–—](?!\d)|{arrows})*+", re.IGNORECASE)

    @cached_property
    def trail(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self.edge}|{_STYLE})++", re.IGNORECASE)

    def plain(self, text: str) -> str:
        return self.decoded(self.tag.sub("", text))

    def visible(self, text: str) -> str:
        return self.decoded(self._unseen.sub("", text))

    def is_balanced(self, text: str) -> bool:
        depth = 0
        for tag in self.tag.finditer(text):
            if tag["name"] and (depth := depth + (-1 if tag["closes"] else 1)) < 0:
                return False
        return depth == 0

    def decoded(self, text: str) -> str:
        text = text.replace(r"\h", "\xa0") if self.has_hard_spaces else text
        return html.unescape(text) if self.has_entities else text

    @cached_property
    def _unseen(self) -> re.Pattern[str]:
        return re.compile(f"{self.tag.pattern}|{_POSITION}", re.IGNORECASE)


def _read_subrip(source: str, target_language: str) -> Iterator[Section]:
    tree = HtmlTree(source, target_language)
    return tree.sections(_build_subrip(tree, Mapped.verbatim(source)), target_language)


def _build_subrip(tree: HtmlTree, view: Mapped) -> Building:
    """SubRip's few tags nest as HTML's do. All else is text: it has no entities and no escapes.

    Overrides such as {\\i1} stay in the text, where they are found as in any other.
    """
    done = 0 if SUBRIP.tag.search(view.text) else text_start(view.text)
    for match in (each for each in SUBRIP.tag.finditer(view.text) if each["name"]):
        tag, end = read_tag(view.cut(0, match.end()), match.start(), fold_case=True)
        if tag:
            tree.add(Text(view.cut(done, match.start())))
            tree.add_tag(tag, view)
            done = end
            yield
    tree.add(Text(view.cut(done)))


def _read_webvtt(source: str, target_language: str) -> Iterator[Section]:
    return sections(_webvtt_inlines(Mapped.verbatim(source)), len(source))


def _webvtt_inlines(view: Mapped) -> Iterator[Inline]:
    def text(start: int, end: int) -> Iterator[Text]:
        return (Text(decode(piece), IN_TEXT) for piece in in_pieces(view, start, end))

    done = 0 if WEBVTT.tag.search(view.text) else text_start(view.text)
    for tag in WEBVTT.tag.finditer(view.text):
        yield from text(done, tag.start())
        yield InlineCode(
            "void" if not tag["name"] else "close" if tag["closes"] else "open", tag.span()
        )
        done = tag.end()
    yield from text(done, len(view.text))


class _AssSyntax(Syntax):
    """Not all players know an escape for a brace or a backslash, so their wide forms are used."""

    def escape(self, text: str) -> list[Edit]:
        found = _ASS_SYNTAX.finditer(text)
        return [Edit(*each.span(), _WIDE[each[0]]) for each in found]


def _read_ass(source: str, target_language: str) -> Iterator[Section]:
    return sections(_ass_inlines(Mapped.verbatim(source)), len(source))


def _ass_inlines(view: Mapped) -> Iterator[Inline]:
    def text(start: int, end: int) -> Iterator[Text]:
        own = view.cut(start, end)
        escapes = _ASS_ESCAPE.finditer(own.text)
        own = own.edited(Edit(*x.span(), "\xa0" if x[0] == r"\h" else OBJECT) for x in escapes)
        return (Text(piece, _IN_ASS) for piece in in_pieces(own, 0, len(own.text)))

    codes = override_codes(view.text, ASS.tag)
    done = 0 if codes else text_start(view.text)
    for code in codes:
        yield from text(done, code.span[0])
        yield code
        done = code.span[1]
    yield from text(done, len(view.text))


_SUBRIP_TAG = r"<(?P<closes>/?)(?P<name>[ibus]|font)(?:\s[^<>]{0,200}+)?>"
SUBRIP = Styling(re.compile(f"{_SUBRIP_TAG}|{_POSITION}", re.IGNORECASE), _SUBRIP_TAG, _read_subrip)

# All that is in braces is overrides or a comment. From \p1 to \p0, the text is a drawing too.
_DRAWING = (
    r"\{(?=[^}]*?\\p0*+[1-9])[^}]*+\}"
    r"(?:[^{]++|\{(?![^}]*?\\p0*+[\\}])[^}]*+\})*+(?:\{[^}]*+\})?"
)
_ASS_TAG = rf"(?<!\\)(?:{_DRAWING}|\{{[^}}]*+\}})(?P<closes>)(?P<name>)"
_ASS_ESCAPE = re.compile(r"\\\{[^{}\\]*+\\\}|\\[h{}]")
# A backslash does harm before a letter of an escape, and before a tag.
_ASS_SYNTAX = re.compile(r"[{}]|\\(?![^\WNnh])")
_WIDE = {"{": "\uff5b", "}": "\uff5d", "\\": "\uff3c"}
_IN_ASS = _AssSyntax()
ASS = Styling(re.compile(_ASS_TAG), rf"{_ASS_TAG}|(?-i:\\h)", _read_ass, has_hard_spaces=True)

TIMESTAMP = r"<(?:\d++:)?\d\d:\d\d\.\d{3}>"
# A ruby annotation, which is no part of the sentence. The last of a ruby may lack its end tag.
RUBY_TEXT = r"<rt(?:\.[^<>]*+)?>(?:[^<]|<(?!/?rt\b|/ruby>)){0,500}(?:</rt>)?"
# Players hide any other tag. A voice is one of those here, since it need not be closed.
_WEBVTT_TAG = (
    r"<(?P<closes>/?)(?P<name>[cibus]|lang|ruby|font)(?:[.\s][^<>]*+)?>"
    rf"|{RUBY_TEXT}|{TIMESTAMP}|</?[a-z][^<>]*+>"
)
WEBVTT = Styling(
    re.compile(_WEBVTT_TAG, re.IGNORECASE),
    rf"<(?!/?(?:ruby|rt)\b)/?[a-z][^<>]*+>|{TIMESTAMP}|&(?:nbsp|lrm|rlm);",
    _read_webvtt,
    has_entities=True,
    nests_strictly=True,
)
