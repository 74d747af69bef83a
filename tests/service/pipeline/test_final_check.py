"""What is written when a model's sentence differs from its source in codes, numbers or language."""

import pytest

from crossgaze.text.inline.block import Change
from crossgaze.text.postprocess import writer
from tests.support.word_by_word import WordByWord, mirrored, same, swapping

GERMAN = {"The": "Die", "costs": "Kosten", "are": "sind", "listed": "gelistet", "under": "unter"}


def translate(change, text, **fields):
    return WordByWord(change).translator().translate(text, source="en", target="de", **fields)


def codes(result):
    return [each.code for each in result.warnings]


def by_sentence(table):
    """Writes the given words for a whole sentence. Each is a word, and the index of its source."""

    def change(words):
        return [(f" {word}", at) for word, at in table["".join(words)]]

    return change


class Obedient(WordByWord):
    """Has a second way of translating, which it takes in a constrained or a wide search."""

    def __init__(self, free, second, *, when):
        super().__init__(free)
        self._ways, self._when = (free, second), when

    def _translation(self, task):
        self.change = self._ways[bool(self._when(task))]
        return super()._translation(task)


def test_a_pair_does_not_take_the_word_that_its_sibling_needs():
    words = [("Es", 0), ("steht", 1), ("unter", 2), ("X1", 3), ("bereit", 1)]
    page = "<span>It is at </span><a>https://example.org/a</a>"
    result = translate(by_sentence({"It is at X1": words}), page, format="html")
    assert result.text == "<span>Es steht unter</span> <a>https://example.org/a</a> bereit"
    assert not result.warnings


def test_a_parent_reaches_as_far_as_its_children_have_gone():
    words = [("Melde", 0), ("dich", 2), ("morgen", 3), ("bitte", 4), ("an", 1)]
    page = "<u><b>Log</b> <i>in</i></u> you tomorrow please"
    result = translate(by_sentence({"Log in you tomorrow please": words}), page, format="html")
    assert result.text == "<u><b>Melde</b> dich morgen bitte <i>an</i></u>"


def test_a_pair_whose_word_is_dropped_goes_to_a_neighbour_with_a_warning():
    words = [("Klicken", 0), ("zum", 2), ("Speichern", 3)]
    result = translate(
        by_sentence({"Click it to save": words}), "Click <a>it</a> to save", format="html"
    )
    assert result.text == "<a>Klicken</a> zum Speichern"
    assert codes(result) == ["structure_mismatch"]


def test_pairs_with_too_few_words_between_them_are_placed_again():
    words = [("Ein", 0), ("Eis", 1), ("heute", 3)]
    page = "An <u><b>ice</b> <i>cream</i></u> today"
    result = translate(by_sentence({"An ice cream today": words}), page, format="html")
    assert result.text == "Ein <u><b>Eis</b> <i>heute</i></u>"
    assert "its place is a guess" in result.warnings[-1].message


def test_a_sentence_with_fewer_words_than_pairs_is_translated_in_pieces():
    table = {"Ice cream": [("Eis", 0)], "Ice": [("Eis", 0)], "cream": [("Creme", 0)]}
    page = "<b>Ice</b> <a>cream</a>"
    result = translate(by_sentence(table), page, format="html", alignment=True)
    assert result.text == "<b>Eis</b> <a>Creme</a>"
    assert "in pieces" in result.warnings[0].message
    assert [result.text[slice(*each.target_span)] for each in result.sentences] == ["Eis", "Creme"]
    assert [page[slice(*each.source)] for each in result.alignment] == ["Ice", "cream"]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([(" Liefer", 1), ("adresse", 2)], "<b>Liefer</b><a>adresse</a>"),
        ([(" Adress", 2), ("lieferung", 1)], "<a>Adress</a><b>lieferung</b>"),
    ],
)
def test_a_compound_is_divided_between_the_pairs_of_its_words(parts, expected):
    page = "Check <b>delivery</b> <a>address</a>"
    result = translate(lambda words: [("Prüfe", 0), *parts], page, format="html")
    assert (result.text, codes(result)) == (f"Prüfe {expected}", [])


def test_a_pair_that_has_words_in_the_sentence_before_is_no_cause_for_pieces():
    result = translate(mirrored, "<b>Stop. Go</b> <i>north</i>.", format="html")
    assert result.text == "<b>Stop. </b><i>north</i> Go."
    assert "structure_mismatch" in codes(result)


def test_a_pair_from_the_sentence_before_is_not_left_on_a_space():
    """Markdown would show its asterisks."""
    model = WordByWord(mirrored)
    assert model.text("**Stop. Go** *north*.", "a.md") == "**Stop. Go** *north*."
    assert model.shown == ["Stop.", "Go north.", "Go", "north"]


@pytest.mark.parametrize(
    "spoil",
    [lambda own: own[1:], lambda own: [*own, own[0]], lambda own: own[::-1]],
    ids=["lost", "repeated", "turned"],
)
def test_codes_that_a_faulty_placement_spoils_are_never_written(monkeypatch, spoil):
    sound = writer._codes_and_placeholders

    def faulty(placed, output):
        own = list(sound(placed, output))
        return [Change((0, 0), *each[1:]) for each in spoil(own)] if own else []

    monkeypatch.setattr(writer, "_codes_and_placeholders", faulty)
    result = translate(swapping({"red": "rot"}), "A <b>red</b> car", format="html")
    assert (result.text, codes(result)) == ("A <b>rot</b> car", ["structure_mismatch"])


