"""An exact match owes nothing to the model, so a random one serves."""

import io

import polib
import pytest

from crossgaze import InvalidRequestError

ROUTE = {"source": "en", "target": "de"}


@pytest.fixture(scope="module", params=["t5", "marian"])
def translator(zoo, request):
    return zoo.translator(request.param)


@pytest.mark.parametrize(
    ("source", "target", "text", "expected"),
    [
        ("Empty", "Leeren", " Empty\n", " Leeren\n"),
        ("Empty", "Leeren", "EMPTY", "LEEREN"),
        ("Changes", "Änderungen\xa0– „alle“ ✓", "Changes", "Änderungen\xa0– „alle“ ✓"),
        ("Hello, {name}!", "Grüß dich, {name}!", "Hello, {user}!", "Grüß dich, {user}!"),
        ("Copy {a} to {b}", "Nach {b} kommt {a}", "Copy {b} to %s", "Nach %s kommt {b}"),
        ("Copy %s to %s", "Nach %2$s kommt %1$s", "Copy %s to %s", "Nach %2$s kommt %1$s"),
        ("Bad %s%s in `%s'", "In „%3$s“: %1$s%2$s", "Bad %s%s in `%s'", "In „%3$s“: %1$s%2$s"),
        (
            "Press <b>OK</b> 2 times",
            "2 mal <b>OK</b>",
            "Press <i>OK</i> 3 times",
            "3 mal <i>OK</i>",
        ),
        ("Delete 3 files?", "3 Dateien weg?", "Delete 17 files?", "17 Dateien weg?"),
        ("Delete 3 files?", "3 Dateien weg?", "Delete {n} files?", "{n} Dateien weg?"),
        ("Page 1 of 5", "Von 5 Seite 1", "Page 5 of 12", "Von 12 Seite 5"),
        ("It costs 1,200.50 now", "Jetzt 1.200,50", "It costs 3,400.75 now", "Jetzt 3.400,75"),
        ("It weighs 2 tons", "2 Tonnen schwer", "It weighs 2.5 tons", "2,5 Tonnen schwer"),
        ("Needs version 2.5", "Braucht Version 2.5", "Needs version 3.1", "Braucht Version 3.1"),
        ("Use <file> or 2 more", "<Datei> oder 2", "Use <file> or 4 more", "<Datei> oder 4"),
        ("Save &all", "Alles &sichern", "Save &all", "Alles &sichern"),
        ("Save &all 3", "Alle 3 &sichern", "Save &all 4", "Alle 4 &sichern"),
        ("Go on. Be brave.", "Los. Nur Mut.", "Be brave. Go on.", "Nur Mut. Los."),
        (
            "Wait 3 days. Then ask.",
            "Frag in 3 Tagen.",
            "Wait 9 days. Then ask.",
            "Frag in 9 Tagen.",
        ),
        (
            "One line\nand more",
            "Eine\nZeile und\nmehr",
            "One line\nand more",
            "Eine\nZeile und\nmehr",
        ),
    ],
)
def test_it_is_reused_with_the_new_placeholders_and_numbers(
    translator, source, target, text, expected
):
    result = translator.translate(text, memory=[{"source": source, "target": target}], **ROUTE)
    assert (result.text, result.warnings) == (expected, [])
    for sentence in result.sentences:
        assert (sentence.match.similarity, sentence.confidence, sentence.doubts) == (1, 1, [])
        assert sentence.match.source in source
        assert sentence.match.target in target


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        (
            "html",
            '<p><i>Tom</i> likes <a href="/x">cats &amp; dogs</a>.</p>',
            '<p><a href="/x">Katzen &amp; Hunde</a> mag <i>Tom</i> sehr.</p>',
        ),
        ("markdown", "*Tom* likes [cats & dogs](/x).", "[Katzen & Hunde](/x) mag *Tom* sehr."),
        ("text", "Tom likes cats & dogs.", "Katzen & Hunde mag Tom sehr."),
    ],
)
def test_tags_go_where_the_translator_put_them(translator, kind, text, expected):
    memory = [
        (
            "<b>Tom</b> likes <u>cats &amp; dogs</u>.",
            "<u>Katzen &amp; Hunde</u> mag <b>Tom</b> sehr.",
        )
    ]
    assert translator.translate(text, format=kind, memory=memory, **ROUTE).text == expected


def test_unnumbered_arguments_that_change_places_are_warned_of(translator):
    memory = [("Copy {a} to {b}", "Nach {b} kommt {a}")]
    result = translator.translate("Copy %s to %d", memory=memory, **ROUTE)
    assert result.text == "Nach %d kommt %s"
    assert ["changed places" in each.message for each in result.warnings] == [True]


def test_a_remembered_text_stays_text_in_markup(translator):
    result = translator.translate(
        "<p>Less</p>", format="html", memory=[("Less", "a < b & c")], **ROUTE
    )
    assert result.text == "<p>a &lt; b &amp; c</p>"


