"""What a stored model gives, in numbers that do not hang on a near tie."""

import numpy as np

_LANGUAGES = {"source": "en", "target": "de"}
# Wide and short, so that a rounding error cannot push the best hypothesis out of the beam.
SEARCH = {**_LANGUAGES, "beam_size": 16, "max_tokens": 6}
# Every link of one head, since an export may choose other alignment heads.
_ALIGN = {**_LANGUAGES, "heads": [(0, 0, 0)], "threshold": 0.0, "tokenized": True}


def outputs_of(translator, given):
    """`given` has a `text` to search with, a `pair` to force, and whether heads are stored."""
    [info] = translator.models
    searched = translator.translate(given["text"], **SEARCH)
    exact = {
        "architecture": info.architecture,
        "pairs": [list(pair) for pair in info.pairs],
        "precision": info.precision,
        "dimensions": [info.layers, info.heads, info.max_length],
        "attention": info.attention,
        "credit": info.credit,
        "translation": searched.text,
    }
    scores, weights, links = {"searched": searched.sentences[0].score}, {}, {}
    if info.attention:
        text, translation = given["pair"]
        # A kind at a time, since the encoder and the decoder may differ in depth.
        by_kind = {
            kind: translator.attention(text, translation=translation, kinds=[kind], **_LANGUAGES)
            for kind in info.attention
        }
        forced = by_kind["cross"]
        aligned = translator.align((text, translation), **_ALIGN)
        exact["source_tokens"] = [token.text for token in forced.source_tokens]
        exact["target_tokens"] = [token.text for token in forced.target_tokens]
        scores |= {"forced": forced.score, "aligned": aligned.score}
        scores["log_probs"] = [token.log_prob for token in forced.target_tokens]
        weights = {kind: getattr(each, kind).mean(axis=(0, 1)) for kind, each in by_kind.items()}
        if given["stores_alignment_heads"]:
            weights["aligned"] = forced.aligned
        links = {f"{each.source}-{each.target}": each.weight for each in aligned.alignment}
    return {
        "exact": exact,
        "scores": _rounded(scores),
        "weights": _rounded(weights),
        "links": _rounded(links),
    }


def _rounded(numbers):
    return {name: np.round(np.float64(each), 4).tolist() for name, each in numbers.items()}
