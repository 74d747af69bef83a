"""Small Office files, and a plain reading of what comes back."""

import io
import posixpath
import zipfile
from xml.etree import ElementTree

from tests.support.word_by_word import WordByWord, upper

SCHEMAS = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{uri}"'
    for prefix, uri in {
        "w": f"{SCHEMAS}/wordprocessingml/2006/main",
        "p": f"{SCHEMAS}/presentationml/2006/main",
        "a": f"{SCHEMAS}/drawingml/2006/main",
        "c": f"{SCHEMAS}/drawingml/2006/chart",
        "wp": f"{SCHEMAS}/drawingml/2006/wordprocessingDrawing",
        "r": f"{SCHEMAS}/officeDocument/2006/relationships",
        "m": f"{SCHEMAS}/officeDocument/2006/math",
        "mc": f"{SCHEMAS}/markup-compatibility/2006",
        "v": "urn:schemas-microsoft-com:vml",
        "dc": "http://purl.org/dc/elements/1.1/",
    }.items()
)


def part(tag, inner, attributes=""):
    default = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
    return f"<{tag} {default} {NAMESPACES} {attributes}>{inner}</{tag}>"


def package(parts):
    """`parts` is {name: (the part that leads to it, the kind of relationship, its XML)}. A
    relationship's id is the name of its target."""
    listings = {}
    for name, (owner, kind, _) in parts.items():
        folder, file = posixpath.split(owner)
        target = posixpath.relpath(name, folder or ".")
        listings.setdefault(posixpath.join(folder, "_rels", f"{file}.rels"), []).append(
            f'<Relationship Id="{name}" Type="{SCHEMAS}/relationships/{kind}" Target="{target}"/>'
        )
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, own in listings.items():
            archive.writestr(name, f"<Relationships>{''.join(own)}</Relationships>")
        for name, (_, _, xml) in parts.items():
            archive.writestr(name, xml)
    return written.getvalue()


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


class Translated:
    def __init__(self, content, name, change=upper, **fields):
        model = WordByWord(change, sources=("en", "ar"))
        done = model.file(content, name, **fields)
        self.shown, self.parts = model.shown, parts_of(done.content)
        self.warnings = [(each.code, each.message) for each in done.warnings]

    def root(self, name):
        return ElementTree.fromstring(self.parts[name])

    def texts(self, name, tag="t"):
        return [each.text for each in self.root(name).iterfind(f".//{{*}}{tag}")]

    def places(self, code="untranslated"):
        return [message.partition(": ")[0] for own, message in self.warnings if own == code]


def local(name):
    return name.rpartition("}")[2]


def sketch(element):
    """Its content in short: `b[bold] hyperlink[link]<tab>`."""
    return "".join(map(_sketched, element))


def _sketched(element):
    name = local(element.tag)
    if name in ("t", "delText", "instrText"):
        return element.text or ""
    if name.endswith("Pr"):
        return ""
    if name == "r":
        properties = element.find("{*}rPr")
        names = [] if properties is None else [*properties.attrib, *(x.tag for x in properties)]
        looks = "+".join(local(each) for each in names if local(each) != "lang")
        return f"{looks}[{sketch(element)}]" if looks else sketch(element)
    if name == "fldChar":
        return {"begin": "{", "separate": "|", "end": "}"}[next(iter(element.attrib.values()))]
    return f"{name}[{sketch(element)}]" if len(element) else f"<{name}>"
