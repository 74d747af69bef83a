import json
from collections import Counter

import pytest

from crossgaze.catalog.download.firefox_registry import ARCHITECTURES
from crossgaze.catalog.entries import entries_for
from crossgaze.catalog.published import firefox
from crossgaze.catalog.published.choices import choices, choices_for, languages_for, named_languages
from crossgaze.catalog.published.opus_mt import rows
from crossgaze.catalog.routing import Router
from crossgaze.errors import UnservedPairError
from crossgaze_base.language_pairs import Group, LanguagePairs
from crossgaze_base.languages import standard_code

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
    own = [each.taken for each in choices_for(named_languages([named]))]
    assert code in [row.target for row in own]
    assert {row.language for row in own} == {code.partition("-")[0]}


def test_the_languages_that_would_serve_a_pair():
    assert languages_for("de", "ja") == ["en", "de", "ja"]
    assert languages_for(None, "es") == ["en", "es"]
    assert languages_for("de", "tlh") == languages_for("de", "de") == []


def test_the_catalogue_is_listed_without_a_download(cli):
    shown = cli("models", "--available").out
    [line] = [each for each in shown.splitlines() if "firefox-de-en" in each]
    assert line.split()[3:] == [
        "41.9",
        "MPL-2.0",
        "firefox-de-en",
        "Helsinki-NLP/opus-mt-de-en",
        "(40.6)",
    ]
    listed = json.loads(cli("models", "--available", "--languages", "de", "--json").out)["models"]
    assert [(each["source"], each["flores_bleu"], each["licence"]) for each in listed] == [
        ("en", 39.6, "MPL-2.0"),
        ("de", 41.9, "MPL-2.0"),
    ]
    assert [each["alternative"]["flores_bleu"] for each in listed] == [36.1, 40.6]
    promised = "source target model flores_bleu licence smaller smaller_flores_bleu note"
    assert {*promised.split()} <= listed[0].keys()


def test_each_of_firefox_s_rows_is_named_for_its_direction():
    assert len({row.model for row in firefox.rows()}) == len(firefox.rows()) > 80
    for row in firefox.rows():
        assert firefox.pair_of(row.model) == row[:2] and "en" in row[:2]
        assert row.architecture in ARCHITECTURES and float(row.flores_bleu or 10) >= 10


def test_firefox_s_model_is_taken_unless_the_other_is_clearly_better():
    contested = [each for each in choices() if each.alternative]
    assert len(contested) > 70
    for choice in contested:
        ours, opus = sorted(choice, key=lambda row: not row.model.startswith("firefox-"))
        compares = opus.flores_bleu and opus.target not in ("ja", "ko", "zh")
        lead = round(float(opus.flores_bleu) - float(ours.flores_bleu), 1) if compares else 0
        assert choice.taken == (opus if lead > 2.5 else ours)


def index_of(*languages):
    offered = entries_for([], named_languages(languages), "cpu", None, offline=False)
    return Router({each.name: each.languages for each in offered})


@pytest.mark.parametrize(
    ("source", "target", "model"),
    [
        *(("en", code, "firefox-en-pt") for code in ("pt", "pt-BR", "pt-PT")),
        *((code, "en", "firefox-pt-en") for code in ("pt", "pt-BR")),
        *(("en", code, "firefox-en-zh") for code in ("zh", "zh-Hans", "zh-CN")),
        *(("en", code, "opus-mt-en-zh") for code in ("zh-Hant", "zh-TW")),
        ("zh", "en", "firefox-zh-en"),
        ("zh-TW", "en", "opus-mt-zh-en"),
        ("sr", "en", "firefox-sr-en"),
        ("sr-Latn", "en", "opus-mt-tc-big-zls-en"),
        ("en", "ko", "firefox-en-ko"),
        ("cy", "en", "opus-mt-tc-big-cel-en"),
        ("et", "en", "opus-mt-tc-big-et-en"),
        ("lv", "en", "opus-mt-tc-big-lv-en"),
        ("mt", "en", "opus-mt-tc-bible-big-sem-en"),
    ],
)
def test_a_direction_gets_its_model_whatever_else_is_served(cache, source, target, model):
    for index in (index_of(source, target), index_of("all")):
        assert index.routes(source, target)[0].name == model


def test_all_that_opus_mt_has_is_still_served_and_listed(cache):
    assert {row[:2] for row in rows()} <= {*index_of("all").pairs}


def test_portuguese_needs_firefox_s_two_models_and_no_other(cache):
    offered = entries_for([], ["pt"], "cpu", None, offline=False)
    described = [each.describe() for each in offered]
    assert [(each.name, each.architecture, each.licence) for each in described] == [
        ("firefox-en-pt", "firefox", "mpl-2.0"),
        ("firefox-pt-en", "firefox", "mpl-2.0"),
    ]


def test_a_request_that_names_the_model_for_traditional_chinese_can_have_simplified(cache):
    assert index_of("zh").routes("en", "zh", "opus-mt-en-zh")[0].target == "zh"


def test_a_many_to_many_model_is_routed_from_its_two_sets():
    codes = ("en", "de", "nb", "zh-Hans", "zh-Hant")
    index = Router(
        {"pair": LanguagePairs.of([("en", "de")]), "many": LanguagePairs((Group(codes, codes),))}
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
