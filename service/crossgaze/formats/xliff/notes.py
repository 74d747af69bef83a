"""Write Crossgaze's remarks for a reviewer as <note> elements, and leave people's notes alone."""

from collections.abc import Iterator, Sequence

from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.review.display import visible
from crossgaze.review.qa_notes import AUTHOR
from crossgaze.text.spans import Edit

_BETWEEN_REMARKS = " | "
_MOST_SPACE = 200  # of white space before a note, since each of a unit's notes repeats it
_BY_PEOPLE = ("note", "alt-trans")


def peoples_notes(parent: Node) -> tuple[str, ...]:
    """The XML of the notes and the alternative translations that people have added."""
    return tuple(
        each.source[each.start : each.end]
        for each in parent.children
        if each.name in _BY_PEOPLE and AUTHOR not in (each.get("from"), each.get("category"))
    )


def trans_unit_edits(unit: Node, remarks: Sequence[str], notes: Sequence[str]) -> Iterator[Edit]:
    """In 1.2 notes follow the target. `notes` are people's, and move here with a translation."""
    yield from (_removal(each) for each in unit.children if _is_ours(each, "from"))
    if target := unit.child("target"):
        opening = tuple(f"<{unit.prefix}{each}" for each in _BY_PEOPLE)
        new = [each for each in notes if each.startswith(opening) and each not in unit.inner]
        new += [_note(unit, "from", "", remarks)] if remarks else []
        yield Edit(target.end, target.end, "".join(_space_before(target) + each for each in new))


def unit_edits(unit: Node, remarks: dict[Node, Sequence[str]]) -> Iterator[Edit]:
    """In 2.x notes belong to the unit, so each names its segment if there are several."""
    segments = [each for each in unit.children if each.name == "segment"]
    labels = {
        each: f"segment {visible(each.get('id')) or number}: " * (len(segments) > 1)
        for number, each in enumerate(segments, 1)
    }
    new = [_note(unit, "category", labels[each], own) for each, own in remarks.items() if own]
    untouched = tuple(label for each, label in labels.items() if each not in remarks)
    notes = unit.child("notes")
    old = list(notes.children) if notes else []
    stale = [
        each for each in old if _is_ours(each, "category") and not each.text.startswith(untouched)
    ]
    if notes is None:
        if new:
            yield _new_notes(unit, new)
    elif stale and stale == old and not new:  # the schema allows no empty <notes>
        yield _removal(notes)
    elif old:
        yield from map(_removal, stale)
        space = _space_before(old[-1])
        yield Edit(old[-1].end, old[-1].end, "".join(space + each for each in new))
    elif new:
        yield notes.filling("".join(new))


def _new_notes(unit: Node, notes: list[str]) -> Edit:
    """Add a <notes> element, which must follow any extensions and precede XLIFF's own elements."""
    first = next(each for each in unit.children if each.namespace == unit.namespace)
    space, tag = _space_before(first), f"{unit.prefix}notes"
    inner = space + space.removeprefix(_space_before(unit)).strip("\r\n")
    content = "".join(inner + each for each in notes)
    return Edit(first.start, first.start, f"<{tag}>{content}{space}</{tag}>{space}")


def _note(unit: Node, attribute: str, label: str, remarks: Sequence[str]) -> str:
    tag, text = f"{unit.prefix}note", label + _BETWEEN_REMARKS.join(remarks)
    return f'<{tag} {attribute}="{AUTHOR}">{escaped(text)}</{tag}>'


def _is_ours(node: Node, attribute: str) -> bool:
    return node.name == "note" and node.get(attribute) == AUTHOR


def _removal(node: Node) -> Edit:
    return Edit(node.start - len(_space_before(node)), node.end, "")


def _space_before(node: Node) -> str:
    before = node.source[max(node.start - _MOST_SPACE, 0) : node.start]
    return before[len(before.rstrip(" \t\r\n")) :]
