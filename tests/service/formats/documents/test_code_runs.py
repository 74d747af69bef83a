import pytest

from crossgaze.formats.runs.code_runs import with_code_as_words
from crossgaze.formats.runs.pieces import Piece, Style
from tests.service.formats.documents.test_word import paragraph, run, sketches, translated

COURIER = '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>'
PANDOC = '<w:rStyle w:val="VerbatimChar"/>'
LONG = "we shall meet at the old bridge tonight"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["Run", run(" make clean ", COURIER), "now."], "RUN rFonts[make clean] NOW."),
        (["Run ", run("make", PANDOC), " now."], "RUN rStyle[make] NOW."),
        ([run("for each item", PANDOC)], "rStyle[for each item]"),
        ([run("He leaves.", COURIER)], "rFonts[HE LEAVES.]"),
        (["It read: ", run(LONG, COURIER)], f"IT READ: rFonts[{LONG.upper()}]"),
    ],
)
def test_code_in_word_stays(content, expected):
    done = translated(paragraph(*content))
    assert sketches(done) == [expected]
    assert done.warnings == []


@pytest.mark.parametrize(
    ("font", "role"),
    [
        ("latin(typeface=Consolas)", "word"),
        ("rFont(val=Menlo)", "word"),
        ("font-name=Liberation Mono", "word"),
        ("font-name=Monotype Corsiva", "text"),
    ],
)
def test_each_format_s_fonts_are_known(font, role):
    pieces = [Piece("text", "Run "), Piece("text", "make", Style(frozenset({font})))]
    assert [each.role for each in with_code_as_words(pieces)] == ["text", role]
