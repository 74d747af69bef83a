"""Confidence, and the places where a reviewer meets it."""

import io
from xml.etree import ElementTree

import polib
import pytest

from crossgaze.text.postprocess.confidence import Signals, confidence, signals

ROUTE = {"source": "en", "target": "de"}
TEXT = "The children are playing in the garden."


def test_it_falls_with_each_signal_and_stays_in_its_range():
    worse = [Signals(0.5, 0, 0), Signals(0, 1, 0), Signals(0, 0, 0.5)]
    assert all(0 < confidence(each) < confidence(Signals(0, 0, 0)) == 1 for each in worse)
    assert confidence(Signals(50, 3, 1)) == 0


def test_it_does_not_depend_on_how_a_text_is_cut_into_tokens():
    assert signals("Gartenhaus", [-2.0], [], None) == signals("Gartenhaus", [-0.5] * 4, [], None)


def test_anyones_translation_is_ranked_and_its_wrong_word_is_found(t5_small):
    given = ["Die Kinder spielen im Garten.", "Die Kinder spielen im Parlament.", TEXT, ""]
    good, wrong, copied, empty = t5_small.align([(TEXT, each) for each in given], **ROUTE)
    assert 1 > good.confidence > wrong.confidence > copied.confidence > empty.confidence >= 0
    assert (good.doubts, [given[1][slice(*each)] for each in wrong.doubts]) == ([], ["Parlament"])
    for raw in (False, True):
        own = t5_small.translate(TEXT, raw=raw, **ROUTE)
        assert own.text == given[0]
        assert own.sentences[0].confidence == pytest.approx(good.confidence, abs=0.02)


def test_doubts_are_whole_words_of_the_returned_text(zoo):
    text = "<p>😀 Tom <b>sleeps</b> on {a}. The cat runs.</p>"
    result = zoo.translator("t5").translate(text, format="html", **ROUTE)
    for sentence in result.sentences:
        assert sentence.doubts
        for start, end in sentence.doubts:
            assert sentence.target_span[0] <= start < end <= sentence.target_span[1]
            assert result.text[start:end].isalnum() or result.text[start:end] == "\ufffd"


def translated(zoo, content, name, **fields):
    file = io.BytesIO(content.encode())
    return zoo.translator("t5").translate_file(file, name=name, **ROUTE, **fields).content.decode()


def test_a_catalog_has_it_in_comments_beside_peoples_own(zoo):
    po = '# mine\nmsgid "The cat sleeps"\nmsgstr ""\n\nmsgid "Done"\nmsgstr "Fertig"\n'
    new, done = polib.pofile(translated(zoo, po, "a.po", max_tokens=3))
    lines = f"{new.tcomment}\n{new.comment}".splitlines()
    assert "mine" in lines
    assert sum("crossgaze: confidence 0." in line for line in lines) == 1
    assert any("warning truncated" in line for line in lines)
    assert done.tcomment + done.comment == ""


@pytest.mark.parametrize(
    "xliff",
    [
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        '<file source-language="en"><body><trans-unit id="1"><source>Empty</source>'
        "<note>mine</note></trans-unit></body></file></xliff>",
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">'
        '<file id="f"><unit id="1"><notes><note>mine</note></notes>'
        "<segment><source>Empty</source></segment></unit></file></xliff>",
    ],
)
def test_xliff_has_it_in_a_note(zoo, xliff):
    root = ElementTree.fromstring(translated(zoo, xliff, "a.xlf", memory=[("Empty", "Leeren")]))
    notes = sorted(each.text for each in root.iterfind(".//{*}note"))
    assert notes == ["confidence 1.00, memory match 100%", "mine"]


def test_a_report_does_not_replace_an_input(cli, tmp_path):
    memory = tmp_path / "m.tsv"
    memory.write_text("a\tb\n")
    outcome = cli("translate", "a", "--to", "de", "--memory", memory, "--report", memory)
    assert (outcome.status, memory.read_text()) == (1, "a\tb\n")
