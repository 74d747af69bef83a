"""The words within an app string's tags and placeholders, which are translated where they stand."""

import re
from collections.abc import Iterator

from crossgaze.text.inline.block import Block
from crossgaze.text.markup.blocks import Text, gather
from crossgaze.text.markup.entities import Escapes
from crossgaze.text.markup.typed_tags import TAG
from crossgaze.text.spans import Mapped

_ATTRIBUTE = re.compile(
    r"""\s(?:alt|title|placeholder|aria-label)=(["'])(?P<value>(?:(?!\1).)++)\1"""
)
# The string may be a template or a program's, so a quote becomes one that needs no escape.
_IN_QUOTES = Escapes({'"': "”", "'": "’"})
# MediaWiki's and jQuery.i18n's choices, as in {{PLURAL:$1|one file|$1 files}}.
_CHOICE = re.compile(r"\{\{(?i:plural|gender):[^{}|]*+(?P<forms>\|[^{}\[\]<>]*+)\}\}")
# SmartFormat's, as in {0:plural:message|messages}.
_SMART_CHOICE = re.compile(
    r"\{[\w.]*+:(?:p|plural|choose)(?:\([^(){}]*+\))?(?P<forms>:(?:[^{}<>]|\{\w*+\})*+)\}"
)
_SMART_FORM = re.compile(r"[:|](?P<value>[^|]++)")
_FORM = re.compile(r"\|(?:\d++=)?(?P<value>[^|]++)")


def texts_in_codes(text: str) -> Iterator[Block]:
    """The readable attributes of its tags, and the forms of its choices, each as a block."""
    whole = Mapped.verbatim(text)
    for tag in TAG.finditer(text) if "=" in text else ():
        for attribute in _ATTRIBUTE.finditer(text, *tag.span()):
            yield from gather([Text(whole.cut(*attribute.span("value")), _IN_QUOTES)])
    for choice in _CHOICE.finditer(text) if "{{" in text else ():
        for form in _FORM.finditer(text, *choice.span("forms")):
            yield from gather([Text(whole.cut(*form.span("value")))])
    for choice in _SMART_CHOICE.finditer(text) if "|" in text else ():
        for form in _SMART_FORM.finditer(text, *choice.span("forms")):
            yield from gather([Text(whole.cut(*form.span("value")))])
