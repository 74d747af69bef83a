import io
import time

import deepl
import pytest
from fastapi.testclient import TestClient

from benchmarks.quality.word_formatting import word_file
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

HEADERS = {"Authorization": f"DeepL-Auth-Key {KEY}"}
LINES = "Tom chases\nthe cat. Thank you!"


@pytest.fixture(scope="module")
def server(zoo):
    with guarded_server(zoo) as running:
        yield running


@pytest.fixture
def translator(client):
    return deepl.DeepLClient(KEY, server_url=str(client.base_url))


def test_a_text_and_a_list(client, translator):
    one = translator.translate_text(ENGLISH, source_lang="EN", target_lang="FR")
    assert one.text == native(client, ENGLISH, target="fr")["text"]
    assert (one.detected_source_lang, one.billed_characters) == ("EN", len(ENGLISH))
    several = translator.translate_text([ENGLISH, GERMAN, ""], target_lang="DE-DE")
    assert [each.text for each in several] == [native(client, ENGLISH)["text"], GERMAN, ""]
    assert [each.detected_source_lang for each in several] == ["EN", "DE", "EN"]


@pytest.mark.parametrize("markup", ["html", "xml"])
def test_markup_and_ignored_tags(client, translator, markup):
    page = "<p>Tom <b>chases</b> the <x>warm cat</x> and <y>Jerry</y>.</p>"
    result = translator.translate_text(
        page, target_lang="DE", tag_handling=markup, ignore_tags="x,y"
    )
    assert result.text == native(client, page, format=markup, ignore_tags=["x", "y"])["text"]
    assert all(each in result.text for each in ("<b>", "<x>warm cat</x>", "<y>Jerry</y>"))


@pytest.mark.parametrize("headers", [HEADERS, {}])
@pytest.mark.parametrize(
    ("route", "status"),
    [
        ("GET /v2/nothing", 404),
        ("POST /v3/voice/realtime", 404),
        ("GET /v2", 404),
        ("PUT /v2/usage", 405),
    ],
)
def test_an_unknown_route_or_method_answers_in_deepls_shape(client, route, status, headers):
    reply = client.request(*route.split(), headers=headers)
    assert (reply.status_code, list(reply.json())) == (status, ["message"])


def test_each_way_of_splitting(client, translator):
    ways = {
        None: {"newlines": "break"},
        deepl.SplitSentences.ALL: {"newlines": "break"},
        deepl.SplitSentences.NO_NEWLINES: {},
        deepl.SplitSentences.OFF: {"split_sentences": False},
    }
    texts = [
        translator.translate_text(LINES, target_lang="DE", split_sentences=way).text for way in ways
    ]
    assert texts == [native(client, LINES, **fields)["text"] for fields in ways.values()]
    assert len(set(texts)) == 3


def test_forms_and_queries_as_other_clients_send_them(client):
    texts = [LINES, "Café & tea."]
    fields = {"text": texts, "target_lang": "de", "split_sentences": "false", "source_lang": ""}
    replies = [
        client.post("/v2/translate", data=fields | {"preserve_formatting": "1"}, headers=HEADERS),
        client.post("/v2/translate", json=fields | {"split_sentences": 0}, headers=HEADERS),
        client.get("/v2/translate", params=fields | {"auth_key": KEY}),
    ]
    expected = [native(client, each, split_sentences=False)["text"] for each in texts]
    for reply in replies:
        assert [each["text"] for each in reply.json()["translations"]] == expected


def test_harmless_options_change_nothing(client, translator):
    result = translator.translate_text(
        ENGLISH,
        target_lang="DE",
        formality="prefer_more",
        context="A story.",
        preserve_formatting=True,
        model_type="quality_optimized",
        ignore_tags=["x"],
    )
    assert result.text == native(client, ENGLISH)["text"]


def test_the_same_language_comes_back_unchanged(translator):
    assert translator.translate_text(LINES, source_lang="EN", target_lang="EN-US").text == LINES


def test_warnings_are_named_in_a_header(client):
    text = "We sold 25 old books on Monday."
    reply = client.post("/v2/translate", json={"text": text, "target_lang": "DE"}, headers=HEADERS)
    codes = {each["code"] for each in native(client, text)["warnings"]}
    assert set(reply.headers["X-Crossgaze-Warnings"].split(", ")) == codes


