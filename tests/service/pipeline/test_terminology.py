"""Glossaries, prefixes and warnings, through the whole pipeline."""

import pytest

from crossgaze import InvalidRequestError, Translator

TEXT = "The cat sleeps on the warm mat."


@pytest.fixture(params=["t5", "marian"])
def translate(zoo, request):
    translator = zoo.translator(request.param)
    return lambda text=TEXT, **fields: translator.translate(text, target="de", **fields)


def warned(result, code, text=TEXT):
    return [text[slice(*each.source_span)] for each in result.warnings if each.code == code]


def test_terms_are_written_by_the_search(translate, places_unjudged):
    result = translate(glossary={"CAT": "Bahnhof", "warm mat": "Bruder"}, attention=True)
    written = "".join(token.text for token in result.sentences[0].target_tokens)
    for term in ("Bahnhof", "Bruder"):
        assert term in result.text and term in written and term not in translate().text
    assert warned(result, "glossary_miss") == []


def test_a_term_in_the_wrong_place_is_a_miss():
    with Translator("en-zh-transformer", threads=1) as translator:
        for text, glossary, missed in [
            ("My teacher is very kind.", {"teacher": "导师"}, []),
            # The model will not give up its own word for Tom, and adds the term afterwards.
            ("Tom likes cats.", {"Tom": "托姆"}, ["Tom"]),
        ]:
            result = translator.translate(text, target="zh", glossary=glossary)
            assert all(term in result.text for term in glossary.values())
            assert warned(result, "glossary_miss", text) == missed


def test_a_term_keeps_letters_that_the_model_cannot_spell(translate):
    assert "Kœtzchen" in translate(glossary={"cat": "Kœtzchen"}).text


def test_a_term_with_no_room_is_a_miss(translate):
    result = translate(glossary={"cat": "Bahnhof der Stadt"}, max_tokens=2)
    assert warned(result, "glossary_miss") == ["cat"]


@pytest.mark.parametrize("piece", ["{door}", "https://example.org/door", "#door", "doorway"])
def test_a_term_that_is_no_word_of_the_text_changes_nothing(translate, piece):
    text = f"Please close the {piece} now."
    assert translate(text, glossary={"door": "Bahnhof", "moon": "Mond"}) == translate(text)


def test_no_sentence_ends_within_a_term(translate):
    text = "We use Yahoo! Mail here. Thank you!"
    result = translate(text, glossary={"Yahoo! Mail": "Bahnhof"})
    assert [each.source_span for each in result.sentences] == [(0, 24), (25, 35)]
    assert "Bahnhof" in result.text


def test_a_long_sentence_is_cut_between_terms(translate):
    text = "tea, milk " * 40
    result = translate(text, glossary={"tea, milk": "Bahnhof der Stadt"}, max_tokens=1)
    assert warned(result, "long_sentence_split", text) == [text.strip()]
    assert warned(result, "glossary_miss", text) == ["tea, milk"] * 40


@pytest.mark.parametrize("prefix", ["Die Œuvre", "Łódź ", "翻译"])
def test_a_prefix_keeps_letters_that_the_model_cannot_spell(translate, prefix):
    result = translate(prefix=prefix)
    assert result.text.startswith(prefix) and "<unk>" not in result.text


def test_a_piece_in_the_prefix_is_not_written_again(translate):
    result = translate("Tom sold {count} books to {name}.", prefix="An {name} hat")
    assert result.text.startswith("An {name} hat")
    assert (result.text.count("{name}"), result.text.count("{count}")) == (1, 1)


@pytest.mark.parametrize(
    "fields",
    [{"glossary": {"cat": " "}}, {"glossary": {"cat": "\ufffc"}}, {"prefix": "\ufffc"}],
    ids=ascii,
)
def test_what_cannot_be_written_is_refused(translate, fields):
    with pytest.raises(InvalidRequestError, match=f"^{next(iter(fields))}: "):
        translate(**fields)


def test_text_that_the_model_cannot_read_is_kept_with_a_warning(translate):
    text = "Hello.\n\nДобро пожаловать"
    result = translate(text)
    assert result.text.endswith("\n\nДобро пожаловать")
    assert "Добро пожаловать" in warned(result, "unknown_characters", text)
