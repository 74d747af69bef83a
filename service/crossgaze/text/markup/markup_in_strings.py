"""Read an app's string: plain text, in which tags, entities and references may stand.

No format is declared for it, so nothing is escaped that its source did not escape.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from crossgaze.text.document import Document, Section
from crossgaze.text.inline.block import Block, Syntax
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.entities import decode, meaning
from crossgaze.text.markup.texts_in_codes import texts_in_codes
from crossgaze.text.markup.typed_tags import typed_codes
from crossgaze.text.spans import OBJECT, Edit, Span, starting_in, with_edits

# The references of i18next, Vue I18n, browser extensions and Ruby, and a quoted ICU argument.
_REFERENCE = re.compile(
    r"""\$t\((?:[^()]++|\([^()]*+\))++\)
    | @(?:\.\w++)?:(?:\{[^{}]++\}|\([^()]++\)|\w++(?:[.-]\w++)*+)
    | \$[A-Za-z_]\w*+\$ | %<\w++>[\d.]*+[a-z] | (?<!['\w])'\{[^{}']*+\}'(?!')""",
    re.VERBOSE,
)
# Vue I18n, Symfony and Laravel part plural forms with a bar, and may head each with its numbers.
_BETWEEN_FORMS = re.compile(
    r"(?:\|\s*+|^)(?:\{[\d,]++\}|[\[\]][-\dInf*]++, ?[-+\dInf*]++[\[\]])(?= ?[^|])|\|"
)
# A bar within a placeholder, a link or quotation marks of its own parts no forms.
_BRACES = re.compile(
    r"\{\{[^{}]*+\}\}|\{[^{}]*+\}|\[\[[^\[\]]*+\]\]|<https?:[^<>]*+>|\[[^\[\]|]*+\|https?:"
    r"|\{[\w.]*+:(?:[^{}]++|\{\w*+\})*+\}"
    r"""|["'“‘„«(]\|["'”’“»)]"""
)
_MARKDOWN = re.compile(r"\]\([^\s()]++\)|\*\*\w[^*]*+\*\*")
_ENTITY = re.compile(r"&(?:\w{2,30}+|#\w{1,8}+);")
_LONE_ENTITY = re.compile(rf"(?<!\w){_ENTITY.pattern}")
_OBJECTS = re.compile(f"{OBJECT}{{2,}}")
_IN_TAG = "\ue000"
_BLANKS = {"word": OBJECT, "block break": "\n"}


def has_markup(text: str) -> bool:
    return any(x.kind != "line break" for x in _tags(text)[1]) or bool(_MARKDOWN.search(text))


def read_string(text: str, text_format: TextFormat, target: str) -> Document:
    """Parse a string as plain text or Markdown, with its tags and references blanked out first."""
    blanks, codes = _tags(text)
    is_markdown = not blanks and bool(_MARKDOWN.search(text))
    plain = _REFERENCE.sub(lambda each: OBJECT * len(each[0]), with_edits(text, blanks))
    plain = _LONE_ENTITY.sub(_kept_if_invisible, plain)
    if is_markdown:
        return replace(replace(text_format, name="markdown").parse(plain, target), source=text)
    document = text_format.parse(_with_forms_apart(plain), target)

    def read() -> Iterator[Section]:
        within, done = sorted(texts_in_codes(text), key=lambda each: each.content.starts[0]), 0
        for section in document.read():
            blocks = [_with_codes(each, codes) for each in section.blocks]
            own = [each for each in within if done <= each.content.starts[0] < section.end]
            yield replace(section, blocks=blocks, attributes=own or section.attributes)
            done = section.end

    return Document(text, read, is_markup=any(x.kind != "line break" for x in codes))


def _tags(text: str) -> tuple[list[Edit], list[InlineCode]]:
    """The edits that blank the tags in angle brackets, and their codes. Those of other syntaxes do
    not make a string markup, and are read later, as in any text."""
    blanks: list[Edit] = []
    codes: list[InlineCode] = []
    for code in typed_codes(text) if "<" in text else ():
        start, end = code.span
        if text[start] != "<":
            continue
        if code.kind == "line break":
            blanks.append(Edit(start, end, "\n".rjust(end - start)))
        else:
            blanks.append(_blank(code.span, _BLANKS.get(code.kind, _IN_TAG)))
        if code.kind not in _BLANKS:
            codes.append(code)
    return blanks, codes


def _kept_if_invisible(entity: re.Match[str]) -> str:
    """Make an invisible character that stands outside a word an object: it is there on purpose."""
    is_invisible = unicodedata.category(meaning(entity[0])[0]) == "Cf"
    return OBJECT * len(entity[0]) if is_invisible else entity[0]


def _blank(span: Span, character: str) -> Edit:
    return Edit(*span, character * (span[1] - span[0]))


def _with_forms_apart(text: str) -> str:
    if "|" not in text:
        return text
    in_braces = {at for each in _BRACES.finditer(text) for at in range(*each.span())[1:]}
    found = (each for each in _BETWEEN_FORMS.finditer(text) if each.start() not in in_braces)
    return with_edits(text, (_blank(each.span(), "\f") for each in found))


def _with_codes(block: Block, codes: list[InlineCode]) -> Block:
    content = block.content
    within = starting_in(codes, content.origin(0, len(content.text)))
    own = [each for each in within if each.kind != "line break"]
    breaks = {each.span[0]: each for each in within if each.kind == "line break"}
    block = replace(block, codes=own, standalone=breaks)
    content = content.edited(Edit(*content.locate(*each.span), "") for each in own)
    content = content.edited(Edit(*each.span(), OBJECT) for each in _OBJECTS.finditer(content.text))
    if not _ENTITY.search(content.text):
        return replace(block, content=content)
    # Given a syntax, the writer spells each character with the entity that the source has for it.
    return replace(block, content=decode(content), syntax=Syntax())
