"""Requests that use every field, for Python and for HTTP alike. Add to them; change none."""

MODEL = "t5-float32"
_ROUTED = {"source": "en", "target": "de", "model": MODEL, "offsets": "utf16"}
_SEARCHED = _ROUTED | {"raw": False, "beam_size": 3}
# The number gets lost, so that every reply has a warning.
TEXT, _TRANSLATION = "Tom chases 25 dogs.", "Tom jagt die Katze."

# A method of Translator, which is also a route under /v1, and its fields.
FULL_CALLS = {
    "translate": _SEARCHED
    | {
        "text": TEXT,
        "format": "html",
        "newlines": "auto",
        "ignore_tags": ["code"],
        "split_sentences": True,
        "n_best": 2,
        "length_penalty": 0.6,
        "length_norm": "gnmt",
        "coverage_penalty": 0.1,
        "max_tokens": 20,
        "no_repeat_ngram": 3,
        "prefix": "Tom jagt",
        "attention": True,
        "alignment": True,
        "glossary": {"cat": "Katze"},
    },
    "attention": _SEARCHED
    | {
        "text": TEXT,
        "translation": _TRANSLATION,
        "kinds": ["cross", "encoder", "decoder"],
        "layers": [0],
        "heads": [1],
    },
    "align": _ROUTED
    | {
        "pairs": [{"text": TEXT, "translation": _TRANSLATION}],
        "heads": [{"layer": 0, "head": 1, "shift": 0}],
        "threshold": 0.0,
        "tokenized": True,
    },
}
LEAST_CALLS = {
    "translate": {"text": TEXT, "target": "de"},
    "attention": {"text": TEXT, "target": "de"},
    "align": {"pairs": [{"text": TEXT, "translation": _TRANSLATION}], "target": "de"},
}
