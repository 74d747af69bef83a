import json
import re
from urllib.error import HTTPError

import pytest
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException, ServerException
from fastapi.testclient import TestClient
from libretranslatepy import LibreTranslateAPI

from crossgaze import Translator
from crossgaze.api.app import create_app
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings
from tests.service.api.protocols import (
    ENGLISH,
    GERMAN,
    KEY,
    MALFORMED,
    MAX_BODY,
    SPANISH,
    guarded_server,
    native,
)
from tests.support.fake_engine import FakeEngine, fake_bundle
from tests.support.word_by_word import same

PAIR = {"source": "en", "target": "de"}


@pytest.fixture(scope="module")
def server(zoo):
    with guarded_server(zoo) as running:
        yield running


@pytest.fixture
def url(client):
    return str(client.base_url.join("/"))


@pytest.fixture
def send(client):
    def post(**fields):
        return client.post("/translate", json={"q": "Hello.", "api_key": KEY, **PAIR, **fields})

    return post


def test_libretranslatepy_translates_detects_and_lists_languages(client, url):
    libre = LibreTranslateAPI(url, KEY)
    assert libre.translate(ENGLISH, "en", "fr") == native(client, ENGLISH, target="fr")["text"]
    assert libre.translate(ENGLISH, "auto", "de") == native(client, ENGLISH)["text"]
    for text, code in [
        (GERMAN, "de"),
        (SPANISH, "es"),
        ("今天的天气非常好，我们去公园吧。", "zh-Hans"),
    ]:
        best = libre.detect(text)[0]
        assert best["language"] == code
        assert 50 < best["confidence"] <= 100
    assert libre.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "fr"]},
        {"code": "de", "name": "German", "targets": []},
        {"code": "fr", "name": "French", "targets": []},
    ]


@pytest.mark.parametrize(
    ("key", "target", "status", "cause"),
    [("wrong", "de", 403, "not valid"), (None, "de", 400, "needs"), (KEY, "ja", 400, "en→de")],
)
def test_libretranslatepy_is_told_why_it_was_refused(url, key, target, status, cause):
    with pytest.raises(HTTPError) as refusal:
        LibreTranslateAPI(url, key).translate("Hello.", "en", target)
    assert refusal.value.code == status
    assert cause in json.load(refusal.value)["error"]


def test_deep_translator(client, url):
    def translator(source="en", target="de", key=KEY):
        return LibreTranslator(source, target, api_key=key, custom_url=url)

    texts = [ENGLISH, "Café & 100% tea?"]
    expected = [native(client, each)["text"] for each in texts]
    assert translator().translate_batch(texts) == expected
    assert translator("auto").translate(ENGLISH) == expected[0]
    with pytest.raises(AuthorizationException):
        translator(key="wrong").translate("Hello.")
    with pytest.raises(ServerException):
        translator(target="ja").translate("Hello.")


def test_every_encoding_gives_the_same_reply(client):
    fields = {"q": "Café + tea & cake.", "api_key": KEY, "alternatives": "1", "new": "x", **PAIR}
    parts = {name: (None, value) for name, value in fields.items()}
    ways = [{"json": fields}, {"data": fields}, {"params": fields}, {"files": parts}]
    first, *others = (client.post("/translate", **way).json() for way in ways)
    assert first["translatedText"] == native(client, fields["q"])["text"]
    assert others == [first] * 3


def test_a_list_gives_lists_and_each_text_is_detected(client, send):
    reply = send(q=[ENGLISH, GERMAN, ""], source="auto", alternatives=1).json()
    assert reply["translatedText"] == [native(client, ENGLISH)["text"], GERMAN, ""]
    assert [each["language"] for each in reply["detectedLanguage"]] == ["en", "de", "en"]
    assert [round(each["confidence"], -1) for each in reply["detectedLanguage"]] == [100, 100, 0]
    assert [len(each) for each in reply["alternatives"]] == [1, 0, 0]
    assert list(send().json()) == ["translatedText"]


@pytest.mark.parametrize("count", [-1, "-3", 0, ""])
def test_fewer_than_one_alternative_is_none(send, count):
    assert send(alternatives=count).json() == send().json()


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        ([GERMAN], "de"),
        (["OK", SPANISH, SPANISH], "es"),
        (["", GERMAN], "de"),
        ([ENGLISH.ljust(1000, "."), *[GERMAN] * 10], "de"),
    ],
    ids=range(4),
)
def test_a_list_is_detected_as_a_whole(client, texts, code):
    reply = client.post("/detect", json={"q": texts, "api_key": KEY})
    assert reply.json()[0]["language"] == code


@pytest.mark.parametrize("text", ["", [], [1]])
def test_detection_needs_a_text(client, text):
    reply = client.post("/detect", json={"q": text, "api_key": KEY})
    assert (reply.status_code, reply.json()["error"][:3]) == (400, "q: ")


def test_a_part_s_transfer_encoding_is_undone(client, send):
    part = 'Content-Disposition: form-data; name="q"\r\nContent-Transfer-Encoding: base64'
    reply = client.post(
        "/translate",
        params={"api_key": KEY, **PAIR},
        content=f"--b\r\n{part}\r\n\r\nSGVsbG8u\r\n--b--\r\n",
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    )
    assert reply.json() == send(q="Hello.").json()


