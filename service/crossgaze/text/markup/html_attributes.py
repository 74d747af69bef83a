"""What an HTML element needs, beyond its text, to work as before in another language."""

import re

from crossgaze.text import sizes
from crossgaze.text.document import Kept
from crossgaze.text.language.scripts import is_right_to_left
from crossgaze.text.markup.tag_syntax import Tag
from crossgaze.text.markup.tree import READABLE, Element
from crossgaze.text.spans import Edit, Mapped

_DESCRIBING = re.compile(
    r"description|keywords|(?:og|twitter):(?:title|description|image:alt)", re.I
)
_BARE_VALUE = re.compile(r"\svalue(?=\s*+(?:=\s*+)?/?>|\s++\w)", re.IGNORECASE)
_SENTENCE = re.compile(r"\s*+(?:[^\W\d_]++(?:['’]|[,.!?:]?+\s++)){5}")
PREFORMATTED = "preformatted text is taken for code, and is left as it is"
_EMBEDDED = "the page in an iframe's srcdoc is left as it is"
_SUBMITTED = "this button's value is sent with its form, so it is left as it is; use <button>"


def adapt(element: Element, tag: Tag, view: Mapped, language: str) -> None:
    """Give an element its attributes to translate, and its edits. `view` holds its tag."""
    if tag.name in ("option", "optgroup", "track"):
        element.readable = READABLE | {"label"}
    elif tag.name == "meta" and any(
        _DESCRIBING.fullmatch(tag.get(x)) for x in ("name", "property", "itemprop")
    ):
        element.readable = READABLE | {"content"}
    elif tag.name in ("th", "table"):
        element.readable = READABLE | {"abbr", "summary"}
    elif tag.name == "pre" and not tag.get("class"):
        if _SENTENCE.match(view.text, end := view.locate(*tag.span)[1], end + sizes.PIECE):
            element.kept = [Kept(tag.span, PREFORMATTED)]
    elif tag.name == "iframe" and tag.get("srcdoc").strip():
        element.kept = [Kept(tag.span, _EMBEDDED)]
    elif tag.name == "input" and tag.get("type").lower() in ("submit", "button", "reset"):
        if tag.get("type").lower() != "submit" or not tag.get("name"):
            element.readable = READABLE | {"value"}
        elif any(map(str.isalpha, tag.get("value"))):
            element.kept = [Kept(tag.span, _SUBMITTED)]
    element.edits = _direction(element, tag, language)
    if tag.name == "option" and not any(each.name == "value" for each in tag.attributes):
        element.edits = [*element.edits, *_own_value(tag, view)]


def _own_value(tag: Tag, view: Mapped) -> list[Edit]:
    """An option without a value submits its text, so it is given the old text as its value."""
    start, end = view.locate(*tag.span)
    text = view.text[end : end + sizes.PIECE].partition("<")[0]
    if tag.empty or not any(map(str.isalpha, text)) or _BARE_VALUE.search(view.text, start, end):
        return []
    value = re.sub(r"[ \t\r\n\f]+", " ", text).strip(" ").replace('"', "&quot;")
    return [_added(tag, f'value="{value}"')]


def _direction(element: Element, tag: Tag, language: str) -> list[Edit]:
    """Set `dir` for the target. An inline element's serves its own content, and stays."""
    wanted = "rtl" if is_right_to_left(language) else "ltr"
    if element.opaque or not (element.role == "block" or tag.get("lang")):
        return []
    for name, value, _ in tag.attributes:
        if name == "dir":
            is_other = value.text.lower() in {"ltr", "rtl"} - {wanted}
            return [Edit(*value.origin(0, len(value.text)), wanted)] if is_other else []
    is_root = tag.name == "html" or tag.get("lang")
    return [_added(tag, 'dir="rtl"')] if is_root and wanted == "rtl" else []


def _added(tag: Tag, attribute: str) -> Edit:
    """Add an attribute right after the name, where no other attribute's quoting matters."""
    at = tag.span[0] + 1 + len(tag.name)
    return Edit(at, at, f" {attribute}")
