"""Each main format through Firefox's real models: both ways, and through English to German.

A Word link that follows a formatted run is tried with t5-small, which moves words behind it.
"""

import io
import json
import re
from typing import NamedTuple
from xml.etree import ElementTree

import polib
import pytest

from tests.service.formats.documents.office_builder import parts_of, sketch
from tests.service.formats.documents.test_word import BOLD, MAIN, document, paragraph, run, within


class Wording(NamedTuple):
    source: str
    target: str
    parts: tuple[str, str, str]  # of a sentence, whose middle is marked
    message: str  # with {} for a placeholder
    car: str  # this and the next are in the translation
    file: str

    def marked(self, opening="", closing=""):
        before, word, after = self.parts
        return f"{before}{opening}{word}{closing}{after}"


_ENGLISH = ("She bought a red ", "car", " in India."), "The file {} was deleted."
_PORTUGUESE = ("Ela comprou um ", "carro", " vermelho na Índia."), "O arquivo {} foi excluído."
_INDIA = {"pt": "Índia", "en": "India", "de": "Indien"}
_WORDINGS = [
    Wording("en", "pt", *_ENGLISH, "carro", "arquivo"),
    Wording("pt", "en", *_PORTUGUESE, "car", "file"),
    Wording("pt", "de", *_PORTUGUESE, "Auto", "Datei"),
]


@pytest.fixture(params=_WORDINGS, ids=lambda each: f"{each.source}-{each.target}")
def words(request):
    return request.param


@pytest.fixture
def translated(firefox, words):
    def translate(name, content):
        file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
        result = firefox.translate_file(file, name=name, source=words.source, target=words.target)
        assert not result.warnings
        return result.content if isinstance(content, bytes) else result.content.decode()

    return translate


def test_word(translated, words):
    before, word, after = words.parts
    given = document(paragraph(before, run(word, BOLD), after))
    body = ElementTree.fromstring(parts_of(translated("a.docx", given))[MAIN])
    written = sketch(body.find(".//{*}p"))
    assert re.findall(r"b\[(.*?)\]", written) == [words.car]
    assert _INDIA[words.target] in written


def test_html(translated, words):
    sentence, alt = words.marked('<a href="/x?a=1&amp;b">', "</a>"), words.message.format("a.txt")
    page = f'<html lang="{words.source}"><p>{sentence}</p>\n<img alt="{alt}"><pre>{alt}</pre>'
    written = translated("a.html", page)
    assert written.startswith(f'<html lang="{words.target}"><p>')
    assert f'<a href="/x?a=1&amp;b">{words.car}</a>' in written
    assert re.search(rf'</p>\n<img alt="[^"]*{words.file}[^"]*"><pre>{alt}</pre>$', written)


def test_markdown(translated, words):
    code = f"\n\n```\n{words.marked()}\n```\n"
    page = f"# {words.marked('**', '**')}\n\n- {words.message.format('`a b`')}{code}"
    written = translated("a.md", page)
    assert re.match(rf"# .*\*\*{words.car}\*\*.*\n\n- .*{words.file}", written)
    assert written.endswith(code) and written.count("`a b`") == 1


def test_android(translated, words):
    texts = words.marked("<b>", "</b>"), words.message.format("%1$s")
    strings = "".join(f'<string name="s{at}">{each}</string>' for at, each in enumerate(texts))
    written = translated("strings.xml", f"<resources>{strings}</resources>")
    first, second = ElementTree.fromstring(written)
    assert first.findtext("b") == words.car
    assert words.file in second.text and second.text.count("%1$s") == 1


def test_json(translated, words):
    given = {"a": {"car": words.marked()}, "gone": words.message.format("{{name}}"), "n": 3}
    written = json.loads(translated("a.json", json.dumps(given)))
    assert words.car in written["a"]["car"] and _INDIA[words.target] in written["a"]["car"]
    assert words.file in written["gone"] and "{{name}}" in written["gone"] and written["n"] == 3


def test_xliff(translated, words):
    sentence = words.marked('<g id="1">', "</g>")
    written = translated(
        "a.xlf",
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="{words.source}"><body><trans-unit id="1">'
        f"<source>{sentence}</source></trans-unit></body></file></xliff>",
    )
    assert f"<source>{sentence}</source>" in written
    assert ElementTree.fromstring(written).findtext(".//{*}target/{*}g") == words.car


def test_subtitles(translated, words):
    times = "1\n00:00:01,000 --> 00:00:06,000\n", "\n\n2\n00:00:09,000 --> 00:00:14,000\n"
    cues = f"{times[0]}{words.marked('<i>', '</i>')}{times[1]}{words.message.format('3')}\n"
    first, second = translated("a.srt", cues).removeprefix(times[0]).split(times[1])
    assert f"<i>{words.car}</i>" in first
    assert words.file in second and "3" in second


def test_gettext(translated, words):
    catalog = f'#, c-format\nmsgid "{words.message.format("%s")}\\n"\nmsgstr ""\n'
    [entry] = polib.pofile(translated("a.po", catalog))
    assert words.file in entry.msgstr and entry.msgstr.count("%s") == 1
    assert entry.msgstr.endswith(".\n")


@pytest.mark.parametrize(
    ("before", "address", "target"),
    [
        ("The form is available at ", "https://example.com/forms/travel-expenses", "de"),
        ("The schedule can be downloaded from ", "https://example.com/plan", "de"),
        ("Questions should be sent to ", "help@example.com", "fr"),
        ("More details can be found at ", "www.example.org/details", "ro"),
    ],
)
def test_a_word_link_after_a_formatted_run_keeps_its_text(t5_small, before, address, target):
    font = '<w:rFonts w:ascii="Calibri"/>'
    link = within("hyperlink", run(address, '<w:rStyle w:val="Hyperlink"/>'))
    file = io.BytesIO(document(paragraph(run(before, font), link)))
    result = t5_small.translate_file(file, name="a.docx", source="en", target=target)
    body = ElementTree.fromstring(parts_of(result.content)[MAIN])
    assert ["".join(each.itertext()) for each in body.findall(".//{*}hyperlink")] == [address]
    assert before not in "".join(body.itertext())
    assert not result.warnings
