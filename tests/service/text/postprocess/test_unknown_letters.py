import re

import pytest

from crossgaze.text.postprocess.unknown_letters import restore_letters
from crossgaze.text.spans import Mapped

SPELLABLE = "äöüßÜéèêàâçîôùûÉăĂÎșțşţ«»"


def can_spell(text):
    return all(letter.isascii() or letter in SPELLABLE for letter in text)


def restored(text, language, source=""):
    return Mapped.verbatim(text).edited(restore_letters(text, language, can_spell, source)).text


def masked(text):
    return re.sub(f"[^\\x00-\\x7f{SPELLABLE}]+", "<unk>", text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Österreich exportiert Öl, und die Ärzte ändern nichts."),
        ("de-AT", "Die ÖVP und die Bio-Äpfel aus KÖLN."),
        ("de", "Die Ölpreisbremsenverordnung gilt in Málaga."),
        ("fr", "À Noël, l'œuvre de ma sœur est égoïste."),
        ("fr", "Ça va. Œuvres et chefs-d'œuvre : « À vous »."),
        ("ro", "Țara este frumoasă. Și Ștefan vine."),
        ("ro", "Știinţa este grea."),
    ],
)
def test_missing_letters_are_restored(language, text):
    assert "<unk>" in masked(text)
    assert restored(masked(text), language) == text


def test_names_come_from_the_source():
    text = "Herr Žďárskøvič fährt nach Łódź."
    assert restored(masked(text), "de", "Mr Žďárskøvič goes to Łódź.") == text


def test_a_name_without_accents_in_the_source_keeps_that_spelling():
    assert restored("Er wohnt in <unk>umperk.", "de", "In Sumperk.") == "Er wohnt in Sumperk."
    assert restored("In <unk>umperk.", "de", "In Sumperk or Zumperk.") == "In <unk>umperk."


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Das ist sauber."),
        ("de", "<unk> ist 5 m<unk> groß, sagt <unk>Anna<unk> zu <unk>xqzvkt."),
        ("de", "Er ist sch<unk>n."),  # the model would have written ö itself
        ("fr", "Il est <unk> Paris."),
        ("fr", "<unk>"),
        ("xx", "<unk>sterreich"),
    ],
)
def test_nothing_is_guessed(language, text):
    assert restore_letters(text, language, can_spell, "") == []


def test_a_vocabulary_that_lacks_most_letters_does_not_try_the_whole_list(monkeypatch):
    tried = []
    monkeypatch.setattr(
        "crossgaze.text.postprocess.unknown_letters._between", lambda *each: tried.append(each)
    )
    assert restore_letters("<unk>e<unk>", "de", "e".__eq__, "") == []
    assert 0 < len(tried) <= 256