def test_languages_and_usage(translator):
    assert [(each.code, each.name) for each in translator.get_source_languages()] == [
        ("EN", "English")
    ]
    targets = translator.get_target_languages()
    assert [(each.code, each.supports_formality) for each in targets] == [
        ("DE", False),
        ("FR", False),
    ]
    usage = translator.get_usage()
    assert usage.character.valid
    assert not usage.any_limit_reached


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"target_lang": "JA"}, 400, "target_lang: no model translates to ja"),
        ({"source_lang": "no such"}, 400, "source_lang: "),
        ({"text": SPANISH}, 400, "seems to be in es"),
        ({"text": []}, 400, "text: "),
        ({"text": [1]}, 400, "text: "),
        ({"text": "\ud800"}, 400, "surrogate"),
        ({"text": ["a"] * 5}, 413, "--max-texts"),
        ({"text": "a" * MAX_BODY}, 413, "--max-body-bytes"),
        ({"text": "<a>", "tag_handling": "xml"}, 400, "line 1"),
        ({"formality": "more"}, 400, "use prefer_more"),
        ({"glossary": "id", "source_lang": "EN"}, 404, "no such glossary"),
        ({"custom_instructions": ["Be brief"]}, 400, "custom_instructions: "),
        ({"split_sentences": "2"}, 400, "split_sentences: "),
        ({"tag_handling": "pdf"}, 400, "tag_handling: "),
        ({"extra_body_parameters": {"ignore_tags": 5}}, 400, "ignore_tags: "),
    ],
)
def test_refusals_reach_the_client(translator, options, status, cause):
    with pytest.raises(deepl.DeepLException, match=cause) as refusal:
        translator.translate_text(**{"text": "Hello.", "target_lang": "DE", **options})
    assert refusal.value.http_status_code == status


@pytest.mark.parametrize(
    ("options", "fields", "sentences"),
    [
        ({}, {}, 2),
        ({"non_splitting_tags": "par"}, {"inline_tags": ["par"]}, 1),
        ({"outline_detection": False}, {"inline_tags": ["*"]}, 1),
        (
            {"outline_detection": False, "splitting_tags": ["par", "b"]},
            {"block_tags": ["par", "b"]},
            3,
        ),
    ],
)
def test_the_tags_that_split(client, translator, options, fields, sentences):
    text = "<par>She reads </par><par>the <b>letter</b></par>"
    wanted = native(client, text, format="xml", **fields)
    assert len(wanted["sentences"]) == sentences
    result = translator.translate_text(
        text, source_lang="EN", target_lang="DE", tag_handling="xml", **options
    )
    assert result.text == wanted["text"]


def test_a_foreign_item_of_a_list_comes_back_as_it_is(client, translator):
    own, foreign = translator.translate_text(
        [ENGLISH, SPANISH], target_lang="DE", non_splitting_tags="b"
    )
    assert own.text == native(client, ENGLISH)["text"]
    assert (foreign.text, foreign.detected_source_lang) == (SPANISH, "ES")


def test_languages_by_resource(client, translator):
    def listed(resource):
        reply = client.get("/v3/languages", params={"resource": resource}, headers=HEADERS).json()
        return [
            (each["lang"], each["usable_as_source"], each["usable_as_target"]) for each in reply
        ]

    wanted = [("de", False, True), ("en", True, False), ("fr", False, True)]
    assert (listed("translate_text"), listed("glossary"), listed("write")) == (wanted, wanted, [])
    pairs = translator.get_glossary_languages()
    assert [(each.source_lang, each.target_lang) for each in pairs] == [("en", "de"), ("en", "fr")]


def test_a_glossary_of_v2(client, translator):
    made = translator.create_glossary("Mine", "EN", "DE", {"letter": 'Brief "A"', "a,b": "c"})
    assert (made.ready, made.entry_count, made.source_lang) == (True, 2, "EN")
    assert translator.get_glossary_entries(made) == {"letter": 'Brief "A"', "a,b": "c"}
    assert made.glossary_id in [each.glossary_id for each in translator.list_glossaries()]
    result = translator.translate_text(ENGLISH, source_lang="EN", target_lang="DE", glossary=made)
    assert result.text == native(client, ENGLISH, glossary={"letter": 'Brief "A"'})["text"]
    assert (
        result.text == native(client, ENGLISH, glossary_id=made.glossary_id, source="auto")["text"]
    )
    with pytest.raises(deepl.DeepLException, match="has no terms from en to fr"):
        translator.translate_text(
            "a", source_lang="EN", target_lang="FR", glossary=made.glossary_id
        )
    translator.delete_glossary(made)
    with pytest.raises(deepl.GlossaryNotFoundException):
        translator.get_glossary(made.glossary_id)


def test_a_glossary_of_v3(translator):
    def entries(target):
        found = translator.get_multilingual_glossary_entries(made, "en", target)
        return found.dictionaries[0].entries

    dictionary = deepl.api_data.MultilingualGlossaryDictionaryEntries
    made = translator.create_multilingual_glossary_from_csv("Mine", "en", "de", 'cat,"Katze, die"')
    translator.update_multilingual_glossary_dictionary(made, dictionary("en", "de", {"a": "b"}))
    translator.replace_multilingual_glossary_dictionary(made, dictionary("en", "fr", {"c": "d"}))
    assert (entries("de"), entries("fr")) == ("cat\tKatze, die\na\tb", "c\td")
    translator.update_multilingual_glossary_name(made, "Ours")
    translator.delete_multilingual_glossary_dictionary(made, source_lang="en", target_lang="de")
    [left] = [each for each in translator.list_multilingual_glossaries() if each.name == "Ours"]
    assert [(each.target_lang, each.entry_count) for each in left.dictionaries] == [("FR", 1)]
    translator.delete_multilingual_glossary(made)
    with pytest.raises(deepl.GlossaryNotFoundException):
        entries("fr")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"entries": "a\tb\nc"}, "line 2: needs a source term, a tab"),
        ({"entries": "a\tb\r\na\tc"}, "line 2: 'a' has another translation"),
        ({"entries": "a\t\0"}, "control character"),
        ({"entries": '"a', "entries_format": "csv"}, "line 1: a quoted cell is not closed"),
        ({"entries": "\n"}, "holds no term"),
        ({"entries": "a,b,en,fr", "entries_format": "csv"}, "holds no term from en to de"),
        ({"entries": "a\t" + "b" * 201}, "over 200 characters"),
        ({"target_lang": "EN-GB"}, "needs two languages"),
        ({"name": "a\0"}, "name: "),
    ],
)
def test_a_faulty_glossary_is_refused(client, fields, cause):
    body = {"name": "a", "source_lang": "en", "target_lang": "de", "entries": "a\tb", **fields}
    reply = client.post("/v2/glossaries", json=body, headers=HEADERS)
    assert (reply.status_code, cause in reply.json()["message"]) == (400, True), reply.text


