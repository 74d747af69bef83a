"""Give translated headings the ids that links point to."""

import re

from crossgaze.sync.file_plan import FilePair
from crossgaze.sync.pages.links import ids_in, is_built_by_mkdocs
from crossgaze.sync.pages.paragraphs import Page, Paragraph
from crossgaze.sync.pages.reader import PagePair
from crossgaze.sync.pages.writer import Slot
from crossgaze.text.markup.markdown.anchors import Anchors, anchor, linked_ids

# What may follow a heading's words on their line: attributes in braces, and closing hashes.
_HEADING_END = re.compile(
    r"(?P<braces> ?\\?\{[:#. /][^{}]*+\})?(?:[ \t]++#++)?[ \t]*+(?=[\r\n]|\Z)"
)


def keep_ids(slots: list[Slot], pages: PagePair, pair: FilePair) -> None:
    text, name, which = pages.text, pages.format.name, pages.format.heading_ids
    if name not in ("markdown", "mdx") or which == "none":
        return
    _keep_old_ids(slots, pages.existing, pair)
    linked = {*pair.site.linked(pair.output), *linked_ids(text)}
    if linked or which == "all":
        anchors = Anchors(text, which, is_mdx=name == "mdx", from_outside=linked)
        # MkDocs reads ids in braces only with an extension.
        in_braces = "{#" in text or not is_built_by_mkdocs(pair.output.source)
        _pin_headings(slots, pages.source, anchors, linked, in_braces=in_braces)


def _keep_old_ids(slots: list[Slot], existing: Page, pair: FilePair) -> None:
    """A heading that gets new words keeps its ids, since people's own links may point to them."""
    for slot in (each for each in slots if each.code and each.existing is not None):
        was, now = existing.paragraphs[slot.existing or 0], slot.paragraph
        if not (now and was.kind == now.kind == "heading") or was.digest == now.digest:
            continue
        linked = pair.site.linked_in_translations(pair.output)
        anchors = Anchors("", "linked", is_mdx=False, from_outside=linked)
        names = {anchors.needed_id(was.text), *ids_in([was.body])}
        names -= ids_in(slot.old.texts if slot.old else ())
        defined = ids_in(each.paragraph.body for each in slots if each.paragraph)
        for name in sorted(names - {"", *defined}):
            now = slot.paragraph = _with_id(now, name, anchor(name))


def _pin_headings(
    slots: list[Slot], source: Page, anchors: Anchors, linked: set[str], *, in_braces: bool
) -> None:
    """Give each heading the id by which links reach its source."""
    defined = ids_in(slot.paragraph.body for slot in slots if slot.paragraph)
    by_source = {slot.source: slot for slot in slots}
    for at, wanted in enumerate(source.paragraphs):
        if wanted.kind != "heading":
            continue
        words, end = wanted.body.splitlines()[0], _HEADING_END.search(wanted.body)
        assert end  # it may be empty
        made = "" if end["braces"] else anchors.needed_id(words[: end.start()])
        slot = by_source.get(at)
        if not (slot and slot.paragraph) or slot.paragraph.text == wanted.text:
            continue
        for name in sorted({made, *(ids_in([words]) & linked)} - {"", *defined}):
            spelling = anchors.spelt(name) if in_braces else anchor(name)
            slot.paragraph = _with_id(slot.paragraph, name, spelling)
            slot.code = slot.code or "linked"


def _with_id(heading: Paragraph, name: str, spelling: str) -> Paragraph:
    """Add an id to a heading, as an anchor if it has its one pair of braces already."""
    end = _HEADING_END.search(heading.body)
    assert end
    spelling = anchor(name) if end["braces"] else spelling
    at = end.start()
    return heading._replace(body=heading.body[:at] + spelling + heading.body[at:])