def test_html_keeps_its_tags(client, send):
    page = '<p>Tom <a href="/x">chases</a> Jerry.</p>'
    translated = send(q=page, format="html").json()["translatedText"]
    assert translated == native(client, page, format="html")["text"] != page
    assert '<a href="/x">' in translated


def test_alternatives_of_several_lines_join_those_of_each(send):
    lines = ["Tom chases", "the cat."]
    alone = send(q=lines, alternatives=2).json()["alternatives"]
    together = send(q="\n".join(lines), alternatives=2).json()["alternatives"]
    assert together == ["\n".join(each) for each in zip(*alone, strict=True)]
    assert len(together) == 2


def test_alternatives_in_html_keep_every_tag_once(send):
    page = '<p>Tom <a title="Thank you!">chases</a> Jerry.</p><p>Hello.</p>'
    versions = send(q=page, format="html", alternatives=2).json()["alternatives"]
    assert [(each.count("<a title="), each.count("<p>")) for each in versions] == [(1, 2)] * 2


def test_the_beam_widens_for_more_alternatives(send):
    assert 3 < len(send(alternatives=15).json()["alternatives"]) <= 15


@pytest.mark.parametrize(("source", "target"), [("en", "en"), ("zh", "zh-Hans"), ("zt", "zh-TW")])
def test_the_same_language_comes_back_unchanged(send, source, target):
    assert send(source=source, target=target).json() == {"translatedText": "Hello."}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"q": ""}, "q: is empty"),
        ({"q": []}, "q: must be"),
        ({"q": ["a", 1]}, "q: must be"),
        ({"q": ["a"] * 5}, "q: has 5 items"),
        ({"q": "a" * MAX_BODY}, "--max-body-bytes"),
        ({"q": SPANISH, "source": "auto"}, "seems to be in es"),
        ({"source": None}, "source: "),
        ({"source": "zh-Hant", "target": "zh"}, "no model translates"),
        ({"target": "no such"}, "not a language code"),
        ({"format": "pdf"}, "format: "),
        ({"alternatives": "many"}, "alternatives: "),
        ({"alternatives": 16}, "--max-beam-size"),
        ({"api_key": [KEY]}, "needs an API key"),
    ],
)
def test_bad_fields_get_400(send, fields, cause):
    reply = send(**fields)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


@pytest.mark.parametrize(("content_type", "body", "cause"), MALFORMED)
def test_malformed_bodies_get_400(client, content_type, body, cause):
    headers = {"Content-Type": content_type}
    reply = client.post("/translate", params={"api_key": KEY}, content=body, headers=headers)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


@pytest.mark.parametrize(
    "route",
    [
        "POST /translate",
        "POST /detect",
        "POST /translate_file",
        "POST /suggest",
    ],
)
def test_every_route_checks_the_key(client, route):
    missing = client.request(*route.split())
    assert (missing.status_code, "needs an API key" in missing.json()["error"]) == (400, True)
    assert client.request(*route.split(), params={"api_key": "wrong"}).status_code == 403


def test_health_languages_and_settings_need_no_key(client):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/languages").json() == client.post("/languages").json() != []
    settings = client.get("/frontend/settings").json()
    assert (settings["keyRequired"], settings["filesTranslation"]) == (True, True)
    assert settings["language"]["target"] == {"code": "de", "name": "German"}
    assert ".docx" in settings["supportedFilesFormat"]


def test_a_file_is_fetched_from_an_address_that_is_its_own_key(client):
    def upload(content, key=KEY):
        fields = {"api_key": key, "source": "auto", "target": "de"}
        return client.post("/translate_file", data=fields, files={"file": ("a b.txt", content)})

    address = upload(ENGLISH).json()["translatedFileUrl"]
    assert address.endswith("/a%20b.de.txt")
    assert client.get(address).text == native(client, ENGLISH)["text"]
    without_secret = re.sub(r"-[0-9A-F]{64}", "", address)
    assert [client.get(each).status_code for each in (without_secret, address)] == [404, 200]
    assert upload(ENGLISH, "wrong").status_code == 403
    assert "seems to be in es" in upload(SPANISH).json()["error"]


def test_a_page_s_list_may_hold_a_foreign_item_and_an_empty_format(client):
    fields = {
        "q": [ENGLISH, SPANISH],
        "source": "auto",
        "target": "de",
        "format": "",
        "api_key": KEY,
    }
    reply = client.post("/translate", json=fields)
    assert reply.json()["translatedText"] == [native(client, ENGLISH)["text"], SPANISH]
    assert [each["language"] for each in reply.json()["detectedLanguage"]] == ["en", "es"]
    assert "wrong_language" in reply.headers["x-crossgaze-warnings"]


def test_chinese_and_norwegian_are_listed_under_their_other_codes_too():
    bundle = fake_bundle((("en", "zh-Hans"), ("nb", "en")))
    translator = Translator(bundle, engine=FakeEngine(same))
    listed = TestClient(create_app(Service(translator, Settings()))).get("/languages").json()
    assert {each["code"]: each["targets"] for each in listed} == {
        "en": ["zh-Hans", "zh"],
        "zh-Hans": [],
        "zh": [],
        "nb": ["en", "zh-Hans", "zh"],
        "no": ["en", "zh-Hans", "zh"],
    }