def test_a_word_document_is_given_once_and_only_for_its_key(server, client, translator):
    content = word_file([ENGLISH]).read()
    handle = translator.translate_document_upload(content, target_lang="DE", filename="a.docx")
    while not translator.translate_document_get_status(handle).done:
        time.sleep(0.05)
    assert translator.translate_document_get_status(handle).billed_characters == len(ENGLISH)
    with pytest.raises(deepl.DeepLException, match="no such document"):
        translator.translate_document_get_status(deepl.DocumentHandle(handle.document_id, "A"))
    translator.translate_document_download(handle, output := io.BytesIO())
    fields = {"files": {"file": ("a.docx", content)}, "data": {"target": "de"}}
    wanted = client.post("/v1/translate/file", headers={"Authorization": f"Bearer {KEY}"}, **fields)
    assert output.getvalue() == wanted.content != content
    with pytest.raises(deepl.DeepLException, match="Not found"):
        translator.translate_document_download(handle, output)
    assert "/v2/document/{document_id}/result" in server.log
    assert handle.document_id not in server.log


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"%PDF-1.7", {"filename": "a.pdf"}, "convert it to .docx"),
        (b"Hello.", {"filename": "a.docx"}, "is damaged"),
        (b"Hello.", {"filename": "a.txt", "output_format": "docx"}, "keeps its own format"),
        (b"Hello.", {"filename": "a.txt", "target_lang": "JA"}, "target_lang: no model"),
    ],
)
def test_a_document_that_cannot_be_translated_is_refused_at_once(
    translator, content, options, cause
):
    with pytest.raises(deepl.DeepLException, match=cause):
        translator.translate_document_upload(content, **{"target_lang": "DE", **options})


def test_a_document_in_an_unserved_language_ends_in_an_error(translator):
    handle = translator.translate_document_upload(SPANISH, target_lang="DE", filename="a.txt")
    while (status := translator.translate_document_get_status(handle)).ok and not status.done:
        time.sleep(0.05)
    assert "seems to be in es" in status.error_message


def test_a_wrong_key(client):
    stranger = deepl.DeepLClient("wrong", server_url=str(client.base_url))
    with pytest.raises(deepl.AuthorizationException, match="not valid"):
        stranger.translate_text("Hello.", target_lang="DE")


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    "route",
    [
        "translate",
        "languages",
        "usage",
        "document",
        "glossaries",
        "document/A",
        "document/A/result",
    ],
)
def test_every_route_checks_the_key(client, method, route):
    for fields in ({}, {"auth_key": "wrong"}):
        assert client.request(method, f"/v2/{route}", params=fields).status_code == 403


@pytest.mark.parametrize(("content_type", "body", "cause"), MALFORMED)
def test_malformed_bodies_get_400(client, content_type, body, cause):
    headers = HEADERS | {"Content-Type": content_type}
    reply = client.post("/v2/translate", content=body, headers=headers)
    assert reply.status_code == 400
    assert cause in reply.json()["message"]


def test_a_form_of_too_many_fields_gets_413(client):
    reply = client.post("/v2/translate", data={"x": ["a"] * 1000}, headers=HEADERS)
    assert reply.status_code == 413
    assert "--max-texts" in reply.json()["message"]


@pytest.mark.parametrize(("path", "field"), [("/v2/translate", "message"), ("/translate", "error")])
def test_a_busy_or_draining_service_answers_in_each_protocols_shape(zoo, path, field):
    service = Service(zoo.translator("t5"), Settings(max_requests=1))
    client = TestClient(create_app(service))
    documented = client.get("/openapi.json").json()["paths"][path]["post"]["responses"]
    service.requests.add("", 1)
    busy = client.post(path)
    service.draining = True
    draining = client.post(path)
    for reply, status, cause in [(busy, 429, "--max-requests"), (draining, 503, "shutting down")]:
        assert (reply.status_code, reply.headers["Retry-After"]) == (status, "1")
        assert cause in reply.json()[field]
        assert str(status) in documented
