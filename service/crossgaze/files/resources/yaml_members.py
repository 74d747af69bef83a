"""Read YAML into members, from the positions in PyYAML's events. Nothing is constructed."""

import json
import re
from functools import partial
from typing import Any

import yaml

from crossgaze.files.resources.members import MOST_DEPTH, TOO_DEEP, Member, Value
from crossgaze.files.resources.resource import TextFile
from crossgaze.work import pause

_STRING_TAG = "tag:yaml.org,2002:str"
_RESOLVER: Any = yaml.resolver.Resolver()
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)*+)*+")
_TO_DASH = re.compile(r"(?:\s++|#[^\r\n]*+)*+")
_COMMENT_AFTER = re.compile(r"[ \t]++#[^\r\n]*+|")
_BLOCK = re.compile(r"(?P<header>[^\r\n]*+)(?:[ \t]*+[\r\n]++)++(?P<indent> ++)")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_UNSAFE_WHEN_PLAIN = re.compile(r"^(?![^\W\d_])|: |:$| #| $|^[yYnN]$")
_SYMBOL = re.compile(r":\w[\w.]*+")  # Ruby's, which refers to another key


def read_yaml(file: TextFile) -> Member:
    try:
        documents = _Reader(file).documents()
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.index if error.problem_mark else 0
        raise file.fault(at, f"malformed YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise file.fault(error.position, "malformed YAML: a control character") from None
    root = documents[0] if len(documents) == 1 else Member("", 0, 0).adopt(documents, file, 0)
    root.start, root.end = 0, len(file.text)
    return root


def is_plain(text: str) -> bool:
    """Whether YAML 1.1 and 1.2 both read it as this string without quotes."""
    is_safe = not (_UNSAFE_WHEN_PLAIN.search(text) or _UNPRINTABLE.search(text))
    return is_safe and _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _STRING_TAG


class _Reader:
    def __init__(self, file: TextFile) -> None:
        self._file, self._text = file, file.text
        self._loader: Any = yaml.SafeLoader(file.text)
        self._anchors: set[str] = set()

    def documents(self) -> list[Member]:
        documents: list[Member] = []
        while event := self._loader.get_event():
            if isinstance(event, yaml.DocumentStartEvent):
                start = self._loader.peek_event().start_mark.index
                member = Member(str(len(documents)), start, start, is_item=True)
                documents.append(self._node(member, 0, in_flow=False))
        return documents

    def _node(self, member: Member, depth: int, *, in_flow: bool) -> Member:
        pause()
        event = self._loader.get_event()
        start, member.end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._file.fault(start, "malformed YAML: an alias has no anchor before it")
            span = start, member.end
            member.value, member.role = Value(span, self._text[slice(*span)]), "copied"
        elif isinstance(event, yaml.ScalarEvent):
            self._scalar(member, event, in_flow=in_flow)
        elif depth == MOST_DEPTH:
            raise self._file.fault(start, TOO_DEEP)
        self._anchors.add(event.anchor)
        member.anchor = None if isinstance(event, yaml.AliasEvent) else event.anchor
        if isinstance(event, yaml.CollectionStartEvent):
            self._collection(member, event, depth)
        if not in_flow:
            member.end = _end_of(_COMMENT_AFTER, self._text, member.end)
        return member

    def _collection(self, member: Member, event: Any, depth: int) -> None:
        is_flow, is_list = bool(event.flow_style), isinstance(event, yaml.SequenceStartEvent)
        opening = _end_of(_PROPERTIES, self._text, event.start_mark.index)
        children: list[Member] = []
        while not self._loader.check_event(yaml.SequenceEndEvent, yaml.MappingEndEvent):
            start = self._loader.peek_event().start_mark.index
            if not is_flow:  # with its dash
                start = _end_of(_TO_DASH, self._text, children[-1].end if children else opening)
            child = Member(str(len(children)), start, start, is_item=is_list)
            if not is_list:
                key = self._node(Member("", start, start), depth + 1, in_flow=True)
                child.key = key.value.text if key.value else self._text[start : key.end]
                child.key_end = key.end
            children.append(self._node(child, depth + 1, in_flow=is_flow))
        closing = self._loader.get_event()
        member.end = closing.end_mark.index if is_flow else children[-1].end
        member.separator, member.is_list = "," * is_flow, is_list
        if is_flow:
            member.adopt(children, self._file, opening + 1)
        else:
            spacing = self._file.line_end + " " * self._file.column_at(children[0].start)
            member.adopt(children, self._file, children[0].start, spacing)

    def _scalar(self, member: Member, event: Any, *, in_flow: bool) -> None:
        start = min(_end_of(_PROPERTIES, self._text, event.start_mark.index), member.end)
        written = self._text[start : member.end].rstrip(" \r\n")
        member.end = start + len(written)
        tag = event.tag if event.tag not in (None, "!") else None
        if not event.style and not tag:
            tag = _RESOLVER.resolve(yaml.ScalarNode, event.value, (True, False))
        if tag not in (None, _STRING_TAG) or (not event.style and _SYMBOL.fullmatch(written)):
            member.value, member.role = Value((start, member.end), written), "copied"
            return
        if event.style in ("|", ">") and (block := _BLOCK.match(written)):
            spell = partial(_block, block["header"], self._file.line_end, block["indent"])
        else:
            spell = partial(_inline, event.style, in_flow)
        member.value = Value((start, member.end), event.value, spell)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _inline(style: str | None, in_flow: bool, text: str) -> str:
    """In the source's style where that can hold it."""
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
