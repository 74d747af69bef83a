import io
import json
import zipfile

import pytest

from benchmarks.quality.word_formatting import word_file
from tests.support.server import serving
from tests.support.word_by_word import SAMPLES

ROUTE, LIMIT = "/v1/translate/file", 4000
TEXT = "The cat sleeps."


@pytest.fixture(scope="module")
def client(zoo):
    limits = {"MAX_FILE_BYTES": LIMIT, "MAX_BODY_BYTES": 2000, "MAX_TEXTS": 2}
    env = {f"CROSSGAZE_{name}": value for name, value in limits.items()}
    with serving("--model", zoo.bundle("t5"), "--threads", 1, env=env) as server:
        yield server.client


@pytest.fixture
def send(client):
    def post(content=TEXT, name="a.txt", files=(), **fields):
        files = {"file": (name, content), **dict(files)}
        return client.post(ROUTE, files=files, data={"target": "de", **fields})

    return post


def test_options_and_either_kind_of_glossary_reach_the_search(send, post):
    options = {"beam_size": 2, "length_penalty": 0.5, "split_sentences": False}
    wanted = post("translate", TEXT, glossary={"cat": "Kätzchen"}, **options)["translations"][0]
    assert "Kätzchen" in wanted["text"]
    assert send(glossary='{"cat": "Kätzchen"}', prefix="", **options).text == wanted["text"]
    upload = {"glossary": ("terms.tsv", "cat\tKätzchen\r\n".encode("utf-16"))}
    assert send(files=upload, **options).text == wanted["text"]
    page = "<h1>Thank you!</h1><h2>Hello.</h2>"
    assert send(page, "a.html", ignore_tags=["h1", "h2,h3"]).text == page
    assert send("Good day, cat", protect=["Good day,", "/c.t/"]).text == "Good day, cat"


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("ftl", "# A note\nsleep = "), ("ass", "Dialogue: 0,0:00:01.00,0:00:09.00,A,,0,0,0,,{\\an8}")],
)
def test_fluent_and_ass_are_taken(send, suffix, start):
    reply = send(start + TEXT, f"a.{suffix}", glossary='{"cat": "Kätzchen"}', source="en")
    assert reply.headers["content-disposition"] == f'attachment; filename="a.de.{suffix}"'
    assert reply.text.startswith(start) and "Kätzchen" in reply.text


def test_a_file_may_hold_more_texts_than_a_request(send, client):
    reply = send((SAMPLES / "app.pot").read_bytes(), "app.pot", max_tokens=4)
    assert reply.headers["content-disposition"] == 'attachment; filename="app.de.po"'
    assert '"Language: de\\n"' in reply.text
    documented = client.get("/openapi.json").json()["paths"][ROUTE]["post"]["responses"]
    assert reply.headers["content-type"].partition(";")[0] in documented["200"]["content"]


def test_resources_and_documents_come_back_as_their_own_types(send):
    table = send("id,a,b\n1,Go.,Stay.\n", "a.csv", columns=["a", "b"], max_tokens=1)
    assert table.headers["content-type"] == "text/csv; charset=utf-8"
    warned = json.loads(table.headers["x-crossgaze-warnings"])["warnings"]
    assert {(each["line"], each["message"][:9]) for each in warned} == {
        (2, "key '1.a'"),
        (2, "key '1.b'"),
    }
    wide = send('"a" = "Go.";'.encode("utf-16"), "a.strings", max_tokens=2)
    assert (wide.headers["content-type"], wide.content.decode("utf-16")[:7]) == (
        "text/plain",
        '"a" = "',
    )
    word = send(word_file(["The cat sleeps."]).read(), "a.docx", max_tokens=2)
    assert word.headers["content-type"].endswith("wordprocessingml.document")
    assert b"sleeps" not in zipfile.ZipFile(io.BytesIO(word.content)).read("word/document.xml")
    assert send(b"PK\3\4", "a.docx").json()["error"]["code"] == "unreadable_file"


def test_the_reply_says_which_values_are_no_prose(send):
    reply = send("".join(f"date{at}=dd/MM/yyyy\n" for at in range(50)), "a.properties")
    header = reply.headers["x-crossgaze-left"]
    first = {"key": "date0", "line": 1, "value": "dd/MM/yyyy", "reason": "date pattern"}
    assert (json.loads(header)["count"], json.loads(header)["left"][0]) == (50, first)
    assert len(header) < 800
    assert json.loads(reply.headers["x-crossgaze-warnings"])["count"] == 0
    assert "x-crossgaze-left" not in send(max_tokens=1).headers


def test_the_reply_says_which_encodings_were_taken(send):
    text, terms = "The café in Köln is schön.", "cat\tKätzchen für Müller\n"
    clean = send(text)
    detected = send(text.encode("cp1252"), files={"glossary": ("a.tsv", terms.encode("cp1252"))})
    named = send(text.encode("cp850"), encoding="cp850")
    assert clean.text == detected.text == named.text
    assert (clean.headers["x-crossgaze-encoding"], named.headers["x-crossgaze-encoding"]) == (
        "utf-8",
        "cp850",
    )
    assert detected.headers["x-crossgaze-encoding"].startswith("windows-125")
    assert detected.headers["x-crossgaze-glossary-encoding"] == "windows-1252"


def test_the_file_name_stays_text(send):
    assert send(name="../x/Tür; a=b.txt").headers["content-disposition"] == (
        "attachment; filename=\"T_r_ a_b.de.txt\"; filename*=UTF-8''T%C3%BCr%3B%20a%3Db.de.txt"
    )


def test_warnings_are_counted_in_full_and_listed_in_part(send):
    header = send("Thank you!\r\r" * 100, max_tokens=1).headers["x-crossgaze-warnings"]
    report = json.loads(header)
    assert len(header) < 2600 and report["count"] == 100
    assert [each["line"] for each in report["warnings"][:3]] == [1, 3, 5]


def test_sizes_are_limited(send):
    assert send(" " * LIMIT).status_code == 200
    for reply, flag in (
        (send(" " * (LIMIT + 1)), "--max-file-bytes"),
        (send(files={"glossary": ("a.csv", "a,b\n" * 600)}), "--max-body-bytes"),
    ):
        assert reply.status_code == 413 and flag in reply.text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": "Hi"}, "text: unknown field"),
        ({"target": ["de", "fr"]}, "target: is given twice"),
        ({"target": ""}, "target: Field required"),
        ({"beam_size": "many"}, "beam_size: "),
        ({"beam_size": 17}, "--max-beam-size"),
        ({"alignment": True}, "alignment: has no place"),
        ({"glossary": "cat,Katze"}, "glossary: must be JSON"),
        ({"glossary": "[1]"}, "glossary: "),
        ({"glossary": json.dumps(__file__)}, "glossary: must be JSON"),
        ({"encoding": "klingon"}, "unknown character set klingon"),
        ({"files": {"model": ("a", "t5")}}, "model: must be a value"),
        ({"name": "a.doc"}, "cannot translate a .doc file"),
        ({"content": b"A first line of text\rand a \0 byte"}, "a.txt, line 2: holds a NUL"),
    ],
)
def test_what_cannot_be_honoured_is_refused(send, fields, cause):
    reply = send(**fields)
    assert reply.status_code == 422 and cause in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    "media_type", ["application/json", "multipart/form-data", "multipart/form-data; boundary=x"]
)
def test_a_body_that_is_no_form_is_refused(client, media_type):
    reply = client.post(ROUTE, content=b"{}", headers={"content-type": media_type})
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, "unreadable_body")
