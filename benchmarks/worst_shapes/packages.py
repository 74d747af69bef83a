"""The worst shapes of zipped documents. At a size of 20 MiB, most are just within some limit."""

import io
import zipfile
from collections.abc import Callable, Mapping

from benchmarks.worst_shapes.filling import EMOJI, filled

_FULL = 20 * 1024 * 1024
_SCHEMAS = "http://schemas.openxmlformats.org"
_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_OFFICE = (
    f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main" '
    f'xmlns:a="{_SCHEMAS}/drawingml/2006/main" xmlns:r="{_SCHEMAS}/2006/relationships"'
)
_OPEN = " ".join(f'xmlns:{each}="{_OASIS}:{each}:1.0"' for each in ("office", "text", "style"))

Builder = Callable[[int], bytes]
Xml = Callable[[int], str]


def zipped(parts: Mapping[str, str]) -> bytes:
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return written.getvalue()


def _times(part: str, count: int, start: str = "", end: str = "") -> Xml:
    """`count` copies at 20 MiB, and in proportion at other sizes."""
    length = len(part.replace("§", "0" * 7).encode())
    return lambda size: start + filled(part, length * max(count * size // _FULL, 1)) + end


def _relationships(kinds: Mapping[str, str]) -> str:
    """From each part's name, which is its id too, to its kind."""
    each = '<Relationship Id="{0}" Type="x/{1}" Target="{0}"/>'.format
    return f"<Relationships>{''.join(each(*pair) for pair in kinds.items())}</Relationships>"


def _office(root: str, inner: str, others: Mapping[str, tuple[str, str, str]]) -> bytes:
    """Each other part has its kind, its root and that root's content."""
    parts = {"main.xml": ("officeDocument", root, inner), **others}
    return zipped(
        {
            "_rels/.rels": _relationships({"main.xml": "officeDocument"}),
            "_rels/main.xml.rels": _relationships({name: it[0] for name, it in others.items()}),
            **{name: f"<{tag} {_OFFICE}>{xml}</{tag}>" for name, (_, tag, xml) in parts.items()},
        }
    )


def _docx(body: Xml, headers: int = 0) -> Builder:
    def build(size: int) -> bytes:
        xml = body(size)
        others = {f"{at}.xml": ("header", "w:hdr", xml) for at in range(headers)}
        return _office("w:document", f"<w:body>{xml}</w:body>", others)

    return build


def _pptx(slide: Xml, count: int = 1) -> Builder:
    def build(size: int) -> bytes:
        slides = dict.fromkeys(map("{}.xml".format, range(count)), ("slide", "sld", slide(size)))
        listed = "".join(f'<sldId r:id="{name}"/>' for name in slides)
        return _office("presentation", f"<sldIdLst>{listed}</sldIdLst>", slides)

    return build


def _xlsx(rows: Xml, strings: Xml = lambda _: "<si><t>Go home.</t></si>") -> Builder:
    def build(size: int) -> bytes:
        others = {
            "sheet.xml": ("worksheet", "worksheet", f"<sheetData>{rows(size)}</sheetData>"),
            "strings.xml": ("sharedStrings", "sst", strings(size)),
        }
        return _office(
            "workbook", '<sheets><sheet name="Sheet1" r:id="sheet.xml"/></sheets>', others
        )

    return build


def _odf(body: Xml, kind: str = "text") -> Builder:
    def build(size: int) -> bytes:
        inner = f"<office:body><office:{kind}>{body(size)}</office:{kind}></office:body>"
        root = "office:document-content"
        return zipped({"content.xml": f"<{root} {_OPEN}>{inner}</{root}>"})

    return build


def _epub(body: Xml, count: int = 1, metadata: Xml = lambda _: "") -> Builder:
    def build(size: int) -> bytes:
        names = [f"{at}.xhtml" for at in range(count)]
        items = "".join(f'<item href="{name}" media-type="text/html"/>' for name in names)
        return zipped(
            {
                "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
                "a.opf": f"<package>{metadata(size)}<manifest>{items}</manifest></package>",
                **dict.fromkeys(names, f"<html><body>{body(size)}</body></html>"),
            }
        )

    return build


def _many_entries(size: int) -> bytes:
    """The directory lists one empty part over and over."""
    content = zipped({"a": ""})
    start, end = content.index(b"PK\x01\x02"), content.index(b"PK\x05\x06")
    directory = content[start:end] * ((size - len(content)) // (end - start))
    length = len(directory).to_bytes(4, "little")
    return content[:start] + directory + content[end : end + 12] + length + content[end + 16 :]


def _word(text: str) -> str:
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


_GO = _word(f"Go home. {EMOJI}")
_ATTRIBUTES = filled(' a§=""', 12 * 9000)
_DEEP_SPANS = '<text:span text:style-name="a">go ' * 250 + "</text:span>" * 250
_DECLARATIONS = filled(' xmlns:a§="b"', 19 * 9000)
_LONG_PROPERTIES = f"<w:rPr>{filled('<w:a§/>', 13 * 1200)}</w:rPr>"
_BOLD_AND_NOT = "<w:r><w:rPr><w:b/></w:rPr><w:t>go </w:t></w:r><w:r><w:t>on </w:t></w:r>"
_SHARED = '<c t="s"><v>0</v></c>'

SHAPES: dict[str, Builder] = {
    "many-entries.docx": _many_entries,
    "too-many-elements.docx": _docx(_times("<w:p/>", 10_000_000)),
    "empty-paragraphs.docx": _docx(_times("<w:p/>", 1_990_000, _GO)),
    "elements-in-many-parts.docx": _docx(_times("<w:p/>", 1_000_000), headers=9),
    "too-much-xml.docx": _docx(_times(" " * 1024, 66_000, _GO)),
    "emoji-in-much-xml.docx": _docx(_times(" " * 1024, 65_000, _GO)),
    "emoji-and-elements.docx": _docx(_times('<w:x a="bcdef"/>', 1_990_000, _GO)),
    "tiny-paragraphs.docx": _docx(_times(_word("Go §"), 660_000, _GO)),
    "million-runs.docx": _docx(_times("<w:r><w:t>a</w:t></w:r>", 990_000, "<w:p>", "</w:p>")),
    "heavy-paragraphs.docx": _docx(_times(f"<w:p>{_BOLD_AND_NOT * 16_000}</w:p>", 20)),
    "tabs.docx": _docx(_times(_word("go\t" * 49_000), 20)),
    "huge-word.docx": _docx(_times("a", 60_000_000, "<w:p><w:r><w:t>", "</w:t></w:r></w:p>")),
    "huge-attribute.docx": _docx(_times("a", 60_000_000, '<w:p a="', '"/>')),
    "million-attributes.docx": _docx(_times(' a§=""', 5_000_000, "<w:p", "/>")),
    "many-attributes.docx": _docx(_times(f"<w:p{_ATTRIBUTES}/>", 300, _GO)),
    "declarations.docx": _docx(
        _times('<w:p xmlns:b="c"/>', 1_900_000, f"<w:tbl{_DECLARATIONS}>", "</w:tbl>")
    ),
    "distinct-names.docx": _docx(_times("<a§/>", 1_990_000)),
    "deep.docx": _docx(_times("<w:tbl>", 1_990_000)),
    "open-fields.docx": _docx(
        _times('<w:p><w:r><w:fldChar w:fldCharType="begin"/></w:r></w:p>', 660_000)
    ),
    "long-properties.docx": _docx(
        _times("<w:t>go</w:t><w:tab/>", 20_000, f"<w:p><w:r>{_LONG_PROPERTIES}", "</w:r></w:p>")
    ),
    "many-slides.pptx": _pptx(_times("<a:p><a:r><a:t>Go §</a:t></a:r></a:p>", 30), 19_000),
    "labels.pptx": _pptx(_times('<cNvPr descr="Go" title="On"/>', 1_990_000)),
    "million-numbers.xlsx": _xlsx(
        _times(f"<row>{'<c><v>1</v></c>' * 100}</row>", 19_000, f"<row>{_SHARED}</row>")
    ),
    "empty-cells.xlsx": _xlsx(_times("<c/>", 3_990_000, f"<row>{_SHARED}", "</row>")),
    "shared-strings.xlsx": _xlsx(
        _times('<row><c t="s"><v>§</v></c></row>', 790_000),
        _times("<si><t>Go §</t></si>", 790_000, end=f"<si><t>{EMOJI}</t></si>"),
    ),
    "one-long-string.xlsx": _xlsx(
        _times(_SHARED, 1_900_000, "<row>", "</row>"),
        lambda _: f"<si><t>{'Go home. ' * 3000}</t></si>",
    ),
    "criteria.xlsx": _xlsx(
        _times(f'<row>{_SHARED}<c><f>COUNTIF(A:A,"*a§*")</f></c></row>', 700_000)
    ),
    "empty-paragraphs.odt": _odf(_times("<text:p/>", 1_990_000, f"<text:p>Go {EMOJI}</text:p>")),
    "spaces.odt": _odf(_times("<text:p>Go" + '<text:s text:c="99"/>' * 2000 + "</text:p>", 990)),
    "million-spans.odt": _odf(
        _times("<text:span>a</text:span>", 1_990_000, "<text:p>", "</text:p>")
    ),
    "entities.odt": _odf(_times(f"<text:p>Go {'&amp;' * 49_000}</text:p>", 80)),
    "deep-spans.odp": _odf(_times(f"<text:p>{_DEEP_SPANS}</text:p>", 5000), "presentation"),
    "huge-chapter.epub": _epub(_times("<p>Go to § now. Take it.</p>", 1_900_000)),
    "long-chapters.epub": _epub(_times(f"<!--{'a' * 999}-->", 10_000, f"<p>Go {EMOJI}</p>"), 3),
    "many-chapters.epub": _epub(_times("<p>Go §.</p>", 90), 19_000),
    "open-drawings.epub": _epub(_times("<p><svg></p>", 900_000)),
    "drop-caps.epub": _epub(_times(f"<p><b>G</b>o {EMOJI}</p>", 490_000), 2),
    "many-items.epub": _epub(_times("<p>Go.</p>", 1), metadata=_times("<item/>", 1_990_000)),
}
