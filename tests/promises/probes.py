"""Requests for a real server, by name: a method, a path and httpx's keywords. Change none."""

from tests.promises.calls import FULL_CALLS, LEAST_CALLS, TEXT

_MIB = 2**20
_KEY, _ORIGIN = "second-key", "https://pages.example"
_LANGUAGES = {"source": "en", "target": "de"}
_HELLO = {"text": "Hello.", **_LANGUAGES}
_LIBRE = {"q": "Hello.", **_LANGUAGES}
_DEEPL = {"text": ["Hello."], "source_lang": "EN", "target_lang": "DE"}
_ENGLISH = "The children play in the house when it rains."
_PO = 'msgid "Hello."\nmsgstr ""\n'
_FILES = {
    **dict.fromkeys([".txt", ".md", ".markdown"], "Hello.\n"),
    **dict.fromkeys([".html", ".htm", ".xml"], "<p>Hello.</p>\n"),
    **dict.fromkeys([".po", ".pot"], _PO),
    ".srt": "1\n00:00:01,000 --> 00:00:02,000\nHello.\n",
}
# OpenAPI leaves these out.
_HIDDEN = {
    "/": ["GET", "HEAD"],
    "/docs": ["GET"],
    "/openapi.json": ["GET"],
    "/static/index.html": ["GET"],
    "/languages": ["POST"],
    "/suggest": ["POST"],
    "/translate_file": ["POST"],
    "/v2/languages": ["POST"],
    "/v2/usage": ["POST"],
    "/v2/document": ["GET", "POST"],
    "/v2/glossaries": ["GET", "POST"],
    "/v2/glossary-language-pairs": ["GET", "POST"],
    "/v2/write/rephrase": ["GET", "POST"],
    "/v3/glossaries": ["GET", "POST"],
}
_READ_ONLY = [
    "/frontend/settings",
    "/health",
    "/health/live",
    "/health/ready",
    "/languages",
    "/metrics",
    "/v1/models",
    "/v2/languages",
    "/v2/usage",
]


def _post(path, label, body=None, **keywords):
    return f"POST {path} ({label})", ("POST", path, {"json": body, **keywords})


def _plain(method, path, label="bare", **keywords):
    return f"{method} {path} ({label})", (method, path, keywords)


def _upload(label, name, content, headers=None, **fields):
    form = {"files": {"file": (name, content)}, "data": _LANGUAGES | fields}
    return _post("/v1/translate/file", label, headers=headers, **form)


def _padded(label, size, headers=None):
    content = b'{"text": "", "source": "en", "target": "de"}'.ljust(size)
    headers = {"Content-Type": "application/json", **(headers or {})}
    return _post("/v1/translate", label, content=content, headers=headers)


def _accepting(media_type):
    return _post(
        "/v1/attention", media_type, FULL_CALLS["attention"], headers={"Accept": media_type}
    )


