import io

import pytest

from crossgaze_base.csv_rows import RowError, count_titles, csv_rows, find_delimiter, tsv_rows


def rows(text, **options):
    return list(csv_rows(io.StringIO(text, newline=""), find_delimiter(text)[0], **options))


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("a,b\nc,d", ","),
        ("a;b, c\nd;e", ";"),
        ("a\tb, c\nd\te; f", "\t"),
        ('"a; b",c\n"d; e",f', ","),
        ('5" nail,5" Nagel', ","),
        ("sep=|\r\na,b|c", "|"),
        ("\nsep=;\na,b;c\nd,e,f", ";"),
    ],
)
def test_the_delimiter_is_found(text, delimiter):
    assert find_delimiter(text)[0] == delimiter


def test_only_a_stated_delimiter_overrides_a_known_one():
    assert find_delimiter("a,b", "\t") == ("\t", 0)
    assert find_delimiter("sep=,\na,b", "\t") == (",", 5)


def test_a_row_has_the_line_on_which_it_starts():
    assert rows('sep=;\n"a\nb";c\r\nd; "e;"') == [(2, ["a\nb", "c"]), (4, ["d", "e;"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\nc,"d\ne,f\n', "line 2: a quoted cell is not closed"),
        ('a,b\n"c" d,e', "line 2: .* has text after its end"),
        ("a,b\nc," + "d" * 200_000, "line 2: a cell has over"),
        ("," * 20_000, "line 1: a row has over 20000 cells"),
    ],
    ids=["open", "text after", "long", "wide"],
)
def test_a_faulty_row_is_refused_with_its_line(text, message):
    with pytest.raises(RowError, match=message):
        rows(text)


def test_text_may_follow_a_quote_unless_reading_is_strict():
    assert rows('"c" d,e', strict=False) == [(1, ["c d", "e"])]


def test_quotes_in_tsv_are_text_unless_a_spreadsheet_added_them():
    assert tsv_rows(['"Come in."\tHerein']) == [(1, ['"Come in."', "Herein"])]
    assert tsv_rows(['"a', 'b"\tc', "d\te"]) == [(1, ["a\nb", "c"]), (3, ["d", "e"])]
    assert tsv_rows(['"Say ""hi"""\ta "b"']) == [(1, ['Say "hi"', 'a "b"'])]


def test_titles_are_the_rows_of_one_cell_at_the_top():
    assert count_titles([["Terms", " "], [], ["en", "de"], ["a"]]) == 2
    assert count_titles([["a"]]) is None
