"""Real text through the real t5-small.

Each line of the files in `_FILES` is a request, with what its translation must satisfy:

    equals          the text is exactly this
    once            each string occurs exactly once
    matches, lacks  each regular expression is found, or is not
    sentences       the reply lists this many sentences
    warning         the reply carries this code
    or_warning      the other keys hold, or else the reply carries this code
    or_copied       the other keys hold, or else the model copied the source, and that is warned of
"""

import json
import re
from pathlib import Path

import pytest

_FILES = [
    Path(__file__).with_name(name)
    for name in ("cases.jsonl", "damage.jsonl", "inline.jsonl", "reading.jsonl", "reported.jsonl")
]
CASES = [json.loads(line) for file in _FILES for line in file.read_bytes().splitlines()]


def is_copy(text, source):
    """Judged apart from the check under test: all its words but one are the source's."""
    written, given = (re.findall(r"\w+", each.lower()) for each in (text, source))
    return len(written) >= len(given) / 2 and sum(word not in given for word in written) <= 1


def unmet(case, result):
    text, codes = result.text, {each.code for each in result.warnings}
    if case.get("or_copied") and is_copy(text, case["request"]["text"]):
        yield from [] if "untranslated" in codes else ["warning: untranslated"]
        return
    if case.get("or_warning") in codes:
        return
    if text != case.get("equals", text):
        yield "equals"
    yield from (f"once: {each}" for each in case.get("once", ()) if text.count(each) != 1)
    yield from (f"matches: {each}" for each in case.get("matches", ()) if not re.search(each, text))
    yield from (f"lacks: {each}" for each in case.get("lacks", ()) if re.search(each, text))
    if "sentences" in case and len(result.sentences) != case["sentences"]:
        yield f"{len(result.sentences)} sentences"
    if "warning" in case and case["warning"] not in codes:
        yield f"warning: {case['warning']}"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"].replace(" ", "-") + "-")
def test_case(t5_small, case):
    result = t5_small.translate(**case["request"])
    assert not list(unmet(case, result)), repr(result.text)
    assert result.text.count("<unk>") == case["request"]["text"].count("<unk>")


def test_a_clean_sentence_passes_through_unchanged(t5_small):
    text = "The children are playing in the garden."
    result = t5_small.translate(text, target="de")
    assert result.text == t5_small.translate(text, target="de", raw=True).text
    assert result.warnings == []


def test_links_follow_a_change_of_word_order(t5_small):
    text = "She bought a red car."
    result = t5_small.translate(text, target="fr", alignment=True)
    links = {(text[slice(*x.source)], result.text[slice(*x.target)]) for x in result.alignment}
    assert {("red", "rouge"), ("car", "voiture")} <= links
    assert not {("red", "voiture"), ("car", "rouge")} & links


@pytest.mark.parametrize(
    ("translation", "warnings"),
    [
        ("Der Arzt kaufte 250 Bücher, und die Kinder spielten im Garten.", {}),
        (
            "Der Arzt kaufte 350 Bücher, und die Kinder spielten im Garten.",
            {"number_mismatch": "250"},
        ),
        ("Der Arzt kaufte 250 Bücher.", {"omission": "children played"}),
    ],
)
def test_a_damaged_translation_gets_the_right_warning(t5_small, translation, warnings):
    text = "The doctor bought 250 books, and the children played in the garden."
    result = t5_small.align((text, translation), target="de")
    found = {each.code: text[slice(*each.source_span)] for each in result.warnings}
    assert found.keys() == warnings.keys()
    assert all(part in found[code] for code, part in warnings.items())


def test_a_forced_translation_is_read_with_the_source_s_stand_ins(t5_small):
    text = "Send $user and $username to {place}."
    searched = t5_small.attention(text, target="de")
    forced = t5_small.attention(text, target="de", translation=searched.translation)
    written = "".join(token.text for token in forced.target_tokens)
    assert [written.count(each) for each in ("X1", "X2", "X3", "<unk>")] == [1, 1, 1, 0]
