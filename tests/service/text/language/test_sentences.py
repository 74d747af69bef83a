import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossgaze.text.language.sentences import clause_spans, sentence_spans


# A bar marks each boundary.
@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "The ferry was late.| We bought 2.5 kg of tea.| 20 people came."),
        ("en", "Dr. Meyer arrives at 5 p.m. on Monday."),
        ("en", "We left at 5 p.m.| The shop was shut."),
        ("en", "It takes approx. 20 minutes, incl. Berlin, e.g. The Wall."),
        ("en", "See No. 5 and Fig. 2.| He said no.| We left."),
        ("en", "J. R. Keller met John F. Meyer of the U.S. Army."),
        ("en", 'He said: "It is late.| We must go.| Come on!"| Nobody moved.'),
        ("en", "We left.| (It was late.| It rained.)| Nobody cared."),
        ("en", '"Why?" he asked.| "Why not?" Anna asked.'),
        ("en", "Really?| yes!| it works"),
        ("en", "the ferry was late.| we bought tea."),
        ("en", "The lid was cracked.| \ufffc We can mend it, e.g. \ufffc here."),
        ("en", "Well... maybe it is 40 (!) Euros [...] or so."),
        ("en-GB", "1. Introduction"),
        ("de", "Am 3. Mai, im 19. Jahrhundert, z. B. in Bonn.| „Gut.“| Er ging."),
        ("fr", "« Il est tard.| Partons ! »| M. Dupont est resté."),
        ("es", "Es tarde.| ¿Vienes?| ¡Sí!"),
        ("ru", "Он живёт на ул. Ленина.| Мы тоже."),
        ("hi", "देर हो गई।| हम घर गए।"),
        ("ar", "هل أنت هنا؟| نعم."),
        ("zh", "他说：“太晚了。|我们走吧！”|没有人动。|“好。”"),
        ("ja", "「遅いです。」と彼は言った。|帰りましょう。"),
        ("xx", "One thing.| Another thing."),
    ],
)
def test_sentences(language, marked):
    text = marked.replace("|", "")
    found = [text[start:end] for start, end in sentence_spans(text, language)]
    assert found == [sentence.strip() for sentence in marked.split("|")]


def assert_covers(text, spans):
    done = 0
    for start, end in spans:
        assert done <= start < end
        assert not text[done:start].strip()
        assert text[start:end] == text[start:end].strip()
        done = end
    assert not text[done:].strip()


TEXTS = st.lists(st.sampled_from([*' .,!?。"”)', "Dr", "We go"]) | st.text(max_size=3)).map("".join)


@settings(derandomize=True, deadline=None)
@given(TEXTS)
def test_only_white_space_lies_between_sentences(text):
    assert_covers(text, sentence_spans(text, "en"))


@pytest.mark.parametrize(
    ("marked", "limit"),
    [
        ("a b c; |d e, f g h i", 8),
        ("a b c d e f, |g h i j", 8),
        ("a, b c d e |f g h i j", 8),
        ("a b c – |d e, f g h", 8),
        ("a b 3,300 |c d e f g", 8),
        ("一二三，|四五六七八九", 8),
        ("一二三四五|六七八九十", 8),
        ("a b, c", 8),
    ],
)
def test_clauses_are_cut_at_the_best_boundary(marked, limit):
    text = marked.replace("|", "")
    starts = [token.start() for token in re.finditer(r"[a-z][,;]?|\d+|\S", text)]
    found = [text[start:end] for start, end in clause_spans(text, starts, limit)]
    assert found == [piece.strip() for piece in marked.split("|")]


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.integers(1, 12))
def test_clauses_keep_to_the_limit_and_lose_nothing(text, limit):
    starts = [token.start() for token in re.finditer(r"\S{1,2}", text)]
    spans = clause_spans(text, starts, limit)
    assert_covers(text, spans)
    assert all(sum(start <= token < end for token in starts) <= limit for start, end in spans)


def test_a_limit_without_room_is_refused():
    with pytest.raises(ValueError, match="at least 1 token"):
        clause_spans("a b", [0, 2], 0)
