"""Read YAML into members, from the positions in PyYAML's events. Nothing is constructed."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import yaml

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.json_yaml.yaml_events import Events
from crossgaze.formats.resources.limits import end_of_all
from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.tree.builder import TreeBuilder
from crossgaze.formats.resources.tree.members import MOST_DEPTH, Member, Value, too_deep
from crossgaze.text import sizes

_STRING_TAG = "tag:yaml.org,2002:str"
_RESOLVER: Any = yaml.resolver.Resolver()
_PROPERTY = re.compile(r"&[\w-]*+|!\S*+")
_SPACE = re.compile(r"(?:\s++|#[^\r\n]*+){0,9999}+")
_COMMENT_AFTER = re.compile(r"[ \t]++#[^\r\n]*+")
_BLOCK = re.compile(r"(?P<header>[^\r\n]*+)(?:[ \t]*+[\r\n]++)++(?P<indent> ++)")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_UNSAFE_WHEN_PLAIN = re.compile(r"^(?![^\W\d_])|: |:$| #| $|^[yYnN]$")
_MOST_ANCHORS = 100_000
_SYMBOL = re.compile(r":\w[\w.]*+")  # a Ruby symbol, which refers to another key


def read_yaml(file: TextFile, builder: TreeBuilder | None = None) -> Member:
    """Returns the only YAML document, or else a root whose children are the documents."""
    try:
        events = Events(file)
        try:
            return _Reader(file, events, builder or TreeBuilder(file)).root()
        finally:
            events.dispose()
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.index if error.problem_mark else 0
        raise file.fault(at, f"malformed YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise file.fault(error.position, "malformed YAML: a control character") from None


def is_plain(text: str) -> bool:
    """Whether YAML 1.1 and 1.2 both read it as this string without quotes."""
    is_safe = not (_UNSAFE_WHEN_PLAIN.search(text) or _UNPRINTABLE.search(text))
    return is_safe and _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _STRING_TAG


class _Reader:
    def __init__(self, file: TextFile, events: Events, builder: TreeBuilder) -> None:
        self._file, self._text, self._builder = file, file.text, builder
        self._loader: Any = events
        self._anchors: set[int] = set()  # hashes
        self._key_start: int | None = None  # of the outermost key that is being read

    def root(self) -> Member:
        whole = root = Member("", 0, len(self._text))
        self._builder.open(whole, 0)
        count = 0
        while event := self._loader.get_event():
            if isinstance(event, yaml.DocumentStartEvent):
                start = self._loader.peek_event().start_mark.index
                member = Member(str(count), start, start, is_item=True)
                self._builder.add(self._node(member, 0, in_flow=False))
                root, count = whole if count else member, count + 1
        self._builder.close(0 if count > 1 else root.start, whole.end)
        return root

    def _key(self, start: int, depth: int) -> Member:
        """Read a key. If the key is itself a collection, it is held whole."""
        if not self._loader.check_event(yaml.CollectionStartEvent) or self._key_start is not None:
            return self._node(Member("", start, start), depth, in_flow=True)
        builder, self._builder, self._key_start = self._builder, TreeBuilder(self._file), start
        key = self._node(Member("", start, start), depth, in_flow=True)
        self._builder, self._key_start = builder, None
        return key

    def _event(self) -> Any:
        checkpoint()
        event = self._loader.get_event()
        if self._key_start is not None and event.end_mark.index - self._key_start > sizes.WHOLE:
            raise self._file.fault(self._key_start, f"a key has over {sizes.WHOLE} characters")
        return event

    def _node(self, member: Member, depth: int, *, in_flow: bool) -> Member:
        event = self._event()
        start, member.end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if hash(event.anchor) not in self._anchors:
                raise self._file.fault(start, "malformed YAML: an alias has no anchor before it")
            span = start, member.end
            member.value, member.role = Value(span, self._text[slice(*span)]), "copied"
        elif isinstance(event, yaml.ScalarEvent):
            self._scalar(member, event, in_flow=in_flow)
        elif depth == MOST_DEPTH:
            raise self._file.fault(start, too_deep())
        if event.anchor:
            self._anchors.add(hash(event.anchor))
            if len(self._anchors) > _MOST_ANCHORS:
                raise self._file.fault(start, f"it has over {_MOST_ANCHORS} anchors")
        member.anchor = None if isinstance(event, yaml.AliasEvent) else event.anchor
        if isinstance(event, yaml.CollectionStartEvent):
            self._collection(member, event, depth)
        if not in_flow:
            member.end = end_of_all(_COMMENT_AFTER, self._text, member.end)
        return member

    def _collection(self, member: Member, event: Any, depth: int) -> None:
        is_flow, is_list = bool(event.flow_style), isinstance(event, yaml.SequenceStartEvent)
        opening = self._after_properties(event)
        member.separator, member.is_list = "," * is_flow, is_list
        self._builder.open(member, event.start_mark.index)
        count, end = 0, opening
        while not self._loader.check_event(yaml.SequenceEndEvent, yaml.MappingEndEvent):
            start = self._loader.peek_event().start_mark.index
            if not is_flow:  # with its dash
                start = end_of_all(_SPACE, self._text, end)
            child = Member(str(count), start, start, is_item=is_list)
            if not is_list:
                key = self._key(start, depth + 1)
                child.key = key.value.text if key.value else self._text[start : key.end]
                child.key_end = key.end
            self._builder.add(self._node(child, depth + 1, in_flow=is_flow))
            count, end = count + 1, child.end
        closing = self._event()
        member.end = closing.end_mark.index if is_flow else end
        self._builder.close(opening + 1 if is_flow else None, member.end)

    def _after_properties(self, event: Any) -> int:
        at: int = event.start_mark.index
        while match := _PROPERTY.match(self._text, at):
            at = end_of_all(_SPACE, self._text, match.end())
        return at

    def _scalar(self, member: Member, event: Any, *, in_flow: bool) -> None:
        start = min(self._after_properties(event), member.end)
        written = self._text[start : member.end].rstrip(" \r\n")
        member.end = start + len(written)
        tag = event.tag if event.tag not in (None, "!") else None
        if not event.style and not tag:
            tag = _RESOLVER.resolve(yaml.ScalarNode, event.value, (True, False))
        if tag not in (None, _STRING_TAG) or (not event.style and _SYMBOL.fullmatch(written)):
            member.value, member.role = Value((start, member.end), written), "copied"
            return
        if event.style in ("|", ">") and (block := _BLOCK.match(written)):
            spell: Callable[[str], str] = partial(
                _block, block["header"], self._file.line_end, block["indent"]
            )
        else:
            spell = _inline_spelling(event.style, in_flow)
        member.value = Value((start, member.end), event.value, spell)


@cache
def _inline_spelling(style: str | None, in_flow: bool) -> Callable[[str], str]:
    return partial(_inline, style, in_flow)


def _inline(style: str | None, in_flow: bool, text: str) -> str:
    """Write a scalar in the source's style of quoting, or in double quotes if it needs them."""
    if not style and is_plain(text) and not (in_flow and re.search(r"[][{},?:]", text)):
        return text
    if style == "'" and not _UNPRINTABLE.search(text):
        return "'" + text.replace("'", "''") + "'"
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda each: f"\\u{ord(each[0]):04x}", quoted)


def _block(header: str, line_end: str, indent: str, text: str) -> str:
    body = text.rstrip("\n")
    if not body[:1].strip() or body[-1] == " " or _UNPRINTABLE.search(body.replace("\n", "")):
        return _inline('"', False, text)
    if header.startswith(">"):  # one line break between unindented lines is read as a space
        body = re.sub(r"(?m)^([^ \n].*+\n++)(?=[^ ])", "\\1\n", body)
    return line_end.join([header, *(line and indent + line for line in body.split("\n"))])
