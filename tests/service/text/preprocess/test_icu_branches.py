import pytest

from crossgaze.text.inline.block import Block
from crossgaze.text.markup import TextFormat
from crossgaze.text.preprocess.icu_branches import Brancher, MessageSyntax
from crossgaze.text.preprocess.plain_markup import with_typed_markup
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.spans import OBJECT, Mapped
from tests.service.text.pictures import edited


def spelt_out(message, target):
    """With each case as the model would see it."""
    found = Brancher(Block(Mapped.verbatim(message)), (0, len(message)), ("en", target)).cases()
    if not found:
        return None
    text = ""
    for turn, block, counts in found[0]:
        letters = zip(block.content.text, block.content.starts, strict=True)
        text += turn.syntax + "".join(
            counts.get(at, "□") if x == OBJECT else x for x, at in letters
        )
    return text + found[1].syntax


@pytest.mark.parametrize(
    ("message", "target", "wanted"),
    [
        ("A {n, plural, one {# b} other {# bs}}.", "ja", "{n, plural, other {A 37 bs.}}"),
        ("{$n, plural, one {# b} other {# bs}}", "ja", "{$n, plural, other {37 bs}}"),
        ("{b-count, plural, one {# b} other {# bs}}", "ja", "{b-count, plural, other {37 bs}}"),
        ("{$a.b, select, c {d} other {e}}.", "de", "{$a.b, select, c {d.} other {e.}}"),
        (
            "{n, plural, one {a b} other {# bs}}",
            "ru",
            "{n, plural, =1 {a b} one {21 bs} few {23 bs} many {37 bs} other {2.5 bs}}",
        ),
        (
            "{n, plural, one {# b} other {# bs}} {n, plural, one {is} other {are}}",
            "de",
            "{n, plural, one {1 b is} other {37 bs are}}",
        ),
        (
            "{n, plural, offset:1 =1 {me} other {me and #}}",
            "ja",
            "{n, plural, offset:1 =1 {me} other {me and 37}}",
        ),
        ("{g, select, other {it''s '{'}}", "de", "{g, select, other {it's □}}"),
        ("{n, plural, one {# b}}", "de", None),
        (" ".join(f"{{{x}, select, a {{a}} other {{b}}}}" for x in "abcdefg"), "de", None),
    ],
)
def test_a_sentence_is_spelt_out_for_each_case_of_the_target(message, target, wanted):
    assert spelt_out(message, target) == wanted


def test_an_apostrophe_is_doubled_where_it_would_quote():
    text = f"l'eau d'{OBJECT} {{"
    assert edited(text, MessageSyntax(None, False).escape(text)) == f"l'eau d''{OBJECT} '{{'"


@pytest.mark.parametrize(
    ("label", "wanted"),
    [
        ("Pr&int", "Print"),
        ("Save _As…", "Save As…"),
        ("Pre_ferences", "Preferences"),
        ("&Find && replace", "Find & replace"),
        *((each, each) for each in ("AT&T", "rock&roll", "Set file_name", "a &amp; b", "_id is")),
        ("See http://a.org/?a&print", "See http://a.org/?a&print"),
    ],
)
def test_an_accelerator_is_lifted_out_and_nothing_else(label, wanted):
    document = TextFormat().parse(label, "de")
    [block], _ = with_typed_markup(document, Block(Mapped.verbatim(label)), "en", Protection())
    assert (block.content.text, len(block.codes)) == (wanted, int(wanted != label))
