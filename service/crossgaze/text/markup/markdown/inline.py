"""Read the inline markup of Markdown, for which markdown-it gives no positions."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.common.utils import normalizeReference
from markdown_it.helpers import parseLinkDestination, parseLinkTitle

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import Kept
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.markup.blocks import WALL, Break, Inline, Text, gather, in_pieces, object_at
from crossgaze.text.markup.entities import meaning
from crossgaze.text.markup.html import HtmlTree
from crossgaze.text.markup.markdown import embedded
from crossgaze.text.markup.markdown.emphasis import Run, pair, read_run
from crossgaze.text.markup.markdown.escape import FORMULA, VERBATIM, MarkdownSyntax
from crossgaze.text.markup.tag_syntax import Tag, read_tag
from crossgaze.text.markup.tree import Element
from crossgaze.text.spans import Edit, Mapped, Span

_CODED = r"\\[!-/:-@\[-`{-~]|&(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]*+);"
_CODED_CHARACTER = re.compile(_CODED)
_MARK_START = r"(?<![\w=])==(?=[^\s=][^=]{0,500}+(?<=\S)==(?!=))"
# Exporters escape the brackets of prose in the same way that TeX delimits a formula.
_TEX_SIGN = r"(?=[^\\]{0,200}?(?:[\^_=+<>{]|\\[A-Za-z]))"
_TEX = rf"""\\\( (?:{_TEX_SIGN}|(?![^\\]{{0,200}}?[^\W\d]{{3}})) (?:[^\\]|\\[^()]){{1,500}}+ \\\)
    | \\\[ {_TEX_SIGN} (?:[^\\]|\\[^\[\]]){{1,2000}}+ \\\] | \$`[^`]{{1,2000}}+`\$"""
_TOKEN = re.compile(
    rf"""(?P<object>{FORMULA} | {_TEX} | \+\+[\w-]++(?:\+[\w-]++)*+\+\+)
    | (?P<unseen>(?<!\S)%%(?=[^%\s]*+\s)[^%]{{1,2000}}+%% | (?<=\s)\^[\w-]++\Z)
    | (?P<apart>(?:\A|\n)[\w-]{{1,40}}+::[ ] | \n(?=\||[A-Z][\w-]{{0,40}}+:[ ]))
    | (?P<mark>{_MARK_START} | (?<=[^\s=])==(?!=))
    | (?P<coded>{_CODED}) | (?P<template>{embedded.TEMPLATE}) | (?P<verbatim>{VERBATIM})
    | (?P<wiki>!?\[\[(?P<page>[^\[\]|\n]++)(?:\|[^\[\]\n]++)?\]\](?![(\[]))
    | (?P<hard_break>(?:\\|[ ][ ])\n) | (?P<ticks>`+) | (?P<run>\*+|_+|~+)
    | (?P<footnote>\[\^[^\s\[\]]++\](?!\()) | (?P<bracket>(?:!|(?<!\S):[a-z][\w-]{{0,40}}+)?\[)
    | (?P<unbracket>\])
    | (?P<autolink><[a-zA-Z][a-zA-Z0-9+.-]{{1,31}}:[^\s<>]*+> | <[^\s<>@]++@[a-zA-Z0-9.-]++>)
    | (?P<tag>{open_tag}|{close_tag}) | (?P<aside><!--|<\?|<!\[CDATA\[|<!(?=[a-zA-Z]))""",
    re.VERBOSE | re.MULTILINE,
)
_MDX_TOKEN = re.compile(rf"(?P<jsx>\{{|</?[A-Za-z>]) | {_TOKEN.pattern}", _TOKEN.flags)
_TEMPLATE = re.compile(embedded.TEMPLATE)
_TEMPLATED_TARGET = re.compile(rf"(?:[^\s(){{]*+(?:{embedded.TEMPLATE}))++[^\s()]*+")
# What only some generators take for a target: a file's name with spaces, or an image's size.
_LOOSE_TARGET = re.compile(
    r"\((?:[^\s()]{1,2000}+ =\d*+%?x\d*+%?|[^()\n]{1,200}?\.[a-z\d]{2,4}+(?:#[\w-]++)?)\)"
)
_WORD = re.compile(r"[^\W\d]{3}")
_ATTRIBUTE_LIST = re.compile(embedded.ATTRIBUTE_LIST)
_KEPT_PAGE = "a wiki link's text names its page, so it is left as it is; write [[Page|text]]"
_ASIDE_ENDS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>", "<!": ">"}
_MARKED = re.compile(_MARK_START, re.VERBOSE)
_TICKS = re.compile(r"`+")
_LABEL = re.compile(r"\[((?:[^\\\[\]]|\\.){0,999})\]", re.DOTALL)
_NO_WORDS = re.compile(r"`[^`]*`|[\W\d_]*")
_GAP = re.compile(r"[ \t\n]*")
_EMPHASIS, _LINK = "#emphasis", "#link"


class _Close(NamedTuple):
    """The end of a link, an emphasis or a pair of template tags."""

    name: str
    span: Span


class _Bracket(NamedTuple):
    """An opening bracket, with the numbers of items and delimiter runs that come before it."""

    start: int
    end: int
    item: int
    runs: int


class InlineReader:
    """Parses one paragraph, heading or cell. Its positions count in `view`, but the spans in its
    `items` count in the source."""

    def __init__(self, view: Mapped, syntax: MarkdownSyntax) -> None:
        self.view, self.text, self.syntax = view, view.text, syntax
        self.items: list[Inline | Run | Tag | Element | _Close] = []
        self.runs: list[Run] = []
        self.brackets: list[_Bracket] = []
        self.last_link = -1
        self.in_mark = False
        self.address_ends: set[int] = set()  # a * or _ there belongs to it, unless it is emphasis
        self.done = 0
        self.unended: set[str] = set()
        self.ticks: defaultdict[int, deque[int]] = defaultdict(deque)
        for ticks in _TICKS.finditer(self.text):
            self.ticks[len(ticks[0])].append(ticks.end())
        at = 0
        tags = embedded.TEMPLATE_NAME.finditer(self.text)
        self.last_ends = {tag["name"]: tag.start() for tag in tags if tag["end"]}
        self.code_tags = embedded.CodeTags(self.text)
        self.readable_jsx = embedded.LONGEST * 8  # characters left to scan, to keep time linear
        while match := (_MDX_TOKEN if syntax.is_mdx else _TOKEN).search(self.text, at):
            checkpoint()
            self._take(match)
            is_partly_taken = match.lastgroup == "wiki"
            at = self.done if is_partly_taken else max(self.done, match.end())
        self.items.append(self._plain(self.done, len(self.text)))
        pair(self.runs)

    def last_calm_place(self, limit: int) -> int:
        """The last place up to `limit` that is in no link, code or emphasis, if possible a
        space."""
        depth, calm, space = 0, limit, 0
        for item in self._resolved(0):
            opens = isinstance(item, Element) and item.role not in ("void", "note")
            depth += opens - isinstance(item, _Close)
            if depth or not isinstance(item, Text) or not item.content.text:
                continue
            start, _ = self.view.locate(*item.content.origin(0, 1))
            if start > limit:
                break
            calm = start or calm
            if (found := item.content.text.rfind(" ", 0, limit - start)) >= 0:
                space = start + found
        return next((each for each in (space, calm) if each > limit // 2), limit)

    def read_into(self, tree: HtmlTree) -> None:
        for item in self._resolved(0):
            if isinstance(item, Tag):
                tree.add_tag(item, self.view)
            elif isinstance(item, Element):
                (tree.add_empty if item.role in ("void", "note") else tree.open)(item)
            elif isinstance(item, Text):
                for piece in in_pieces(item.content, 0, len(item.content.text)):
                    tree.add(Text(piece, item.syntax))
            elif not isinstance(item, _Close):
                tree.add(item)
            elif depth := tree.depth_of(item.name):
                tree.close(depth, item.span)
            else:
                tree.add(InlineCode("void", item.span))

    def _take(self, match: re.Match[str]) -> None:
        kind, (start, end), origin = match.lastgroup, match.span(), self.view.origin
        if kind == "coded":
            self._add(start, end, _decoded(self.view, match, self.syntax))
        elif kind == "hard_break":
            self._add(start, end, Break("line", origin(start, end)))
        elif kind in ("autolink", "object"):
            self._add(start, end, object_at(origin(start, end)))
        elif kind == "template":
            self._template(start, end)
        elif kind == "verbatim" and match[0][0].isalpha():
            self.address_ends.add(end)
        elif kind == "jsx":
            self._jsx(start)
        elif kind == "wiki":
            self._wiki_link(match)
        elif kind == "apart":
            self._add(start, end, WALL)
        elif kind == "mark":
            self._mark(start, end)
        elif kind in ("footnote", "unseen"):
            self._add(start, end, InlineCode("void", origin(start, end)))
        elif kind == "run":
            self.runs.append(read_run(self.text, start, end))
            self._add(start, end, self.runs[-1])
        elif kind == "ticks":
            ends = self.ticks[end - start]
            while ends and ends[0] <= end:
                ends.popleft()
            if ends:
                self._add(start, ends[0], object_at(origin(start, ends[0])))
        elif kind == "bracket":
            self._add(start, end, self._plain(start, end))
            self.brackets.append(_Bracket(start, end, len(self.items) - 1, len(self.runs)))
        elif kind == "unbracket" and self.brackets:
            self._close_bracket(self.brackets.pop(), start)
        elif kind == "tag":
            tag, end = read_tag(self.view, start, fold_case=True)
            if tag:
                self._add(start, end, tag)
        elif kind == "aside" and (ending := _ASIDE_ENDS[match[0]]) not in self.unended:
            if (found := self.text.find(ending, start + 2)) < 0:
                self.unended.add(ending)
            else:
                end = found + len(ending)
                self._add(start, end, InlineCode("void", origin(start, end)))

    def _mark(self, start: int, end: int) -> None:
        """Either end of ==highlighted words==."""
        span = self.view.origin(start, end)
        if self.in_mark:
            self._add(start, end, _Close("mark", span))
            self.in_mark = False
        elif _MARKED.match(self.text, start):
            self._add(start, end, Element("mark", "inline", span))
            self.in_mark = True

    def _template(self, start: int, end: int) -> None:
        """A pair of tags encloses words as an element does, and a lone tag is a word itself."""
        tag = embedded.TEMPLATE_NAME.match(self.text, start, end)
        span = self.view.origin(start, end)
        if code_end := self._end_of_code(start, end):
            self._add(start, code_end, object_at(self.view.origin(start, code_end)))
        elif tag and tag["end"]:
            self._add(start, end, _Close(f"#{tag['name']}", span))
        elif tag and tag["name"] in ("else", "elsif", "elif", "when"):
            self._add(start, end, WALL)
        elif tag and self.last_ends.get(tag["name"], 0) > start:
            self._add(start, end, Element(f"#{tag['name']}", "inline", span))
        else:
            self._add(start, end, object_at(span))
        if embedded.holds_prose(self.text[start:end]):
            self._note(span, embedded.KEPT_ARGUMENT)

    def _end_of_code(self, start: int, end: int) -> int:
        """The position after the end tag, if this template tag opens code. Otherwise 0."""
        name = embedded.code_opener(self.text[start:end])
        at = self.code_tags.end(name, end) if name else None
        closing = _TEMPLATE.match(self.text, at) if at else None
        return closing.end() if closing else 0

    def _jsx(self, start: int) -> None:
        found = self.readable_jsx > 0 and embedded.JSX.match(
            self.text, start, start + embedded.LONGEST
        )
        if not found:
            self.readable_jsx -= embedded.LONGEST
            return
        end, span = found.end(), self.view.origin(*found.span())
        if found["name"] is None:
            is_comment = found[0][1:3] == "/*"
            self._add(start, end, InlineCode("void", span) if is_comment else object_at(span))
        else:
            tag = None if "{" in found[0] else read_tag(self.view, start, fold_case=False)[0]
            bare = Tag(found["name"], span, [], bool(found["closing"]), bool(found["empty"]))
            self._add(start, end, tag or bare)
        if "{" in found[0] and embedded.holds_prose(found[0]):
            self._note(span, embedded.KEPT_ARGUMENT)

    def _wiki_link(self, match: re.Match[str]) -> None:
        (start, end), label, origin = match.span(), match.end("page") + 1, self.view.origin
        if normalizeReference(match["page"]) in self.syntax.references:
            self._add(start, start + 1, self._plain(start, start + 1))
        elif self.text[label - 1] != "|" or self.text[start] == "!":
            self._add(start, end, object_at(origin(start, end)))
            if self.text[start] != "!" and any(map(str.isalpha, match["page"])):
                self._note(origin(start, end), _KEPT_PAGE)
        else:
            self._add(start, label, Element(_LINK, "inline", origin(start, label)))
            self._add(end - 2, end, _Close(_LINK, origin(end - 2, end)))

    def _note(self, span: Span, reason: str) -> None:
        self.items.append(Element("#note", "note", (span[1], span[1]), kept=[Kept(span, reason)]))

    def _close_bracket(self, bracket: _Bracket, at: int) -> None:
        image = self.text[bracket.start] == "!"
        if not image and bracket.start < self.last_link:  # Links do not nest.
            return
        end, titles = self._inline_target(at + 1)
        own_label = ""
        if not end:
            end, own_label = self._reference(bracket, at)
        if not (end := end or self._other_ending(bracket, at + 1)):
            return
        origin, link_end = self.view.origin, end
        if attributes := _ATTRIBUTE_LIST.match(self.text, end):
            end = attributes.end()
        self._add(at, end, _Close(_LINK, origin(at, end)))
        pair(self.runs[bracket.runs :])
        del self.runs[bracket.runs :]
        element = Element(_LINK, "inline", origin(bracket.start, bracket.end), labels=titles)
        if own_label and _NO_WORDS.fullmatch(own_label):
            element.opaque = True
        elif own_label:
            # The text is about to change, so the label must be spelled out.
            element.edits = [Edit(*origin(at, link_end), f"][{own_label}]")]
        if image:
            self.items.pop()
            element.labels = titles + gather(self._description(bracket.item + 1))
            element.role, element.opening = "void", origin(bracket.start, end)
            del self.items[bracket.item + 1 :]
        else:
            self.last_link = bracket.start
        self.items[bracket.item] = element

    def _inline_target(self, at: int) -> tuple[int, list[Block]]:
        """The end of `(target "title")`, or 0, and the title."""
        text, titles = self.text, []
        if not text.startswith("(", at):
            return 0, []
        at = self._skip_gap(at + 1)
        target = parseLinkDestination(text, at, len(text))
        templated = _TEMPLATED_TARGET.match(text, at, at + embedded.LONGEST)
        if templated or target.ok:
            target_end = templated.end() if templated else target.pos
            at = self._skip_gap(target_end)
            if at > target_end and (title := parseLinkTitle(text, at, len(text))).ok:
                titles = link_title(self.view.cut(at, title.pos), self.syntax)
                at = self._skip_gap(title.pos)
        return (at + 1, titles) if text.startswith(")", at) else (0, [])

    def _reference(self, bracket: _Bracket, at: int) -> tuple[int, str]:
        """The end of a reference link, or 0, and its label if that is the link's own text."""
        after = _LABEL.match(self.text, at + 1)
        if after and after[1]:
            is_defined = normalizeReference(after[1]) in self.syntax.references
            return after.end() if is_defined else 0, ""
        own = _LABEL.fullmatch(self.text, bracket.end - 1, at + 1)
        if own and normalizeReference(own[1]) in self.syntax.references:
            return (after or own).end(), " ".join(own[1].split())
        return 0, ""

    def _other_ending(self, bracket: _Bracket, at: int) -> int:
        """The end, or 0, of what is no link to CommonMark but must stay in its shape: a span with
        attributes, a loose target, or a reference that is defined outside this text."""
        text = self.text
        if _ATTRIBUTE_LIST.match(text, at) or text[bracket.start] == ":":
            return at
        is_index = text[bracket.start - 1 : bracket.start].isalnum()
        if is_index or not _WORD.search(text, bracket.end, min(at, bracket.end + 200)):
            return 0
        ending = _LOOSE_TARGET.match(text, at) or _LABEL.match(text, at)
        if not ending or text.startswith(("[^", "[]"), at) or text.startswith("(", ending.end()):
            return 0
        return ending.end()

    def _description(self, first: int) -> Iterator[Inline]:
        """An image's alt text."""
        for item in self._resolved(first):
            if isinstance(item, Element) and item.role == "note":
                continue
            if isinstance(item, Element):
                yield InlineCode("void" if item.role == "void" else "open", item.opening)
            elif isinstance(item, Tag | _Close):
                yield InlineCode("void" if isinstance(item, Tag) else "close", item.span)
            else:
                yield item

    def _resolved(self, first: int) -> Iterator[Text | InlineCode | Break | Tag | Element | _Close]:
        origin = self.view.origin
        for item in self.items[first:]:
            if isinstance(item, Run):
                yield from (_Close(_EMPHASIS, origin(*span)) for span in item.closes)
                is_in_address = item.start in self.address_ends and item.start < item.end
                # In the middle of an address, it is protected with the rest of that.
                is_in_address &= not self.text[item.end : item.end + 1].isalnum()
                rest = item.start, item.end
                yield object_at(origin(*rest)) if is_in_address else self._plain(*rest)
                yield from (
                    Element(_EMPHASIS, "inline", origin(*span)) for span in item.opens[::-1]
                )
            else:
                yield item

    def _add(self, start: int, end: int, item: Inline | Run | Tag | Element | _Close) -> None:
        if self.done < start:
            self.items.append(self._plain(self.done, start))
        self.items.append(item)
        self.done = end

    def _plain(self, start: int, end: int) -> Text:
        return Text(self.view.cut(start, end), self.syntax)

    def _skip_gap(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at


def link_title(view: Mapped, syntax: MarkdownSyntax) -> list[Block]:
    """The text of a title, which is given with its quotes."""
    syntax = replace(syntax, quotes=view.text[0] + view.text[-1])
    pieces: list[Inline] = []
    start, end = 1, len(view.text) - 1
    for match in _CODED_CHARACTER.finditer(view.text, start, end):
        pieces += [Text(view.cut(start, match.start())), _decoded(view, match, syntax)]
        start = match.end()
    return gather([*pieces, Text(view.cut(start, end), syntax)])


def _decoded(view: Mapped, match: re.Match[str], syntax: MarkdownSyntax) -> Text:
    character = match[0][1] if match[0][0] == "\\" else meaning(match[0])
    return Text(Mapped.standing_for(character, view.origin(*match.span())), syntax)
