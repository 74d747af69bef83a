"""A vocabulary with byte fallback can spell anything, which a model cannot be trusted to do."""

import pytest

from crossgaze.text.postprocess.detokenize import Detokenizer
from crossgaze.text.preprocess.prompt import raw_prompt
from crossgaze.text.preprocess.rare_letters import is_readable
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Mapped
from crossgaze_base.bundle import open_bundle


@pytest.fixture(scope="module")
def vocabularies(zoo):
    bundle = open_bundle(zoo.bundle("firefox-split"))
    return Vocabulary.both(bundle.manifest.model, bundle.files)


@pytest.mark.parametrize("piece", ["📦", "Москва", "翻译", "Łódź", "≤", "__start__"])
def test_what_is_foreign_is_copied_and_not_left_to_the_model(zoo, piece):
    translator = zoo.translator("firefox-split")
    source, target = translator.models[0].pairs[0]
    text = f"one {piece} two"
    result = translator.translate(text, source=source, target=target, attention=True)
    assert result.text.count(piece) == 1
    assert piece in [each.stands_for for each in result.sentences[0].source_tokens]


@pytest.mark.parametrize(
    ("word", "language", "is_read"),
    [
        ("齉", "zh-Hans", True),
        ("齉", "en", False),
        ("뷁", "ko", True),
        ("ёж", "ru", True),
        ("Ёж", "ru", True),
        ("ёж", "pt", False),
        ("Índia", "pt", True),
        ("lingüiça", "pt", True),
        ("Łódź", "pt", False),
        ("📦", "zh-Hans", False),
    ],
)
def test_a_rare_letter_of_the_source_s_own_script_is_read(vocabularies, word, language, is_read):
    source = vocabularies[0]
    assert (missing := source.unspellable(word))
    assert is_readable(word, missing, source, language) is is_read


@pytest.mark.parametrize(
    ("spelt", "text", "lost"),
    [
        ("C3 A9", "é", 0),
        ("E7 BF", "\ufffd", 1),
        ("A9", "\ufffd", 1),
        ("1B", "\ufffd", 1),
        ("0A C3 A9", " é", 0),
    ],
)
def test_a_broken_character_or_a_control_is_marked_and_counted(vocabularies, spelt, text, lost):
    source, target = vocabularies
    written = [target.id_of(f"<0x{each}>") for each in spelt.split()]
    ids = [*target.ids("eins"), *written, *target.ids("zwei")]
    output = Detokenizer(target, "de").read(
        raw_prompt(Mapped.verbatim("one"), source, []), ids, None
    )
    assert (output.text, output.lost_letters) == (f"eins{text} zwei", lost)
