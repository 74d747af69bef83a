import json
from collections import Counter

import pytest

from crossgaze.catalog.opus_mt import admitted, languages_for, named_languages, rows
from crossgaze.catalog.routing import Index
from crossgaze.errors import UnservedPairError
from crossgaze_export.languages import standard_code
from crossgaze_export.repertoire import Group, Repertoire

KNOWN_BAD = ("en-jap", "jap-en", "tc-big-en-ko", "tc-big-ko-en", "zh-ja", "en-mr", "mr-en", "nllb")


def test_forty_languages_go_both_ways_with_one_usable_model_for_each_direction():
    pairs = Counter((row.source, row.target) for row in rows())
    assert max(pairs.values()) == 1 and all("en" in pair for pair in pairs)
    both = {target for source, target in pairs if source == "en" and (target, "en") in pairs}
    assert len(both) >= 40 and {"de", "es", "ja", "pl", "pt", "ro", "zh"} <= both
    for row in rows():
        assert (standard_code(row.source), standard_code(row.target)) == row[:2]
        assert row.model.startswith("Helsinki-NLP/opus-") and row.model != row.smaller
        assert not row.model.endswith(KNOWN_BAD) and not row.smaller.endswith(KNOWN_BAD)
        assert row.licence in ("CC-BY-4.0", "Apache-2.0")
        assert float(row.flores_bleu or 10) >= 10


@pytest.mark.parametrize(
    ("named", "code"), [("no", "nb"), ("zh_TW", "zh-Hant"), ("POR", "pt-BR"), ("tl", "fil")]
)
def test_any_spelling_admits_the_whole_language_and_no_other(named, code):
    own = admitted(named_languages([named]))
    assert code in [row.target for row in own]
    assert {row.language for row in own} == {code.partition("-")[0]}


def test_the_languages_that_would_serve_a_pair():
    assert languages_for("de", "ja") == ["en", "de", "ja"]
    assert languages_for(None, "es") == ["en", "es"]
    assert languages_for("de", "tlh") == languages_for("de", "de") == []


def test_the_catalogue_is_listed_without_a_download(cli):
    assert "Helsinki-NLP/opus-mt-de-en" in cli("models", "--available").out
    listed = json.loads(cli("models", "--available", "--languages", "de", "--json").out)["models"]
    assert [(each["source"], each["flores_bleu"]) for each in listed] == [
        ("en", 36.1),
        ("de", 40.6),
    ]


def test_a_many_to_many_model_is_routed_from_its_two_sets():
    codes = ("en", "de", "nb", "zh-Hans", "zh-Hant")
    index = Index(
        {"pair": Repertoire.of([("en", "de")]), "many": Repertoire((Group(codes, codes),))}
    )

    def legs(source, target):
        return [(leg.model, leg.source, leg.target) for leg in index.routes(source, target)[0].legs]

    assert legs("en", "de-AT") == [("pair", "en", "de")]
    assert legs("no", "zh-TW") == [("many", "nb", "zh-Hant")]
    assert legs("zh-Hans", "zh-Hant") == [("many", "zh-Hans", "zh-Hant")]
    assert [route.source for route in index.routes(None, "zh")] == ["en", "de", "nb", "zh-Hant"]
    for source, target in (("de", "de"), ("zh-Hans", "zh"), ("nn", "en")):
        with pytest.raises(UnservedPairError):
            index.routes(source, target)
