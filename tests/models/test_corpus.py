import csv
import io

import pytest

from crossgaze_base.textfile import UnreadableFileError
from crossgaze_models.training.corpus import read_corpus

PAIRS = [
    ("Hello, Tom.", "Hallo, Tom."),
    ('She said "no".', "Sie sagte „nein“."),
    ('"Come in."', '"Komm herein."'),
    ('"Wait', "Warte"),
    ("Good night.", "Gute Nacht."),
]


def table(layout="{0}\t{1}\n", pairs=PAIRS):
    return "".join(layout.format(*pair, 100 + at) for at, pair in enumerate(pairs))


def spreadsheet(pairs, quoting):
    text = io.StringIO()
    csv.writer(text, csv.excel_tab, quoting=quoting).writerows(pairs)
    return text.getvalue()


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*contents):
        paths = [(tmp_path / name).relative_to(tmp_path) for name in "abc"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(paths, ("en", "de"))

    return run


def texts(corpus):
    return [(pair.source, pair.target) for pair in corpus.pairs]


SAVED = {
    "plain": table(),
    "byte order mark": "\ufeff" + table(),
    "utf-16": table().encode("utf-16"),
    "crlf": table("{0}\t{1}\r\n"),
    "no last line break": table().rstrip(),
    "empty lines": table("\n{0}\t{1}\n \t \n"),
    "extra column": table("{0}\t{1}\tCC BY 2.0\n"),
    "extra column on some lines": table(pairs=PAIRS[:3]) + table("{0}\t{1}\tnote\n", PAIRS[3:]),
    "numbered": table("{2}\t{0}\t{2}\t{1}\n"),
    "trailing tabs": table("{0}\t{1}\t\t\n"),
    "doubled tab": table().replace("night.\t", "night.\t\t"),
    "leading tab": "\t" + table(),
    "heading": "Source\tTarget\n" + table(),
    "title and heading": "My corpus\n\nText\tTranslation\n" + table(),
    "heading that swaps": "German\tEnglish\n" + table("{1}\t{0}\n"),
    "heading among others": "note\tDE\ten\n" + table("checked\t{1}\t{0}\n"),
    "quoted where needed": spreadsheet(PAIRS, csv.QUOTE_MINIMAL),
    "quoted throughout": spreadsheet(PAIRS, csv.QUOTE_ALL),
    "line break in a cell": spreadsheet(PAIRS, csv.QUOTE_MINIMAL).replace("She ", "She\n"),
    "tab in a cell": spreadsheet(PAIRS, csv.QUOTE_MINIMAL).replace("She ", "She\t"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_read_however_it_was_saved(read, form):
    assert texts(read(SAVED[form])) == PAIRS


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Come in."', '"Komm herein."'), ("Yes.", "Ja.")],
        [('"Wait.', "Warte."), ("Yes.", "Ja."), ('Go."', "Geh.")],
    ],
)
def test_the_texts_own_quotes_are_kept(read, pairs):
    assert texts(read(table(pairs=pairs))) == pairs


def test_skipped_pairs_are_counted_and_explained(read):
    corpus = read(table() + "\nNo tab.\nOnly one side.\t\nA stray\ttab.\tEin Tab.\n\n")
    assert texts(corpus) == PAIRS
    assert list(corpus.report()) == [
        "a (columns 1 and 2): 5 pairs, 5 skipped",
        "  2 skipped because the line is empty (line 6, 10)",
        "  1 skipped because no tab separates two sentences (line 7)",
        "  1 skipped because one side is empty (line 8)",
        "  1 skipped because an extra tab leaves it unclear where the source ends (line 9)",
    ]


def test_parallel_files_stay_in_step(read):
    corpus = read("\ufeffOne\tcat.\r\n\r\nA\u2028dog.\r\n\r\n", "Eine Katze.\nAllein.\nEin Hund.")
    assert texts(corpus) == [("One cat.", "Eine Katze."), ("A dog.", "Ein Hund.")]
    assert corpus.skipped == {"one side is empty": [2]}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (["1\n2\n3\n", "1\n2\n"], "a has 3 lines but b has 2"),
        ([""], "no usable pair in a: it is empty"),
        ([table("{0};{1}\n")], "no usable pair in a: 5 skipped because no tab separates"),
        (["1", "2", "3"], "one TSV file or two parallel files, not 3"),
    ],
)
def test_what_cannot_be_a_corpus_is_refused(read, contents, message):
    with pytest.raises(UnreadableFileError, match=message):
        read(*contents)
