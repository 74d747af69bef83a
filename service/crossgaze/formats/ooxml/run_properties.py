"""The properties of a run, which Word, PowerPoint and Excel all keep in an `rPr` element."""

import re
from collections.abc import Collection

from crossgaze.formats.runs.pieces import Style
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import check_formatting

_NO_LOOKS = frozenset[str]()
_ON_THE_LINE = frozenset({"vertAlign(val=baseline)", "baseline=0", "baseline=0%"})
_EMPHASIS = re.compile(r"(?:[biu]|strike|highlight)[(=](?!(?:val=)?(?:0|false|off|no))")


def properties_of(run: Node) -> Node | None:
    """A run's `rPr`. Its size is limited, since it is written again for each piece of the run."""
    properties = run.child("rPr")
    check_formatting(run, run.inner_start)
    if properties:
        check_formatting(properties, properties.end)
    return properties


def style_of(run: Node, ignored: Collection[str]) -> Style:
    """`ignored` has the names of the properties that a reader cannot see."""
    own = _looks(properties_of(run), ignored) - _ON_THE_LINE
    is_raised = any(each.startswith(("vertAlign", "baseline=")) for each in own)
    return Style(own, is_raised, any(map(_EMPHASIS.match, own)), run)


def _looks(properties: Node | None, ignored: Collection[str]) -> frozenset[str]:
    """The properties as a set, which is the same for any two runs that look alike."""
    if properties is None:
        return _NO_LOOKS
    found = {
        f"{name}={properties.source[start:end]}"
        for spelt, (start, end) in properties.attributes().items()
        if (name := spelt.rpartition(":")[2]) not in ignored and not spelt.startswith("xmlns")
    }
    for child in properties.children:
        if child.name not in ignored:
            inner = _looks(child, ignored) - {"val=1", "val=true", "val=on"}
            # An rFonts element that had only a hint changes nothing.
            if inner or child.name != "rFonts":
                found.add(f"{child.name}({' '.join(sorted(inner))})")
    return frozenset(found)
