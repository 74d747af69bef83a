"""Faulty translations, written out here, and what they are mended into."""

import numpy as np
import pytest

from crossgaze import InvalidRequestError
from crossgaze.text.language.words import word_spans
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.repair import repaired
from crossgaze.text.postprocess.structure_check import differences
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze.text.spans import Mapped


def output_of(source, text, terms=()):
    """Its attention links the words that are spelt alike."""
    given, written = word_spans(source, []), word_spans(text, [])
    attention = [[source[a:b] == text[c:d] for a, b in given] for c, d in written]
    tokens = Tokenized(source, list(range(len(given))), given)
    prompt = Prompt(Mapped.verbatim(source), tokens, [], list(terms), capitals=False)
    return ModelOutput(prompt, text, written, np.array(attention, np.float32), {})


@pytest.mark.parametrize(
    ("source", "text", "target", "wanted"),
    [
        ("a 2,417.60 b", "a 2,417,60 b", "de", "a 2.417,60 b"),
        ("a 2,417.60 b", "a 2 417,60 b", "de", None),
        ("a 2,417.60 b", "a 2,417.60 b", "de", None),
        ("a 1,275.58 b", "a 1.275,5 b", "de", "a 1.275,58 b"),
        ("a 10.1.2 b", "a 10,1,2 b", "fr", "a 10.1.2 b"),
        ("version 3.11 b", "Version 3,11 b", "de", "Version 3.11 b"),
        ("a 2,000 miles", "a 3.000 km", "de", None),
        ('"a b."', "« a b.", "fr", "« a b. »"),
        ('a "b" c', "a „b c", "de", "a „b“ c"),
        ('a "b" c', "a b c", "de", "a „b“ c"),
        ('a "b" c', "a ‚b‘ c", "de", None),
        ('"a b.', "« a b. »", "fr", "« a b."),
        ('a b."', "a b.", "fr", "a b. »"),
        ("a “b’ c", "a „b“ c", "de", None),
        ("“a b.’", "« a b. »", "fr", None),
        ("a ‘b” c", "a „b“ c", "de", None),
        ("a “b’ c", "a b c", "de", "a „b“ c"),
        ("“a ‘b’ c.", "„a ‚b‘ c.“", "de", "„a ‚b‘ c."),
        ("“a girls’ c.", "„a c.“", "de", "„a c."),
        ("“a b.", "«a po’ b.", "it", None),
        ("a 'bb' c", "a bb c", "de", "a „bb“ c"),
        ("a ‘bb’ c", "a bb c", "fr", "a « bb » c"),
        ("a 'bb' c", "a ‚bb‘ c", "de", None),
        ("a \"b\" c 'dd' e", 'a "b" c dd e', "de", 'a "b" c „dd“ e'),
        ("a \"b\" c 'dd' e", "a b c 'dd' e", "de", "a „b“ c 'dd' e"),
        ("\"'a b', c d\", e", '""a b", c d", e', "pt", None),
        ("rock 'n' roll", "rock n roll", "de", None),
        ("'cause the boys' ball", "cause the boys ball", "de", None),
        ("a (b) c", "a b) c", "de", "a (b) c"),
        ("Article 2(1)", "Artikel 2 Absatz 1", "de", None),
        ("a b c", "a (b c", "de", "a b c"),
        ('a 5" disk', "a 5 Zoll", "de", None),
        ("Name:", "Nom", "fr", "Nom :"),
        ("Name", "Name:", "de", "Name"),
        ("Open…", "Öffnen.", "de", "Öffnen…"),
        ("Done", "Fertig.", "de", "Fertig"),
        ("Done.", "完成", "zh-Hans", "完成。"),
        ("and so on", "usw.", "de", None),
        ("the 3rd", "der 3.", "de", None),
        ("a 1,250 b", "a 1,250 b", "de", "a 1.250 b"),
        ("a 3.141 b", "a 3.141 b", "pt", "a 3,141 b"),
        ("a 1,250 b", "a 1,250 b", "zh-Hans", None),
        ("section 1.250 b", "seção 1.250 b", "pt", None),
        ("See rule 3.102", "Siehe Regel 3.102", "de", None),
        ("Install firmware 2.100 on it", "Firmware 2.100 installieren", "de", None),
        ("It weighs 2.100 kg", "Es wiegt 2.100 kg", "de", "Es wiegt 2,100 kg"),
        ("It measures 2.100 m", "Es misst 2.100 m", "de", "Es misst 2,100 m"),
        ("Generate ssh key", "ssh-Schlüssel erzeugen", "de", None),
        ("Install npm", "npm'i yükle", "tr", None),
        ("Run git-lfs", "git-lfs ausführen", "de", None),
        ("Open mail", "e-mail abrir", "pt", "E-mail abrir"),
        ("In the evening", "'s Avonds", "nl", None),
        ("A man", "'n Man", "af", None),
        ("Slowly", "Từ từ", "vi", None),
        ("Gradually", "Yavaş yavaş", "tr", None),
        ("Slow", "Yavaş yavaş yavaş", "tr", "Yavaş"),
        ("Trash", "lixo", "pt", "Lixo"),
        ("Run npm", "npm ausführen", "de", None),
        ("Your phone", "iPhone", "de", None),
        ("trash", "lixo", "pt", None),
        ("Backend", "Backend (em inglês)", "pt", "Backend"),
        ("a b, c", "a b (c)", "pt", None),
        ("Page", "Página Página", "pt", "Página"),
        ("Hello", "Olá, o olá", "pt", "Olá"),
        ("Very very", "Muito muito", "pt", None),
        ("Stepwise", "Passo a passo", "pt", None),
        ("Children", "Anak-anak", "id", None),
        ("Hindi", "Em hindi", "pt", "Hindi"),
        ("Hindi", "Não hindi", "pt", None),
    ],
)
def test_a_translation_is_repaired_or_left_alone(source, text, target, wanted):
    assert repaired(output_of(source, text), ("en", target), 0).text == (wanted or text)


def test_a_slip_in_the_source_s_codes_is_no_fault_of_the_translation():
    assert not list(differences(output_of("a “b’ c", "a „b“ c")))


def test_a_caller_s_prefix_is_never_repaired():
    assert repaired(output_of("a b", "(a b"), ("en", "de"), 2).text == "(a b"


@pytest.mark.parametrize(("term", "wanted"), [("file", "File a"), ("iPad", "iPad a")])
def test_a_term_that_opens_the_sentence_takes_a_capital(term, wanted):
    output = output_of("Queue a", f"{term} a", [((0, 5), term)])
    assert repaired(output, ("en", "fr"), 0).text == wanted


@pytest.mark.parametrize(
    ("text", "fault"), [("a b", None), ("a %s b", "has '%s'"), ("a (b", "do not pair up")]
)
def test_what_still_differs_is_named(text, fault):
    assert [fault in each for each in differences(output_of("a b", text))] == [True] * bool(fault)


def test_protected_terms_are_whole_words_and_patterns_are_not():
    assert Protection(["Go", "/x+/"]).spans("Good Go axxb") == [(9, 11), (5, 7)]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("/(a/", "no regular expression"),
        ("/(a{999}){999}/", "multiply"),
        ("/(?R)/", "recursion"),
        ("/(a|aa)+$/", "too long"),
    ],
)
def test_a_pattern_that_cannot_be_run_is_refused(entry, cause):
    with pytest.raises(InvalidRequestError, match=f"^protect: .*{cause}"):
        Protection([entry]).spans("a" * 60 + "!")
