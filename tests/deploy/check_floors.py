"""Use every dependency of the core once. `make check-floors` runs this at their lowest versions."""

import os
import subprocess
import tempfile
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement

from tests.support.server import COMMAND, serving

SAMPLES = Path(__file__).parents[1] / "service" / "formats" / "samples"
TOKENIZER_FILE = Path(__file__).parents[1] / "promises/releases/af40006/bundles/t5-float16"
HELLO = {"text": "The house is red.", "target": "de"}


def show_versions():
    for each in map(Requirement, requires("crossgaze")):
        if not each.marker or each.marker.evaluate({"extra": ""}):
            print(f"{each.name} {version(each.name)} ({each.specifier})")


def check_service(client):
    def post(route, **request):
        reply = client.post(route, **request)
        assert reply.status_code == 200, (route, reply.text)
        return reply

    def translated(**fields):
        return post("/v1/translate", json=HELLO | fields).json()["translations"][0]

    result = translated(attention=True)
    assert result["text"] == "Das Haus ist rot." and result["sentences"][0]["attention"]
    assert (
        translated(text="The **house** is red.", format="markdown")["text"]
        == "Das **Haus** ist rot."
    )
    assert "Österreich" in translated(text="I live in Austria. Mr. Smith does too.")["text"]
    assert translated(text="Thank you.", target="zh")["text"].startswith("谢谢")
    assert translated(model=TOKENIZER_FILE.name, source="en")["sentences"]
    assert "event: done" in post("/v1/translate/stream", json=HELLO).text
    assert post("/v1/attention", json=HELLO, headers={"Accept": "image/svg+xml"}).text.startswith(
        "<svg"
    )
    pair = {"text": "the red house", "translation": "das rote Haus"}
    aligned = post("/v1/align", json={"pairs": [pair], "target": "de", "tokenized": True})
    assert aligned.json()["results"][0]["pharaoh"] == "0-0 1-1 2-2"
    for sample in SAMPLES.iterdir():
        saved = sample.read_text(encoding="utf-8").encode("windows-1252")
        clean, legacy = (
            post("/v1/translate/file", files={"file": (sample.name, each)}, data={"target": "de"})
            for each in (sample.read_bytes(), saved)
        )
        assert clean.content == legacy.content != sample.read_bytes(), sample
    parts = {"q": (None, HELLO["text"]), "source": (None, "auto"), "target": (None, "de")}
    assert post("/translate", files=parts).json()["translatedText"] == "Das Haus ist rot."
    deepl = post("/v2/translate", data={"text": HELLO["text"], "target_lang": "DE"})
    assert deepl.json()["translations"][0]["text"] == "Das Haus ist rot."
    assert client.post("/v1/translate", json=HELLO | {"beam_size": 0}).status_code == 422
    for page in ("/", "/docs", "/openapi.json", "/metrics", "/languages", "/v1/models"):
        assert client.get(page).status_code == 200, page


def check_commands(folder):
    def run(*arguments):
        return subprocess.run(
            [*COMMAND, *arguments], check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    (folder / "en").write_text("The house is red and the car is blue.\n", encoding="utf-8")
    run(
        "translate",
        "--to",
        "de",
        "--format",
        "text",
        "--input",
        folder / "en",
        "--output",
        folder / "de",
    )
    scores = run("evaluate", "--to", "de", "--input", folder / "en", "--reference", folder / "de")
    assert "= 100.0" in scores, scores
    assert "--encoding" in run("translate", "--help") and version("crossgaze") in run("--version")


if __name__ == "__main__":
    show_versions()
    with tempfile.TemporaryDirectory() as scratch:
        # Empty caches, so that the download and the export are checked too.
        os.environ.update(
            CROSSGAZE_CACHE=f"{scratch}/cache", HF_HOME=f"{scratch}/hub", NO_COLOR="1"
        )
        models = ["google-t5/t5-small", "en-zh-luong", TOKENIZER_FILE]
        with serving(*(word for each in models for word in ("--model", each))) as server:
            check_service(server.client)
        check_commands(Path(scratch))
    print("The core works at these versions.")
