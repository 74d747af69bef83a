"""Whether the formatting in a Word file comes back exactly around its phrase.

Each tagged sentence becomes a paragraph, with a format for each tag, and its runs are cut inside
words as an editor cuts them. A place is judged as in benchmarks.quality.markup.
"""

import io
import zipfile
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.quality.markup import can_be_judged, parsed, phrases
from benchmarks.support.common import MODEL, TARGET, chosen_lines, half_parser, read_pairs, share
from crossgaze import Translator

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
MAIN = "word/document.xml"
RUN_LENGTH = 23
FRAME = {
    "[Content_Types].xml": f"""<Types xmlns="{PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/{MAIN}"
 ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>
</Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{PACKAGE}/relationships">
<Relationship Id="rId1" Target="{MAIN}"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>
</Relationships>""",
}


def runs(text: str | None, tag_id: str | None) -> Iterator[str]:
    """A tag's id is written as its colour."""
    look = f'<w:rPr><w:b/><w:color w:val="{int(tag_id):06}"/></w:rPr>' if tag_id else ""
    for at in range(0, len(text or ""), RUN_LENGTH):
        part = escape((text or "")[at : at + RUN_LENGTH])
        yield f'<w:r w:rsidR="{at:08X}">{look}<w:t xml:space="preserve">{part}</w:t></w:r>'


def content(element: ElementTree.Element, tag_id: str | None = None) -> Iterator[str]:
    yield from runs(element.text, tag_id)
    for child in element:
        yield from content(child, child.get("id"))
        yield from runs(child.tail, tag_id)


def word_file(sentences: list[str]) -> io.BytesIO:
    body = "".join(f"<w:p>{''.join(content(parsed(each)))}</w:p>" for each in sentences)
    document = f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in (FRAME | {MAIN: document}).items():
            archive.writestr(name, text)
    file.seek(0)
    return file


def tag_id_of(run: ElementTree.Element) -> str | None:
    colour = run.find(".//{*}color")
    return None if colour is None else str(int(colour.attrib[f"{{{WORD}}}val"]))


def formatted(paragraph: ElementTree.Element, tag_id: str) -> list[str]:
    """Each stretch that has the tag's format, with any space that has it too."""
    return [
        "".join(text for run in own for text in run.itertext())
        for found, own in groupby(paragraph.iterfind("{*}r"), tag_id_of)
        if found == tag_id
    ]


def main() -> None:
    parser = half_parser("benchmarks.quality.word_formatting", __doc__)
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    arguments = parser.parse_args()
    pairs = chosen_lines(read_pairs(arguments.input, arguments.reference), arguments)
    file = word_file([source for source, _ in pairs])
    with Translator(MODEL) as translator:
        done = translator.translate_file(file, name="sentences.docx", target=TARGET)
    document = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(done.content)).read(MAIN))
    placed = [
        formatted(paragraph, tag_id) == [phrase]
        for paragraph, (_, reference) in zip(document.iterfind(".//{*}p"), pairs, strict=True)
        for tag_id, phrase in phrases(reference).items()
        if can_be_judged(phrase, "".join(paragraph.itertext()))
    ]
    print(f"Exactly around the reference's phrase: {share(sum(placed), len(placed))}")


if __name__ == "__main__":
    main()
