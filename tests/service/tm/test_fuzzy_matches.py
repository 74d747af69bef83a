"""The real t5-small follows a match where that holds, and leaves it where it does not."""

import random
import re

import pytest

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from crossgaze.pipeline.search_tasks import SearchTasks

ROUTE = {"source": "en", "target": "de"}
SHARED = "Anna has shared the folder with you.", "Anna hat den Ordner für dich freigegeben."


@pytest.mark.parametrize(
    ("remembered", "text", "expected"),
    [
        (
            SHARED,
            "Peter has shared the folder with you.",
            "Peter hat den Ordner für dich freigegeben.",
        ),
        (SHARED, "Anna has shared the file with you.", "Anna hat die Datei für dich freigegeben."),
        (
            SHARED,
            "Anna has not shared the folder with you.",
            "Anna hat den Ordner für dich nicht freigegeben.",
        ),
        (
            ("This folder is not empty.", "Diese Mappe ist nicht leer."),
            "This folder is empty.",
            "Diese Mappe ist leer.",
        ),
        (
            ("-q takes no value", "-q duldet keinen Wert"),
            "-h takes no value",
            "-h duldet keinen Wert",
        ),
        (
            ("Welcome to Berlin, dear guest.", "Servus in Berlin, lieber Gast."),
            "Welcome to Munich, dear guest.",
            "Servus in München, lieber Gast.",
        ),
        (
            ("Move 3 files to {a}", "3 Dateien nach »{a}« schieben"),
            "Move 8 pictures to %s",
            "8 Bilder nach »%s« schieben",
        ),
        (
            ("The bus to Łódź leaves today.", "Der Bus gen Łódź rollt heute."),
            "The train to Łódź leaves today.",
            "Der Zug gen Łódź rollt heute.",
        ),
    ],
)
def test_only_the_changed_part_is_translated_anew(t5_small, remembered, text, expected):
    result = t5_small.translate(text, memory=[remembered], **ROUTE)
    [sentence] = result.sentences
    assert (result.text, result.warnings) == (expected, [])
    assert (sentence.match.source, sentence.match.target) == remembered
    assert 0.5 <= sentence.match.similarity < 1
    assert sentence.confidence < 1


@pytest.mark.parametrize("old", ["Olga", "GitHub"])
def test_a_name_is_not_made_up(t5_small, old):
    memory = [
        (f"This page was last edited by {old}.", f"Diese Seite hat zuletzt {old} bearbeitet.")
    ]
    text = t5_small.translate("This page was last edited by Ahmed.", memory=memory, **ROUTE).text
    assert "Ahmed" in text
    assert old not in text


@pytest.mark.parametrize("old", ["Olga", "GitHub"])
def test_a_name_that_terminology_cannot_bring_back_is_reported(t5_small, old, monkeypatch):
    monkeypatch.setattr(
        SearchTasks,
        "constrained",
        lambda tasks, prompt, length, template: tasks.free(prompt, template),
    )
    memory = [
        (f"This page was last edited by {old}.", f"Diese Seite hat zuletzt {old} bearbeitet.")
    ]
    text = "This page was last edited by Ahmed."
    result = t5_small.translate(text, memory=memory, **ROUTE)
    assert "Ahmed" not in result.text
    warned = [(each.code, text[slice(*each.source_span)]) for each in result.warnings]
    assert warned == [("omission", "Ahmed")]


def test_a_new_word_is_not_swallowed(t5_small):
    memory = [("read pathspec from file", "Pfadspezifikation aus einer Datei lesen")]
    text = t5_small.translate("read message from file", memory=memory, **ROUTE).text
    assert re.search("Nachricht|Meldung|Botschaft", text)


def test_tags_and_a_glossary_hold(t5_small):
    text = "<p><b>Peter</b> has shared the <i>folder</i> with you.</p>"
    result = t5_small.translate(
        text, format="html", glossary={"folder": "Katalog"}, memory=[SHARED], **ROUTE
    )
    assert result.text == "<p><b>Peter</b> hat den <i>Katalog</i> für dich freigegeben.</p>"


def test_an_unrelated_memory_changes_nothing(t5_small):
    texts = ["The weather is fine today.", "Anna sings.", "Empty"]
    memory = [SHARED, ("Empty the bin", "Papierkorb leeren")]
    assert t5_small.translate(texts, memory=memory, **ROUTE) == t5_small.translate(texts, **ROUTE)


@pytest.mark.parametrize("name", ["marian", "m2m100", "bahdanau"])
def test_any_memory_and_any_model_keep_every_placeholder(zoo, name):
    translator, draw = zoo.translator(name), random.Random(name)
    words = [*["the", "cat", "not", "Tom", "sleeps", "warm"] * 2, "3", "4.5", "{a}", "{b}", "%s"]
    words += ["é", "猫", "'", ".", "OK", "-x", "<b>", "</b>", "&", "\n", "(", "😀"]
    source, target = translator.pairs[0]

    def varied(own):
        return " ".join(
            ["cat", *(draw.choice(words) if draw.random() < 0.2 else each for each in own)]
        )

    bases = [draw.choices(words, k=draw.randint(1, 7)) for _ in range(40)]
    memory = [(varied(each), varied(draw.sample(each, len(each)))) for each in bases]
    texts = list(map(varied, bases))
    results = translator.translate(
        texts, source=source, target=target, memory=memory, alignment=True, beam_size=2
    )
    assert any(each.match for result in results for each in result.sentences)
    for text, result in zip(texts, results, strict=True):
        assert [result.text.count(each) for each in ("{a}", "{b}", "%s")] == [
            text.count(each) for each in ("{a}", "{b}", "%s")
        ], text


def test_a_memory_serves_through_english(zoo, tmp_path):
    inward = export(
        resolve(zoo.checkpoint("marian")), tmp_path / "fr-en", "float32", [("fr", "en")]
    )
    memory = [("Le chat a 3 jouets pour {x}.", "Die Katze hat für {x} 3 Bälle.")]
    texts = ["Le chat a 7 jouets pour {y}.", "Le lit a 7 jouets pour {y}.", "Bonjour."]
    with Translator(inward, zoo.bundle("t5"), threads=1) as translator:
        exact, near, other = translator.translate(texts, source="fr", target="de", memory=memory)
        assert other.text == translator.translate(texts[2], source="fr", target="de").text
    assert (exact.text, exact.warnings) == ("Die Katze hat für {y} 7 Bälle.", [])
    assert (near.text.count("{y}"), near.text.count("{x}")) == (1, 0)