OPEN_PROBES = dict(
    [
        *(_plain(method, path) for path, methods in _HIDDEN.items() for method in methods),
        *(_plain("GET", path) for path in _READ_ONLY),
        *(_post(f"/v1/{name}", "full", body) for name, body in FULL_CALLS.items()),
        _post("/v1/translate", "a list", _HELLO | {"text": ["Hello.", ""], "max_tokens": 2}),
        _post("/v1/translate/stream", "full", FULL_CALLS["translate"]),
        _post("/v1/attention", "least", LEAST_CALLS["attention"]),
        _accepting("application/x-npz"),
        _accepting("image/svg+xml"),
        *(_upload(suffix, f"a{suffix}", content) for suffix, content in _FILES.items()),
        _upload("warned", "a.txt", TEXT, max_tokens="2", glossary='{"cat": "Katze"}'),
        _post("/translate", "a text", _LIBRE),
        _post("/translate", "a form", data=_LIBRE),
        _post("/translate", "warned", _LIBRE | {"q": TEXT}),
        _post("/translate", "full", _LIBRE | {"q": _ENGLISH, "source": "auto", "alternatives": 2}),
        _post(
            "/translate", "a list", _LIBRE | {"q": [_ENGLISH], "source": "auto", "alternatives": 2}
        ),
        _post("/detect", "a text", {"q": _ENGLISH}),
        _post("/v2/translate", "a list", _DEEPL),
        _post("/v2/translate", "warned", _DEEPL | {"text": [TEXT]}),
        _post("/v2/translate", "a form", data=_DEEPL),
        _plain("GET", "/v2/translate", "a query", params=_DEEPL),
        _plain("GET", "/v2/languages", "targets", params={"type": "target"}),
        # Mistakes
        _plain("GET", "/v1/absent"),
        _plain("GET", "/v1/translate"),
        _post(
            "/v1/translate", "not JSON", content=b"{", headers={"Content-Type": "application/json"}
        ),
        _post("/v1/translate", "an unknown field", _HELLO | {"no_such_field": 1}),
        _post("/v1/translate", "an unknown model", _HELLO | {"model": "absent"}),
        _post("/v1/translate", "an unserved pair", _HELLO | {"target": "ja"}),
        _post("/v1/translate/stream", "an unserved pair", _HELLO | {"target": "ja"}),
        _post("/v1/attention", "no fields", {}),
        _post("/v1/align", "no fields", {}),
        _upload("not text", "a.txt", b"a\0b"),
        _post("/translate", "an unserved pair", _LIBRE | {"target": "ja"}),
        _post("/v2/translate", "an unserved pair", _DEEPL | {"target_lang": "JA"}),
        # The default limits, from both sides
        *(_post("/v1/translate", f"{n} texts", _HELLO | {"text": [""] * n}) for n in (1024, 1025)),
        *(_post("/v1/translate", f"a beam of {n}", _HELLO | {"beam_size": n}) for n in (16, 17)),
        *(_padded(f"{n} bytes", n) for n in (2 * _MIB, 2 * _MIB + 1)),
        # Its suffix is refused after its size has passed, which spares the translation.
        *(_upload(f"{n} bytes", "a.bin", bytes(n)) for n in (20 * _MIB, 20 * _MIB + 1)),
    ]
)

# A second server has these, and its replies show that each takes effect.
GUARDS = {
    "CROSSGAZE_API_KEY": f"first-key,{_KEY}",
    "CROSSGAZE_CORS_ORIGIN": _ORIGIN,
    "CROSSGAZE_LOG_FORMAT": "json",
    "CROSSGAZE_MAX_ATTENTION_CELLS": 4,
    "CROSSGAZE_MAX_BEAM_SIZE": 5,
    "CROSSGAZE_MAX_BODY_BYTES": 1000,
    "CROSSGAZE_MAX_FILE_BYTES": 100,
    "CROSSGAZE_MAX_TEXTS": 1,
}
_BEARER = {"Authorization": f"Bearer {_KEY}"}
_WRONG = {"Authorization": "Bearer wrong"}
GUARDED_PROBES = dict(
    [
        *(
            _plain("GET", path, "no key")
            for path in ("/", "/health/ready", "/metrics", "/v1/models")
        ),
        _plain("GET", "/v1/models", "a wrong key", headers=_WRONG),
        _post(
            "/v1/translate",
            "a key and an origin",
            _HELLO | {"text": ""},
            headers=_BEARER | {"Origin": _ORIGIN},
        ),
        _post("/translate", "no key", _LIBRE),
        _post("/translate", "a wrong key", _LIBRE, headers=_WRONG),
        _post("/translate", "api_key", _LIBRE | {"api_key": _KEY}),
        _post("/v2/translate", "no key", _DEEPL),
        _post("/v2/translate", "auth_key", _DEEPL | {"auth_key": _KEY}),
        _post(
            "/v2/translate",
            "DeepL-Auth-Key",
            _DEEPL,
            headers={"Authorization": f"DeepL-Auth-Key {_KEY}"},
        ),
        _post("/v1/attention", "over MAX_ATTENTION_CELLS", _HELLO, headers=_BEARER),
        _post("/v1/translate", "over MAX_BEAM_SIZE", _HELLO | {"beam_size": 6}, headers=_BEARER),
        _post("/v1/translate", "over MAX_TEXTS", _HELLO | {"text": ["", ""]}, headers=_BEARER),
        _padded("over MAX_BODY_BYTES", 1001, _BEARER),
        _upload("over MAX_FILE_BYTES", "a.txt", " " * 101, _BEARER),
    ]
)