@pytest.mark.parametrize(
    ("source", "target", "text", "fields"),
    [
        ("Hello, {name}!", "Hallo!", "Hello, {name}!", {}),
        ("Hello there!", "Hallo, {name}!", "Hello there!", {}),
        ("Delete 2 files", "Beide Dateien weg", "Delete 7 files", {}),
        ("Step 2 of 2", "Von 2 Schritt 2", "Step 3 of 4", {}),
        ("Open the folder", "Mappe öffnen", "Open the folder", {"glossary": {"folder": "Ordner"}}),
        ("Open the Vault", "Tresor öffnen", "Open the Vault", {"protect": ["Vault"]}),
        ("Open the folder", "Mappe öffnen", "Open the folder", {"prefix": "Den"}),
        ("Open the folder", "Die Mappe bitte öffnen", "Open the folder", {"max_tokens": 2}),
    ],
)
def test_what_would_be_wrong_is_not_reused(translator, source, target, text, fields):
    result = translator.translate(text, memory=[(source, target)], **ROUTE, **fields)
    assert result.text != target
    assert all(not each.match or each.match.similarity < 1 for each in result.sentences)


def test_the_closest_entry_wins_and_of_equals_the_first(translator):
    memory = [("Wait 2 days", "Zwo Tage: 2"), ("Wait 5 days", "Fünfe: 5"), ("Wait 5 days", "Nie 5")]
    results = translator.translate(["Wait 5 days", "Wait 8 days"], memory=memory, **ROUTE)
    assert [each.text for each in results] == ["Fünfe: 5", "Zwo Tage: 8"]


def test_a_reused_sentence_has_its_attention_and_is_streamed(translator):
    heard, memory = [], [("Tom has 3 cats.", "Tom hat 3 Katzen.")]
    fields = {"memory": memory, "attention": True, "alignment": True, "on_sentence": heard.append}
    [sentence] = translator.translate("Tom has 4 cats.", **fields, **ROUTE).sentences
    assert sentence.attention.shape == (len(sentence.target_tokens), len(sentence.source_tokens))
    forced = translator.attention("Tom has 4 cats.", translation="Tom hat 4 Katzen.", **ROUTE)
    assert sentence.score == pytest.approx(forced.score, abs=1e-4)
    assert [(each.match, each.confidence) for each in heard] == [(sentence.match, 1)]
    assert (
        translator.attention("Tom has 4 cats.", memory=memory, **ROUTE).translation
        == "Tom hat 4 Katzen."
    )


def test_a_catalog_gets_its_plural_forms_and_numbered_arguments(translator):
    po = (
        '#, c-format\nmsgid "Move %s to %d"\nmsgstr ""\n\n'
        '#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    )
    memory = [
        ("Move %s to %d", "Auf %2$d kommt %1$s"),
        ("%d file", "%d Datei"),
        ("%d files", "%d Dateien"),
    ]
    done = translator.translate_file(io.BytesIO(po.encode()), name="a.po", memory=memory, **ROUTE)
    move, files = polib.pofile(done.content.decode())
    assert (move.msgstr, files.msgstr_plural) == (
        "Auf %2$d kommt %1$s",
        {0: "%d Datei", 1: "%d Dateien"},
    )
    assert "confidence 1.00, memory match 100%" in move.tcomment + move.comment


def test_a_count_that_needs_another_form_is_left_to_the_model(zoo):
    translator, memory = zoo.translator("m2m100"), [("Delete 5 files", "Supprimer 5 fichiers")]
    similarities = [
        sentence.match and sentence.match.similarity
        for each in translator.translate(
            ["Delete 9 files", "Delete 0 files"], source="en", target="fr", memory=memory
        )
        for sentence in each.sentences
    ]
    assert similarities[0] == 1 != similarities[1]


def test_a_model_without_attention_takes_exact_matches_alone(zoo):
    translator = zoo.translator("seq2seq")
    [(source, target)] = translator.pairs
    texts, memory = ["two {x}", "two one {x}"], [("two {y}", "{y} zwei")]
    exact, near = translator.translate(texts, source=source, target=target, memory=memory)
    assert exact.text == "{x} zwei"
    assert near == translator.translate(texts, source=source, target=target)[1]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"memory": [{"source": "a"}]}, "target"),
        ({"memory": [("a", " ")]}, "is empty"),
        ({"memory": [("a", "b" * 30_000)]}, "over 20000 characters"),
        ({"memory": [("a", "\ud800")]}, "surrogate"),
        ({"memory": "memory.tmx"}, "list"),
        ({"memory": [("a", "b")], "raw": True}, "raw text"),
    ],
)
def test_a_bad_memory_is_refused(translator, fields, cause):
    with pytest.raises(InvalidRequestError, match=f"memory.*{cause}"):
        translator.translate("a", **ROUTE, **fields)
