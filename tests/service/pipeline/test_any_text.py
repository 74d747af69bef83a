"""What holds for any text, however badly the model translates it: here, at random."""

import re
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [
    *["{name}", "{{guest}}", "%1$d", "%(user)s", "${HOME}", "</s>", "<pad>", "@anna", "#summer"],
    *["https://example.org/a?b=c", "ann@example.org", "7700088812", "📦", "👩🏽‍🔧", "Łódź", "翻译"],
]
WORDS = ["The", "cat", "sleeps", "in", "the", "house.", "STOP", "X1", "37", "Dr.", "Why?", "it,"]
ODD = [
    *[" ", "  ", "\n", "\r\n", "\n\n", "\t", "\n> ", "\n- ", "\u2028", "\x00", "\x1c", "\x85"],
    *["\u00ad", "\u200b", "\u200d", "\u00a0", "\u0301", "\ufe0f", "\ufeff", "\ufffc", "▁", "<unk>"],
    *["İ", "ß", "ﬁ", "𝒥", "。", "…", "’", "한", "\u1112\u1161", "ไทย", "مرحبا"],
]
parts = st.one_of(
    st.sampled_from(WORDS).map("{} ".format),
    st.sampled_from(WORDS + PIECES),
    st.sampled_from(ODD),
    st.text(max_size=4),
)
texts = st.lists(parts, min_size=1, max_size=14).map("".join)
search = st.fixed_dictionaries(
    {"beam_size": st.just(2), "max_tokens": st.sampled_from([1, 6, 24])},
    optional={
        "n_best": st.just(2),
        "newlines": st.just("break"),
        "split_sentences": st.just(False),
        "glossary": st.just({"cat": "Kätzchen", "the house": "Ölhaus", "Łódź": "Lodsch"}),
    },
)
seeded = settings(max_examples=50, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module", params=["t5", "marian"])
def translator(zoo, request):
    return zoo.translator(request.param)


def assert_within(spans, outer):
    assert all(outer[0] <= start <= end <= outer[1] for start, end in spans), (spans, outer)


def assert_ordered(spans):
    assert all(a[0] <= b[0] and a[1] <= b[1] for a, b in pairwise(spans)), spans


def token_spans(tokens):
    return [token.span for token in tokens if token.span]


def assert_links(links, text, translation):
    assert all(link.source[0] < link.source[1] and 0 < link.weight <= 1.001 for link in links)
    assert_within([link.source for link in links], (0, len(text)))
    assert_within([link.target for link in links], (0, len(translation)))
    assert_ordered([link.source for link in links])


@seeded
@given(text=texts, fields=search)
def test_spans_are_in_bounds_and_ordered(translator, text, fields):
    result = translator.translate(text, target="de", attention=True, alignment=True, **fields)
    assert result.text.count("<unk>") == text.count("<unk>")
    assert result.text.count("\ufffc") == text.count("\ufffc")
    for side, whole in (("source", text), ("target", result.text)):
        spans = [getattr(each, f"{side}_span") for each in result.sentences]
        assert_within(spans, (0, len(whole)))
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        for sentence, span in zip(result.sentences, spans, strict=True):
            tokens = token_spans(getattr(sentence, f"{side}_tokens"))
            assert_within(tokens, span)
            assert_ordered(tokens)
    for other in (other for each in result.sentences for other in each.alternatives):
        assert_within(token_spans(other.target_tokens), (0, len(other.text)))
    assert_links(result.alignment, text, result.text)
    warned = [each.source_span for each in result.warnings]
    assert_within(warned, (0, len(text)))
    assert warned == sorted(warned)


@seeded
@given(text=texts)
def test_utf16_spans_cover_what_code_points_do(translator, text):
    def covered(offsets, cut):
        fields = {"attention": True, "alignment": True, "beam_size": 1, "max_tokens": 6}
        result = translator.translate(source, target="de", offsets=offsets, **fields)
        sources = [each.source_span for each in result.sentences + result.warnings]
        targets = [each.target_span for each in result.sentences]
        for sentence in result.sentences:
            sources += token_spans(sentence.source_tokens)
            targets += token_spans(sentence.target_tokens)
        sources += [link.source for link in result.alignment]
        targets += [link.target for link in result.alignment]
        return [cut(source, *at) for at in sources], [cut(result.text, *at) for at in targets]

    def as_javascript(whole, start, end):
        return whole.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")

    source = f"📦 {text}"
    assert covered("utf16", as_javascript) == covered("codepoints", lambda s, a, b: s[a:b])


@seeded
@given(
    words=st.lists(st.sampled_from(WORDS) | st.sampled_from(PIECES), min_size=1, max_size=12),
    space=st.sampled_from([" ", "\n", "\u00a0", " \u200b"]),
    fields=search,
)
def test_protected_pieces_come_back_once(translator, words, space, fields):
    fields = {name: value for name, value in fields.items() if name != "glossary"}
    result = translator.translate(space.join(words), target="de", **fields)
    found = re.findall("|".join(map(re.escape, PIECES)), result.text)
    assert Counter(found) == Counter(word for word in words if word in PIECES)


@seeded
@given(text=texts, translation=texts, tokenized=st.booleans())
def test_any_pair_can_be_aligned(translator, text, translation, tokenized):
    result = translator.align((text, translation), target="de", tokenized=tokenized)
    assert_links(result.alignment, text, translation)
    assert_within([each.source_span for each in result.warnings], (0, len(text)))


@seeded
@given(prefix=texts, text=st.sampled_from(["The cat sleeps.", "{name} SOLD 7700088812 BOOKS"]))
def test_a_translation_starts_with_any_prefix(translator, text, prefix):
    prefix = prefix.replace("\ufffc", "").replace("</s>", "") or "Die"  # these two are refused
    result = translator.translate(text, target="de", prefix=prefix, beam_size=1, alignment=True)
    assert result.text.startswith(prefix)
    assert_links(result.alignment, text, result.text)
