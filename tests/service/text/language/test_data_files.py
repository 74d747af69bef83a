"""Our readers of two libraries' data files give what the libraries' own readers do."""

import pytest
import wordfreq
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from crossgaze.text.language import frequencies, likelihoods


def test_the_language_identifier():
    theirs = LanguageIdentifier.from_model_file(MODEL_FILE)
    for text in ("Der Zug fährt um sieben.", "列车七点出发。", "Ok"):
        assert likelihoods.identifier().rank(text) == theirs.rank(text)


@pytest.mark.parametrize("language", ["is", "bn"])  # only the second has a large list
def test_a_word_list(language):
    path = wordfreq.available_languages("best")[language]
    assert list(frequencies.longest_list(language)) == wordfreq.read_cBpack(path)


def test_the_start_of_a_word_list():
    bands = wordfreq.read_cBpack(wordfreq.available_languages("small")["de"])[:301]
    expected = [(word, rarity) for rarity, words in enumerate(bands) for word in words]
    assert list(frequencies.by_rarity("de-AT", 300)) == expected
    assert list(frequencies.by_rarity("cy", 300)) == list(frequencies.longest_list("cy")) == []
