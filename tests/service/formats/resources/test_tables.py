"""Chosen columns of CSV and TSV files."""

import pytest

from tests.service.formats.resources.translating import translated
from tests.support.word_by_word import swapping


@pytest.mark.parametrize("delimiter", ",;\t")
def test_only_the_chosen_columns_of_a_table_change(delimiter):
    content = 'My list\r\nid,Text,note\r\n\r\n"a",go,go\r\nb,"say ""hi""\nNow",x\r\nc,=A1\r\nd\r\n'
    wanted = content.replace("go,go", "GO,go").replace('say ""hi""\nNow', 'SAY ""HI""\nNOW')
    content, wanted = (each.replace(",", delimiter) for each in (content, wanted))
    assert translated(content, "a.csv", columns=["text"]) == wanted


def test_a_table_without_headings_and_a_cell_that_a_spreadsheet_would_run():
    change = swapping({"go": "=1+1", "stay": "a,b"})
    assert translated("go,x\nstay,y\n", "a.csv", change, columns=["1"]) == '\'=1+1,x\n"a,b",y\n'
