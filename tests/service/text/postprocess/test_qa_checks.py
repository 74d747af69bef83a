import numpy as np
import pytest

from crossgaze.text.language.words import spaced_spans
from crossgaze.text.postprocess.alignment import Side, WordAlignment
from crossgaze.text.postprocess.detokenize import Detokenizer
from crossgaze.text.postprocess.qa_checks import findings
from crossgaze.text.preprocess.prompt import raw_prompt
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Mapped
from crossgaze_base.bundle import open_bundle


def found(text, translation, *, attends=False):
    """Each word is one token, and attends to the source word in the same place."""
    source, target = (Side(s, spaced_spans(s), spaced_spans(s)) for s in (text, translation))
    attention = np.eye(len(target.words), len(source.words), dtype=np.float32)
    alignment = WordAlignment(attention, source, target)
    return {code: text[slice(*span)] for code, _, span in findings(alignment, attends=attends)}


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("we sell fresh bread", "we sell fresh bread", {"untranslated": "we sell fresh bread"}),
        ("New York", "New York", {}),
        ("very good", "sehr sehr sehr sehr gut", {"repetition": "very good"}),
        ("Thanks", "Danke für das Senden einer Änderung", {"repetition": "Thanks"}),
        ("FAQ", "Häufig gestellte Fragen", {}),
        ("退税", "Value added tax reimbursement", {}),
        ("no no no no", "nein nein nein nein", {}),
        ("it costs 250 euros", "es kostet 350 Euro", {"number_mismatch": "250"}),
        ("it costs 1,250.5 euros", "es kostet 1 250,5 Euro", {}),
        ("3 cats at 5 p.m.", "drei Katzen um 17 Uhr", {}),
        ("good morning", "", {"omission": "good morning"}),
    ],
)
def test_a_warning_fires_on_its_own_fault_alone(text, translation, expected):
    assert found(text, translation) == expected


@pytest.mark.parametrize(("share", "codes"), [(0.05, ["omission"]), (0.3, [])])
def test_a_translation_that_hardly_attends_to_its_source_is_invented(share, codes):
    texts = "close to town", "Sehr gutes Frühstück"
    source, target = (Side(s, spaced_spans(s), spaced_spans(s)) for s in texts)
    alignment = WordAlignment(share * np.eye(3, dtype=np.float32), source, target)
    assert [each.code for each in findings(alignment, attends=True)] == codes


def test_words_that_nothing_attends_to_are_an_omission():
    text = "we sell bread and they buy milk"
    assert found(text, "wir verkaufen Brot", attends=True) == {"omission": "and they buy milk"}
    assert found(text, "wir verkaufen Brot und sie kaufen Milch", attends=True) == {}


def test_a_letter_that_cannot_be_restored_is_marked_and_counted(zoo):
    bundle = open_bundle(zoo.bundle("t5"))
    vocabulary = Vocabulary(bundle.files, bundle.manifest.model.target_vocabulary)
    prompt = raw_prompt(Mapped.verbatim("Austria"), vocabulary, [])
    output = Detokenizer(vocabulary, "de").read(
        prompt, vocabulary.encode("Österreich qxœzq").ids, None
    )
    assert (output.text, output.lost_letters) == ("Österreich qx\ufffdzq", 1)


def test_one_word_that_a_label_loses_is_an_omission():
    assert found("big red car", "großes rotes", attends=True) == {}  # too short to tell
    assert found("big red house", "großes rotes", attends=True) == {"omission": "house"}
    assert found("a big red house", "ein großes rotes Haus", attends=True) == {}


@pytest.mark.parametrize(
    ("text", "translation", "copied"),
    [
        ("we must pay Tenant the sum", "wir zahlen Tenant die Summe", ["Tenant"]),
        ("we must pay Tenant the sum", "wir zahlen dem Mieter die Summe", []),
        ("we must pay Acme Tenant the sum", "wir zahlen Acme Tenant die Summe", []),
        ("we must pay Apple the sum", "wir zahlen Apple die Summe", []),
    ],
)
def test_a_party_to_a_contract_is_no_name(text, translation, copied):
    source, target = (Side(s, spaced_spans(s), spaced_spans(s)) for s in (text, translation))
    attention = np.eye(len(target.words), len(source.words), dtype=np.float32)
    own = findings(WordAlignment(attention, source, target), ("en", "de"), attends=False)
    assert [text[slice(*each.span)] for each in own] == copied
