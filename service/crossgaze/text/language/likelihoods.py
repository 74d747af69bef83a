"""How well a text's letters and words fit each language. All figures are in nats."""

import lzma
import math
import struct
import threading
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import regex
from langcodes.data_dicts import MACROLANGUAGES

from crossgaze.text.language.frequencies import FAMILIAR, rarity

Scores = dict[str, float]  # by the detector's label

_LABELS = {"nb": "no", "fil": "tl", "bik": "bcl", "gn": "gug", "ki": "kik", "sh": "hr"}
_NO_LANGUAGE = "zxx"
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NUMBER = regex.compile(r"\d+")
_UNLISTED = 540  # the rarity that a word is taken to have if it is not a familiar one
_TURKIC_CAPITALS = frozenset("İĞ")
_ZIP_ENTRY, _ZIP_HEADER = b"PK\3\4", struct.Struct("<22xHH")
_loading = threading.Lock()


def label_of(code: str) -> str:
    """Return py3langid's name for a language."""
    language = code.partition("-")[0]
    return _LABELS.get(language, language)


def by_letters(text: str) -> Scores:
    """Return log likelihoods, best first, or none for a text that gives no clue."""
    if not any(map(str.isalpha, text)):
        return {}
    if text.isupper():
        is_turkic = not _TURKIC_CAPITALS.isdisjoint(text)
        text = (text.replace("I", "ı").replace("İ", "i") if is_turkic else text).lower()
    # A word is no better evidence for being repeated, nor a table's numbers for all differing.
    words = {_NUMBER.sub("0", word): word for word in text.split()}.values()
    scores = dict(identifier().rank(" ".join(words)))
    scores.pop(_NO_LANGUAGE, None)
    # Where it knows nothing in the text, the detector gives every language its lowest number.
    return scores if len(set(scores.values())) > 1 else {}


def by_words(text: str, labels: Iterable[str]) -> Scores:
    """How much likelier the words are in each language than in one that has none of them."""
    words = set(_WORD.findall(text))
    rarities = {label: [rarity(word, label) for word in words] for label in labels}
    return {
        label: sum(_UNLISTED - each for each in own if each <= FAMILIAR) * math.log(10) / 100
        for label, own in rarities.items()
    }


def explains_the_words(text: str, label: str, rivals: Sequence[str]) -> bool:
    """Whether the language has half of the words or more, and no rival has any of the others."""
    words = set(_WORD.findall(text))
    others = [word for word in words if rarity(word, label) > FAMILIAR]
    return 2 * len(others) <= len(words) and all(
        rarity(word, rival) > FAMILIAR for word in others for rival in rivals
    )


@cache
def varieties() -> dict[str, str]:
    """Labels that are part of another, as Egyptian Arabic is of Arabic."""
    labels = identifier().labels
    # Indonesian counts as a kind of Malay, but has the more writers.
    return {
        label: MACROLANGUAGES[label]
        for label in labels
        if MACROLANGUAGES.get(label) in labels and label != "id"
    }


def identifier() -> Any:
    with _loading:
        return _load_identifier()


@cache
def _load_identifier() -> Any:
    """Load py3langid's model without its own loader.

    That one needs 40 MB more, and a writable temporary folder, which a service may not have.
    """
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    arrays = {}
    with lzma.open(MODEL_DIR / MODEL_FILE) as file:
        # The file is an .npz. It is read in one pass, since each seek would decompress it again.
        while file.read(len(_ZIP_ENTRY)) == _ZIP_ENTRY:
            name_size, extra_size = _ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))
            name = file.read(name_size + extra_size)[:name_size].decode().removesuffix(".npy")
            arrays[name] = np.lib.format.read_array(file)
    model = arrays["ptc"], arrays["pc"], arrays["classes"].tolist()
    automaton = arrays["nextmove"].data, arrays["out_feat"].data
    return LanguageIdentifier(*model, *automaton, tk_row=arrays["nextmove_row"].data)
