"""DeepL's handling of XML, with a model whose words are known."""

import pytest
from fastapi.testclient import TestClient

from crossgaze.api.app import create_app
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings
from tests.support.word_by_word import WordByWord, unjudged


@pytest.fixture(scope="module")
def send():
    with unjudged(), TestClient(create_app(Service(WordByWord().translator(), Settings()))) as own:

        def post(text, **fields):
            usual = {"source_lang": "EN", "target_lang": "DE", "tag_handling": "xml"}
            return own.post("/v2/translate", json={"text": [text], **usual, **fields})

        yield post


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("tom & jerry", "TOM & JERRY"),
        ("one line<br>Next line<br>", "ONE LINE<br>NEXT LINE<br>"),
        ("<p>less < more &amp; so on</p>", "<p>LESS < MORE &amp; SO ON</p>"),
        ("<p>one <b>two</p> three</i>", "<p>ONE <b>TWO</p> THREE</i>"),
        ('see <a href="?a=1&b=2">this</a> now', 'SEE <a href="?a=1&b=2">THIS</a> NOW'),
        ("see <font color=red>this</font> now", "SEE <font color=red>THIS</font> NOW"),
        ("see <x>tom & jerry</x> now", "SEE <x>tom & jerry</x> NOW"),
        ("<!-- a & b --><p>go & see</p>", "<!-- a & b --><p>GO & SEE</p>"),
        ("<li>go" * 300, "<li>GO" * 300),
    ],
    ids=range(9),
)
def test_version_1_takes_xml_that_is_not_well_formed(send, text, wanted):
    [reply] = send(text, tag_handling_version="v1", ignore_tags="x").json()["translations"]
    assert (reply["text"], reply["tag_handling_version"]) == (wanted, "v1")
    assert reply["billed_characters"] == len(text)
    assert send(text, tag_handling_version="v2").status_code == 400


def test_an_unknown_version_is_refused(send):
    assert send("go", tag_handling_version="v3").json()["message"].startswith("tag_handling_v")


@pytest.mark.parametrize("name", ["code", "pre", "it", "ph", "style", "filename"])
def test_only_ignored_tags_are_left(send, name):
    text = f"see <{name}>the book</{name}> now"
    [translated] = send(text).json()["translations"]
    assert translated["text"] == f"SEE <{name}>THE BOOK</{name}> NOW"
    [ignored] = send(text, ignore_tags=[name]).json()["translations"]
    assert ignored["text"] == f"SEE <{name}>the book</{name}> NOW"


@pytest.mark.parametrize("code", ['<ph id="1">a b</ph>', '<it id="1" pos="open">a b</it>'])
def test_xliffs_own_codes_are_left(send, code):
    assert code in send(f"see {code} now").json()["translations"][0]["text"]


def test_python_can_ask_for_the_same():
    text, fields = "<code>a b</code><pre>a b</pre>", {"source": "en", "target": "de"}
    result = (
        WordByWord().translator().translate(text, format="xml", translate_tags=["pre"], **fields)
    )
    assert result.text == "<code>a b</code><pre>A B</pre>"
