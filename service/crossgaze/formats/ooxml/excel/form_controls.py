"""The captions of a sheet's buttons, check boxes and other form controls, which are in VML."""

from collections.abc import Iterator

from crossgaze.formats.ooxml.filter import attribute_units
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.filter import Found, PlainUnit, Untranslated
from crossgaze.formats.zipped.unformatted_text import PlainValue

# A comment's box is in VML too, but its text is in a part of its own.
CONTROL = rb"""ObjectType\s*+=\s*+["'](?:Button|Checkbox|Radio|Label|GBox|Drop|List|Edit)"""
LEFT = "the text of a form control is left as it is"


def control_texts(root: Node, where: str) -> Iterator[Found]:
    for shape in root.outermost("shape"):
        data = shape.child("ClientData")
        if not data or data.get("ObjectType") == "Note":
            continue
        yield from attribute_units(shape, ["alt"], where)
        box = shape.child("textbox")
        runs = [*(box.outermost("font") or box.outermost("div") or [box])] if box else []
        worded = [each for each in runs if any(map(str.isalpha, each.text))]
        plain = [each for each in worded if not each.descendant_count]
        yield from (PlainUnit(where, each.start, PlainValue(each)) for each in plain)
        # Macros compare a list's items, and so may depend on their wording.
        if len(plain) < len(worded) or data.child("ListItem"):
            yield Untranslated(where, data.start, LEFT)
