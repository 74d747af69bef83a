"""An EPUB's package documents and NCX: which parts the book has, and their titles and labels."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.xml.elements import Node, unescaped
from crossgaze.formats.zipped.archive import LONGEST_NAME, Archive
from crossgaze.formats.zipped.limits import LONGEST_PLACE
from crossgaze.formats.zipped.unformatted_text import PlainValue
from crossgaze.formats.zipped.xml_parts import XmlParts
from crossgaze.text.language.scripts import is_right_to_left
from crossgaze.text.long_strings import matches
from crossgaze.text.spans import Edit
from crossgaze_base.textfile import UnreadableFileError

MOST_ITEMS = 50_000  # more than an archive may have parts
_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_KOBO_RIGHTS = "rights.xml"
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
_PACKAGE = "application/oebps-package+xml"
_DUBLIN_CORE = "http://purl.org/dc/elements/"
_WORDED = ("title", "description", "subject")
_WORDED_PROPERTIES = (
    *("dcterms:title", "dcterms:alternative", "dcterms:description", "dcterms:subject"),
    "schema:accessibilitySummary",
)
_ESCAPED = 12  # the most characters that one character takes in an address
_SVG_LINK = re.compile(r"""["']([^"'<>]{1,500}?\.svg)["'#?]""", re.IGNORECASE)
_REMOTE = re.compile("[a-z][a-z0-9+.-]*://", re.IGNORECASE)


class Item(NamedTuple):
    """A part that the book's manifest lists."""

    part: str
    media_type: str
    is_in_spine: bool


def package_parts(xml: XmlParts) -> list[str]:
    """The names of the package documents, one for each rendition of the book."""
    archive = xml.archive
    if _CONTAINER not in archive:
        raise archive.refusal(f"is damaged, or is not an EPUB: it lacks {_CONTAINER}")
    if _is_protected(xml):
        raise archive.refusal("is encrypted for copy protection (DRM); use a copy that has none")
    parts = [
        _resolved(archive, "", each.get("full-path"))
        for each in _listed(xml.root(_CONTAINER), "rootfile")
        if each.get("media-type") in (_PACKAGE, "")
    ]
    if not parts:
        raise archive.refusal(f"is damaged: {_CONTAINER} names no package")
    return list(dict.fromkeys(parts))


def items_of(archive: Archive, part: str, package: Node) -> list[Item]:
    """The book's parts in reading order, and then the rest. One in the spine may be absent."""
    order = {each.get("idref"): at for at, each in enumerate(_listed(package, "itemref"))}
    nodes = sorted(_listed(package, "item"), key=lambda x: order.get(x.get("id"), len(order)))
    if not nodes:
        raise UnreadableFileError(f"{archive.label(part)} is damaged: it lists no content")
    items = (
        Item(
            _resolved(archive, posixpath.dirname(part), each.get("href")),
            each.get("media-type").partition(";")[0].strip().lower(),
            each.get("id") in order,
        )
        for each in nodes
        if not _REMOTE.match(each.get("href"))
    )
    return [each for each in items if each.is_in_spine or each.part in archive]


def linked_pictures(archive: Archive, part: str, text: str) -> Iterator[str]:
    """The SVG parts that a page shows in an <img>, <object>, <iframe> or the like, or links to."""
    for link in matches(_SVG_LINK, text):
        yield _resolved(archive, posixpath.dirname(part), unescaped(link[1]))


def plain_values(root: Node) -> Iterator[PlainValue]:
    """The texts to translate in a package document or an NCX."""
    for node in root.descendants():
        if node.namespace.startswith(_DUBLIN_CORE):
            if node.name.lower() in _WORDED:
                yield PlainValue(node)
        elif node.name == "meta" and node.get("property") in _WORDED_PROPERTIES:
            yield PlainValue(node)
        elif node.name == "reference" and (title := node.attributes().get("title")):
            yield PlainValue(node, title)
        elif node.name == "docTitle":
            yield from map(PlainValue, node.descendants("text"))
        elif node.name in ("navMap", "navPoint", "navList", "navTarget", "pageList"):
            for label in node.children:
                if label.name in ("navLabel", "navInfo"):
                    yield from map(PlainValue, label.descendants("text"))


def declaration_edits(root: Node, target: str) -> Iterator[Edit]:
    """Edits that state the new language and direction, in a package document or an NCX."""
    direction = "rtl" if is_right_to_left(target) else "ltr"
    worded = (each.node for each in plain_values(root))
    for node in chain([root], worded, root.descendants("navLabel", "navInfo", "docTitle")):
        if node.get("xml:lang"):
            yield node.setting("xml:lang", target)
        if node.get("dir") in ("ltr", "rtl"):
            yield node.setting("dir", direction)
    languages = root.descendants("language", "Language")
    language = next((each for each in languages if each.namespace.startswith(_DUBLIN_CORE)), None)
    if language:
        yield language.filling(target)
    # EPUB 2 cannot say which way pages turn, and the spreads of a fixed layout cannot be mirrored.
    spine = root.child("spine")
    if spine and not root.get("version").startswith(("1", "2")) and not _is_fixed_layout(root):
        name = "page-progression-direction"
        # Pages of vertical text turn leftwards too, and style sheets are kept.
        is_vertical = language and language.text.strip().lower()[:2] in ("ja", "zh", "ko")
        if direction == "rtl" or (spine.get(name) == "rtl" and not is_vertical):
            yield spine.setting(name, direction)


def _listed(root: Node, name: str) -> list[Node]:
    nodes = list(islice(root.descendants(name), MOST_ITEMS + 1))
    if len(nodes) > MOST_ITEMS:
        raise root.refusal(f"it lists over {MOST_ITEMS} items")
    return nodes


def _is_fixed_layout(package: Node) -> bool:
    return any(
        each.get("property") == "rendition:layout" and each.text.strip() == "pre-paginated"
        for each in package.descendants("meta")
    )


def _is_protected(xml: XmlParts) -> bool:
    archive = xml.archive
    if _KOBO_RIGHTS in archive and xml.root(_KOBO_RIGHTS).name == "kdrm":
        return True
    if _ENCRYPTION not in archive or not xml.text(_ENCRYPTION):
        return False
    encrypted = xml.root(_ENCRYPTION).descendants("EncryptedData")
    methods = (each.child("EncryptionMethod") for each in encrypted)
    return any(not each or each.get("Algorithm") not in _FONT_OBFUSCATION for each in methods)


def _resolved(archive: Archive, folder: str, href: str) -> str:
    """The part that an address names. Some tools do not escape it, and macOS decomposes accents."""
    checkpoint()
    href = href[: _ESCAPED * LONGEST_NAME]
    path = unquote(href.partition("#")[0])
    spellings = (path, href, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD")))
    parts = [posixpath.normpath(posixpath.join(folder, each)).lstrip("/") for each in spellings]
    return next((each for each in parts if each in archive), parts[0][:LONGEST_PLACE])