def test_a_placeholder_with_too_many_tags_inside_is_not_taken_apart():
    text = f"See {'{a}<b>' * 100}{{a}} and more{'</b>' * 100} now."
    result = translate(mirrored, text, format="html")
    assert result.text == text
    assert set(codes(result)) == {"structure_mismatch", "untranslated"}


@pytest.mark.parametrize("number", ["250", "2018", "1,250.75", "12.5", "5"])
def test_a_lost_number_is_forced_and_warned_of(number):
    def without_digits(words):
        return [(word.upper(), at) for word, at in same(words) if word.strip().isalpha()]

    german = swapping({"Pay": "Zahle", ",": ".", ".": ","})
    model = Obedient(without_digits, german, when=lambda task: task.terms)
    result = model.translator().translate(f"Pay {number} now", source="en", target="de")
    assert result.text == f"Zahle {number.translate(str.maketrans(',.', '.,'))} now"
    assert codes(result) == ["number_mismatch"]


@pytest.mark.parametrize("forced", ["350", "250 350"])
def test_a_sentence_that_keeps_a_wrong_number_keeps_its_source(forced):
    free = swapping({"Pay": "Zahle", "250": "350", "Thanks": "Danke"})
    model = Obedient(free, swapping({"250": forced}), when=lambda task: task.terms)
    text = "Pay <b>250</b> now. Thanks."
    result = model.translator().translate(text, source="en", target="de", format="html")
    assert result.text == "Pay <b>250</b> now. Danke."
    found = {each.code: text[slice(*each.source_span)] for each in result.warnings}
    assert found == {"number_mismatch": "250", "untranslated": "Pay <b>250</b> now."}


def test_a_sentence_that_will_not_take_its_number_is_translated_clause_by_clause():
    def forgetful(words):
        own = [(word.upper(), at) for word, at in same(words)]
        return [each for each in own if len(words) < 10 or "250" not in each[0]]

    text = "The <b>harbour office opens early, and it sells</b> tickets for 250 passengers."
    result = translate(forgetful, text, format="html")
    assert result.text == text.upper().replace("B>", "b>")
    [warning] = [each for each in result.warnings if each.code == "number_mismatch"]
    assert "in pieces" in warning.message


def test_a_small_number_may_be_spelt_out():
    result = translate(swapping({"Pay": "Zahle", "5": "fünf"}), "Pay 5 now")
    assert (result.text, codes(result)) == ("Zahle fünf now", [])


def test_a_word_in_another_language_is_given_its_source_back():
    result = translate(swapping(GERMAN | {"Other": "Autres"}), "The costs are listed under Other.")
    assert (result.text, codes(result)) == (
        "Die Kosten sind gelistet unter Other.",
        ["wrong_language"],
    )


def test_a_less_common_word_of_another_language_is_found_too():
    result = translate(
        swapping(GERMAN | {"Cheese": "Fromage"}), "The costs are listed under Cheese."
    )
    assert codes(result) == ["wrong_language"]


def test_a_name_in_its_own_spelling_is_no_other_language():
    result = translate(
        swapping(GERMAN | {"Quebec": "Québec"}), "The costs are listed under Quebec."
    )
    assert (result.text, codes(result)) == ("Die Kosten sind gelistet unter Québec.", [])


@pytest.mark.parametrize(
    "words",
    [
        {"are": "sont", "listed": "toujours", "under": "dans"},
        {"are": "всегда", "listed": "есть"},
        {"are": "were", "listed": "very", "under": "friendly"},
    ],
    ids=["French", "Cyrillic", "English"],
)
def test_a_sentence_in_another_language_keeps_its_source(words):
    result = translate(swapping(words), text := "The costs are listed under Other.")
    assert (result.text, codes(result)) == (text, ["wrong_language", "untranslated"])


def test_a_wider_search_that_finds_the_right_language_needs_no_warning():
    first, second = (swapping(GERMAN | {"Other": each}) for each in ("Autres", "Sonstige"))
    model = Obedient(first, second, when=lambda task: task.n_best > 1)
    result = model.translator().translate("The costs are listed under Other.", target="de")
    assert (result.text, codes(result)) == ("Die Kosten sind gelistet unter Sonstige.", [])


def test_a_phrase_that_stays_in_the_source_language_is_warned_of():
    text = "The costs are listed under what they would have wanted."
    [warning] = translate(swapping(GERMAN), text).warnings
    assert (warning.code, text[slice(*warning.source_span)]) == (
        "untranslated",
        "what they would have wanted",
    )
    assert not translate(swapping(GERMAN), "The costs are listed under git push origin.").warnings


def test_an_empty_translation_keeps_its_source():
    result = translate(lambda words: [], "Some <b>words</b>.", format="html")
    assert (result.text, codes(result)) == ("Some <b>words</b>.", ["omission", "untranslated"])


def test_a_caller_s_prefix_is_written_whatever_follows_it():
    result = translate(swapping({"Pay": "Zahle", "250": "350"}), "Pay 250 now", prefix="Zahle")
    assert (result.text, codes(result)) == ("Zahle 350 now", ["number_mismatch"])
