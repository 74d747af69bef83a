"""What the LibreTranslate and DeepL tests share."""

import os
from contextlib import contextmanager
from unittest.mock import patch

from tests.support.server import serving

KEY = "open-sesame"
MAX_BODY = 20_000
ENGLISH = "She reads a letter from her brother in the garden."
GERMAN = "Der Zug fährt um sieben und hält in jeder schönen kleinen Stadt."
SPANISH = "Los niños juegan en la casa porque está lloviendo desde la mañana."

_FORM, _PARTS = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
_PART = b'--b\r\nContent-Disposition: form-data; name="q"\r\n\r\n'
MALFORMED = [
    ("application/json", b'{"q": ', "not JSON"),
    ("application/json", b'{"q": "\\ud800"}', "surrogate"),
    ("application/json", b'{"q": "\xff"}', "UTF-8"),
    ("application/json", b"[" * 2000, "not JSON"),
    ("application/json", b"[]", "JSON object"),
    (_FORM, b"q=caf%E9", "UTF-8"),
    (_FORM, b"q=%ED%A0%80", "UTF-8"),
    (_PARTS, _PART + b"Hello", "cut short"),
    (_PARTS, _PART + b"\xff\r\n--b--\r\n", "UTF-8"),
    (_PARTS, b"nonsense", "malformed"),
    ("multipart/form-data", _PART, "malformed"),
    ("text/plain", b"Hello.", "Content-Type"),
]


@contextmanager
def guarded_server(zoo):
    """t5 (en to de and fr), with a key and low limits."""
    limits = {"CROSSGAZE_MAX_TEXTS": 4, "CROSSGAZE_MAX_BODY_BYTES": MAX_BODY}
    with (
        # The clients would send even loopback traffic to a proxy named in the environment.
        patch.dict(os.environ, no_proxy="127.0.0.1"),
        serving("--model", zoo.bundle("t5"), "--api-key", KEY, env=limits) as server,
    ):
        yield server


def native(client, text, **fields):
    """The same text's translation from /v1."""
    reply = client.post(
        "/v1/translate",
        json={"text": text, "source": "en", "target": "de", **fields},
        headers={"Authorization": f"Bearer {KEY}"},
    )
    return reply.raise_for_status().json()["translations"][0]
